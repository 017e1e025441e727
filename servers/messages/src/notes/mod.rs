//! Held notes: written on any turn, and said only on a person's. A note's [`State`] is derived from its events.

pub mod offers;
#[cfg(test)]
mod tests;

use backchannel_hosts::Caller;
use backchannel_schema::sessions::Actor;
use backchannel_schema::{Config, Problems, Result, Stamp, fingerprint, keys, refuse, vocabulary};
use backchannel_text::{one_line, plain};
use chrono::TimeDelta;
use rusqlite::{Connection, Row, ToSql};
use serde::Serialize;

use crate::messages::{self, Audience, Posted, check_name};
use crate::{Page, require};

vocabulary! {
    /// Where a note stands. There is no `read`: nothing can observe that.
    State { Queued = "queued", Offered = "offered", Surfaced = "surfaced", Expired = "expired", Withdrawn = "withdrawn" }
}

vocabulary! {
    Event {
        Composed = "composed",
        Offered = "offered",
        /// The model says that the note is in its reply, which is still to be checked.
        Claimed = "claimed",
        /// A person's turn ended without the note. That used one of its chances.
        Declined = "declined",
        /// The turn was not confirmed as a person's, so its offer does not count.
        Voided = "voided",
        Surfaced = "surfaced",
        Expired = "expired",
        Withdrawn = "withdrawn",
    }
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Note {
    pub id: i64,
    pub message_id: i64,
    pub uuid: String,
    pub state: State,
    /// Without terminal escapes.
    pub text: String,
    pub reason: String,
    pub series_key: Option<String>,
    #[serde(rename = "writtenUtc")]
    pub written: Stamp,
    pub not_before: Stamp,
    #[serde(rename = "expiresUtc")]
    pub expires: Stamp,
    pub session: String,
    pub project: Option<String>,
    /// The chances that it has used.
    pub offer_count: i64,
    #[serde(rename = "surfacedUtc")]
    pub surfaced: Option<Stamp>,
    /// It is surfaced on the model's word, and the reply has yet to bear that out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub provisional: bool,
    #[serde(skip)]
    last: Last,
}

/// A note's newest event.
#[derive(Clone, Debug)]
struct Last {
    event: Event,
    at: Stamp,
    session: Option<String>,
    prompt_id: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Budgets {
    pub surface_budget: i64,
    pub daily_cap: i64,
    pub max_pending: i64,
    pub offer_cap: i64,
    pub default_ttl_days: i64,
}

impl Budgets {
    pub fn of(config: &Config) -> Self {
        Self {
            surface_budget: config.number(&keys::MAILBOX_SURFACE_BUDGET),
            daily_cap: config.number(&keys::MAILBOX_DAILY_CAP),
            max_pending: config.number(&keys::MAILBOX_MAX_PENDING),
            offer_cap: config.number(&keys::MAILBOX_OFFER_CAP),
            default_ttl_days: config.number(&keys::MAILBOX_TTL_DAYS),
        }
    }
}

/// A note to hold.
#[derive(Clone, Copy, Debug, Default)]
pub struct Draft<'a> {
    pub text: &'a str,
    pub reason: &'a str,
    pub not_before: Option<Stamp>,
    pub expires: Option<Stamp>,
    pub series_key: Option<&'a str>,
}

#[derive(Debug)]
pub struct Queued {
    pub note: Note,
    pub replaced: Vec<i64>,
    /// The queue's depth, with this note.
    pub pending: i64,
}

/// The notes in a database, as they stand at one moment under one configuration.
#[derive(Clone, Copy)]
pub struct Mailbox<'a> {
    pub ledger: &'a Connection,
    pub config: &'a Config,
    pub now: Stamp,
}

/// Narrows to the notes that have no final event, without looking at the others.
const UNFINISHED: &str = "message_id IN (SELECT message_id FROM undelivered WHERE tray = 'held')";
const PENDING: &str = "state IN ('queued', 'offered')";

impl Mailbox<'_> {
    /// Queues a note, unless it has problems or `problems` already holds some. It replaces those of its series and project.
    pub fn post(self, caller: &Caller, draft: Draft, mut problems: Problems) -> Result<Queued> {
        let Self { ledger, config, now } = self;
        require(config, &keys::MAILBOX)?;
        let Budgets { max_pending, default_ttl_days, .. } = Budgets::of(config);
        let not_before = draft.not_before.unwrap_or(now);
        let expires = draft.expires.unwrap_or(not_before.max(now).plus(TimeDelta::days(default_ttl_days)));
        let (audience, text) = (Audience::User, draft.text);
        let message = messages::Draft { audience, text, box_name: None, reply_to: None, expires: Some(expires) };
        message.check(ledger, &mut problems, now)?;
        check_name("reason", draft.reason, &mut problems);
        draft.series_key.into_iter().for_each(|key| check_name("seriesKey", key, &mut problems));
        problems.add_if(now < expires && expires <= not_before, "`expiresUtc` must be after `notBefore`");
        problems.into_result()?;

        let place = Place::of(caller);
        let series = format!("{UNFINISHED} AND {PENDING} AND {} AND series_key = ?6", Place::CONDITION);
        let replaced = self.select(&series, &[&place.path, &place.veiled, &place.session, &draft.series_key])?;
        // A claimed note keeps its place, since the reply may yet send it back.
        let pending = self.count(&format!("({PENDING} OR event = 'claimed' AND expires > ?1)"))? + 1;
        let pending = pending - replaced.len() as i64;
        if pending > max_pending && replaced.is_empty() {
            refuse!(
                "the queue is full: {} notes are pending, and mailbox.max_pending is {max_pending}. \
                 Withdraw one, or replace one by its `seriesKey`",
                pending - 1
            );
        }
        replaced.iter().try_for_each(|old| self.record_act(old.id, Event::Withdrawn, &caller.actor))?;
        let repository = if config.flag(&keys::STORE_CWD) { &place.path } else { &place.veiled };
        let Posted { id, .. } = messages::append(ledger, config, caller, message, Some(repository), now)?;
        let insert = "INSERT INTO notes (message_id, reason, series_key, not_before_ms) VALUES (?, ?, ?, ?)";
        let id = ledger.prepare_cached(insert)?.insert((id, draft.reason, draft.series_key, not_before))?;
        self.record_act(id, Event::Composed, &caller.actor)?;
        Ok(Queued { note: self.find(id)?, replaced: replaced.iter().map(|old| old.id).collect(), pending })
    }

    /// Takes a note back for good. Returns the state that it was in.
    pub fn withdraw(self, id: i64, actor: &Actor) -> Result<State> {
        require(self.config, &keys::MAILBOX)?;
        let was = self.find(id)?.state;
        if !matches!(was, State::Queued | State::Offered) {
            refuse!("`id`: note #{id} is already {was}; only a queued or offered note can be withdrawn");
        }
        self.record_act(id, Event::Withdrawn, actor)?;
        Ok(was)
    }

    /// The notes with an id below `before`, newest first, the dead ones too.
    pub fn list(
        self,
        state: Option<State>,
        before: Option<i64>,
        limit: usize,
        fits: impl FnMut(&Note) -> bool,
    ) -> Result<Page<Note>> {
        let among = if matches!(state, Some(State::Queued | State::Offered)) { UNFINISHED } else { "true" };
        let condition = format!("{among} AND (?3 IS NULL OR state = ?3) AND id < ?4 ORDER BY id DESC");
        self.page(&condition, &[&state, &before.unwrap_or(i64::MAX)], limit, fits)
    }

    /// How many notes are queued or offered.
    pub fn pending(self) -> Result<i64> {
        self.count(PENDING)
    }

    fn count(self, condition: &str) -> Result<i64> {
        let count = format!("SELECT count(*) FROM ({STANDING}) WHERE {UNFINISHED} AND {condition}");
        let values = (self.now, Budgets::of(self.config).offer_cap);
        Ok(self.ledger.prepare_cached(&count)?.query_row(values, |row| row.get(0))?)
    }

    /// Whether any note is still without a final event. It is all that most runs of the hook need to ask.
    pub fn has_unfinished(self) -> Result<bool> {
        Ok(self.ledger.prepare_cached("SELECT 1 FROM undelivered WHERE tray = 'held'")?.exists([])?)
    }

    pub fn find(self, id: i64) -> Result<Note> {
        match self.select("id = ?3", &[&id])?.pop() {
            Some(note) => Ok(note),
            None => refuse!("`id`: there is no note #{id}; `list_notes` shows them all"),
        }
    }

    fn select(self, condition: &str, values: &[&dyn ToSql]) -> Result<Vec<Note>> {
        Ok(self.page(condition, values, usize::MAX, |_| true)?.rows)
    }

    /// `condition` speaks of the columns of [`STANDING`], and its `values` are numbered from 3.
    fn page(
        self,
        condition: &str,
        values: &[&dyn ToSql],
        limit: usize,
        fits: impl FnMut(&Note) -> bool,
    ) -> Result<Page<Note>> {
        let offer_cap = Budgets::of(self.config).offer_cap;
        let values = [&[&self.now as &dyn ToSql, &offer_cap], values].concat();
        let mut select = self.ledger.prepare_cached(&format!("SELECT * FROM ({STANDING}) WHERE {condition}"))?;
        Page::fill(select.query_map(&values[..], read)?, limit, fits)
    }

    fn record_act(self, note: i64, event: Event, actor: &Actor) -> Result<()> {
        let (session, prompt_id) = (Some(actor.session.clone()), actor.prompt_id.clone());
        self.record(note, Last { event, at: self.now, session, prompt_id })
    }

    fn record(self, note: i64, Last { event, at, session, prompt_id }: Last) -> Result<()> {
        let insert = "INSERT INTO note_events (note_id, ts_ms, event, session, prompt_id) VALUES (?, ?, ?, ?, ?)";
        self.ledger.prepare_cached(insert)?.execute((note, at, event, session, prompt_id))?;
        Ok(())
    }
}

/// The caller's project, in each way that a note can name it.
struct Place {
    path: String,
    /// With `privacy.store_cwd` off: enough to know the project again, without saying where it is.
    veiled: String,
    /// A note that names no project is sure to belong only in its own session.
    session: String,
}

impl Place {
    const CONDITION: &str = "coalesce(repository IN (?3, ?4), session = ?5)";

    fn of(caller: &Caller) -> Self {
        let path = caller.project.repository.to_string_lossy().into_owned();
        Self { veiled: fingerprint(&path), path, session: caller.session().into() }
    }
}

/// Each note with its state, at the time `?1` and under the offer cap `?2`.
const STANDING: &str = "SELECT *, CASE
        WHEN event IN ('surfaced', 'expired', 'withdrawn') THEN event
        WHEN event = 'claimed' THEN 'surfaced'
        WHEN expires <= ?1 THEN 'expired'
        WHEN event = 'offered' THEN event
        WHEN offers >= ?2 THEN 'expired'
        ELSE 'queued' END AS state
    FROM (SELECT n.id, message_id, uuid, text, reason, series_key, m.ts_ms AS written, not_before_ms AS not_before,
        coalesce(expires_ms, 0) AS expires, m.session, project, repository, coalesce(event, 'composed') AS event,
        coalesce(e.ts_ms, m.ts_ms) AS event_ms, e.session AS event_session, e.prompt_id AS event_prompt,
        (SELECT coalesce(sum((event = 'offered') - (event = 'voided')), 0) FROM note_events WHERE note_id = n.id) AS offers
        FROM notes n CROSS JOIN messages m ON m.id = n.message_id
        LEFT JOIN note_events e ON e.id = (SELECT max(id) FROM note_events WHERE note_id = n.id))";

fn read(row: &Row) -> rusqlite::Result<Note> {
    let name = |column| row.get(column).map(|name: Option<String>| name.as_deref().map(one_line));
    let (event, at, state) = (row.get("event")?, row.get("event_ms")?, row.get("state")?);
    Ok(Note {
        id: row.get("id")?,
        message_id: row.get("message_id")?,
        uuid: row.get("uuid")?,
        state,
        text: plain(&row.get::<_, String>("text")?).into_owned(),
        reason: name("reason")?.unwrap_or_default(),
        series_key: name("series_key")?,
        written: row.get("written")?,
        not_before: row.get("not_before")?,
        expires: row.get("expires")?,
        session: name("session")?.unwrap_or_default(),
        project: name("project")?,
        offer_count: row.get("offers")?,
        surfaced: (state == State::Surfaced).then_some(at),
        provisional: event == Event::Claimed,
        last: Last { event, at, session: row.get("event_session")?, prompt_id: row.get("event_prompt")? },
    })
}
