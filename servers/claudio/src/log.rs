//! The record of each attempt, in `audio.sqlite3`.

use std::time::Duration;

use backchannel_schema::{Result, Stamp, VERSION, retention, vocabulary};
use rusqlite::{Connection, Transaction};
use serde::Serialize;

use crate::limits::{Request, Sound};

vocabulary! {
    /// The tool that was called.
    Kind { Strike = "strike", Audition = "audition", Say = "say" }
}

vocabulary! {
    Outcome {
        /// It is sounding, or its process was killed while it did.
        Playing = "playing",
        Played = "played",
        Refused = "refused",
        Error = "error",
    }
}

#[derive(Debug, Serialize)]
pub struct Attempt {
    pub id: i64,
    pub at: Stamp,
    pub session: Option<String>,
    pub kind: Kind,
    pub leitmotif: Option<String>,
    pub text: Option<String>,
    pub requested_volume: Option<i64>,
    pub played_volume: i64,
    pub ceiling: i64,
    pub duration_ms: Option<i64>,
    pub outcome: Outcome,
    pub detail: Option<String>,
}

/// A sound that counts against the limits.
pub(crate) struct Heard {
    pub at: Stamp,
    pub kind: Kind,
    pub is_playing: bool,
}

/// The newest attempts, oldest first.
pub fn recent(audio: &Connection, limit: u32) -> Result<Vec<Attempt>> {
    let mut select = audio.prepare(
        "SELECT * FROM (SELECT id, ts_ms, session, kind, leitmotif, text, requested_volume, played_volume, ceiling,
            duration_ms, outcome, detail FROM strikes ORDER BY ts_ms DESC, id DESC LIMIT ?) ORDER BY ts_ms, id",
    )?;
    let attempts = select.query_map([limit], |row| {
        Ok(Attempt {
            id: row.get(0)?,
            at: row.get(1)?,
            session: row.get(2)?,
            kind: row.get(3)?,
            leitmotif: row.get(4)?,
            text: row.get(5)?,
            requested_volume: row.get(6)?,
            played_volume: row.get(7)?,
            ceiling: row.get(8)?,
            duration_ms: row.get(9)?,
            outcome: row.get(10)?,
            detail: row.get(11)?,
        })
    })?;
    Ok(attempts.collect::<Result<_, _>>()?)
}

/// Records an attempt: as refused if there is an obstacle, else as playing until it is settled.
pub(crate) fn begin(audio: &Connection, request: &Request, obstacle: Option<&str>, now: Stamp) -> Result<i64> {
    let (kind, leitmotif, text) = match request.sound {
        Sound::Strike(leitmotif) => (Kind::Strike, Some(leitmotif), None),
        Sound::Audition(leitmotif) => (Kind::Audition, Some(leitmotif), None),
        Sound::Say(text) => (Kind::Say, None, Some(text)),
    };
    let (outcome, volume) =
        if obstacle.is_some() { (Outcome::Refused, 0) } else { (Outcome::Playing, request.played_volume()) };
    let mut insert = audio.prepare_cached(
        "INSERT INTO strikes (uuid, ts_ms, session, kind, leitmotif, text, requested_volume, played_volume, ceiling,
            outcome, detail, plugin_version) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    )?;
    let (uuid, Request { session, volume: wanted, ceiling, .. }) = (uuid::Uuid::new_v4().to_string(), request);
    Ok(insert
        .insert((uuid, now, session, kind, leitmotif, text, wanted, volume, ceiling, outcome, obstacle, VERSION))?)
}

pub(crate) fn settle(
    audio: &Connection,
    id: i64,
    outcome: Outcome,
    duration: Option<Duration>,
    detail: Option<&str>,
) -> Result<()> {
    let update = "UPDATE strikes SET outcome = ?2, duration_ms = ?3, detail = ?4,
        played_volume = iif(?2 = 'error', 0, played_volume) WHERE id = ?1";
    audio.execute(update, (id, outcome, duration.map(|length| length.as_millis() as i64), detail))?;
    Ok(())
}

/// What sounded after `from` and before `to`, newest first.
pub(crate) fn heard(audio: &Connection, from: Stamp, to: Stamp) -> Result<Vec<Heard>> {
    let mut select = audio.prepare_cached(
        "SELECT ts_ms, kind, outcome = 'playing' FROM strikes INDEXED BY strikes_heard
        WHERE outcome IN ('playing', 'played') AND ts_ms > ? AND ts_ms < ? ORDER BY ts_ms DESC",
    )?;
    let sounds = select
        .query_map((from, to), |row| Ok(Heard { at: row.get(0)?, kind: row.get(1)?, is_playing: row.get(2)? }))?;
    Ok(sounds.collect::<Result<_, _>>()?)
}

pub(crate) fn has_opened(audio: &Connection, session: &str) -> Result<bool> {
    let select = "SELECT 1 FROM strikes INDEXED BY strikes_opening
        WHERE outcome IN ('playing', 'played') AND kind = 'strike' AND leitmotif = 'session-open' AND session = ?";
    Ok(audio.prepare_cached(select)?.exists([session])?)
}

pub(crate) fn prune(audio: &Transaction, before: Stamp) -> Result<usize> {
    retention::erasing(audio, "retention", || Ok(audio.execute("DELETE FROM strikes WHERE ts_ms < ?", [before])?))
}
