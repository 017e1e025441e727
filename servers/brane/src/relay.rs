//! Signals that another feature also tells through the hook, in full and in its own words.
//!
//! Such a signal reaches its agent once: by `listen` if that comes first, and otherwise by the hook that [`claim`]s it.

use backchannel_schema::Result;
use rusqlite::{Connection, params};

use crate::inbox::{self, Progress};
use crate::post::{self, Author, Message};
use crate::{Brane, Millis, Nid, sessions};

#[derive(Debug)]
pub struct Sent {
    pub nid: Nid,
    pub seq: i64,
    /// Whether somebody was listening to the narrative.
    pub was_awaited: bool,
}

/// Signals the narrative of a host's session, if it has one. Brane's own notices leave the signal out.
pub fn send(
    brane: &Brane,
    author: Author,
    (agent_type, session): (&str, &str),
    text: &str,
    now: Millis,
) -> Result<Option<Sent>> {
    let Some(nid) = brane.store.peek(|db| Ok(sessions::narrative_of(db, agent_type, session)?))?.flatten() else {
        return Ok(None);
    };
    let message = Message { to: Some(&nid), text, ignore_mentions: true, relayed: true, ..Message::default() };
    let was_awaited = brane.bells.is_watched(&nid);
    let seq = post::post(brane, author, message, now)?.seq;
    Ok(Some(Sent { nid, seq, was_awaited }))
}

/// Whether `listen` has given the signal to its agent, or the hook has.
pub fn has_arrived(brane: &Brane, nid: &Nid, seq: i64) -> Result<bool> {
    Ok(brane.store.peek(|db| Ok(inbox::progress(db, nid, seq)?))? == Some(Progress::Handed))
}

/// Takes the signal for the hook to tell. Returns false if it has arrived already.
pub fn claim(brane: &Brane, nid: &Nid, seq: i64) -> Result<bool> {
    if !brane.store.path().exists() {
        return Ok(true);
    }
    brane.store.write(|tx| {
        let is_waiting = inbox::progress(tx, nid, seq)? != Progress::Handed;
        if is_waiting {
            inbox::take(tx, nid, seq)?;
            tx.execute("INSERT OR IGNORE INTO claimed VALUES (?, ?)", params![nid, seq])?;
        }
        Ok(is_waiting)
    })
}

/// The seqs past `after` that the hook has claimed.
pub(crate) fn claimed(db: &Connection, nid: &Nid, after: i64) -> rusqlite::Result<Vec<i64>> {
    db.prepare_cached("SELECT seq FROM claimed WHERE narrative = ? AND seq > ?")?
        .query_map(params![nid, after], |row| row.get(0))?
        .collect()
}
