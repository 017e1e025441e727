use std::path::Path;

use backchannel_hosts::event::{Kind, Start};
use backchannel_ledger_server::recaps;
use backchannel_messages_server::receipts;
use backchannel_overview::recap::{Recap, Thread};
use backchannel_schema::Result;

use crate::{Moment, Response};

const HELD: &str = "Backchannel holds a recap of the session that was cleared. If the person goes on with that work, \
                    read it: call `recall` with `recap` true.";

pub fn run(moment: &Moment, response: &mut Response) -> Result<()> {
    let Moment { ledger, config, caller, event, now, .. } = moment;
    let was_cleared = event.kind == Kind::SessionStart(Start::Clear);
    let goes_on = matches!(event.kind, Kind::SessionStart(Start::Compact | Start::Resume)) || moment.follows_compaction;
    if moment.may_ask && moment.follows_clear && ledger.read(|ledger| recaps::held(ledger, caller.session()))?.is_some()
    {
        response.tell_model(HELD);
    }
    if !moment.may_ask || !(was_cleared || goes_on) {
        return Ok(());
    }
    let (brane, cwd) = (&moment.brane, event.cwd().map(Path::new));
    let session = moment.predecessor.as_deref().unwrap_or(caller.session());
    let thread = Thread { ledger, brane, config, caller, cwd, session, now: *now };
    let Recap { text, notes, failure } = thread.recap(|text| was_cleared || response.fits(text));
    if was_cleared && !text.is_empty() {
        ledger.jot(|ledger| recaps::hold(ledger, caller.session(), &text, *now))?;
        response.tell_model(HELD);
    } else if !text.is_empty() {
        moment.recapped.set(response.tell_model(&text));
        if !notes.is_empty() {
            ledger.write(|ledger| receipts::mark_told(ledger, &caller.actor, &notes, *now))?;
        }
    }
    failure.map_or(Ok(()), Err)
}
