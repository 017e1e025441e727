//! What needs the person: each live session, and what it is waiting for.

use std::path::{Path, PathBuf};

use backchannel_brane_server::reservations::{self, Reservation};
use backchannel_brane_server::{Brane, Nid, narratives};
use backchannel_desk_server::{Desk, inbox};
use backchannel_hosts::Project;
use backchannel_ledger_server::needs::{self, Answer, Need};
use backchannel_ledger_server::{recall, signatures};
use backchannel_messages_server::receipts;
use backchannel_schema::vocabulary::Source;
use backchannel_schema::{Config, Result, Stamp, Store, keys, sessions, turns};
use backchannel_text::one_line;
use rusqlite::Connection;
use serde::Serialize;

use crate::answers;
pub use crate::presence::State;
use crate::presence::{self, Presence};

const MOST_LEFT_OPEN: usize = 5;

#[derive(Debug, Default, Serialize)]
pub struct Status {
    /// Those that need the person first, then by project.
    pub sessions: Vec<Session>,
    /// The newest open needs of the past day whose sessions have ended. An answer waits for a resume.
    pub left_open: Vec<Need>,
    /// The desk's open questions that no live session asked.
    pub questions: Vec<Question>,
    /// Counted up to [`receipts::MOST_COUNTED`].
    pub unread_mail: u32,
    /// Why brane's or the desk's part is missing. The rest is shown without them.
    pub problems: Vec<String>,
}

/// Its texts are on one line, without terminal escapes.
#[derive(Debug, Serialize)]
pub struct Session {
    pub session: String,
    /// A host's word, or another client's name.
    pub host: String,
    /// Absent with `privacy.store_cwd` off, like the next two.
    pub project: Option<String>,
    pub branch: Option<String>,
    pub root: Option<PathBuf>,
    pub state: State,
    /// When it came to be in that state.
    pub since: Stamp,
    /// What it is waiting for leave to use, if its host says.
    pub tool: Option<String>,
    pub headless: bool,
    /// About when its servers started.
    pub opened: Stamp,
    /// Absent without brane, like `summary` and `reservations`.
    pub narrative: Option<Nid>,
    pub summary: Option<String>,
    pub signature: Option<Signature>,
    /// Oldest first.
    pub needs: Vec<Need>,
    /// Answers that the agent does not have yet.
    pub undelivered: Vec<Answer>,
    pub questions: Vec<Question>,
    pub reservations: Vec<Reservation>,
}

#[derive(Debug, Serialize)]
pub struct Signature {
    pub id: i64,
    #[serde(rename = "ts_utc")]
    pub at: Stamp,
    /// With its arrow and faces.
    pub text: String,
}

/// An open question on the desk.
#[derive(Debug, Serialize)]
pub struct Question {
    pub id: String,
    pub text: String,
}

impl Status {
    fn add_question(&mut self, row: inbox::Row) {
        let asker = row.asker.and_then(|asker| self.sessions.iter_mut().find(|live| live.session == asker.session));
        let question = Question { id: one_line(&row.id), text: one_line(&row.text) };
        asker.map_or(&mut self.questions, |session| &mut session.questions).push(question);
    }
}

impl Session {
    pub fn needs_person(&self) -> bool {
        self.state == State::Waiting || !self.needs.is_empty() || !self.questions.is_empty()
    }
}

/// Reads the status, and writes nothing.
pub fn read(ledger: &Store, brane: &Brane, now: Stamp) -> Result<Status> {
    let config = Config::load(ledger);
    let mut status = ledger.peek(|ledger| from_ledger(ledger, brane, &config, now))?.unwrap_or_default();
    if !status.sessions.is_empty() {
        let added =
            brane.store.peek(|db| status.sessions.iter_mut().try_for_each(|session| add_narrative(db, session, now)));
        status.problems.extend(added.err().map(|error| one_line(&error.to_string())));
    }
    status.sessions.sort_by_cached_key(|session| (!session.needs_person(), session.project.clone(), session.opened));
    Ok(status)
}

fn from_ledger(ledger: &Connection, brane: &Brane, config: &Config, now: Stamp) -> Result<Status> {
    let live = presence::live(ledger, now)?;
    let has_ended = |session: &str| live.iter().all(|seen| seen.session != session);
    let mut status = Status {
        left_open: needs::recent(ledger, now.days_before(1), MOST_LEFT_OPEN, has_ended)?,
        unread_mail: if config.flag(&keys::MESSAGES) { receipts::unread_for_person(ledger, now)? } else { 0 },
        ..Status::default()
    };
    for seen in live {
        status.sessions.extend(describe(ledger, brane, config, seen)?);
    }
    if let Ok(desk) = Desk::of(brane.home(), config) {
        match inbox::open(&desk, ledger) {
            Ok(rows) => rows.into_iter().for_each(|row| status.add_question(row)),
            Err(error) => status.problems.push(one_line(&error.to_string())),
        }
    }
    Ok(status)
}

/// `None` in a project that is switched off, where the hook has stopped saying what goes on.
fn describe(ledger: &Connection, brane: &Brane, config: &Config, seen: Presence) -> Result<Option<Session>> {
    let known = sessions::Session::find(ledger, &seen.session)?;
    let turn = turns::latest(ledger, &seen.session, if seen.working.is_some() { Source::Hook } else { Source::Tool })?;
    let told = turn.as_ref().map(|turn| &turn.circumstances);
    let (host, root) = match known {
        Some(known) => (Some(known.host), known.root),
        None => told.map(|told| (told.host.clone(), told.cwd.clone())).unwrap_or_default(),
    };
    let project = root.filter(|_| config.flag(&keys::STORE_CWD)).map(|root| Project::containing(Path::new(&root)));
    if project.as_ref().map_or(config.flag(&keys::OFF_EVERYWHERE), |project| project.is_off(config)) {
        return Ok(None);
    }
    let (state, since) = seen.state(ledger)?;
    let signature = recall::load(ledger, signatures::previous(ledger, &seen.session)?.as_slice(), None)?.pop();
    Ok(Some(Session {
        host: one_line(host.as_deref().unwrap_or("unknown")),
        project: project.as_ref().map(|project| one_line(&project.name())),
        branch: project.as_ref().and_then(|project| project.branch.as_deref()).map(one_line),
        root: project.map(|project| project.root).filter(|root| root.to_str().is_some()),
        state,
        since,
        tool: seen.asking.and_then(|(_, tool)| tool).filter(|_| state == State::Waiting),
        headless: told.is_some_and(|told| told.unattended),
        opened: seen.opened,
        narrative: None,
        summary: None,
        signature: signature.map(|entry| Signature { id: entry.id, at: entry.at.into(), text: entry.said() }),
        needs: needs::open(ledger, &seen.session)?,
        undelivered: answers::undelivered(ledger, brane, &seen.session)?,
        questions: Vec::new(),
        reservations: Vec::new(),
        session: seen.session,
    }))
}

fn add_narrative(db: &Connection, session: &mut Session, now: Stamp) -> Result<()> {
    let agent_type = answers::agent_type(Some(&session.host));
    if let Some(nid) = backchannel_brane_server::sessions::narrative_of(db, agent_type, &session.session)? {
        session.summary = narratives::get(db, &nid)?.and_then(|found| found.summary).as_deref().map(one_line);
        session.reservations = reservations::held_by(db, &nid, now.0)?;
        session.narrative = Some(nid);
    }
    Ok(())
}
