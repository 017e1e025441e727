//! The ladder from `queued` to `surfaced`. The prompt hook makes an offer, the model may claim it, and the end of the turn
//! settles it. All of these need a write transaction.

use backchannel_hosts::Caller;
use backchannel_hosts::origin::Origin;
use backchannel_schema::turns::{self, Turn};
use backchannel_schema::vocabulary::{ByPerson, Source};
use backchannel_schema::{Result, keys, refuse};
use chrono::TimeDelta;

use super::{Budgets, Event, Last, Mailbox, Note, Place, State, UNFINISHED};
use crate::require;
use crate::wording::{self, Shown};

/// How long a turn that never ends, as in a killed terminal, keeps its note from other sessions.
const LEASE: TimeDelta = TimeDelta::hours(1);
/// After this many offers in a row to turns that the host never accounted for, we take it that it won't.
const MOST_UNCONFIRMED: u32 = 3;
const OPEN: &str = "event IN ('offered', 'claimed')";

/// What can be seen of a turn that has ended.
#[derive(Clone, Copy, Debug)]
pub enum Replies<'a> {
    /// All that the agent said in it.
    Seen(&'a [String]),
    /// The host's stop shows us nothing, so there is only the model's word.
    Hidden,
}

impl Mailbox<'_> {
    /// Offers ripe notes of the caller's project to the turn that began just now, if a person may have begun it.
    /// `hand_over` gives a note to the model, and says whether there was room.
    pub fn offer(self, caller: &Caller, origin: Origin, mut hand_over: impl FnMut(&Note) -> bool) -> Result<()> {
        // A turn that was on record before this moment is a replay, or was named in advance by `begin_turn`.
        let begun = caller.turn.as_ref().filter(|turn| turn.source == Source::Hook && turn.at == self.now);
        let attended = matches!(origin, Origin::Person | Origin::Unconfirmed);
        let Some(turn) = begun.filter(|_| attended && self.config.flag(&keys::MAILBOX)) else { return Ok(()) };
        self.tidy()?;
        let room = Budgets::of(self.config).surface_budget.min(self.left_today()?);
        if room <= 0 || (origin == Origin::Unconfirmed && self.never_confirms(turn)?) {
            return Ok(());
        }
        let Place { path, veiled, session } = Place::of(caller);
        let ripe = format!("{UNFINISHED} AND not_before <= ?1 AND {} AND state = 'queued'", Place::CONDITION);
        let mut offered = Vec::new();
        // One that is too long for this turn does not hold up the rest.
        self.page(&format!("{ripe} ORDER BY message_id"), &[&path, &veiled, &session], usize::MAX, |note| {
            offered.extend(hand_over(note).then_some(note.id));
            (offered.len() as i64) < room
        })?;
        offered.into_iter().try_for_each(|id| self.record_act(id, Event::Offered, &caller.actor))
    }

    /// Takes the model's word that a note is in the reply which it is writing. Returns the turn's id.
    pub fn claim(self, id: i64, caller: &Caller) -> Result<String> {
        require(self.config, &keys::MAILBOX)?;
        let note = self.find(id)?;
        if note.state != State::Offered {
            refuse!("`id`: note #{id} is {}; only a note offered in this turn can be surfaced", note.state);
        }
        let observed = caller.turn_is_observed() && caller.actor.agent_id.is_none();
        let Some(turn) = caller.turn.as_ref().filter(|turn| observed && note.last.was_in(turn)) else {
            refuse!("`id`: note #{id} was not offered to you in this turn; wait until the hook offers it");
        };
        match turn.by_person {
            ByPerson::Yes => self.record_act(id, Event::Claimed, &caller.actor)?,
            ByPerson::No => refuse!("no person began this turn, so note #{id} stays held; leave it out of your reply"),
            ByPerson::Unknown => refuse!(
                "this turn is not yet confirmed as a person's, so note #{id} was not recorded. \
                 If it is confirmed, the hook will find the note in your reply"
            ),
        }
        Ok(turn.prompt_id.clone())
    }

    /// The turns of `session` that hold an offer.
    pub fn open_turns(self, session: &str) -> Result<Vec<Turn>> {
        let open = format!("{UNFINISHED} AND {OPEN} AND event_session = ?3 GROUP BY event_prompt");
        self.select(&open, &[&session])?.iter().filter_map(|note| self.turn_of(note).transpose()).collect()
    }

    /// Whether the hook has seen the session begin another turn since `turn`, before this moment.
    pub fn is_superseded(self, turn: &Turn) -> Result<bool> {
        let later = "SELECT 1 FROM turns WHERE session = ? AND turn_index > ? AND source = 'hook' AND ts_ms != ?";
        Ok(self.ledger.prepare_cached(later)?.exists((&turn.session, turn.index, self.now))?)
    }

    /// Decides what became of the offers to a turn that has ended. Returns the notes that were said with no provenance.
    pub fn settle(self, turn: &Turn, replies: Replies) -> Result<Vec<Note>> {
        let ours = format!("{UNFINISHED} AND event != 'composed' AND event_session = ?3 AND event_prompt = ?4");
        let mut bare = Vec::new();
        for note in self.select(&ours, &[&turn.session, &turn.prompt_id])? {
            let shown = match replies {
                Replies::Seen(replies) => wording::shown(&note, replies),
                Replies::Hidden if note.provisional => Shown::Whole,
                Replies::Hidden => Shown::Not,
            };
            let open = matches!(note.last.event, Event::Offered | Event::Claimed);
            let surfaced = shown != Shown::Not
                && turn.by_person == ByPerson::Yes
                && note.state != State::Expired
                && (open || self.may_surface_late(turn)?);
            if surfaced {
                self.record(note.id, Last { event: Event::Surfaced, at: self.now, ..note.last.clone() })?;
                bare.extend((shown == Shown::Bare).then_some(note));
            } else if open {
                self.close(&note, turn.by_person)?;
            }
        }
        Ok(bare)
    }

    /// A blocked stop gets a second reply, after the first has closed the offer and freed its place in the day's cap.
    fn may_surface_late(self, turn: &Turn) -> Result<bool> {
        Ok(!self.is_superseded(turn)? && self.left_today()? > 0)
    }

    fn close(self, note: &Note, by_person: ByPerson) -> Result<()> {
        let event = if by_person == ByPerson::Yes { Event::Declined } else { Event::Voided };
        self.record(note.id, Last { event, at: self.now, ..note.last.clone() })?;
        if event == Event::Declined && note.offer_count >= Budgets::of(self.config).offer_cap {
            self.expire(note)?;
        }
        Ok(())
    }

    fn expire(self, note: &Note) -> Result<()> {
        self.record(note.id, Last { event: Event::Expired, at: self.now, session: None, prompt_id: None })
    }

    /// Ends what time has ended, so that a later change of settings revives nothing.
    fn tidy(self) -> Result<()> {
        let lapsed = format!("{UNFINISHED} AND {OPEN} AND event_ms <= ?3");
        for note in self.select(&lapsed, &[&self.now.plus(-LEASE)])? {
            self.close(&note, self.turn_of(&note)?.map_or(ByPerson::No, |turn| turn.by_person))?;
        }
        self.select(&format!("{UNFINISHED} AND state = 'expired'"), &[])?.iter().try_for_each(|note| self.expire(note))
    }

    /// What the daily cap has room for. An open offer holds a place, or two terminals could both take the last.
    fn left_today(self) -> Result<i64> {
        // With no upper end, notes surfaced by a clock that was far ahead would hold their places until it caught up.
        let count = "SELECT count(*) FROM note_events WHERE event = 'surfaced' AND ts_ms > ? AND ts_ms < ?";
        let surfaced: i64 = self
            .ledger
            .prepare_cached(count)?
            .query_row([1, -1].map(|days| self.now.days_before(days)), |row| row.get(0))?;
        Ok(Budgets::of(self.config).daily_cap - surfaced - self.count(OPEN)?)
    }

    /// Whether this session has been offered notes again and again, and its host has not said who began its turns.
    /// One turn that is accounted for ends this.
    fn never_confirms(self, turn: &Turn) -> Result<bool> {
        let voided = format!(
            "SELECT count(DISTINCT prompt_id) FROM note_events
            WHERE note_id IN (SELECT id FROM notes WHERE {UNFINISHED}) AND event = 'voided' AND session = ?1
            AND (SELECT turn_index FROM turns WHERE session = ?1 AND prompt_id = note_events.prompt_id) > coalesce((
                SELECT turn_index FROM turns WHERE session = ?1 AND {} != 'unknown' ORDER BY turn_index DESC LIMIT 1), 0)",
            turns::BY_PERSON
        );
        let offers: u32 = self.ledger.prepare_cached(&voided)?.query_row([&turn.session], |row| row.get(0))?;
        Ok(offers >= MOST_UNCONFIRMED)
    }

    fn turn_of(self, note: &Note) -> Result<Option<Turn>> {
        match note.last.session.as_ref().zip(note.last.prompt_id.as_ref()) {
            Some((session, prompt_id)) => turns::find(self.ledger, session, prompt_id),
            None => Ok(None),
        }
    }
}

impl Last {
    fn was_in(&self, turn: &Turn) -> bool {
        self.session.as_ref() == Some(&turn.session) && self.prompt_id.as_ref() == Some(&turn.prompt_id)
    }
}
