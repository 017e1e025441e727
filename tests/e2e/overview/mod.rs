mod answers;
mod lines;
mod recap;
mod status;

use backchannel_testkit::{Agent, Host, World};
use serde_json::{Value, json};

use crate::ledger::signature;

/// A session in the middle of its first turn.
fn working(world: &World, host: Host, session: &str) -> Agent {
    let mut agent = world.agent(host, session);
    agent.start("startup");
    agent.prompt("go");
    agent
}

fn need(agent: &mut Agent, text: &str) -> i64 {
    agent.call("ledger", "express", json!({ "channel": "need", "text": text })).id()
}

/// A reply that shows these channel lines, and is signed.
fn showing(lines: &str) -> String {
    format!("Done.\n\n```diff\n{lines}\n```\n\n{}", signature("flow; fine"))
}

/// What the hook says after a tool call.
fn after_tool(agent: &mut Agent) -> String {
    let event = if agent.host == Host::Gemini { "AfterTool" } else { "PostToolUse" };
    agent.hook(event, json!({ "tool_name": "Read" })).context
}

/// A session as `status` lists it, or null.
fn listed(world: &World, session: &str) -> Value {
    let status = world.cli_json(&["status"]);
    status["sessions"].as_array().unwrap().iter().find(|row| row["session"] == session).cloned().unwrap_or_default()
}

fn open_needs(world: &World, session: &str) -> Vec<String> {
    listed(world, session)["needs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|need| need["text"].as_str().unwrap().into())
        .collect()
}
