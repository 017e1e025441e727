//! Finding entries again.

use backchannel_testkit::{Agent, Host, World};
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
