//! Turns: one row each, written once by the prompt hook or by `begin_turn`, and the marks added to it later.

use rusqlite::{Connection, OptionalExtension, Params, Row, params};
use serde::Serialize;

use crate::vocabulary::{ByPerson, Source, TurnKind};
use crate::{Config, Result, Stamp, keys};

/// What is known of a turn as it begins.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Circumstances {
    pub turn: Option<TurnKind>,
    pub host: Option<String>,
    pub cwd: Option<String>,
    pub git_branch: Option<String>,
    pub permission_mode: Option<String>,
    pub agent_id: Option<String>,
    pub agent_type: Option<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub compactions: Option<u32>,
    pub prompt_len: Option<u32>,
    /// Known to be a headless run.
    pub unattended: bool,
    /// Where the host's transcript ended when the turn began.
    #[serde(skip)]
    pub transcript_offset: Option<i64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Turn {
    #[serde(skip)]
    pub id: i64,
    #[serde(rename = "ts_utc")]
    pub at: Stamp,
    pub session: String,
    pub prompt_id: String,
    #[serde(rename = "turn_index")]
    pub index: i64,
    pub source: Source,
    /// The best answer so far, late confirmations included.
    pub by_person: ByPerson,
    #[serde(flatten)]
    pub circumstances: Circumstances,
}

/// A turn to record. With no `prompt_id`, one is made from the turn's number.
#[derive(Debug)]
pub struct NewTurn<'a> {
    pub session: &'a str,
    pub prompt_id: Option<&'a str>,
    pub source: Source,
    pub by_person: ByPerson,
    pub circumstances: Circumstances,
}

crate::vocabulary! {
    /// Something learned after a turn began. A turn has each at most once.
    Mark {
        /// The host confirmed that a person began it.
        Person = "person",
        /// The host showed that no person began it. This outranks all else.
        NotPerson = "not_person",
        /// The Stop gate used its one block.
        Blocked = "blocked",
        /// The host sent the block's reason back as a prompt.
        Retried = "retried",
        /// The agent finished its reply.
        Stopped = "stopped",
    }
}

/// Records a turn unless it is there already. Returns it, and whether it is new.
pub fn begin(connection: &Connection, config: &Config, new: NewTurn, now: Stamp) -> Result<(Turn, bool)> {
    if let Some(prompt_id) = new.prompt_id
        && let Some(turn) = find(connection, new.session, prompt_id)?
    {
        return Ok((turn, false));
    }
    let index: i64 = connection
        .prepare_cached("SELECT coalesce(max(turn_index), 0) + 1 FROM turns WHERE session = ?")?
        .query_row([new.session], |row| row.get(0))?;
    let prompt_id = new.prompt_id.map_or_else(|| format!("turn-{index}-{:x}", now.0), str::to_owned);
    let mut c = new.circumstances;
    if !config.flag(&keys::STORE_CWD) {
        (c.cwd, c.git_branch) = (None, None);
    }
    c.prompt_len = c.prompt_len.filter(|_| config.flag(&keys::STORE_PROMPT_LEN));
    let insert =
        "INSERT INTO turns (ts_ms, session, prompt_id, turn_index, source, by_person, unattended, turn, host, cwd,
        git_branch, permission_mode, agent_id, agent_type, model, effort, compactions, prompt_len, transcript_offset)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    #[rustfmt::skip]
    let id = connection.prepare_cached(insert)?.insert(params![
        now, new.session, prompt_id, index, new.source, new.by_person, c.unattended, c.turn, c.host, c.cwd, c.git_branch,
        c.permission_mode, c.agent_id, c.agent_type, c.model, c.effort, c.compactions, c.prompt_len, c.transcript_offset,
    ])?;
    let NewTurn { session, source, by_person, .. } = new;
    Ok((Turn { id, at: now, session: session.to_owned(), prompt_id, index, source, by_person, circumstances: c }, true))
}

pub fn find(connection: &Connection, session: &str, prompt_id: &str) -> Result<Option<Turn>> {
    select(connection, "session = ? AND prompt_id = ?", (session, prompt_id))
}

/// The session's newest turn from this source.
pub fn latest(connection: &Connection, session: &str, source: Source) -> Result<Option<Turn>> {
    select(connection, "session = ? AND source = ? ORDER BY turn_index DESC LIMIT 1", (session, source))
}

/// When the last turn began that was, or may have been, a person's. Only the newest thousand turns are looked at.
pub fn last_typed(connection: &Connection) -> Result<Option<Stamp>> {
    let sql = format!(
        "SELECT ts_ms FROM (SELECT * FROM turns ORDER BY ts_ms DESC LIMIT 1000) AS turns
         WHERE source = 'hook' AND {BY_PERSON} != 'no' LIMIT 1"
    );
    Ok(connection.prepare_cached(&sql)?.query_row([], |row| row.get(0)).optional()?)
}

/// Marks a turn. Returns whether the mark is new.
pub fn mark(connection: &Connection, turn: &Turn, mark: Mark, now: Stamp) -> Result<bool> {
    let mut insert = connection.prepare_cached("INSERT OR IGNORE INTO turn_marks VALUES (?, ?, ?)")?;
    Ok(insert.execute((turn.id, mark, now))? == 1)
}

pub fn has_mark(connection: &Connection, turn: &Turn, mark: Mark) -> Result<bool> {
    Ok(connection.prepare_cached("SELECT 1 FROM turn_marks WHERE turn_id = ? AND mark = ?")?.exists((turn.id, mark))?)
}

/// Adds what the host told late about who began `turn`. A turn once known not to be a person's stays so.
pub fn confirm(connection: &Connection, turn: &mut Turn, by_person: ByPerson, now: Stamp) -> Result<()> {
    let late = match (turn.by_person, by_person) {
        (ByPerson::Unknown, ByPerson::Yes) => Mark::Person,
        (ByPerson::Unknown | ByPerson::Yes, ByPerson::No) => Mark::NotPerson,
        _ => return Ok(()),
    };
    turn.by_person = by_person;
    mark(connection, turn, late, now).map(drop)
}

/// An SQL expression for a [`ByPerson`] with late confirmations applied, in a query over `turns`.
pub const BY_PERSON: &str = "coalesce((SELECT iif(mark = 'person', 'yes', 'no') FROM turn_marks
    WHERE turn_id = turns.id AND mark IN ('not_person', 'person') ORDER BY mark LIMIT 1), turns.by_person)";

fn select(connection: &Connection, condition: &str, values: impl Params) -> Result<Option<Turn>> {
    let sql = format!(
        "SELECT id, ts_ms, session, prompt_id, turn_index, source, {BY_PERSON}, turn, host, cwd, git_branch,
            permission_mode, agent_id, agent_type, model, effort, compactions, prompt_len, unattended, transcript_offset
         FROM turns WHERE {condition}"
    );
    Ok(connection.prepare_cached(&sql)?.query_row(values, read).optional()?)
}

/// By position, since each hook does this and a look-up by name walks all the columns.
fn read(row: &Row) -> rusqlite::Result<Turn> {
    Ok(Turn {
        id: row.get(0)?,
        at: row.get(1)?,
        session: row.get(2)?,
        prompt_id: row.get(3)?,
        index: row.get(4)?,
        source: row.get(5)?,
        by_person: row.get(6)?,
        circumstances: Circumstances {
            turn: row.get(7)?,
            host: row.get(8)?,
            cwd: row.get(9)?,
            git_branch: row.get(10)?,
            permission_mode: row.get(11)?,
            agent_id: row.get(12)?,
            agent_type: row.get(13)?,
            model: row.get(14)?,
            effort: row.get(15)?,
            compactions: row.get(16)?,
            prompt_len: row.get(17)?,
            unattended: row.get(18)?,
            transcript_offset: row.get(19)?,
        },
    })
}
