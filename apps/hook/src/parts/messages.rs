use backchannel_hosts::event::{Kind, Start};
use backchannel_messages_server::messages::{Audience, Message};
use backchannel_messages_server::receipts::{self, MOST_COUNTED, Reader};
use backchannel_messages_server::wording;
use backchannel_schema::vocabulary::ByPerson;
use backchannel_schema::{Result, keys};

use crate::{Moment, Response};

const MOST_SELF_NOTES: usize = 100;

pub fn run(moment: &Moment, response: &mut Response) -> Result<()> {
    let Moment { config, caller, now, .. } = moment;
    let notifies = config.flag(&keys::MESSAGES_NOTIFY);
    match moment.event.kind {
        _ if !config.flag(&keys::MESSAGES) => Ok(()),
        Kind::SessionStart(Start::Compact | Start::Resume) if !moment.recapped.get() => {
            return_self_notes(moment, response)
        }
        Kind::Prompt if notifies && moment.begins_turn => {
            let (own, persons) = moment.ledger.read(|ledger| {
                Ok((
                    receipts::unread_for_self(ledger, &caller.actor, *now)?,
                    receipts::unread_for_person(ledger, *now)?,
                ))
            })?;
            wording::count_line(own, persons).map(|line| response.tell_model(&line));
            if persons > 0 { tell_person(moment, response) } else { Ok(()) }
        }
        Kind::Stop { .. } if notifies => tell_person(moment, response),
        _ => Ok(()),
    }
}

/// For a session that gets no recap: a headless one, or one without the ledger's server.
fn return_self_notes(moment: &Moment, response: &mut Response) -> Result<()> {
    let (actor, now) = (&moment.caller.actor, moment.now);
    let (reader, mut heading) = (Reader::Model(actor), format!("{}\n", wording::SELF_NOTES_HEADING));
    let longest_ending = wording::self_notes_left(MOST_COUNTED);
    // If the receipts then fail, a note is told twice, which is better than never.
    let fits = |note: &Message| {
        let item = std::mem::take(&mut heading) + &wording::self_note(note, now);
        response.fits(&format!("{item}\n{longest_ending}")) && response.tell_model(&item)
    };
    let (page, left) = moment.ledger.write(|ledger| {
        let page = receipts::collect(ledger, reader, reader.shelf(Audience::Own, None), MOST_SELF_NOTES, fits, now)?;
        Ok((page, receipts::unread_for_self(ledger, actor, now)?))
    })?;
    let ending = match page.rows.is_empty() {
        true => wording::count_line(left, 0),
        false => page.more.then(|| wording::self_notes_left(left)),
    };
    ending.map(|line| response.tell_model(&line));
    Ok(())
}

/// They are told once, so it is kept for a turn that they may be watching.
fn tell_person(moment: &Moment, response: &mut Response) -> Result<()> {
    let (ledger, now) = (&moment.ledger, moment.now);
    let watched = moment.caller.turn.as_ref().is_some_and(|turn| turn.by_person != ByPerson::No);
    if watched && ledger.read(|ledger| receipts::untold(ledger, now))?.is_some() {
        let unread = ledger.write(|ledger| {
            receipts::tell(ledger, now)?.then(|| receipts::unread_for_person(ledger, now)).transpose()
        })?;
        unread.into_iter().for_each(|unread| response.tell_person(&wording::mail_notice(unread)));
    }
    Ok(())
}
