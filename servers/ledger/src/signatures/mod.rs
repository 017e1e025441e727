//! Signatures: finding them in a turn's replies, recording each once, and asking after them.

mod line;
mod placement;

use backchannel_hosts::Caller;
use backchannel_schema::standing::is_retracted;
use backchannel_schema::vocabulary::Channel;
use backchannel_schema::{Config, Result, Stamp};
use backchannel_text::{clip, collapse};
use rusqlite::Connection;

use crate::draft::Checked;
use crate::entries;
use crate::words::{Door, Position};

/// Records the opening and closing signature in `replies`, unless the turn has them already.
/// `retry` says that the last reply answers a blocked stop.
pub fn record(
    ledger: &Connection,
    config: &Config,
    caller: &Caller,
    replies: &[String],
    retry: bool,
    now: Stamp,
) -> Result<()> {
    let Some(prompt_id) = &caller.actor.prompt_id else { return Ok(()) };
    let found = placement::find(replies, retry);
    if found.is_empty() {
        return Ok(());
    }
    let mut recorded = of_turn(ledger, caller.session(), prompt_id)?;
    if retry {
        // A host with no turn ids begins a new turn on another hook's block, and then repeats the old turn's replies.
        let mut latest = ledger.prepare_cached(
            "SELECT text FROM entries INDEXED BY entries_by_session WHERE session = ?1 AND channel = 'signature'
             AND turn_index = ?2 - 1 AND ts_ms > ?3 - 3600000",
        )?;
        let index = caller
            .turn
            .as_ref()
            .filter(|_| caller.known_host().is_some_and(|host| !host.names_turns()))
            .map(|turn| turn.index);
        for text in latest.query_map((caller.session(), index, now), |row| row.get(0))? {
            recorded.push((None, text?));
        }
    }
    for mut draft in found {
        draft.text = clip(&draft.text, config.max_chars(Channel::Signature)).into_owned();
        let same = |(position, text): &(Option<Position>, String)| match position {
            Some(position) => Some(*position) == draft.position,
            None => draft.text.ends_with(&collapse(text)),
        };
        if !recorded.iter().any(same) {
            entries::append(ledger, config, caller, &Checked::vouched(draft), Door::Reply, now)?;
        }
    }
    Ok(())
}

/// Whether the turn has a closing signature. A subagent's does not count.
pub fn is_signed(ledger: &Connection, session: &str, prompt_id: &str) -> Result<bool> {
    Ok(of_turn(ledger, session, prompt_id)?.iter().any(|(position, _)| *position == Some(Position::Close)))
}

/// Whether the turn ends on a question to the person, which a signature after it would only hide.
pub fn is_excused(replies: &[String]) -> bool {
    replies.last().is_some_and(|reply| reply.trim_end().trim_end_matches(['*', '_', ')']).ends_with(['?', '？', '؟']))
}

/// The id of the session's newest signature that has not been retracted, among its last 25.
pub fn previous(ledger: &Connection, session: &str) -> Result<Option<i64>> {
    let mut select = ledger.prepare_cached(
        "SELECT id FROM entries INDEXED BY entries_signatures WHERE session = ? AND channel = 'signature'
         ORDER BY id DESC LIMIT 25",
    )?;
    for id in select.query_map([session], |row| row.get(0))? {
        let id = id?;
        if !is_retracted(ledger, id)? {
            return Ok(Some(id));
        }
    }
    Ok(None)
}

fn of_turn(ledger: &Connection, session: &str, prompt_id: &str) -> Result<Vec<(Option<Position>, String)>> {
    let mut select = ledger.prepare_cached(
        "SELECT position, text FROM entries INDEXED BY entries_by_turn
         WHERE session = ?1 AND prompt_id = ?2 AND channel = 'signature'
         AND agent_id IS (SELECT agent_id FROM turns WHERE session = ?1 AND prompt_id = ?2)",
    )?;
    Ok(select.query_map((session, prompt_id), |row| row.try_into())?.collect::<Result<_, _>>()?)
}
