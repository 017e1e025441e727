//! Giving a session its narrative, with no set-up.

use std::path::Path;

use backchannel_hosts::Project;
use backchannel_schema::{Config, Result, fingerprint, keys};
use rusqlite::Transaction;
use serde_json::Value;

use crate::events::{self, NewEvent, kind};
use crate::narratives::{self, NewNarrative};
use crate::seats::{self, Sitter};
use crate::{Brane, Millis, Nid, branes, inbox, launching, sessions};

pub const WORKER: &str = "worker";
pub const KEEPER: &str = "keeper";
pub const TWIN: &str = "twin";

/// The agent type, and the role, of a client that is none of the hosts we know.
pub const EXTERNAL: &str = "external";

/// Where an agent works, as it may be stored.
#[derive(Clone, Debug)]
pub struct Place {
    pub fold: String,
    pub cwd: Option<String>,
}

impl Place {
    /// If directories are not to be recorded, a fold is known by a fingerprint, so that peers still find each other.
    pub fn new(project: &Project, cwd: Option<&Path>, config: &Config) -> Self {
        let repository = project.repository.to_string_lossy();
        if config.flag(&keys::STORE_CWD) {
            let cwd = cwd.filter(|cwd| cwd.starts_with(&project.root)).unwrap_or(&project.root);
            Self { fold: repository.into_owned(), cwd: Some(cwd.to_string_lossy().into_owned()) }
        } else {
            Self { fold: format!("fold-{}", fingerprint(&repository)), cwd: None }
        }
    }
}

/// An agent, as a hook or a server sees it.
pub struct Arrival<'a> {
    pub agent_type: &'a str,
    /// `None` for a client that gives no evidence of one.
    pub session: Option<&'a str>,
    pub sitter: Sitter<'a>,
    /// The narrative that this server has used so far without a session.
    pub sessionless: Option<&'a Nid>,
    /// The one-time token of a `spawn` or `revive`.
    pub token: Option<&'a str>,
    /// Asked for only when a narrative is made.
    pub place: &'a dyn Fn() -> Place,
}

/// The agent's narrative, made if it has none, and now active. For an agent that is already seated this only reads.
pub fn arrive(brane: &Brane, arrival: &Arrival, now: Millis) -> Result<Nid> {
    if arrival.token.is_none()
        && let Some(nid) = brane.store.read(|db| match known(db, arrival)? {
            Some(nid) if seats::is_seated(db, &nid, arrival.sitter)? => Ok(Some(nid)),
            _ => Ok(None),
        })?
    {
        return Ok(nid);
    }
    let place = (arrival.place)();
    let nid = brane.store.write(|tx| {
        let known = known(tx, arrival)?;
        let launched = arrival.token.map(|token| launching::redeem(tx, token, arrival.sitter.host())).transpose()?;
        let nid = match (launched.flatten(), &known) {
            (Some(launched), Some(stand_in)) if launched != *stand_in => {
                // The session was seen before its first prompt said which narrative it was started for.
                seats::leave(tx, stand_in, arrival.sitter.host())?;
                narratives::set_archived(tx, stand_in, events::last_seq(tx, stand_in)? <= 1)?;
                launched
            }
            (Some(launched), _) => launched,
            (None, Some(known)) => known.clone(),
            (None, None) => match arrival.sessionless {
                Some(nid) if narratives::exists(tx, nid)? => nid.clone(),
                _ => found(tx, arrival, &place, now)?,
            },
        };
        if let Some(session) = arrival.session.filter(|_| known.as_ref() != Some(&nid)) {
            sessions::bind(tx, arrival.agent_type, session, &nid, now)?;
        }
        if !seats::is_seated(tx, &nid, arrival.sitter)? {
            seats::sit(tx, brane.home(), &nid, arrival.sitter, now)?;
            launching::note_host(tx, &nid, arrival.sitter.host(), now)?;
            narratives::set_archived(tx, &nid, false)?;
        }
        Ok(nid)
    })?;
    brane.bells.ring([&nid]);
    Ok(nid)
}

fn known(db: &Transaction, arrival: &Arrival) -> Result<Option<Nid>> {
    Ok(match (arrival.session, arrival.sessionless) {
        (Some(session), _) => sessions::narrative_of(db, arrival.agent_type, session)?,
        (None, Some(nid)) if narratives::exists(db, nid)? => Some(nid.clone()),
        (None, _) => None,
    })
}

fn found(tx: &Transaction, arrival: &Arrival, place: &Place, now: Millis) -> Result<Nid> {
    let role = if arrival.agent_type == EXTERNAL { EXTERNAL } else { WORKER };
    start(tx, &Start { agent_type: arrival.agent_type, role, session: arrival.session, place, re: &[] }, now)
}

pub(crate) struct Start<'a> {
    pub agent_type: &'a str,
    pub role: &'a str,
    pub session: Option<&'a str>,
    pub place: &'a Place,
    pub re: &'a [Value],
}

/// Makes a narrative in the home brane, with its `started` event.
pub(crate) fn start(tx: &Transaction, start: &Start, now: Millis) -> Result<Nid> {
    let Start { agent_type, role, session, place, re } = *start;
    let seed = session.map_or_else(|| uuid::Uuid::new_v4().to_string(), str::to_owned);
    let nid = narratives::mint(tx, agent_type, &seed)?;
    let (brane, fold, cwd) = (branes::home(tx)?, Some(place.fold.as_str()), place.cwd.as_deref());
    narratives::create(
        tx,
        &nid,
        &NewNarrative { brane: &brane, fold, cwd, agent_type, role, ..Default::default() },
        now,
    )?;
    let seq = events::append(tx, &nid, NewEvent { time: now, kind: kind::STARTED, re, ..Default::default() })?;
    inbox::put(tx, &nid, seq)?;
    Ok(nid)
}

/// Records that the agent's session was resumed. Both `revive` and the hook report that, so it is recorded only once for
/// each start.
pub fn resumed(brane: &Brane, nid: &Nid, now: Millis) -> Result<()> {
    brane.store.write(|tx| {
        let last = events::get(tx, nid, events::last_seq(tx, nid)?)?;
        if last.is_none_or(|last| last.kind != kind::RESTARTED || now - last.time >= launching::START_UP_MS) {
            let seq = events::append(tx, nid, NewEvent { time: now, kind: kind::RESTARTED, ..Default::default() })?;
            inbox::put(tx, nid, seq)?;
        }
        Ok(())
    })?;
    brane.bells.ring([nid]);
    Ok(())
}

/// The session has ended or moved on, though its server may live.
pub fn depart(brane: &Brane, agent_type: &str, session: &str, sitter: Sitter) -> Result<()> {
    if let Some(Some(nid)) = brane.store.peek(|db| Ok(sessions::narrative_of(db, agent_type, session)?))? {
        brane.store.write(|tx| Ok(seats::leave(tx, &nid, sitter.host())?))?;
    }
    Ok(())
}
