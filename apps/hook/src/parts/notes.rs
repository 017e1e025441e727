use backchannel_hosts::event::Kind;
use backchannel_hosts::origin::Origin;
use backchannel_hosts::transcript;
use backchannel_messages_server::notes::offers::Replies;
use backchannel_messages_server::notes::{Mailbox, Note};
use backchannel_messages_server::wording;
use backchannel_schema::turns::{self, Turn};
use backchannel_schema::{Result, keys};

use crate::{Moment, Response};

pub fn run(moment: &Moment, response: &mut Response) -> Result<()> {
    let Moment { config, caller, event, now, .. } = moment;
    let turns_over = matches!(event.kind, Kind::Stop { .. } | Kind::SessionEnd) || moment.begins_turn;
    let concerned = turns_over && caller.actor.agent_id.is_none() && config.flag(&keys::MAILBOX);
    if !concerned || !moment.ledger.read(|ledger| Mailbox { ledger, config, now: *now }.has_unfinished())? {
        return Ok(());
    }
    // The model hears of an offer only once it is on record.
    let mut offers = String::new();
    let bare = moment.ledger.write(|ledger| {
        let mailbox = Mailbox { ledger, config, now: *now };
        if let Kind::Stop { .. } = event.kind {
            let hidden = event.final_reply().is_none() && !event.transcript().is_some_and(|path| path.is_file());
            let replies = if hidden { Replies::Hidden } else { Replies::Seen(&moment.replies) };
            return caller.turn.as_ref().map_or(Ok(Vec::new()), |turn| mailbox.settle(turn, replies));
        }
        let mut bare = Vec::new();
        for turn in mailbox.open_turns(caller.session())? {
            if caller.turn.as_ref().is_none_or(|current| current.id != turn.id) {
                bare.extend(settle_interrupted(moment, mailbox, turn)?);
            }
        }
        mailbox.offer(caller, moment.origin, |note| {
            let longer = format!("{offers}{}\n", wording::offer(note, *now));
            let fits = response.fits(&longer);
            if fits {
                offers = longer;
            }
            fits
        })?;
        Ok(bare)
    })?;
    if !offers.is_empty() {
        response.tell_model(offers.trim_end());
    }
    bare.iter().for_each(|note| response.tell_person(&wording::provenance(note, *now)));
    Ok(())
}

/// An interrupted turn has no stop, so the transcript must say who began it and what was said.
fn settle_interrupted(moment: &Moment, mailbox: Mailbox, mut turn: Turn) -> Result<Vec<Note>> {
    let event = &moment.event;
    if let Some(origin) = Origin::confirmed(event, &turn) {
        turns::confirm(mailbox.ledger, &mut turn, origin.by_person(), moment.now)?;
    }
    // If other turns have come between, the replies that follow in the transcript are not all this one's.
    let replies = match event.transcript().zip(turn.circumstances.transcript_offset) {
        Some((path, offset)) if !mailbox.is_superseded(&turn)? => {
            transcript::replies_since(event.host, &path, offset as u64, &turn.prompt_id)
        }
        _ => Vec::new(),
    };
    mailbox.settle(&turn, Replies::Seen(&replies))
}
