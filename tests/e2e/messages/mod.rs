mod adversary;
mod cli;
mod held;
mod mail;
mod refusals;

use backchannel_testkit::{Agent, Host, Mcp, Reply, World};
use serde_json::{Value, json};

const TEXT: &str = "Run the reconcile step before the migration.";

/// A client of the server, with or without a host around it.
trait Client {
    fn ask(&mut self, tool: &str, arguments: Value) -> Reply;

    fn post(&mut self, audience: &str, text: &str) -> i64 {
        self.ask("post_message", json!({ "audience": audience, "text": text })).id()
    }

    /// The texts that `read_messages` returns.
    fn read(&mut self, arguments: Value) -> Vec<String> {
        column(&self.ask("read_messages", arguments).json()["messages"], "text")
    }

    fn hold(&mut self, text: &str) -> i64 {
        self.ask("post_note", json!({ "text": text, "reason": "it can wait" })).id()
    }
}

impl Client for Agent {
    fn ask(&mut self, tool: &str, arguments: Value) -> Reply {
        self.call("messages", tool, arguments)
    }
}

impl Client for Mcp {
    fn ask(&mut self, tool: &str, arguments: Value) -> Reply {
        self.call(tool, arguments)
    }
}

fn column(rows: &Value, field: &str) -> Vec<String> {
    rows.as_array().unwrap().iter().map(|row| row[field].as_str().unwrap().to_owned()).collect()
}

/// A world with held notes on, and no signature asked for.
fn mailbox() -> World {
    let world = World::new();
    world.configure("mailbox.enabled", "true");
    world.configure("gate.signature", "false");
    world
}

/// A session in the middle of its first turn.
fn begun(world: &World, host: Host, session: &str) -> Agent {
    let mut agent = world.agent(host, session);
    agent.start("startup");
    agent.prompt("go");
    agent
}

/// The notes that a prompt's context offers, quoted as the model should show them.
fn offered(context: &str) -> String {
    context.lines().filter(|line| line.starts_with("> ")).collect::<Vec<_>>().join("\n")
}

/// Adds a message as if it had been posted long ago, and had expired soon after.
fn plant_expired(world: &World, session: &str, audience: &str, box_name: Option<&str>) {
    let insert = "INSERT INTO messages (uuid, ts_ms, utc_offset_minutes, session, audience, box, text, expires_ms,
        plugin_version) VALUES ('u', 1000, 0, ?, ?, ?, 'stale', 2000, '0')";
    world.database("backchannel.sqlite3").execute(insert, (session, audience, box_name)).unwrap();
}
