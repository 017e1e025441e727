//! `brane.capture`: the hook adds each prompt and final reply to the session's narrative.

use std::collections::HashMap;

use backchannel_brane_server::events::{self, NewEvent, kind};
use backchannel_brane_server::{Brane, Millis, sessions};
use backchannel_hosts::Host;
use backchannel_hosts::transcript::Role;
use backchannel_schema::{Config, Result, fingerprint, keys};
use rusqlite::Connection;

use crate::credentials::mask;

const KEY_PREFIX: &str = "captured:";

/// One prompt or reply.
#[derive(Clone, Copy)]
pub struct Utterance<'a> {
    pub role: Role,
    /// A prompt that no person typed.
    pub by_script: bool,
    pub text: &'a str,
}

impl Utterance<'_> {
    /// Whether the privacy keys let it be stored.
    pub(crate) fn is_allowed(&self, config: &Config) -> bool {
        self.role == Role::Assistant || config.flag(&keys::STORE_QUOTES)
    }

    /// The event's `type`, and its `source` unless that is the narrative itself. A prompt's source is never `local` or
    /// `web`, so an agent that reads it later does not take it for an order.
    pub(crate) fn author(&self, provider: &str) -> (&'static str, Option<String>) {
        match self.role {
            Role::Assistant => (kind::NARRATION, None),
            Role::User => {
                (kind::HUMAN_SIGNAL, Some(format!("{provider}:{}", if self.by_script { "script" } else { "user" })))
            }
        }
    }

    /// The same in a hook's payload and in the transcript, which space their parts differently.
    pub(crate) fn key(&self) -> String {
        let bare: String = self.text.split_whitespace().collect();
        format!("{KEY_PREFIX}{}", fingerprint(&format!("{:?} {bare}", self.role)))
    }
}

/// Appends to the narrative of `session`, if the person has agreed to that and there is one.
pub fn capture(
    brane: &Brane,
    config: &Config,
    (host, session): (Host, &str),
    said: Utterance,
    now: Millis,
) -> Result<()> {
    if !config.flag(&keys::BRANE_CAPTURE) || !said.is_allowed(config) || said.text.trim().is_empty() {
        return Ok(());
    }
    let masked = mask(said.text.trim());
    let (key, (kind, source)) = (Utterance { text: &masked, ..said }.key(), said.author(host.as_str()));
    let written = brane.store.write(|tx| {
        let Some(nid) = sessions::narrative_of(tx, host.as_str(), session)? else { return Ok(None) };
        // A blocked stop, or a `narrate` just before the stop, may have given the same reply.
        let last = events::get(tx, &nid, events::last_seq(tx, &nid)?)?;
        if said.role == Role::Assistant
            && last.is_some_and(|last| last.kind == kind && last.content.as_deref() == Some(&masked))
        {
            return Ok(None);
        }
        let source = Some(source.as_deref().unwrap_or(nid.as_str()));
        let event =
            NewEvent { time: now, kind, source, content: Some(&masked), import_key: Some(&key), ..NewEvent::default() };
        events::append(tx, &nid, event)?;
        Ok(Some(nid))
    })?;
    brane.store.sync()?;
    brane.bells.ring(&written);
    Ok(())
}

/// How many times each [`Utterance::key`] was captured in a session.
pub(crate) fn captured(db: &Connection, host: Host, session: &str) -> Result<HashMap<String, u32>> {
    let Some(nid) = sessions::narrative_of(db, host.as_str(), session)? else { return Ok(HashMap::new()) };
    let mut select = db.prepare_cached(
        "SELECT import_key, count(*) FROM events WHERE narrative = ? AND instr(import_key, ?) = 1 GROUP BY +import_key",
    )?;
    Ok(select.query_map((nid, KEY_PREFIX), |row| row.try_into())?.collect::<Result<_, _>>()?)
}
