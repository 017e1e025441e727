use backchannel_desk_server::answers;
use backchannel_schema::Result;

use super::needs::{is_time_to_tell, tell_once};
use crate::{Moment, Response};

/// Tells an agent what the person has answered on the desk, unless `listen` has.
pub fn run(moment: &Moment, response: &mut Response) -> Result<()> {
    let session = moment.caller.session();
    if !is_time_to_tell(moment, |ledger| Ok(!answers::outbox(ledger, session)?.is_empty()))? {
        return Ok(());
    }
    // Read again as the only writer, since the hooks of parallel tool calls race to here.
    moment.ledger.jot(|ledger| {
        for outgoing in answers::outbox(ledger, session)? {
            if tell_once(moment, response, format!("[desk] {}", outgoing.answer.wording()), &outgoing.signal) {
                outgoing.settle(ledger, session)?;
            }
        }
        Ok(())
    })
}
