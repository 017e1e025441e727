use std::path::Path;

use backchannel_hosts::event::Kind;
use backchannel_mind_server::{Mind, Owner, briefing, workspace};
use backchannel_schema::Result;

use crate::{Moment, Response};

pub fn run(moment: &Moment, response: &mut Response) -> Result<()> {
    let Moment { event, caller, .. } = moment;
    if !matches!(event.kind, Kind::SessionStart(_) | Kind::SessionEnd)
        && !moment.follows_compaction
        && !moment.follows_clear
    {
        return Ok(());
    }
    let Some(mind) = Mind::find(&caller.project, event.cwd().map(Path::new))? else { return Ok(()) };
    let agent = Owner::hooked(caller);
    if event.kind == Kind::SessionEnd {
        return workspace::depart(&mind, &agent);
    }
    let (recapped, today) = (moment.recapped.get().then(|| caller.session()), moment.now.local().date_naive());
    response.tell_model(&briefing::session_start(&mind, &agent, moment.may_ask, recapped, today)?);
    workspace::arrive(&mind, &agent)
}
