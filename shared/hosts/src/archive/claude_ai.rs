//! One conversation of a Claude.ai export.

use backchannel_schema::Stamp;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Conversation, Turn};
use crate::transcript::{Content, Role, time_of};

#[derive(Deserialize)]
#[serde(expecting = "a conversation")]
struct Exported<'a> {
    uuid: String,
    name: Option<String>,
    created_at: Option<String>,
    #[serde(borrow)]
    chat_messages: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(expecting = "a message")]
struct Message {
    uuid: Option<String>,
    sender: Sender,
    created_at: Option<String>,
    text: Option<String>,
    #[serde(default)]
    content: Content,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Sender {
    #[serde(alias = "user")]
    Human,
    Assistant,
}

pub fn parse(bytes: &[u8], damaged: &mut Vec<String>) -> serde_json::Result<Conversation> {
    let Exported { uuid, name, created_at, chat_messages } = serde_json::from_slice(bytes)?;
    let (mut turns, mut at) = (Vec::new(), time_of(created_at.as_deref()).unwrap_or(Stamp(0)));
    for (number, raw) in (1..).zip(chat_messages) {
        let message: Message = match serde_json::from_str(raw.get()) {
            Ok(message) => message,
            Err(error) => {
                damaged.push(format!("message {number}: {error}"));
                continue;
            }
        };
        at = time_of(message.created_at.as_deref()).unwrap_or(at);
        // `text` runs the thinking and stand-ins for tool calls together with the reply.
        if let Some(text) = message.content.into_text().or(message.text.filter(|text| !text.trim().is_empty())) {
            let role = if matches!(message.sender, Sender::Human) { Role::User } else { Role::Assistant };
            let id = format!("{uuid}/{}", message.uuid.unwrap_or_else(|| number.to_string()));
            turns.push(Turn { id, role, text, at, by_script: false, follows: None });
        }
    }
    Ok(Conversation { id: uuid, title: name, turns, ..Conversation::default() })
}
