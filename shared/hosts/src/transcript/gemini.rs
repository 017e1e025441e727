use std::collections::VecDeque;

use serde::Deserialize;

use super::{Content, Record, Role};
use crate::event::without_hook_context;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Row {
    #[serde(rename = "type")]
    kind: String,
    id: String,
    timestamp: Option<String>,
    session_id: Option<String>,
    content: Content,
    #[serde(rename = "$set")]
    set: Set,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Set {
    summary: Option<String>,
}

/// `$patch` rows restate earlier messages in the form that the model is sent, so they add no words.
pub fn parse(line: &[u8], records: &mut VecDeque<Record>) -> serde_json::Result<()> {
    let mut row: Row = serde_json::from_slice(line)?;
    records.extend(row.session_id.map(|id| Record::Session { id, cwd: None }));
    records.extend(row.set.summary.map(Record::Title));
    let role = match row.kind.as_str() {
        "user" => Role::User,
        "gemini" => Role::Assistant,
        _ => return Ok(()),
    };
    if role == Role::User {
        let typed = row.content.0.iter().map(|part| without_hook_context(part));
        row.content.0 =
            typed.filter(|part| !part.is_empty() && !part.starts_with("<session_context>")).map(Into::into).collect();
    }
    records.extend(row.content.into_record(row.id, role, row.timestamp.as_deref()));
    Ok(())
}
