use std::collections::VecDeque;

use backchannel_schema::vocabulary::TurnKind;
use serde::Deserialize;

use super::{Content, Record, Role};
use crate::origin::Origin;

#[derive(Deserialize)]
struct Head {
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Deserialize)]
struct Row {
    timestamp: Option<String>,
    payload: Payload,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    #[serde(rename = "type")]
    kind: String,
    id: Option<String>,
    cwd: Option<String>,
    thread_source: Option<String>,
    turn_id: Option<String>,
    turn_trigger: Option<String>,
    turn_attribution: Option<Attribution>,
    item: Item,
    message: serde_json::Value,
    source: serde_json::Value,
}

#[derive(Deserialize)]
struct Attribution {
    turn_trigger: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    #[serde(rename = "type")]
    kind: String,
    id: String,
    content: Content,
}

pub fn parse(line: &[u8], records: &mut VecDeque<Record>) -> serde_json::Result<()> {
    // Rows of the other types repeat these, and use the same keys for other things.
    let Head { kind } = serde_json::from_slice(line)?;
    if kind != "session_meta" && kind != "event_msg" {
        return Ok(());
    }
    let Row { timestamp, payload } = serde_json::from_slice(line)?;
    let role = match (payload.kind.as_str(), payload.item.kind.as_str()) {
        ("item_completed", "UserMessage") => Role::User,
        ("item_completed", "AgentMessage") => Role::Assistant,
        // As Codex 0.63 wrote them.
        (kind @ ("user_message" | "agent_message"), _) => {
            let role = if kind == "user_message" { Role::User } else { Role::Assistant };
            let content = Content(payload.message.as_str().map(Into::into).into_iter().collect());
            records.extend(content.into_record(String::new(), role, timestamp.as_deref()));
            return Ok(());
        }
        ("task_started", _) => {
            let origin =
                match payload.turn_attribution.and_then(|by| by.turn_trigger).or(payload.turn_trigger).as_deref() {
                    Some("user") => Origin::Person,
                    Some("exec") => Origin::Headless,
                    Some("goal") => Origin::Automatic(TurnKind::Wakeup),
                    _ => Origin::Unknown,
                };
            records.extend(payload.turn_id.map(|prompt_id| Record::TurnBegan { prompt_id, origin }));
            return Ok(());
        }
        _ => {
            let is_subagent = kind == "session_meta" && payload.thread_source.as_deref() == Some("subagent");
            records.extend(is_subagent.then_some(Record::Subagent));
            records.extend((kind == "session_meta" && payload.source == "exec").then_some(Record::Headless));
            records.extend(
                payload.id.filter(|_| kind == "session_meta").map(|id| Record::Session { id, cwd: payload.cwd }),
            );
            return Ok(());
        }
    };
    records.extend(payload.item.content.into_record(payload.item.id, role, timestamp.as_deref()));
    Ok(())
}
