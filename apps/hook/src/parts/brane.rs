use std::path::Path;

use backchannel_brane_server::agents::{self, Arrival, Place};
use backchannel_brane_server::lulls::Lull;
use backchannel_brane_server::reservations::FoldPath;
use backchannel_brane_server::seats::{HostKey, Sitter};
use backchannel_brane_server::{Brane, launching, notices, post, sessions};
use backchannel_hosts::event::{Kind, Start};
use backchannel_hosts::launch;
use backchannel_schema::Result;

use crate::{Moment, Response};

pub fn run(moment: &Moment, response: &mut Response) -> Result<()> {
    let Moment { event, caller, config, .. } = moment;
    let (brane, now) = (&moment.brane, moment.now.0);
    let (agent_type, session) = (event.host.as_str(), caller.session());
    let sitter = Sitter::Hook { host: &HostKey::new(caller.process), alone: event.host.has_process_per_session() };
    // One warning is enough, at the first of an edit's two events that can carry it.
    let warns = event.takes_context() && (event.kind == Kind::BeforeTool || !event.host.hears_before_tools());
    let edited = if warns { event.edited_paths() } else { Vec::new() };
    // A subagent's tool call is no time to tell its parent's news.
    let hears_news = event.takes_context() && caller.actor.agent_id.is_none();
    match event.kind {
        Kind::SessionEnd => return agents::depart(brane, agent_type, session, sitter),
        // Its first prompt follows at once, and may say which narrative it was spawned for.
        Kind::SessionStart(Start::New) if !launch::takes_session_id(event.host) => return Ok(()),
        Kind::BeforeTool | Kind::AfterTool if edited.is_empty() && (!hears_news || hands_news(event.tool_name())) => {
            return Ok(());
        }
        Kind::SessionStart(_) | Kind::Prompt | Kind::BeforeTool | Kind::AfterTool | Kind::Permission => {}
        Kind::Stop { retry: false } => {}
        _ => return Ok(()),
    }

    let token = launching::token_in(event.prompt());
    let only_looks =
        edited.is_empty() && token.is_none() && !matches!(event.kind, Kind::SessionStart(_) | Kind::Permission);
    let lull = only_looks.then(|| Lull::now(brane, agent_type, session, sitter)).flatten();
    if lull.as_ref().is_some_and(Lull::is_known) {
        return Ok(());
    } else if matches!(event.kind, Kind::Stop { .. }) {
        return tell_before_stopping(moment, brane, response);
    }

    let cwd = event.cwd().map(Path::new);
    let place = &|| Place::new(&caller.project, cwd, config);
    let arrival = Arrival { agent_type, session: Some(session), sitter, sessionless: None, token, place };
    let nid = agents::arrive(brane, &arrival, now)?;
    match event.kind {
        Kind::SessionStart(Start::Resume) => agents::resumed(brane, &nid, now)?,
        Kind::Permission => post::permission_request(brane, &nid, event.tool_name(), now)?,
        _ if !edited.is_empty() => {
            let cwd = cwd.unwrap_or(&caller.project.root);
            let locate =
                || edited.iter().filter_map(|path| FoldPath::locate(Path::new(path), cwd, &caller.project)).collect();
            notices::reserved(brane, &nid, locate, now)?.map(|warning| response.tell_model(&warning));
        }
        _ => {}
    }
    // At the start of a session the model does not run until a prompt comes, and that will tell it.
    if hears_news
        && !matches!(event.kind, Kind::SessionStart(_))
        && !notices::news(brane, &nid, |notice| response.tell_model(notice), now)?
    {
        lull.inspect(Lull::remember);
    }
    Ok(())
}

/// What came after the turn's last hooked tool would otherwise wait for a prompt that may be hours away.
fn tell_before_stopping(moment: &Moment, brane: &Brane, response: &mut Response) -> Result<()> {
    if !moment.may_ask {
        return Ok(());
    }
    let known =
        brane.store.peek(|db| Ok(sessions::narrative_of(db, moment.event.host.as_str(), moment.caller.session())?))?;
    let Some(nid) = known.flatten() else { return Ok(()) };
    let tell = |notice: &str| moment.may_block().then(|| response.object(notice.to_owned())).is_some();
    notices::news(brane, &nid, tell, moment.now.0).map(drop)
}

/// Whether the tool is one whose own reply brings the news.
pub(super) fn hands_news(tool: Option<&str>) -> bool {
    tool.is_some_and(|tool| tool.contains("brane") && (tool.ends_with("_listen") || tool.ends_with("_narrate")))
}
