//! Branes are namespaces of narratives: the home brane, and one for each imported account.

use rusqlite::{Connection, Result, Transaction, params};
use serde::Serialize;

use crate::{Millis, Nid};

#[derive(Debug, Serialize)]
pub struct Tally {
    #[serde(skip)]
    pub id: String,
    pub narrative_count: i64,
    pub active_count: usize,
    pub absorbed_count: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_activity: Option<Millis>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub archived: bool,
}

/// The brane that live agents write in.
pub fn home(db: &Connection) -> Result<String> {
    db.prepare_cached("SELECT id FROM branes WHERE home")?.query_row([], |row| row.get(0))
}

/// Adds a foreign brane, unless it is there already.
pub fn create(tx: &Transaction, id: &str, now: Millis) -> Result<()> {
    tx.execute("INSERT OR IGNORE INTO branes (id, created_at) VALUES (?, ?)", params![id, now]).map(drop)
}

/// Every brane's id, home first.
pub fn ids(db: &Connection) -> Result<Vec<String>> {
    db.prepare_cached("SELECT id FROM branes ORDER BY home DESC, id")?.query_map([], |row| row.get(0))?.collect()
}

/// Every brane, home first. `active` are the narratives whose agents are running.
pub fn list<'a>(db: &Connection, active: impl IntoIterator<Item = &'a Nid>) -> Result<Vec<Tally>> {
    let active = serde_json::json!(active.into_iter().collect::<Vec<_>>()).to_string();
    db.prepare_cached(
        "SELECT b.id, count(n.id), count(*) FILTER (WHERE n.id IN (SELECT value FROM json_each(?))),
                count(*) FILTER (WHERE n.role = 'absorbed'), max(n.last_activity), b.archived
         FROM branes b LEFT JOIN narratives n ON n.brane = b.id GROUP BY b.id ORDER BY b.home DESC, b.id",
    )?
    .query_map([active], |row| {
        Ok(Tally {
            id: row.get(0)?,
            narrative_count: row.get(1)?,
            active_count: row.get::<_, u32>(2)? as usize,
            absorbed_count: row.get(3)?,
            last_activity: row.get(4)?,
            archived: row.get(5)?,
        })
    })?
    .collect()
}
