use std::collections::VecDeque;

use backchannel_schema::vocabulary::TurnKind;
use serde::Deserialize;

use super::{Content, Record, Role};
use crate::origin::Origin;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Row {
    #[serde(rename = "type")]
    kind: String,
    uuid: String,
    timestamp: Option<String>,
    session_id: Option<String>,
    cwd: Option<String>,
    is_meta: bool,
    is_sidechain: bool,
    is_compact_summary: bool,
    turn_origin: Option<String>,
    turn_prompt_id: Option<String>,
    message: Body,
    #[serde(alias = "aiTitle", alias = "summary")]
    custom_title: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Body {
    content: Content,
}

/// What the person typed while the agent was working.
#[derive(Deserialize)]
struct Queued {
    attachment: Command,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Command {
    #[serde(rename = "type")]
    kind: String,
    command_mode: String,
    prompt: Content,
}

pub fn parse(line: &[u8], records: &mut VecDeque<Record>) -> serde_json::Result<()> {
    let row: Row = serde_json::from_slice(line)?;
    let role = match row.kind.as_str() {
        "user" => Role::User,
        "assistant" => Role::Assistant,
        "summary" | "custom-title" | "ai-title" => {
            records.extend(row.custom_title.map(Record::Title));
            return Ok(());
        }
        "attachment" if !row.is_sidechain => {
            // Other attachments have other shapes.
            let command = serde_json::from_slice(line).ok().map(|queued: Queued| queued.attachment);
            let typed = command.filter(|it| it.kind == "queued_command" && it.command_mode == "prompt");
            records.extend(typed.and_then(|it| it.prompt.into_record(row.uuid, Role::User, row.timestamp.as_deref())));
            return Ok(());
        }
        _ => return Ok(()),
    };
    if row.is_sidechain {
        return Ok(());
    }
    records.extend(row.session_id.map(|id| Record::Session { id, cwd: row.cwd }));
    if let (Some(prompt_id), Some(origin)) = (row.turn_prompt_id, row.turn_origin) {
        let origin = match origin.as_str() {
            "human" => Origin::Person,
            "sdk" => Origin::Headless,
            "scheduled" => Origin::Automatic(TurnKind::Wakeup),
            _ => Origin::Automatic(TurnKind::Notification),
        };
        records.push_back(Record::TurnBegan { prompt_id, origin });
    }
    if !row.is_meta && !row.is_compact_summary {
        records.extend(row.message.content.into_record(row.uuid, role, row.timestamp.as_deref()));
    }
    Ok(())
}
