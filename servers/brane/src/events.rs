//! The append-only log. Appending here tells nobody: it is what importers use, and what `post` builds on.

use std::borrow::Cow;
use std::ops::ControlFlow;

use backchannel_schema::Home;
use rusqlite::{Connection, OptionalExtension, Params, Result, Row, Transaction, params};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Millis, Nid};

/// The values of an event's `type`. Imports may bring others.
pub mod kind {
    /// An agent wrote in its own narrative.
    pub const NARRATION: &str = "narration";
    /// Another agent, or a script, wrote in this narrative.
    pub const AGENT_SIGNAL: &str = "agent_signal";
    /// The person wrote in this narrative.
    pub const HUMAN_SIGNAL: &str = "human_signal";
    pub const STARTED: &str = "started";
    pub const RESTARTED: &str = "restarted";
    /// The host is asking the person whether this agent may go on.
    pub const PERMISSION_REQUEST: &str = "permission_request";
}

#[derive(Clone, Debug, Serialize)]
pub struct Event {
    pub seq: i64,
    pub time: Millis,
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_type: Option<String>,
    /// Each is a seq in the same narrative, `"nid:seq"` or `"nid"`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub re: Vec<Value>,
    /// Stored as paths under the payloads directory.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub payloads: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mentions: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub meta: Option<Value>,
}

impl Event {
    pub fn is_signal(&self) -> bool {
        self.kind == kind::AGENT_SIGNAL || self.kind == kind::HUMAN_SIGNAL
    }

    /// The event as a reader gets it: with no terminal escapes, and its payloads' paths absolute.
    pub fn shown(mut self, home: &Home) -> Self {
        if let Some(Cow::Owned(plain)) = self.content.as_deref().map(backchannel_text::plain) {
            self.content = Some(plain);
        }
        for path in &mut self.payloads {
            *path = crate::payloads::locate(home, path).display().to_string();
        }
        self
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct NewEvent<'a> {
    /// Left out, it is the one after the narrative's last.
    pub seq: Option<i64>,
    pub time: Millis,
    pub kind: &'a str,
    pub source: Option<&'a str>,
    pub content: Option<&'a str>,
    pub content_type: Option<&'a str>,
    pub re: &'a [Value],
    pub payloads: &'a [String],
    pub mentions: &'a [String],
    pub meta: Option<&'a Value>,
    /// What an importer knows the turn by.
    pub import_key: Option<&'a str>,
}

/// Appends one event and returns its seq.
pub fn append(tx: &Transaction, nid: &Nid, event: NewEvent) -> Result<i64> {
    append_all(tx, nid, [event])
}

/// Appends events in order and returns the narrative's last seq.
pub fn append_all<'a>(tx: &Transaction, nid: &Nid, events: impl IntoIterator<Item = NewEvent<'a>>) -> Result<i64> {
    let mut last = last_seq(tx, nid)?;
    let (mut earliest, mut latest) = (Millis::MAX, Millis::MIN);
    let mut insert = tx.prepare_cached(
        "INSERT INTO events (narrative, seq, time, type, source, content, content_type, re, payloads, mentions, meta,
                             import_key) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    )?;
    for event in events {
        let seq = event.seq.unwrap_or(last + 1);
        insert.execute(params![
            nid,
            seq,
            event.time,
            event.kind,
            event.source,
            event.content,
            event.content_type,
            list(event.re),
            list(event.payloads),
            list(event.mentions),
            event.meta.map(Value::to_string),
            event.import_key,
        ])?;
        last = last.max(seq);
        (earliest, latest) = (earliest.min(event.time), latest.max(event.time));
    }
    tx.prepare_cached(
        "UPDATE narratives SET last_seq = ?, created_at = min(created_at, ?), last_activity = max(last_activity, ?)
         WHERE id = ?",
    )?
    .execute(params![last, earliest, latest, nid])?;
    Ok(last)
}

fn list<T: Serialize>(items: &[T]) -> Option<String> {
    (!items.is_empty()).then(|| serde_json::json!(items).to_string())
}

/// The narrative must exist.
pub fn last_seq(db: &Connection, nid: &Nid) -> Result<i64> {
    db.prepare_cached("SELECT last_seq FROM narratives WHERE id = ?")?.query_row([nid], |row| row.get(0))
}

const COLUMNS: &str = "seq, time, type, source, content, content_type, re, payloads, mentions, meta";

fn from_row(row: &Row) -> Result<Event> {
    Ok(Event {
        seq: row.get(0)?,
        time: row.get(1)?,
        kind: row.get(2)?,
        source: row.get(3)?,
        content: row.get(4)?,
        content_type: row.get(5)?,
        re: json(row, 6)?,
        payloads: json(row, 7)?,
        mentions: json(row, 8)?,
        meta: json(row, 9)?,
    })
}

/// A column of JSON text, where NULL stands for the empty value.
pub(crate) fn json<T: DeserializeOwned + Default>(row: &Row, column: usize) -> Result<T> {
    row.get_ref(column)?.as_str_or_null()?.map_or(Ok(T::default()), |text| {
        serde_json::from_str(text).map_err(|error| {
            rusqlite::Error::FromSqlConversionFailure(column, rusqlite::types::Type::Text, error.into())
        })
    })
}

pub fn get(db: &Connection, nid: &Nid, seq: i64) -> Result<Option<Event>> {
    db.prepare_cached(&format!("SELECT {COLUMNS} FROM events WHERE narrative = ? AND seq = ?"))?
        .query_row(params![nid, seq], from_row)
        .optional()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    OldestFirst,
    NewestFirst,
}

/// Visits the events with `after < seq < before`, reading no further than `visit` asks.
pub fn scan(
    db: &Connection,
    nid: &Nid,
    (after, before): (i64, i64),
    order: Order,
    mut visit: impl FnMut(Event) -> ControlFlow<()>,
) -> Result<()> {
    let direction = if order == Order::NewestFirst { "DESC" } else { "ASC" };
    let mut select = db.prepare_cached(&format!(
        "SELECT {COLUMNS} FROM events WHERE narrative = ? AND seq > ? AND seq < ? ORDER BY seq {direction}"
    ))?;
    for event in select.query_map(params![nid, after, before], from_row)? {
        if visit(event?).is_break() {
            break;
        }
    }
    Ok(())
}

/// An event with its place among the events of all narratives.
#[derive(Debug, Serialize)]
pub struct Placed {
    #[serde(skip)]
    pub id: i64,
    pub nid: Nid,
    #[serde(flatten)]
    pub event: Event,
}

/// The id of the event committed last, or 0.
pub fn newest_id(db: &Connection) -> Result<i64> {
    db.prepare_cached("SELECT coalesce(max(id), 0) FROM events")?.query_row([], |row| row.get(0))
}

/// The events of narrative `?1`, or of all the home brane if that is NULL.
const IN_SCOPE: &str = "coalesce(+narrative = ?1, \
                        (SELECT home FROM narratives n JOIN branes b ON b.id = brane WHERE n.id = narrative))";

fn placed(db: &Connection, clauses: &str, params: impl Params) -> Result<Vec<Placed>> {
    db.prepare_cached(&format!("SELECT {COLUMNS}, id, narrative FROM events {clauses}"))?
        .query_map(params, |row| Ok(Placed { id: row.get(10)?, nid: row.get(11)?, event: from_row(row)? }))?
        .collect()
}

/// The last `count` events of `nid`, or else of all the home brane, oldest first.
pub fn last(db: &Connection, nid: Option<&Nid>, count: u32) -> Result<Vec<Placed>> {
    let (scope, order) = if nid.is_some() { ("narrative = ?1", "seq") } else { (IN_SCOPE, "id") };
    let mut found = placed(db, &format!("WHERE {scope} ORDER BY {order} DESC LIMIT ?2"), params![nid, count])?;
    found.reverse();
    Ok(found)
}

/// The events of `nid`, or else of all the home brane, that were committed after event `id`, oldest first.
pub fn after_id(db: &Connection, nid: Option<&Nid>, id: i64) -> Result<Vec<Placed>> {
    placed(db, &format!("WHERE id > ?2 AND {IN_SCOPE} ORDER BY id"), params![nid, id])
}
