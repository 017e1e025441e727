//! Which sessions are live, and what each is doing, as the hook last saw it.
//!
//! A session is live from its first event to its end, and only while its host's process runs, so a crash leaves nothing
//! to clean up. This is in the ledger's database, which every event opens anyway, and so needs no brane.

use std::path::Path;

use backchannel_hosts::event::{Event, Kind, Start};
use backchannel_hosts::pulse::{self, Pulse};
use backchannel_hosts::{Caller, Process};
use backchannel_schema::sessions::Session;
use backchannel_schema::vocabulary::Source;
use backchannel_schema::{Config, Result, Stamp, keys, turns, vocabulary};
use backchannel_text::{clip, one_line};
use rusqlite::{Connection, OptionalExtension, Row, params};

#[derive(Clone, Debug)]
pub struct Presence {
    pub session: String,
    pub process: Option<Process>,
    /// When its host was first seen, and so about when its servers started.
    pub opened: Stamp,
    pub transcript: Option<String>,
    /// `None` for a client that has no hooks to say.
    pub working: Option<bool>,
    pub since: Stamp,
    /// Since when the host has been asking the person's leave, and for which tool.
    pub asking: Option<(Stamp, Option<String>)>,
}

vocabulary! {
    State {
        /// Its host is asking the person's permission.
        Waiting = "waiting",
        Working = "working",
        Idle = "idle",
        /// A client with no hooks, which can't say more.
        Connected = "connected",
    }
}

/// Records a session's start, or a prompt.
pub fn arrive(ledger: &Connection, config: &Config, event: &Event, caller: &Caller, now: Stamp) -> Result<()> {
    let (session, working) = (caller.session(), event.kind == Kind::Prompt);
    let (pid, started) = caller.process.map(Process::key).unzip();
    let transcript = event.transcript().filter(|_| config.flag(&keys::STORE_CWD));
    let transcript = transcript.as_deref().and_then(|path| path.to_str()).filter(|path| path.len() <= 4096);
    // A compaction can come in the middle of a turn.
    let goes_on = event.kind == Kind::SessionStart(Start::Compact);
    let update =
        "UPDATE live_sessions SET transcript = ?4, working = iif(?7, working, ?5), since_ms = iif(?7, since_ms, ?6),
        asking_ms = NULL, ended = 0 WHERE session = ?1 AND pid IS ?2 AND started IS ?3";
    if ledger.execute(update, params![session, pid, started, transcript, working, now, goes_on])? > 0 {
        return Ok(());
    }
    let mut opened = now;
    if event.host.has_process_per_session() {
        let mut left = ledger.prepare("DELETE FROM live_sessions WHERE pid = ? AND started = ? RETURNING opened_ms")?;
        for earlier in left.query_map((pid, started), |row| row.get(0))? {
            opened = opened.min(earlier?);
        }
    }
    let insert = "REPLACE INTO live_sessions (session, pid, started, transcript, working, since_ms, opened_ms)
        VALUES (?, ?, ?, ?, ?, ?, ?)";
    Ok(ledger.execute(insert, params![session, pid, started, transcript, working, now, opened]).map(drop)?)
}

/// Records that the agent has finished its reply. A subagent in the background may still be asking.
pub fn rest(ledger: &Connection, session: &str, now: Stamp) -> Result<()> {
    let update = "UPDATE live_sessions SET working = 0, since_ms = ?, asking_ms = iif(asker IS NULL, NULL, asking_ms)
        WHERE session = ?";
    Ok(ledger.execute(update, (now, session)).map(drop)?)
}

/// Records that the host is asking the person's leave. The tool's arguments are left out, as they may hold a secret.
pub fn ask(ledger: &Connection, event: &Event, now: Stamp) -> Result<()> {
    let tool = event.tool_name().map(|tool| one_line(&clip(tool, 120)));
    let update = "UPDATE live_sessions SET asking_ms = ?, asker = ?, tool = ? WHERE session = ?";
    Ok(ledger.execute(update, (now, &event.actor.agent_id, tool, &event.actor.session)).map(drop)?)
}

/// Whether a tool call by this actor is news: it was thought to be idle, or asking. Most calls are not.
pub fn is_stale(ledger: &Connection, event: &Event) -> Result<bool> {
    let select = "SELECT 1 FROM live_sessions WHERE session = ?1
        AND ((asking_ms IS NOT NULL AND asker IS ?2) OR (NOT working AND ?2 IS NULL))";
    Ok(ledger.prepare(select)?.exists((&event.actor.session, &event.actor.agent_id))?)
}

/// Records a tool call that [`is_stale`] found to be news.
pub fn carry_on(ledger: &Connection, event: &Event, now: Stamp) -> Result<()> {
    let update = "UPDATE live_sessions SET asking_ms = iif(asker IS ?2, NULL, asking_ms),
        since_ms = iif(working OR ?2 IS NOT NULL, since_ms, ?3), working = working OR ?2 IS NULL WHERE session = ?1";
    Ok(ledger.execute(update, (&event.actor.session, &event.actor.agent_id, now)).map(drop)?)
}

/// Records a session's end. The row stays, unlisted, for the session that its host may go on to.
pub fn leave(ledger: &Connection, caller: &Caller) -> Result<()> {
    // A late word from one host must not end a session that another has since resumed.
    let update = "UPDATE live_sessions SET ended = 1 WHERE session = ? AND pid IS coalesce(?, pid)";
    let pid = caller.process.map(|process| process.pid);
    Ok(ledger.execute(update, (caller.session(), pid)).map(drop)?)
}

/// Drops the rows that no longer count.
pub fn tidy(ledger: &Connection, now: Stamp) -> Result<()> {
    ledger.execute("DELETE FROM live_sessions WHERE (ended OR pid IS NULL) AND since_ms < ?", [now.days_before(1)])?;
    let mut hosts = ledger.prepare("SELECT DISTINCT pid, started FROM live_sessions WHERE pid IS NOT NULL")?;
    for process in hosts.query_map([], |row| row.try_into())?.collect::<Result<Vec<(u32, i64)>, _>>()? {
        if !Process::from(process).is_alive() {
            ledger.execute("DELETE FROM live_sessions WHERE pid = ? AND started = ?", process)?;
        }
    }
    Ok(())
}

/// The session that was cleared to make the caller's, which has not yet arrived.
///
/// Where a host's terminals share one process, this is the session that was last at rest in the same working tree.
pub fn predecessor(ledger: &Connection, caller: &Caller) -> Result<Option<String>> {
    let Some(((pid, started), host)) = caller.process.map(Process::key).zip(caller.known_host()) else {
        return Ok(None);
    };
    let select = "SELECT session FROM live_sessions JOIN sessions USING (session)
        WHERE pid = ? AND started = ? AND session != ? AND (? OR root = ?) ORDER BY working, since_ms DESC";
    let values = params![pid, started, caller.session(), host.has_process_per_session(), caller.project.root.to_str()];
    Ok(ledger.query_row(select, values, |row| row.get(0)).optional()?)
}

/// The live sessions. A client with no hooks is one of them once it has called `begin_turn`.
pub fn live(ledger: &Connection, now: Stamp) -> Result<Vec<Presence>> {
    let mut select = ledger.prepare_cached(
        "SELECT session, pid, started, opened_ms, transcript, working, since_ms, asking_ms, tool FROM live_sessions
         WHERE NOT ended
         UNION ALL SELECT session, pid, started, ts_ms, NULL, NULL, ts_ms, NULL, NULL FROM bindings
         WHERE source = 'tool' AND session NOT IN (SELECT session FROM live_sessions)",
    )?;
    let mut live = select.query_map([], Presence::read)?.collect::<Result<Vec<_>, _>>()?;
    live.retain(|seen| seen.process.map_or(seen.since > now.days_before(1), Process::is_alive));
    live.sort_by(|a, b| a.session.cmp(&b.session));
    live.dedup_by(|a, b| a.session == b.session);
    Ok(live)
}

impl Presence {
    /// What it is doing, and since when.
    pub fn state(&self, ledger: &Connection) -> Result<(State, Stamp)> {
        // A stop that the hook blocked was no stop.
        let blocked = "SELECT 1 FROM turn_marks WHERE mark = 'blocked' AND ts_ms = ?
            AND turn_id = (SELECT id FROM turns WHERE session = ? ORDER BY turn_index DESC LIMIT 1)";
        let (state, since) = match (self.working, &self.asking) {
            (None, _) => {
                let turn = turns::latest(ledger, &self.session, Source::Tool)?;
                return Ok((State::Connected, turn.map_or(self.since, |turn| turn.at)));
            }
            (_, Some((since, _))) => (State::Waiting, *since),
            (Some(false), _) if !ledger.prepare_cached(blocked)?.exists((self.since, &self.session))? => {
                return Ok((State::Idle, self.since));
            }
            _ => (State::Working, self.since),
        };
        let host = Session::find(ledger, &self.session)?.and_then(|known| known.host.parse().ok());
        let own_word = host
            .zip(self.transcript.as_ref())
            .and_then(|(host, transcript)| pulse::latest(host, &self.session, self.process, Path::new(transcript)));
        Ok(match own_word.filter(|(_, at)| *at > since) {
            Some((Pulse::Idle, at)) => (State::Idle, at),
            Some((Pulse::Working, _)) => (State::Working, self.since),
            None => (state, since),
        })
    }

    fn read(row: &Row) -> rusqlite::Result<Self> {
        let (session, pid, started, opened, transcript, working, since, asking, tool) = row.try_into()?;
        let process = Option::zip(pid, started).map(Process::from);
        let asking = Option::map(asking, |since| (since, tool));
        Ok(Self { session, process, opened, transcript, working, since, asking })
    }
}
