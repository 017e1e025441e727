pub mod original;
mod rows;
mod safety;

use std::path::PathBuf;

use backchannel_testkit::World;
use rusqlite::Connection;
use serde_json::Value;

const IMPORT: [&str; 2] = ["import", "self-expression"];

fn directory(world: &World) -> PathBuf {
    world.home.join(".self-expression")
}

/// A world whose person has used the original, which is still running. `sql` fills its log.
fn with_original(schema: usize, sql: &str) -> (World, Connection) {
    let world = World::new();
    let log = original::log(&directory(&world), schema);
    log.execute_batch(sql).unwrap();
    (world, log)
}

/// Imports, and returns the counts that are not zero, like `2 entries`.
fn import(world: &World) -> Vec<String> {
    let report = world.cli_json(&IMPORT);
    let added = |(kind, count): (&String, &Value)| (count["added"] != 0).then(|| format!("{} {kind}", count["added"]));
    report["counts"].as_object().unwrap().iter().filter_map(added).collect()
}

/// The one text column that a query of our ledger gives.
fn select(world: &World, sql: &str) -> Vec<String> {
    let ledger = world.database("backchannel.sqlite3");
    ledger.prepare(sql).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}
