use std::cell::RefCell;
use std::collections::HashSet;
use std::fs;

use backchannel_testkit::{Host, Mcp, World};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

fn opted_in() -> (World, Mcp) {
    let world = World::new();
    world.configure("share.enabled", "true");
    let ledger = world.server("ledger");
    (world, ledger)
}

fn express(ledger: &mut Mcp, channel: &str) -> i64 {
    ledger.call("express", json!({ "channel": channel, "text": "words" })).id()
}

fn export(ledger: &mut Mcp) -> Value {
    ledger.call("share", json!({ "op": "preview" })).ok();
    ledger.call("share", json!({ "op": "export" })).json()
}

fn column(document: &Value, name: &str) -> Vec<Value> {
    document["rows"].as_array().unwrap().iter().map(|row| row[name].clone()).collect()
}

#[test]
fn only_entries_since_the_latest_opt_in_are_exported() {
    let world = World::new();
    let mut ledger = world.server("ledger");
    express(&mut ledger, "need");
    for op in ["preview", "export"] {
        assert!(ledger.call("share", json!({ "op": op })).refusal().contains("share.enabled"));
    }
    world.configure("share.enabled", "true");
    express(&mut ledger, "idea");
    assert_eq!(column(&export(&mut ledger), "channel"), ["idea"]);

    world.configure("share.enabled", "false");
    ledger.call("share", json!({ "op": "export" })).refusal();
    let off = json!({
        "share_enabled": false, "opted_in_utc": null, "time_granularity": "hour", "eligible_rows": 0, "previewed": false,
    });
    assert_eq!(ledger.call("share", json!({ "op": "status" })).json(), off);
    world.configure("share.enabled", "true");
    express(&mut ledger, "load");
    assert!(ledger.call("share", json!({ "op": "export" })).refusal().contains("preview"));
    assert_eq!(column(&export(&mut ledger), "channel"), ["load"]);
}

#[test]
fn a_preview_unlocks_only_its_own_granularity_and_session() {
    let (world, _) = opted_in();
    let mut agent = world.agent(Host::Claude, "first");
    agent.start("startup");
    express(agent.server("ledger"), "idea");
    agent.call("ledger", "share", json!({ "op": "export", "granularity": "day" })).refusal();
    agent.call("ledger", "share", json!({ "op": "preview", "granularity": "day" })).ok();
    agent.call("ledger", "share", json!({ "op": "export" })).refusal();
    let document = agent.call("ledger", "share", json!({ "op": "export", "granularity": "day" })).json();
    assert_eq!(document["rows"][0]["ts_utc"].as_str().unwrap().len(), "2027-01-02".len());
    agent.session = "second".into();
    agent.start("clear");
    agent.call("ledger", "share", json!({ "op": "export", "granularity": "day" })).refusal();
}

#[test]
fn digests_join_within_a_submission_and_never_across_two() {
    let (world, _) = opted_in();
    let mut agent = world.agent(Host::Codex, "one");
    agent.start("startup");
    agent.prompt("nine long");
    let ledger = agent.server("ledger");
    let claim = express(ledger, "idea");
    let retraction = json!({ "channel": "divergence", "text": "no", "correctsId": claim, "correctsKind": "retracts" });
    ledger.call("express", retraction).ok();
    let (one, two) = (export(ledger), export(ledger));
    let (first, second) = (&one["rows"][0], &one["rows"][1]);
    assert_eq!((&second["corrects_uuid"], &second["session"]), (&first["uuid"], &first["session"]));
    assert_eq!(json!([second["corrects_kind"], first["host"], first["prompt_len"]]), json!(["retracts", "codex", 4]));
    for name in ["uuid", "session", "prompt_id"] {
        assert_ne!(column(&one, name), column(&two, name));
    }
    assert_ne!(one["meta"]["submission_id"], two["meta"]["submission_id"]);
}

#[test]
fn the_pages_of_a_preview_are_the_rows_of_the_file() {
    let (world, mut ledger) = opted_in();
    for percent in 0..60 {
        ledger
            .call("express", json!({ "channel": "checklist", "text": "x", "seriesKey": "k", "percent": percent }))
            .ok();
    }
    let pages = [0, 25, 50].map(|offset| ledger.call("share", json!({ "op": "preview", "offset": offset })).json());
    assert_eq!((&pages[0]["more"], &pages[2]["more"]), (&json!("35 more rows; pass offset 25"), &json!(null)));
    assert!(pages[0]["treatments"]["excluded"]["entries"].as_array().unwrap().contains(&json!("text")));
    assert!(ledger.call("share", json!({ "op": "preview", "offset": 60 })).refusal().contains("`offset`"));
    assert!(ledger.call("share", json!({ "op": "export" })).refusal().contains("`path`"));

    assert!(ledger.call("share", json!({ "op": "export", "path": "out.json" })).ok().starts_with("exported 60 rows"));
    let file: Value = serde_json::from_slice(&fs::read(world.project.join("out.json")).unwrap()).unwrap();
    assert_eq!(
        (&file["meta"]["row_count"], column(&file, "percent")),
        (&json!(60), (0..60).map(Value::from).collect())
    );
    let salted = pages[0]["treatments"]["hashed"].as_array().unwrap();
    for name in file["rows"][0].as_object().unwrap().keys().filter(|name| !salted.contains(&json!(name))) {
        assert_eq!(pages.iter().flat_map(|page| column(page, name)).collect::<Vec<_>>(), column(&file, name));
    }
}

#[test]
fn an_export_replaces_nothing_and_leaves_nothing_behind_when_refused() {
    let (world, mut ledger) = opted_in();
    assert_eq!(export(&mut ledger)["rows"], json!([]));
    let kept = world.write("kept.json", "mine");
    #[cfg(unix)]
    std::os::unix::fs::symlink("nowhere", world.project.join("link")).unwrap();
    let files = || fs::read_dir(&world.project).unwrap().count();
    let before = files();
    for path in ["kept.json", "link", ".git", "missing/out.json", "~/out.json", "a\0b", &"x".repeat(5000)] {
        assert!(ledger.call("share", json!({ "op": "export", "path": path })).refusal().starts_with("`path`"));
    }
    assert_eq!((fs::read_to_string(kept).unwrap().as_str(), files()), ("mine", before));
}

/// The columns come from the schema and the rows go in by SQL, so no column is forgotten or spared by a tool's checks.
#[test]
fn a_marker_planted_in_every_column_is_in_no_export() {
    let (world, ledger) = opted_in();
    let (ledger, database) = (RefCell::new(ledger), world.database("backchannel.sqlite3"));
    let plant = |table: &str, text: &str| {
        let mut select = database.prepare("SELECT name FROM pragma_table_info(?)").unwrap();
        let names = select.query_map([table], |row| row.get::<_, String>(0)).unwrap().map(Result::unwrap);
        let values: Vec<_> = names
            .map(|name| match name.as_str() {
                "id" | "corrects_id" => "NULL",
                "ts_ms" => "(unixepoch() + 60) * 1000",
                _ => "?1",
            })
            .collect();
        database.execute(&format!("INSERT OR IGNORE INTO {table} VALUES ({})", values.join(",")), [text]).unwrap();
    };
    let marker = prop_oneof!["[g-z]{9}", "[A-Z][a-z]{8}", "[1-9][0-9]{14}", "[一-龥]{1,3}", "[\u{e0061}-\u{e007a}]{4}"];
    let lead = prop::sample::select(vec!["", "claude-", "gpt-5.", "1.", "🙂", "🏴", "fix ", "need", "/home/"]);
    let tail = prop::sample::select(vec!["", "-pro", ".1", "\u{200d}🙂"]);
    let planted = RefCell::new(HashSet::new());
    let mut runner = TestRunner::new(Config { cases: 100, rng_seed: RngSeed::Fixed(1), ..Config::default() });
    let outcome = runner.run(&(lead, marker, tail), |(lead, marker, tail)| {
        for table in ["turns", "entries"] {
            plant(table, &format!("{lead}{marker}{tail}"));
        }
        let mut ledger = ledger.borrow_mut();
        let count = ledger.call("share", json!({ "op": "status" })).json()["eligible_rows"].as_u64().unwrap();
        let preview = ledger.call("share", json!({ "op": "preview", "offset": count - 1 })).ok();
        prop_assert!(!preview.contains(&marker), "{preview}");
        planted.borrow_mut().insert(marker);
        Ok(())
    });
    outcome.unwrap();
    let reply = ledger.borrow_mut().call("share", json!({ "op": "export", "path": "all.json" })).ok();
    assert!(reply.starts_with("exported 100 rows"), "{reply}");
    let file = fs::read_to_string(world.project.join("all.json")).unwrap();
    assert_eq!(planted.borrow().iter().find(|marker| file.contains(*marker)), None);
}
