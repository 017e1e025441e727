//! The present state of sessions, which hooks leave for one another and for the servers.

use rusqlite::{Connection, OptionalExtension, params};

use crate::vocabulary::Source;
use crate::{Result, Stamp};

/// What the hooks remember between the events of one session.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Session {
    pub id: String,
    pub host: String,
    /// The top of its working tree, as the host gave it. Absent with `privacy.store_cwd` off.
    pub root: Option<String>,
    pub started: Stamp,
    /// It has had no turn since it started or resumed.
    pub replay_due: bool,
    /// Its context was compacted, at a moment when the host let us add nothing.
    pub briefing_due: bool,
    pub compactions: u32,
    /// Fingerprints of the prompts that the host has scheduled for it.
    pub scheduled: String,
}

impl Session {
    pub fn new(id: &str, host: &str, now: Stamp) -> Self {
        Self {
            id: id.to_owned(),
            host: host.to_owned(),
            root: None,
            started: now,
            replay_due: true,
            briefing_due: false,
            compactions: 0,
            scheduled: String::new(),
        }
    }

    pub fn find(connection: &Connection, id: &str) -> Result<Option<Self>> {
        let mut select = connection.prepare_cached("SELECT * FROM sessions WHERE session = ?")?;
        let session = select.query_row([id], |row| {
            Ok(Self {
                id: row.get("session")?,
                host: row.get("host")?,
                root: row.get("root")?,
                started: row.get("started_ms")?,
                replay_due: row.get("replay_due")?,
                briefing_due: row.get("briefing_due")?,
                compactions: row.get("compactions")?,
                scheduled: row.get("scheduled")?,
            })
        });
        Ok(session.optional()?)
    }

    pub fn save(&self, connection: &Connection) -> Result<()> {
        let Self { id, host, root, started, replay_due, briefing_due, compactions, scheduled } = self;
        connection.prepare_cached("REPLACE INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?.execute(params![
            id,
            host,
            root,
            started,
            replay_due,
            briefing_due,
            compactions,
            scheduled
        ])?;
        Ok(())
    }
}

/// A process's id and start, which together are never used twice.
pub type ProcessKey = (u32, i64);

/// Says which session a host's process is running now. The model's word never replaces a hook's.
pub fn bind(connection: &Connection, process: ProcessKey, session: &str, source: Source, now: Stamp) -> Result<()> {
    let upsert = "INSERT INTO bindings VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE
        SET session = ?3, source = ?4, ts_ms = ?5 WHERE (?4 = 'hook' OR source = 'tool') AND (session, source) != (?3, ?4)";
    connection.prepare_cached(upsert)?.execute((process.0, process.1, session, source, now))?;
    Ok(())
}

/// The session that a host's process is running, and who said so.
pub fn bound(connection: &Connection, process: ProcessKey) -> Result<Option<(String, Source)>> {
    let mut select = connection.prepare_cached("SELECT session, source FROM bindings WHERE pid = ? AND started = ?")?;
    Ok(select.query_row(process, |row| row.try_into()).optional()?)
}

/// Drops the bindings of processes that have ended, and notes on calls made over a day ago.
pub fn tidy(connection: &Connection, is_alive: impl Fn(ProcessKey) -> bool, now: Stamp) -> Result<()> {
    let yesterday = now.days_before(1);
    connection.execute("DELETE FROM tool_calls WHERE ts_ms < ?", [yesterday])?;
    let mut old = connection.prepare("SELECT pid, started FROM bindings WHERE ts_ms < ?")?;
    for process in old.query_map([yesterday], |row| row.try_into())?.collect::<Result<Vec<ProcessKey>, _>>()? {
        if !is_alive(process) {
            connection.execute("DELETE FROM bindings WHERE pid = ? AND started = ?", process)?;
        }
    }
    Ok(())
}

/// Who is acting, as a host tells it in a hook's payload or a call's metadata.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Actor {
    pub session: String,
    pub prompt_id: Option<String>,
    /// Set for a subagent.
    pub agent_id: Option<String>,
    pub agent_type: Option<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
}

impl Actor {
    /// Notes that this actor is about to make the call that the host names `call_id`.
    pub fn announce(&self, connection: &Connection, call_id: &str, now: Stamp) -> Result<()> {
        let Self { session, prompt_id, agent_id, agent_type, model, effort } = self;
        connection
            .prepare_cached("REPLACE INTO tool_calls VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?
            .execute(params![call_id, now, session, prompt_id, agent_id, agent_type, model, effort])?;
        Ok(())
    }

    /// The actor announced for `call_id`.
    pub fn behind(connection: &Connection, call_id: &str) -> Result<Option<Self>> {
        let mut select = connection.prepare_cached(
            "SELECT session, prompt_id, agent_id, agent_type, model, effort FROM tool_calls WHERE call_id = ?",
        )?;
        let actor = select.query_row([call_id], |row| {
            let (session, prompt_id, agent_id, agent_type, model, effort) = row.try_into()?;
            Ok(Self { session, prompt_id, agent_id, agent_type, model, effort })
        });
        Ok(actor.optional()?)
    }
}
