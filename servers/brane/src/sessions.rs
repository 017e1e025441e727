//! Which narrative each host session speaks as.

use rusqlite::{Connection, OptionalExtension, Result, Transaction, params};

use crate::{Millis, Nid};

pub fn narrative_of(db: &Connection, agent_type: &str, session: &str) -> Result<Option<Nid>> {
    db.prepare_cached("SELECT narrative FROM sessions WHERE session = ? AND agent_type = ?")?
        .query_row([session, agent_type], |row| row.get(0))
        .optional()
}

/// The session to resume in order to carry on `nid`.
pub fn latest(db: &Connection, nid: &Nid) -> Result<Option<String>> {
    db.prepare_cached("SELECT session FROM sessions WHERE narrative = ? ORDER BY bound_at DESC LIMIT 1")?
        .query_row([nid], |row| row.get(0))
        .optional()
}

pub fn bind(tx: &Transaction, agent_type: &str, session: &str, nid: &Nid, now: Millis) -> Result<()> {
    tx.prepare_cached("INSERT OR REPLACE INTO sessions (agent_type, session, narrative, bound_at) VALUES (?, ?, ?, ?)")?
        .execute(params![agent_type, session, nid, now])
        .map(drop)
}
