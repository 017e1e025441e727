//! The MCP tools. Each translates its arguments, calls the crate's rules, and formats the reply.

mod agent;
pub mod loose;
pub mod replies;
mod reserve;
mod survey;
mod talk;

use std::sync::{Arc, OnceLock};

use backchannel_hosts::launch;
use backchannel_schema::{Result, Stamp};
use backchannel_serve::{Call, Context, Effect, Server, Tool};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use self::agent::Running;
use crate::erasure;

const INSTRUCTIONS: &str = "Reach the person's other agents. Your session is a narrative: narrate to write in it or to a \
    peer, listen for signals, list_peers to see who is running, reserve files that others might edit. read_protocol \
    LIVE_loop to stay reachable.";

/// The server's state, made on first need.
#[derive(Clone, Default)]
struct Lazy(Arc<OnceLock<Running>>);

impl Lazy {
    fn get(&self, context: &Context) -> &Running {
        self.0.get_or_init(|| Running::new(context))
    }

    fn tool<Args: DeserializeOwned + JsonSchema + 'static>(
        &self,
        (name, effect): (&'static str, Effect),
        run: fn(&Running, &Call, Args) -> Result<String>,
        description: &'static str,
    ) -> Tool {
        let state = self.clone();
        Tool::new(name, effect, description, move |call, args| run(state.get(call), call, args))
    }
}

pub fn server() -> Server {
    use Effect::{Adds, NeedsConsent, Reads};
    let state = Lazy::default();
    let tools = vec![
        state
            .tool(("narrate", Adds), talk::narrate, "Post markdown to your narrative, or signal another's. @nid mentions an agent. Returns what listen would.")
            .waiting(),
        state
            .tool(("listen", Adds), talk::listen, "Wait for events and mentions. With no cursor: yours that you have not been handed. Call again on timed_out or more.")
            .waiting(),
        state.tool(("whoami", Reads), survey::whoami, "Your narrative id, role, recent mentions, and whether the operator is around."),
        state.tool(("list_peers", Reads), survey::list_peers, "Running agents: peers in your repository, and other."),
        state.tool(("narrative_info", Reads), survey::narrative_info, "Recent narratives, or details of those in nid."),
        state.tool(("list_branes", Reads), survey::list_branes, "The home brane and imported ones."),
        state.tool(("reserve", Adds), reserve::reserve, "Claim files or directories, so that other agents are warned off. No arguments: list claims."),
        state.tool(("revive", NeedsConsent), survey::revive, "Restart an ended agent in tmux.").waiting(),
        state.tool(("list_protocols", Reads), survey::list_protocols, "Name the protocols."),
        state.tool(("read_protocol", Reads), survey::read_protocol, "Read a protocol, such as LIVE_loop."),
    ];
    let leaving = state.clone();
    Server::new("backchannel-brane", tools)
        .instructions(|_| INSTRUCTIONS.to_owned())
        .skills(&["live-loop", "idle", "keeper", "twin", "mentions"])
        // So that `revive` finds the person's tmux, and starts a host with their settings.
        .variables(&["TMUX", "TMUX_TMPDIR"])
        .variables(&launch::SETTINGS_VARIABLES)
        .on_start(move |context| {
            let running = state.get(context);
            running.show_life()?;
            erasure::prune(&running.brane, &context.load_config(), Stamp::now())
        })
        .on_exit(move |context| {
            leaving.get(context).stop();
            Ok(())
        })
}
