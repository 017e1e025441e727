//! The events of a narrative that its own agent has not been handed yet.

use rusqlite::{Connection, OptionalExtension, Result, Transaction, params};
use serde::Serialize;

use crate::{Millis, Nid};

/// How far a signal has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    Waiting,
    /// A hook has told the agent of it.
    Noticed,
    /// A tool's reply has carried it to the agent.
    Handed,
}

pub fn progress(db: &Connection, nid: &Nid, seq: i64) -> Result<Progress> {
    let noticed = db
        .prepare_cached("SELECT noticed_at IS NOT NULL FROM inbox WHERE narrative = ? AND seq = ?")?
        .query_row(params![nid, seq], |row| row.get(0))
        .optional()?;
    Ok(match noticed {
        Some(false) => Progress::Waiting,
        Some(true) => Progress::Noticed,
        None => Progress::Handed,
    })
}

pub(crate) fn put(tx: &Transaction, nid: &Nid, seq: i64) -> Result<()> {
    tx.prepare_cached("INSERT OR IGNORE INTO inbox (narrative, seq) VALUES (?, ?)")?
        .execute(params![nid, seq])
        .map(drop)
}

pub(crate) fn take(tx: &Transaction, nid: &Nid, seq: i64) -> Result<()> {
    tx.prepare_cached("DELETE FROM inbox WHERE narrative = ? AND seq = ?")?.execute(params![nid, seq]).map(drop)
}

/// The first `limit` seqs from `first` on.
pub(crate) fn waiting(db: &Connection, nid: &Nid, first: i64, limit: usize) -> Result<Vec<i64>> {
    db.prepare_cached("SELECT seq FROM inbox WHERE narrative = ? AND seq >= ? ORDER BY seq")?
        .query_map(params![nid, first], |row| row.get(0))?
        .take(limit)
        .collect()
}

/// The seqs of the signals that no hook has told of.
pub(crate) fn unnoticed(db: &Connection, nid: &Nid) -> Result<Vec<i64>> {
    db.prepare_cached(
        "SELECT seq FROM inbox CROSS JOIN events USING (narrative, seq)
         WHERE narrative = ? AND noticed_at IS NULL AND source IS NOT NULL ORDER BY seq",
    )?
    .query_map([nid], |row| row.get(0))?
    .collect()
}

pub(crate) fn notice(tx: &Transaction, nid: &Nid, seq: i64, now: Millis) -> Result<()> {
    tx.execute("UPDATE inbox SET noticed_at = ? WHERE narrative = ? AND seq = ?", params![now, nid, seq]).map(drop)
}

pub(crate) fn notice_all(tx: &Transaction, nid: &Nid, now: Millis) -> Result<()> {
    tx.execute("UPDATE inbox SET noticed_at = ? WHERE narrative = ? AND noticed_at IS NULL", params![now, nid])
        .map(drop)
}
