mod absorb;
mod capture;
mod fixtures;
mod import;
mod model;
mod search;
mod wiki;

use backchannel_testkit::{Mcp, World, eventually};
use serde_json::{Value, json};

const BRANE: &str = "brane.sqlite3";
const INDEX: &str = "search.sqlite3";
const LONG_AGO: &str = "2024-03-01T10:00:00Z";

/// Puts each text in a conversation of its own, in the home brane.
fn remember(world: &World, texts: &[&str]) {
    let title = |text: &str| backchannel_schema::fingerprint(text);
    let all: Vec<_> = texts.iter().map(|text| fixtures::conversation(&title(text), LONG_AGO, &[text])).collect();
    fixtures::absorb_into(world, "self", &all);
}

fn column(rows: &Value, field: &str) -> Vec<String> {
    let text = |row: &Value| row[field].as_str().map_or_else(|| row[field].to_string(), str::to_owned);
    rows.as_array().into_iter().flatten().map(text).collect()
}

fn search(server: &mut Mcp, query: &str) -> Value {
    server.call("narrative_search", json!({ "query": query })).json()
}

/// The excerpts of a search's results.
fn found(server: &mut Mcp, arguments: Value) -> Vec<String> {
    column(&server.call("narrative_search", arguments).json()["results"], "content")
}

/// `seq type content` for each stored event that has text, in the order of storing.
fn stored(world: &World) -> Vec<String> {
    let db = world.database(BRANE);
    let select = "SELECT seq || ' ' || type || ' ' || content FROM events WHERE content NOT NULL ORDER BY id";
    db.prepare(select).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

/// Whether any of the files of a database holds these bytes.
fn holds(world: &World, file: &str, text: &str) -> bool {
    let read = |ending| std::fs::read(world.data.join(format!("{file}{ending}"))).unwrap_or_default();
    ["", "-wal"].map(read).iter().any(|bytes| bytes.windows(text.len()).any(|window| window == text.as_bytes()))
}

/// A made-up credential, put together here so that no scanner takes this file for a leak.
fn token() -> String {
    format!("ghp_{}", "a1B2c3".repeat(6))
}
