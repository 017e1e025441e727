//! A mention points an agent at an event in another narrative. It ends a wait once, and is listed until it is read.

use rusqlite::{Connection, Result, Row, Transaction, params};
use serde::Serialize;

use crate::{Millis, Nid};

#[derive(Clone, Debug, Serialize)]
pub struct Mention {
    pub id: i64,
    pub src: Nid,
    pub seq: i64,
    pub author: String,
    pub time: Millis,
    /// Only if `src` is in another brane than the agent mentioned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub brane_id: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub settled: bool,
    /// Whether a tool's reply has listed it.
    #[serde(skip)]
    pub sent: bool,
}

/// The mentions in a reply. With none, it adds nothing to the reply.
#[derive(Debug, Default, Serialize)]
pub struct Receipt {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mentions: Vec<Mention>,
    /// The unsettled ones that did not fit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mentions_pending: Option<usize>,
}

/// Which mentions a receipt lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listing {
    Unsettled,
    Recent,
}

pub(crate) fn add(tx: &Transaction, mentioned: &str, (src, seq): (&Nid, i64), author: &str, now: Millis) -> Result<()> {
    tx.prepare_cached("INSERT INTO mentions (mentioned, src, seq, author, time) VALUES (?, ?, ?, ?, ?)")?
        .execute(params![mentioned, src, seq, author, now])
        .map(drop)
}

/// Those of `nid`'s mentions that `clause` picks, in its order.
fn select(db: &Connection, nid: &Nid, clause: &str, limit: usize) -> Result<Vec<Mention>> {
    let from_row = |row: &Row| {
        Ok(Mention {
            id: row.get(0)?,
            src: row.get(1)?,
            seq: row.get(2)?,
            author: row.get(3)?,
            time: row.get(4)?,
            brane_id: row.get(5)?,
            settled: row.get(6)?,
            sent: row.get(7)?,
        })
    };
    db.prepare_cached(&format!(
        "SELECT id, src, seq, author, time,
                nullif((SELECT brane FROM narratives WHERE id = src), (SELECT brane FROM narratives WHERE id = mentioned)),
                settled_at IS NOT NULL, sent_at IS NOT NULL
         FROM mentions WHERE mentioned = ? {clause}"
    ))?
    .query_map([nid], from_row)?
    .take(limit)
    .collect()
}

/// At most `limit` mentions, oldest first. `settling` are those that the same reply settles, by handing their events.
pub fn receipt(db: &Connection, nid: &Nid, listing: Listing, limit: usize, settling: &[i64]) -> Result<Receipt> {
    let mut mentions = match listing {
        Listing::Recent => select(db, nid, "ORDER BY id DESC", limit)?,
        // A new one must not queue behind old ones that the agent is ignoring.
        Listing::Unsettled => {
            select(db, nid, "AND settled_at IS NULL ORDER BY sent_at IS NOT NULL, id", limit + settling.len())?
        }
    };
    for mention in &mut mentions {
        mention.settled |= settling.contains(&mention.id);
    }
    mentions.retain(|mention| listing == Listing::Recent || !mention.settled);
    mentions.truncate(limit);
    mentions.sort_by_key(|mention| mention.id);
    let mut pending = 0;
    if mentions.len() == limit {
        let unsettled: u32 = db
            .prepare_cached("SELECT count(*) FROM mentions WHERE mentioned = ? AND settled_at IS NULL")?
            .query_row([nid], |row| row.get(0))?;
        pending = unsettled as usize - settling.len() - mentions.iter().filter(|mention| !mention.settled).count();
    }
    Ok(Receipt { mentions, mentions_pending: (pending > 0).then_some(pending) })
}

/// The ids of `nid`'s unsettled mentions in the events `first..=last` of `src`.
pub(crate) fn within(db: &Connection, nid: &Nid, src: &Nid, (first, last): (i64, i64)) -> Result<Vec<i64>> {
    db.prepare_cached(
        "SELECT id FROM mentions WHERE mentioned = ? AND settled_at IS NULL AND src = ? AND seq BETWEEN ? AND ?",
    )?
    .query_map(params![nid, src, first, last], |row| row.get(0))?
    .collect()
}

/// `None` takes the mark back.
pub(crate) fn mark_sent(tx: &Transaction, id: i64, at: Option<Millis>) -> Result<()> {
    tx.prepare_cached("UPDATE mentions SET sent_at = ? WHERE id = ?")?.execute(params![at, id]).map(drop)
}

/// `None` takes the mark back.
pub(crate) fn mark_settled(tx: &Transaction, id: i64, at: Option<Millis>) -> Result<()> {
    tx.prepare_cached("UPDATE mentions SET settled_at = ? WHERE id = ?")?.execute(params![at, id]).map(drop)
}

/// Settles all that is unread, and returns how many that was.
pub fn dismiss(tx: &Transaction, nid: &Nid, now: Millis) -> Result<usize> {
    tx.execute("UPDATE mentions SET settled_at = ? WHERE mentioned = ? AND settled_at IS NULL", params![now, nid])
}

/// Those that the agent has not heard of in any way.
pub(crate) fn unnoticed(db: &Connection, nid: &Nid) -> Result<Vec<Mention>> {
    select(db, nid, "AND settled_at IS NULL AND sent_at IS NULL AND noticed_at IS NULL ORDER BY id", usize::MAX)
}

pub(crate) fn any_unnoticed(db: &Connection, nid: &Nid) -> Result<bool> {
    db.prepare_cached(
        "SELECT 1 FROM mentions WHERE mentioned = ? AND settled_at IS NULL AND sent_at IS NULL AND noticed_at IS NULL",
    )?
    .exists([nid])
}

pub(crate) fn notice_all(tx: &Transaction, nid: &Nid, now: Millis) -> Result<()> {
    let notice = "UPDATE mentions SET noticed_at = ? WHERE mentioned = ? AND settled_at IS NULL AND noticed_at IS NULL";
    tx.execute(notice, params![now, nid]).map(drop)
}
