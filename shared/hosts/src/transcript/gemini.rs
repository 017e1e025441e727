use std::collections::VecDeque;

use serde::Deserialize;

use super::{Content, Record, Role};
use crate::event::without_hook_context;

pub const SUMMARY: &str = "<state_snapshot>";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Row {
    #[serde(rename = "type")]
    role: String,
    kind: String,
    id: String,
    timestamp: Option<String>,
    session_id: Option<String>,
    content: Content,
    summary: Option<String>,
    /// Of a header or a `$set`.
    messages: Vec<Row>,
    /// Of a `$patch`, which may also be one update itself.
    updates: Vec<Row>,
    #[serde(rename = "$set")]
    set: Option<Box<Row>>,
    #[serde(rename = "$patch")]
    patch: Option<Box<Row>>,
}

/// Rows that take messages away are passed over: compressing the context writes them too, and what was said was said.
/// So are its summary and the copies, under new ids, of the messages that it keeps, which run up to the next edit.
pub fn parse(line: &[u8], in_copies: &mut bool, records: &mut VecDeque<Record>) -> serde_json::Result<()> {
    let row: Row = serde_json::from_slice(line)?;
    let is_summary = |text: &String| text.starts_with(SUMMARY) || text.trim_end().ends_with("</state_snapshot>");
    if row.role == "user" && row.content.0.first().is_some_and(is_summary) {
        *in_copies = true;
        records.push_back(Record::Compacted);
    }
    *in_copies &= row.patch.is_none() && row.set.is_none();
    if !*in_copies {
        take(row, records);
    }
    Ok(())
}

fn take(row: Row, records: &mut VecDeque<Record>) {
    records.extend((row.kind == "subagent").then_some(Record::Subagent));
    records.extend(row.session_id.map(|id| Record::Session { id, cwd: None }));
    records.extend(row.summary.map(Record::Title));
    row.messages.into_iter().chain(row.set.map(|set| *set)).for_each(|inner| take(inner, records));
    if let Some(mut patch) = row.patch {
        for Row { id, content, .. } in std::mem::take(&mut patch.updates).into_iter().chain([*patch]) {
            records.extend(typed(content).into_text().map(|text| Record::Restated { id, text }));
        }
    }
    let (role, content) = match row.role.as_str() {
        "user" => (Role::User, typed(row.content)),
        "gemini" => (Role::Assistant, row.content),
        _ => return,
    };
    records.extend(content.into_record(row.id, role, row.timestamp.as_deref()));
}

fn typed(content: Content) -> Content {
    let parts = content.0.iter().map(|part| without_hook_context(part));
    Content(parts.filter(|part| !part.is_empty() && !part.starts_with("<session_context>")).map(Into::into).collect())
}
