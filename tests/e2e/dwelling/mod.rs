mod files;
mod living;

use std::path::PathBuf;

use backchannel_testkit::{Mcp, Reply, World};
use serde_json::{Value, json};

/// A world whose dwelling is switched on, and the path of its file.
pub fn invited() -> (World, PathBuf) {
    let world = World::new();
    let directory = world.home.join("the attic");
    std::fs::create_dir(&directory).unwrap();
    world.configure("dwelling.path", directory.to_str().unwrap());
    world.configure("dwelling.enabled", "true");
    (world, directory.join("dwelling.sqlite3"))
}

fn dwell(server: &mut Mcp, op: &str, mut arguments: Value) -> Reply {
    arguments["op"] = json!(op);
    server.call("dwell", arguments)
}

fn keep(server: &mut Mcp, title: &str) -> Reply {
    dwell(server, "keep", json!({ "kind": "phrase", "title": title, "body": format!("about {title}") }))
}

fn link(server: &mut Mcp, from: (&str, i64), to: (&str, i64), edge: &str) -> Reply {
    dwell(server, "link", json!({ "fromKind": from.0, "fromId": from.1, "toKind": to.0, "toId": to.1, "edge": edge }))
}

fn visit(server: &mut Mcp) -> Value {
    dwell(server, "visit", json!({})).json()
}

/// One field of each item of a list.
fn each(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}
