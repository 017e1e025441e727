use std::cell::Cell;

use backchannel_brane_server::Brane;
use backchannel_hosts::event::{Event, Kind, Start};
use backchannel_hosts::origin::{self, Origin};
use backchannel_hosts::{Caller, Process, transcript};
use backchannel_overview::presence;
use backchannel_schema::databases::LEDGER;
use backchannel_schema::sessions::{self, Session};
use backchannel_schema::turns::{self, Circumstances, Mark, NewTurn};
use backchannel_schema::vocabulary::{ByPerson, Source};
use backchannel_schema::{Config, Home, Result, Stamp, Store, keys};
use rusqlite::Connection;

use crate::response::BLOCK_PREFIX;

/// One event, and what it means for its session and turn.
pub struct Moment {
    /// Synced once, after the last part.
    pub ledger: Store,
    pub brane: Brane,
    pub config: Config,
    pub event: Event,
    /// Its turn is `None` if none was recorded, or the ledger can't be used.
    pub caller: Caller,
    pub now: Stamp,
    /// Of the prompt, or of the session at its start. For later events, see the turn's `by_person`.
    pub origin: Origin,
    /// False in a headless run, unless `gate.unattended` is on: then nothing may be asked of the model.
    pub may_ask: bool,
    /// A prompt that begins a turn, and is not the echo of a blocked stop.
    pub begins_turn: bool,
    /// The first such prompt of a session that has had no recap.
    pub is_first_turn: bool,
    /// A prompt that follows a compaction which the host did not announce as a session start.
    pub follows_compaction: bool,
    /// A prompt that follows a `/clear` at which the host took no context.
    pub follows_clear: bool,
    /// At the start of a session that began by clearing another: that one.
    pub predecessor: Option<String>,
    /// Set by the part that gives a recap, so that later parts leave out what it holds.
    pub recapped: Cell<bool>,
    /// At a stop: what the agent said in this turn, in order.
    pub replies: Vec<String>,
}

impl Moment {
    pub(crate) fn new(home: &Home, event: Event) -> Self {
        let ledger = Store::hurried(home, &LEDGER);
        let (config, caller) = (Config::load(&ledger), Caller::of_event(&event));
        let judged = matches!(event.kind, Kind::SessionStart(_) | Kind::Prompt);
        let mut moment = Self {
            origin: if judged { Origin::of_session(&event, caller.process) } else { Origin::Unknown },
            begins_turn: event.kind == Kind::Prompt,
            replies: event.final_reply().map(Into::into).into_iter().collect(),
            may_ask: true,
            is_first_turn: false,
            follows_compaction: false,
            follows_clear: false,
            predecessor: None,
            recapped: Cell::new(false),
            now: Stamp::now(),
            ledger,
            brane: Brane::hurried(home),
            config,
            event,
            caller,
        };
        moment.leave_alone_if(moment.origin == Origin::Headless);
        moment
    }

    /// Brings the session and its turn up to date.
    pub(crate) fn record(&mut self) -> Result<()> {
        match self.event.kind {
            Kind::SessionStart(start) => self.record_start(start),
            Kind::Prompt => self.record_prompt(),
            Kind::Compacting => self.ledger.write(|ledger| {
                self.update_session(ledger, |session| {
                    (session.briefing_due, session.compactions) = (true, session.compactions + 1)
                })
                .map(drop)
            }),
            Kind::Stop { retry } => self.record_stop(retry),
            Kind::BeforeTool | Kind::AfterTool | Kind::Permission => self.record_tool(),
            Kind::SessionEnd => self.jot_if_recorded(|ledger| presence::leave(ledger, &self.caller)),
            Kind::Other => Ok(()),
        }
    }

    /// Whether an objection raised now would block the stop. A turn is blocked only once.
    pub fn may_block(&self) -> bool {
        let is_first =
            |turn| self.ledger.read(|ledger| turns::has_mark(ledger, turn, Mark::Blocked)).is_ok_and(|had| !had);
        self.may_ask
            && self.event.kind == (Kind::Stop { retry: false })
            && self.caller.turn.as_ref().is_some_and(is_first)
    }

    fn leave_alone_if(&mut self, headless: bool) {
        self.may_ask &= !headless || self.config.flag(&keys::GATE_UNATTENDED);
    }

    fn record_start(&mut self, start: Start) -> Result<()> {
        self.predecessor = self.ledger.write(|ledger| {
            let predecessor = if start == Start::Clear { presence::predecessor(ledger, &self.caller)? } else { None };
            sessions::tidy(ledger, |process| Process::from(process).is_alive(), self.now)?;
            presence::tidy(ledger, self.now)?;
            self.bind(ledger)?;
            self.update_session(ledger, |session| {
                session.compactions += u32::from(start == Start::Compact);
                session.briefing_due |= !self.event.takes_context();
                // After any other start, the retractions are in the recap.
                session.replay_due = start == Start::New || (!self.may_ask && session.replay_due);
            })?;
            Ok(predecessor)
        })?;
        Ok(())
    }

    fn record_prompt(&mut self) -> Result<()> {
        let (turn, origin, before) = self.ledger.write(|ledger| {
            if let Some(turn) = self.blocked_turn_echoed(ledger)? {
                return Ok((turn, self.origin, None));
            }
            self.bind(ledger)?;
            let before = self.update_session(ledger, |session| {
                session.replay_due &= !self.may_ask;
                session.briefing_due &= !self.may_ask;
            })?;
            let origin = self.origin.of_prompt(&self.event, &before);
            let (event, actor) = (&self.event, self.event.actor.clone());
            let circumstances = Circumstances {
                turn: Some(origin.turn_kind()),
                host: self.caller.host.clone(),
                cwd: event.cwd().map(Into::into),
                git_branch: self.caller.project.branch.clone(),
                permission_mode: event.permission_mode().map(Into::into),
                agent_id: actor.agent_id,
                agent_type: actor.agent_type,
                model: actor.model,
                effort: actor.effort,
                compactions: Some(before.compactions),
                prompt_len: Some(event.prompt_length()),
                unattended: origin == Origin::Headless,
                transcript_offset: event.transcript().map(|path| transcript::end_of(&path) as i64),
            };
            let (session, prompt_id) = (&*actor.session, actor.prompt_id.as_deref());
            let new =
                NewTurn { session, prompt_id, source: Source::Hook, by_person: origin.by_person(), circumstances };
            Ok((turns::begin(ledger, &self.config, new, self.now)?.0, origin, Some(before)))
        })?;
        self.begins_turn = before.is_some();
        if let Some(was) = before {
            self.is_first_turn = was.replay_due && !was.briefing_due;
            self.follows_compaction = was.briefing_due && was.compactions > 0;
            self.follows_clear = was.briefing_due && was.compactions == 0;
        }
        self.caller.actor.prompt_id = Some(turn.prompt_id.clone());
        (self.caller.turn, self.origin) = (Some(turn), origin);
        Ok(())
    }

    /// The turn whose block this prompt repeats. Gemini runs the prompt hook again for that.
    fn blocked_turn_echoed(&self, ledger: &Connection) -> Result<Option<turns::Turn>> {
        if self.event.actor.prompt_id.is_none()
            && self.event.prompt().contains(BLOCK_PREFIX)
            && let Some(turn) = turns::latest(ledger, self.caller.session(), Source::Hook)?
            && turns::has_mark(ledger, &turn, Mark::Blocked)?
            && turns::mark(ledger, &turn, Mark::Retried, self.now)?
        {
            return Ok(Some(turn));
        }
        Ok(None)
    }

    fn record_tool(&mut self) -> Result<()> {
        let call_id = self.event.call_id().filter(|_| self.event.kind == Kind::BeforeTool).map(str::to_owned);
        self.find_turn()?;
        let Self { event, now, .. } = &*self;
        if event.kind == Kind::Permission {
            self.jot_if_recorded(|ledger| presence::ask(ledger, event, *now))?;
        } else if event.kind == Kind::AfterTool
            && self.ledger.peek(|ledger| presence::is_stale(ledger, event))? == Some(true)
        {
            self.ledger.jot(|ledger| presence::carry_on(ledger, event, *now))?;
        }
        let Some(call_id) = call_id else { return Ok(()) };
        let late = self.late_origin();
        self.ledger.jot(|ledger| {
            if let Some((turn, late)) = self.caller.turn.as_mut().zip(late) {
                turns::confirm(ledger, turn, late.by_person(), self.now)?;
            }
            self.event.actor.announce(ledger, &call_id, self.now)
        })
    }

    fn record_stop(&mut self, retry: bool) -> Result<()> {
        self.find_turn()?;
        let late = self.late_origin();
        self.leave_alone_if(late == Some(Origin::Headless));
        let Some(mut turn) = self.caller.turn.clone() else {
            return self.jot_if_recorded(|ledger| presence::rest(ledger, self.caller.session(), self.now));
        };
        let mut was_compacted = false;
        if let Some((path, offset)) = self.event.transcript().zip(turn.circumstances.transcript_offset) {
            let earlier = transcript::replies_since(self.event.host, &path, offset as u64, &turn.prompt_id);
            self.replies = transcript::with_final_reply(earlier, self.event.final_reply().unwrap_or_default());
            was_compacted = transcript::was_compacted_since(self.event.host, &path, offset as u64);
        }
        self.ledger.write(|ledger| {
            // Another program's hook blocked a stop, and we took its reason for a prompt.
            let mistaken = retry && !self.event.host.names_turns() && !turns::has_mark(ledger, &turn, Mark::Stopped)?;
            let by_person = if mistaken { ByPerson::No } else { late.map_or(ByPerson::Unknown, Origin::by_person) };
            turns::confirm(ledger, &mut turn, by_person, self.now)?;
            turns::mark(ledger, &turn, Mark::Stopped, self.now)?;
            presence::rest(ledger, self.caller.session(), self.now)?;
            self.update_session(ledger, |session| {
                session.scheduled = origin::scheduled_prompts(&self.event);
                // A retry's stop sees the same compaction again.
                session.compactions += u32::from(was_compacted && !retry);
                session.briefing_due |= was_compacted;
            })
        })?;
        self.caller.turn = Some(turn);
        Ok(())
    }

    fn find_turn(&mut self) -> Result<()> {
        self.ledger.peek(|ledger| self.caller.find_turn(ledger))?;
        self.caller.turn.take_if(|turn| turn.source != Source::Hook);
        self.leave_alone_if(self.caller.turn.as_ref().is_some_and(|turn| turn.circumstances.unattended));
        Ok(())
    }

    fn late_origin(&self) -> Option<Origin> {
        Origin::confirmed(&self.event, self.caller.turn.as_ref().filter(|turn| turn.by_person == ByPerson::Unknown)?)
    }

    /// An event that only changes what was recorded is no reason to create the ledger.
    fn jot_if_recorded(&self, work: impl FnOnce(&Connection) -> Result<()>) -> Result<()> {
        if self.ledger.path().exists() { self.ledger.jot(|ledger| work(ledger)) } else { Ok(()) }
    }

    fn bind(&self, ledger: &Connection) -> Result<()> {
        presence::arrive(ledger, &self.config, &self.event, &self.caller, self.now)?;
        match self.caller.process.filter(|_| self.event.host.has_process_per_session()) {
            Some(process) => sessions::bind(ledger, process.key(), self.caller.session(), Source::Hook, self.now),
            None => Ok(()),
        }
    }

    /// Applies `change`, and returns the session as it was. Most events change nothing, and then nothing is written.
    fn update_session(&self, ledger: &Connection, change: impl FnOnce(&mut Session)) -> Result<Session> {
        let stored = Session::find(ledger, self.caller.session())?;
        let before =
            stored.clone().unwrap_or_else(|| Session::new(self.caller.session(), self.event.host.as_str(), self.now));
        let root = self.caller.project.root.to_str().filter(|_| self.config.flag(&keys::STORE_CWD));
        let mut after = Session { root: root.map(Into::into), ..before.clone() };
        change(&mut after);
        if stored.as_ref() != Some(&after) {
            after.save(ledger)?;
        }
        Ok(before)
    }
}
