use backchannel_brane_server::Brane;
use backchannel_hosts::event::Kind;
use backchannel_overview::answers;
use backchannel_schema::Result;

use super::brane::hands_news;
use crate::{Moment, Response};

pub fn run(moment: &Moment, response: &mut Response) -> Result<()> {
    let Moment { event, ledger, .. } = moment;
    let (brane, session) = (&Brane::hurried(&moment.home), moment.caller.session());
    match event.kind {
        // A subagent's tool call is no time to tell its parent's news.
        _ if event.actor.agent_id.is_some() => Ok(()),
        Kind::AfterTool if hands_news(event.tool_name()) => Ok(()),
        Kind::Prompt | Kind::AfterTool if answers::any_waits(ledger, session)? => {
            answers::deliver(ledger, brane, session, response, Response::fits, |to, line| _ = to.tell_model(line))
        }
        // The next prompt may be hours away.
        Kind::Stop { .. } if answers::any_waits(ledger, session)? && moment.may_block() => {
            answers::deliver(ledger, brane, session, response, |_, _| true, |to, line| to.object(line.to_owned()))
        }
        _ => Ok(()),
    }
}
