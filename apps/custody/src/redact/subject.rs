use std::path::PathBuf;
use std::str::FromStr;

use backchannel_brane_server::{Nid, payloads};
use backchannel_schema::databases::{BRANE, LEDGER};
use backchannel_schema::{Database, Home, Result, Store, refuse};
use rusqlite::OptionalExtension;

/// A shorter text, such as a signature, may stand elsewhere without being a copy.
const DISTINCTIVE: usize = 16;

/// One row of history, named as the commands that read it name it.
#[derive(Clone, Debug)]
pub enum Subject {
    Entry(i64),
    Message(i64),
    Note(i64),
    Event(Nid, i64),
}

impl FromStr for Subject {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (kind, number) = text.rsplit_once(':').unwrap_or(("entry", text));
        let number = number.trim_start_matches('#').parse().ok();
        let subject = number.and_then(|number| match kind {
            "entry" => Some(Self::Entry(number)),
            "message" => Some(Self::Message(number)),
            "note" => Some(Self::Note(number)),
            _ => Some(Self::Event(Nid::parse(kind)?, number)),
        });
        subject.ok_or_else(|| "give an entry's number, message:N, note:N, or an event as NID:SEQ".into())
    }
}

impl Subject {
    pub(super) fn database(&self) -> &'static Database {
        if let Self::Event(..) = self { &BRANE } else { &LEDGER }
    }

    /// The condition that picks its row in `table`, if it has one there. A narrative's id holds no quotation mark.
    pub(super) fn row_in(&self, table: &str) -> Option<String> {
        match (self, table) {
            (Self::Entry(id), "entries") | (Self::Message(id), "messages") | (Self::Note(id), "notes") => {
                Some(format!("id = {id}"))
            }
            (Self::Message(id), "notes") => Some(format!("message_id = {id}")),
            (Self::Note(id), "messages") => Some(format!("id = (SELECT message_id FROM notes WHERE id = {id})")),
            (Self::Event(nid, seq), "events") => Some(format!("narrative = '{nid}' AND seq = {seq}")),
            _ => None,
        }
    }

    /// What it says that is worth looking for elsewhere, and its attachments.
    pub(super) fn contents(&self, home: &Home) -> Result<(Vec<String>, Vec<PathBuf>)> {
        let (table, columns) = match self {
            Self::Entry(_) => ("entries", "json_array(text, verbatim, anchor_quote), NULL"),
            Self::Message(_) | Self::Note(_) => ("messages", "json_array(text), NULL"),
            Self::Event(..) => ("events", "json_array(content), payloads"),
        };
        let select = format!("SELECT {columns} FROM {table} WHERE {}", self.row_in(table).unwrap_or_default());
        let row = Store::new(home, self.database())
            .peek(|db| Ok(db.query_row(&select, [], |row| row.try_into()).optional()?))?;
        let Some((texts, files)): Option<(Option<String>, Option<String>)> = row.flatten() else {
            refuse!("there is nothing of that id in {}", self.database().file);
        };
        let list = |json: Option<String>| {
            let items: Vec<Option<String>> = serde_json::from_str(&json.unwrap_or_default()).unwrap_or_default();
            items.into_iter().flatten()
        };
        let is_tombstone = |text: &str| text.starts_with("[redacted ") && text.find(']') == Some(text.len() - 1);
        let texts = list(texts).filter(|text| text.chars().count() >= DISTINCTIVE && !is_tombstone(text));
        Ok((texts.collect(), list(files).map(|name| payloads::locate(home, &name)).collect()))
    }
}
