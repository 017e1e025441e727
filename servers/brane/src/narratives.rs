//! A narrative is one session's log. This module holds what is known of it apart from its events.

use backchannel_schema::refuse;
use rusqlite::{Connection, OptionalExtension, Result, Row, Transaction, params};

use crate::{Millis, Nid};

#[derive(Clone, Debug)]
pub struct Narrative {
    pub id: Nid,
    pub brane: String,
    /// The repository, which its worktrees share.
    pub fold: Option<String>,
    /// The directory that the agent ran in.
    pub cwd: Option<String>,
    pub agent_type: String,
    pub role: String,
    pub title: Option<String>,
    pub summary: Option<String>,
    pub archived: bool,
    pub created_at: Millis,
    pub last_seq: i64,
    pub last_activity: Millis,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct NewNarrative<'a> {
    pub brane: &'a str,
    pub fold: Option<&'a str>,
    pub cwd: Option<&'a str>,
    pub agent_type: &'a str,
    pub role: &'a str,
    pub title: Option<&'a str>,
    pub summary: Option<&'a str>,
    pub archived: bool,
    /// What an importer knows the conversation by. It is unique within a brane.
    pub import_key: Option<&'a str>,
}

/// The columns that [`from_row`] reads.
pub(crate) const COLUMNS: &str =
    "id, brane, fold, cwd, agent_type, role, title, summary, archived, created_at, last_seq, last_activity";

pub(crate) fn from_row(row: &Row) -> Result<Narrative> {
    Ok(Narrative {
        id: row.get(0)?,
        brane: row.get(1)?,
        fold: row.get(2)?,
        cwd: row.get(3)?,
        agent_type: row.get(4)?,
        role: row.get(5)?,
        title: row.get(6)?,
        summary: row.get(7)?,
        archived: row.get(8)?,
        created_at: row.get(9)?,
        last_seq: row.get(10)?,
        last_activity: row.get(11)?,
    })
}

/// An id that no narrative has yet, derived from `seed`.
pub fn mint(tx: &Transaction, agent_type: &str, seed: &str) -> Result<Nid> {
    let mut nid = Nid::derive(agent_type, seed);
    while exists(tx, &nid)? {
        nid = Nid::derive(agent_type, &format!("{seed}{nid}"));
    }
    Ok(nid)
}

/// Adds a narrative with no events.
pub fn create(tx: &Transaction, id: &Nid, new: &NewNarrative, created_at: Millis) -> Result<()> {
    let NewNarrative { brane, fold, cwd, agent_type, role, title, summary, archived, import_key } = new;
    tx.prepare_cached(
        "INSERT INTO narratives
             (id, brane, fold, cwd, agent_type, role, title, summary, archived, import_key, created_at, last_activity)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?11)",
    )?
    .execute(params![id, brane, fold, cwd, agent_type, role, title, summary, archived, import_key, created_at])
    .map(drop)
}

pub fn exists(db: &Connection, id: &Nid) -> Result<bool> {
    db.prepare_cached("SELECT 1 FROM narratives WHERE id = ?")?.exists([id])
}

pub fn get(db: &Connection, id: &Nid) -> Result<Option<Narrative>> {
    db.prepare_cached(&format!("SELECT {COLUMNS} FROM narratives WHERE id = ?"))?.query_row([id], from_row).optional()
}

/// The narrative that someone named in `argument`, or a refusal.
pub fn named(db: &Connection, argument: &str, name: &str) -> backchannel_schema::Result<Narrative> {
    match Nid::parse(name.trim().trim_start_matches('@')).map(|id| get(db, &id)).transpose()?.flatten() {
        Some(narrative) => Ok(narrative),
        None => refuse!(
            "`{argument}`: there is no narrative {:?}. `list_peers` and `backchannel list` give ids like claude-4c7289d1",
            backchannel_text::clip(name, 70)
        ),
    }
}

/// The narrative that an earlier import made in `brane` under `import_key`.
pub fn imported(db: &Connection, brane: &str, import_key: &str) -> Result<Option<Narrative>> {
    db.prepare_cached(&format!("SELECT {COLUMNS} FROM narratives WHERE import_key = ? AND brane = ?"))?
        .query_row([import_key, brane], from_row)
        .optional()
}

pub fn set_title(tx: &Transaction, id: &Nid, title: &str) -> Result<()> {
    tx.prepare_cached("UPDATE narratives SET title = ? WHERE id = ?")?.execute(params![title, id]).map(drop)
}

/// An empty summary clears it.
pub fn set_summary(tx: &Transaction, id: &Nid, summary: &str) -> Result<()> {
    tx.prepare_cached("UPDATE narratives SET summary = nullif(?, '') WHERE id = ?")?
        .execute(params![summary, id])
        .map(drop)
}

pub fn set_archived(tx: &Transaction, id: &Nid, archived: bool) -> Result<()> {
    tx.prepare_cached("UPDATE narratives SET archived = ?1 WHERE id = ?2 AND archived != ?1")?
        .execute(params![archived, id])
        .map(drop)
}
