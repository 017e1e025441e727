use backchannel_hosts::event::Kind;
use backchannel_ledger_server::{briefing, retractions, shown, signatures};
use backchannel_schema::vocabulary::Channel;
use backchannel_schema::{Result, keys};

use crate::{Moment, Response};

pub fn run(moment: &Moment, response: &mut Response) -> Result<()> {
    let Moment { config, caller, now, .. } = moment;
    match moment.event.kind {
        Kind::SessionStart(_) if moment.may_ask => drop(response.tell_model(&briefing::practice(config))),
        Kind::Prompt if moment.may_ask && moment.begins_turn => {
            if moment.follows_compaction || moment.follows_clear {
                response.tell_model(&briefing::practice(config));
            }
            response.tell_model(&briefing::context_line(config, *now));
            if moment.is_first_turn
                && config.flag(&keys::REPLAY)
                && let Some(replay) = moment.ledger.read(|ledger| retractions::replay(ledger, caller, *now))?
            {
                response.tell_model(&replay);
            }
        }
        Kind::Stop { retry } => {
            let lines = shown::find(&moment.replies);
            let turn = caller.actor.prompt_id.as_ref().filter(|_| config.channels().contains(&Channel::Signature));
            if lines.is_empty() && turn.is_none() {
                return Ok(());
            }
            let signed = moment.ledger.write(|ledger| {
                shown::record(ledger, config, caller, lines, *now)?;
                let Some(prompt_id) = turn else { return Ok(true) };
                signatures::record(ledger, config, caller, &moment.replies, retry, *now)?;
                signatures::is_signed(ledger, caller.session(), prompt_id)
            })?;
            if !signed && config.flag(&keys::GATE_SIGNATURE) && !signatures::is_excused(&moment.replies) {
                response.object(briefing::signature_request(config, *now));
            }
        }
        _ => {}
    }
    Ok(())
}
