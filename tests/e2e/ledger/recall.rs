//! Finding entries again.

use backchannel_schema::databases::LEDGER;
use backchannel_schema::{Stamp, Store};
use backchannel_testkit::{Agent, Host, Mcp, World};
use serde_json::{Value, json};

fn texts(rows: &Value) -> Vec<&str> {
    rows.as_array().unwrap().iter().map(|row| row["text"].as_str().unwrap()).collect()
}

#[test]
fn the_tool_and_the_command_filter_alike() {
    let world = World::new();
    let mut here = world.agent(Host::Codex, "here");
    let mut there = Agent::new(&world, Host::Codex, "there", &world.add_project("site"));
    here.call("ledger", "express", json!({ "channel": "need", "text": "the Café's keys" })).ok();
    there.call("ledger", "express", json!({ "channel": "idea", "text": "cache the key" })).ok();
    there.call("ledger", "express", json!({ "channel": "need", "text": "数据库密码" })).ok();
    let all = ["the Café's keys", "cache the key", "数据库密码"];
    for (filter, value, expected) in [
        ("channel", "need", &[all[0], all[2]][..]),
        ("session", "here", &all[..1]),
        ("project", "Site", &all[1..]),
        ("words", "key", &all[..2]),
        ("words", "cafe KEY", &all[..1]),
        ("words", "密码", &all[2..]),
        ("words", "\"key OR (", &[]),
        ("since", "1h", &all),
        ("since", "2999-01-01", &[]),
        ("until", "2020-01-01", &[]),
        ("until", "today", &all),
    ] {
        let recalled = here.call("ledger", "recall", json!({ filter: value })).json();
        assert_eq!(texts(&recalled["recent"]), expected, "{filter} {value}");
        assert_eq!(texts(&world.cli_json(&["log", &format!("--{filter}"), value])), expected, "{filter} {value}");
    }
    assert!(here.call("ledger", "recall", json!({ "since": "soonish" })).refusal().contains("since"));
}

#[test]
fn paging_gives_each_entry_once_in_replies_that_hosts_do_not_cut() {
    let world = World::new();
    world.configure("channels.idea.max_chars", "2000");
    let mut ledger = world.server("ledger");
    for _ in 0..60 {
        ledger.call("express", json!({ "channel": "idea", "text": "x".repeat(2000) })).ok();
    }
    let (mut ids, mut before) = (Vec::new(), Value::Null);
    while ids.is_empty() || !before.is_null() {
        let reply = ledger.call("recall", json!({ "limit": 100, "before": before })).ok();
        assert!(reply.len() <= 30_000);
        let mut page: Value = serde_json::from_str(&reply).unwrap();
        ids.extend(page["recent"].as_array().unwrap().iter().rev().map(|row| row["id"].as_i64().unwrap()));
        before = page["next"]["before"].take();
    }
    assert_eq!(ids, (1..=60).rev().collect::<Vec<_>>());
}

#[test]
fn reading_an_empty_ledger_creates_nothing() {
    let world = World::new();
    assert_eq!(world.cli_json(&["log"]), json!([]));
    assert!(!world.data.path().exists());
}

/// Adds entries whose texts and ages in minutes are SQL over their number `i`, as no tool could.
fn add_rows(world: &World, count: u32, source: &str, text: &str, age: &str) {
    let fill = format!(
        "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})
         INSERT INTO entries (uuid, ts_ms, utc_offset_minutes, source, session, channel, text, plugin_version)
         SELECT i, ?1 - ({age}) * 60000, 0, '{source}', 's', 'idea', {text}, '0' FROM n"
    );
    Store::new(&world.data, &LEDGER).write(|ledger| Ok(ledger.execute(&fill, [Stamp::now()])?)).unwrap();
}

/// The ids of all that match, newest first, read `limit` at a time.
fn paged(ledger: &mut Mcp, words: &str, limit: u32) -> Vec<i64> {
    let (mut ids, mut before) = (Vec::new(), Value::Null);
    loop {
        let mut page = ledger.call("recall", json!({ "words": words, "limit": limit, "before": before })).json();
        ids.extend(page["recent"].as_array().unwrap().iter().rev().map(|row| row["id"].as_i64().unwrap()));
        before = page["next"]["before"].take();
        if before.is_null() {
            return ids;
        }
    }
}

#[test]
fn words_find_each_entry_once_whether_they_are_rare_or_common_and_indexed_or_not() {
    let world = World::new();
    add_rows(&world, 4200, "tool", "iif(i % 3, 'build', 'parser') || iif(i % 500, '', ' quince')", "5000 - i");
    let mut ledger = world.server("ledger");
    let mut written = Vec::new();
    for _ in 0..40 {
        ledger.call("express", json!({ "channel": "idea", "text": "Parsers of quinces" })).ok();
        written.insert(0, 4201 + written.len() as i64);
        assert_eq!(paged(&mut ledger, "quince parser", 100), [&written[..], &[3000, 1500]].concat());
    }
    let reach: i64 =
        world.database(LEDGER.file).query_row("SELECT * FROM indexed_words", [], |row| row.get(0)).unwrap();
    assert!((4201..4240).contains(&reach), "some of the new entries are indexed, and some are not");
    written.extend((1..=1400).rev().map(|third| third * 3));
    assert_eq!(paged(&mut ledger, "parser", 100), written);
}

#[test]
fn pruning_and_redacting_leave_the_word_index_true() {
    let world = World::new();
    let express = |text: &str, times| {
        let mut ledger = world.server("ledger");
        (0..times).for_each(|_| drop(ledger.call("express", json!({ "channel": "idea", "text": text })).ok()));
    };
    add_rows(&world, 20, "tool", "'stale plum'", "5000");
    express("fresh plum", 15);
    add_rows(&world, 3, "import", "'stale plum'", "5000");
    world.configure("retention.days", "1");
    express("plum hunter2", 2);
    world.cli(&["redact", "--match", "hunter2", "--yes"]);
    express("plum", 24);
    let counts = ["plum", "stale", "hunter2"].map(|word| paged(&mut world.server("ledger"), word, 100).len());
    assert_eq!(counts, [41, 0, 0]);
    let check = "INSERT INTO entry_words (entry_words, rank) VALUES ('integrity-check', 1)";
    world.database(LEDGER.file).execute_batch(check).unwrap();
}

#[test]
fn entries_from_before_the_clock_was_set_back_stay_where_they_were_written_and_imports_go_by_date() {
    let world = World::new();
    add_rows(&world, 3, "tool", "'old'", "60 - i");
    add_rows(&world, 3, "tool", "'dated next week'", "-10000 - i");
    add_rows(&world, 2, "import", "'older'", "900 - i");
    add_rows(&world, 3, "tool", "'new'", "10 - i");
    for limit in [1, 2, 100] {
        assert_eq!(paged(&mut world.server("ledger"), "", limit), [11, 10, 9, 6, 5, 4, 3, 2, 1, 8, 7]);
    }
    add_rows(&world, 2, "tool", "'raced'", "i * 0.001");
    assert_eq!(texts(&world.cli_json(&["log", "-n", "3"])), ["new", "raced", "raced"]);
}

#[test]
fn the_log_takes_a_session_by_its_narrative() {
    let world = World::new();
    let mut agent = world.agent(Host::Claude, "s");
    agent.prompt("go");
    agent.call("ledger", "express", json!({ "channel": "idea", "text": "mine" })).ok();
    world.server("ledger").call("express", json!({ "channel": "idea", "text": "another's", "session": "t" })).ok();
    let listed = world.cli_json(&["list", "--all"]);
    assert_eq!(texts(&world.cli_json(&["log", "--session", listed[0]["nid"].as_str().unwrap()])), ["mine"]);
}
