use backchannel_hosts::event::Kind;
use backchannel_ledger_server::needs;
use backchannel_overview::answers;
use backchannel_schema::Result;
use rusqlite::Connection;

use super::brane::hands_news;
use crate::{Moment, Response};

pub fn run(moment: &Moment, response: &mut Response) -> Result<()> {
    let session = moment.caller.session();
    if !is_time_to_tell(moment, |ledger| Ok(!needs::outbox(ledger, session)?.is_empty()))? {
        return Ok(());
    }
    // Hooks of parallel tool calls race here, and only the first finds anything.
    moment.ledger.jot(|ledger| {
        for outgoing in needs::outbox(ledger, session)? {
            if tell_once(moment, response, format!("[backchannel] {}", outgoing.answer.wording()), &outgoing.signal) {
                outgoing.settle(ledger)?;
            }
        }
        Ok(())
    })
}

/// Whether an answer waits, at an event that can carry one. A stop can, since the next prompt may be hours away.
pub(super) fn is_time_to_tell(moment: &Moment, any_waits: impl FnOnce(&Connection) -> Result<bool>) -> Result<bool> {
    let event = &moment.event;
    let is_stop = matches!(event.kind, Kind::Stop { .. });
    let hears =
        is_stop || event.kind == Kind::Prompt || (event.kind == Kind::AfterTool && !hands_news(event.tool_name()));
    // A subagent's tool call is no time to tell its parent's news.
    Ok(hears
        && event.actor.agent_id.is_none()
        && moment.ledger.peek(|ledger| any_waits(ledger))? == Some(true)
        && (!is_stop || moment.may_block()))
}

/// Tells an answer, unless `listen` has given the agent its `signal`. Returns false if there was no room for it.
pub(super) fn tell_once(
    moment: &Moment,
    response: &mut Response,
    line: String,
    signal: &Option<(String, i64)>,
) -> bool {
    let is_stop = matches!(moment.event.kind, Kind::Stop { .. });
    let fits = is_stop || response.fits(&line);
    match fits && answers::claim(&moment.brane, signal) {
        true if is_stop => response.object(line),
        true => _ = response.tell_model(&line),
        false => {}
    }
    fits
}
