use backchannel_brane_memory::capture::{Utterance, capture};
use backchannel_hosts::event::Kind;
use backchannel_hosts::origin::{OWN_PROMPT, Origin};
use backchannel_hosts::transcript::Role;
use backchannel_schema::Result;

use crate::{Moment, Response};

pub fn run(moment: &Moment, _: &mut Response) -> Result<()> {
    let Moment { event, origin, .. } = moment;
    let (role, text) = match event.kind {
        _ if event.actor.agent_id.is_some() => return Ok(()),
        // Timers, notifications and our own prompts are nobody's words.
        Kind::Prompt if matches!(origin, Origin::Automatic(_)) || event.prompt().starts_with(OWN_PROMPT) => {
            return Ok(());
        }
        Kind::Prompt if moment.begins_turn => (Role::User, event.prompt()),
        Kind::Stop { .. } => (Role::Assistant, moment.replies.last().map_or("", String::as_str)),
        _ => return Ok(()),
    };
    let said = Utterance { role, by_script: *origin == Origin::Headless, text };
    capture(&moment.brane, &moment.config, (event.host, moment.caller.session()), said, moment.now.0)
}
