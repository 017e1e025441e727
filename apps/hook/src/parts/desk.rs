use backchannel_brane_server::{Brane, Nid, relay};
use backchannel_desk_server::answers;
use backchannel_hosts::event::Kind;
use backchannel_schema::Result;

use super::brane::hands_news;
use crate::{Moment, Response};

/// Tells an agent what the person has answered on the desk, unless `listen` has.
pub fn run(moment: &Moment, response: &mut Response) -> Result<()> {
    let (event, session) = (&moment.event, moment.caller.session());
    let is_stop = matches!(event.kind, Kind::Stop { .. });
    let hears =
        is_stop || event.kind == Kind::Prompt || (event.kind == Kind::AfterTool && !hands_news(event.tool_name()));
    let any_waits = || moment.ledger.peek(|ledger| Ok(!answers::outbox(ledger, session)?.is_empty()));
    if !hears || event.actor.agent_id.is_some() || any_waits()? != Some(true) || (is_stop && !moment.may_block()) {
        return Ok(());
    }
    let brane = Brane::hurried(&moment.home);
    let claim = |(nid, seq): &(String, i64)| Nid::parse(nid).map(|nid| relay::claim(&brane, &nid, *seq));
    // Read again as the only writer, since the hooks of parallel tool calls race to here.
    moment.ledger.jot(|ledger| {
        for outgoing in answers::outbox(ledger, session)? {
            let line = format!("[desk] {}", outgoing.answer.wording());
            if !is_stop && !response.fits(&line) {
                continue;
            }
            // If brane can't say whether it came by `listen`, twice is better than never.
            match outgoing.signal.as_ref().and_then(claim) {
                Some(Ok(false)) => {}
                _ if is_stop => response.object(line),
                _ => _ = response.tell_model(&line),
            }
            outgoing.settle(ledger, session)?;
        }
        Ok(())
    })
}
