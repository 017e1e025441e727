//! One conversation of a ChatGPT export. It is a tree, since an edit or a retry starts a branch. All branches are kept.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap};

use backchannel_schema::Stamp;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Conversation, Turn};
use crate::transcript::Role;

#[derive(Deserialize)]
#[serde(expecting = "a conversation")]
struct Exported<'a> {
    id: Option<String>,
    conversation_id: Option<String>,
    title: Option<String>,
    create_time: Option<f64>,
    #[serde(borrow)]
    mapping: BTreeMap<String, &'a RawValue>,
}

/// Read apart from its message, so that a damaged message leaves the tree whole.
#[derive(Default, Deserialize)]
#[serde(expecting = "a node")]
struct Node<'a> {
    parent: Option<String>,
    #[serde(borrow)]
    message: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(expecting = "a message")]
struct Message {
    author: Author,
    create_time: Option<f64>,
    content: Option<Parts>,
    recipient: Option<String>,
    metadata: Option<Metadata>,
}

#[derive(Deserialize)]
struct Author {
    role: String,
}

#[derive(Deserialize)]
struct Parts {
    parts: Option<Vec<Value>>,
}

#[derive(Deserialize)]
struct Metadata {
    is_visually_hidden_from_conversation: Option<bool>,
}

impl Message {
    /// What the person saw of it. A message to any recipient but `all` is a tool call.
    fn said(self) -> Option<(Role, String)> {
        let role =
            [("user", Role::User), ("assistant", Role::Assistant)].into_iter().find(|it| it.0 == self.author.role)?.1;
        let is_hidden = self.metadata.and_then(|it| it.is_visually_hidden_from_conversation) == Some(true);
        let parts = self.content?.parts?;
        let texts: Vec<&str> = parts.iter().filter_map(|part| part.as_str().or(part["text"].as_str())).collect();
        let is_shown = !is_hidden && self.recipient.is_none_or(|recipient| recipient == "all");
        Some((role, texts.join("\n"))).filter(|(_, text)| is_shown && !text.trim().is_empty())
    }
}

pub fn parse(bytes: &[u8], damaged: &mut Vec<String>) -> serde_json::Result<Conversation> {
    let exported: Exported = serde_json::from_slice(bytes)?;
    let id = exported.id.or(exported.conversation_id).ok_or(serde::de::Error::missing_field("id"))?;
    let millis = |seconds: f64| (seconds * 1000.0) as i64;
    let (mut messages, mut children) = (HashMap::new(), HashMap::<Option<&String>, Vec<&String>>::new());
    for (key, raw) in &exported.mapping {
        let mut note = |error: serde_json::Error| damaged.push(format!("message {key}: {error}"));
        let node: Node = serde_json::from_str(raw.get()).map_err(&mut note).unwrap_or_default();
        let message = node.message.and_then(|raw| serde_json::from_str::<Message>(raw.get()).map_err(note).ok());
        messages.insert(key, message);
        let parent = node.parent.and_then(|parent| exported.mapping.get_key_value(&parent)).map(|(key, _)| key);
        children.entry(parent).or_default().push(key);
    }

    // In order of time, but never a child before its parent: clocks differ, and some messages have no time.
    let (mut turns, mut ready) = (Vec::new(), BinaryHeap::new());
    let (mut key, mut at, mut last_shown) = (None, exported.create_time.map_or(0, millis), None);
    loop {
        for child in children.remove(&key).unwrap_or_default() {
            let own = messages[child].as_ref().and_then(|message| message.create_time);
            ready.push(Reverse((own.map_or(at, millis), child, last_shown)));
        }
        let Some(Reverse((time, next, parent))) = ready.pop() else { break };
        (key, at, last_shown) = (Some(next), time, parent);
        if let Some((role, text)) = messages.remove(next).flatten().and_then(Message::said) {
            let follows = parent.filter(|parent| parent + 1 != turns.len());
            last_shown = Some(turns.len());
            turns.push(Turn { id: format!("{id}/{next}"), role, text, at: Stamp(at), by_script: false, follows });
        }
    }
    let mut unreached: Vec<_> =
        messages.into_keys().map(|key| format!("message {key}: its parents form a loop")).collect();
    unreached.sort();
    damaged.extend(unreached);
    Ok(Conversation { id, title: exported.title, turns, ..Conversation::default() })
}
