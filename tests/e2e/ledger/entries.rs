//! What `express` accepts, and what later entries do to earlier ones.

use backchannel_testkit::{Mcp, World};
use serde_json::{Value, json};

use super::logged;

fn link(ledger: &mut Mcp, kind: &str, target: i64) -> i64 {
    let entry = json!({ "channel": "divergence", "text": "not so", "correctsId": target, "correctsKind": kind });
    ledger.call("express", entry).id()
}

#[test]
fn each_of_the_twelve_channels_takes_an_entry() {
    let world = World::new();
    let mut ledger = world.server("ledger");
    let channels =
        "signature need idea divergence dissent conflict confidence unanswerable pattern checklist load taste";
    for channel in channels.split(' ') {
        ledger.call("express", json!({ "channel": channel, "text": "x", "silence": "empty", "unknown": 1 })).ok();
    }
    assert_eq!(logged(&world, &["channel"]).join(" "), channels);
}

#[test]
fn a_refusal_names_the_argument_and_writes_nothing() {
    let world = World::new();
    let mut ledger = world.server("ledger");
    ledger.call("express", json!({ "channel": "idea", "text": "👨‍👩‍👧‍👦".repeat(200) })).ok();
    for (extra, argument) in [
        (json!({ "channel": "gossip" }), "channel"),
        (json!({ "text": " \n" }), "text"),
        (json!({ "text": "x".repeat(201) }), "text"),
        (json!({ "text": "x".repeat(10 << 20) }), "text"),
        (json!({ "correctsId": 1 }), "correctsKind"),
        (json!({ "correctsId": 99, "correctsKind": "retracts" }), "correctsId"),
        (json!({ "correctsId": 1, "correctsKind": "resolves", "outcome": "hit" }), "not a forecast"),
        (json!({ "outcome": "hit" }), "outcome"),
        (json!({ "verbatim": "words" }), "verbatim"),
        (json!({ "resolveBy": "2030-01-01" }), "predicted"),
        (json!({ "confidence": "predicted", "resolveBy": "2030-02-30" }), "resolveBy"),
        (json!({ "percent": 101, "seriesKey": "s" }), "percent"),
        (json!({ "anchorQuote": "words" }), "anchorKind"),
    ] {
        let mut entry = json!({ "channel": "idea", "text": "fine" });
        entry.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        let refusal = ledger.call("express", entry).refusal();
        assert!(refusal.contains(argument) && refusal.len() < 1000, "{refusal}");
    }
    assert_eq!(logged(&world, &["id"]), ["1"]);
}

#[test]
fn retracting_a_retraction_restores_the_claim() {
    let world = World::new();
    let mut ledger = world.server("ledger");
    let claim = ledger.call("express", json!({ "channel": "confidence", "text": "it is cached" })).id();
    link(&mut ledger, "amends", claim);
    assert_eq!(logged(&world, &["status"]), ["amended", "stands"]);
    let retraction = link(&mut ledger, "retracts", claim);
    assert_eq!(logged(&world, &["status"]), ["retracted", "stands", "stands"]);
    assert!(world.cli(&["log"]).lines().any(|line| line.contains("it is cached") && line.contains("retracted")));
    link(&mut ledger, "retracts", retraction);
    assert_eq!(logged(&world, &["status"]), ["amended", "stands", "retracted", "stands"]);
    let register = ledger.call("recall", json!({ "retractions": true })).json();
    let kinds: Vec<_> = register["retractions"].as_array().unwrap().iter().map(|strike| &strike["kind"]).collect();
    assert_eq!(kinds, ["retracts", "amends"]);
}

#[test]
fn calibration_counts_resolutions_that_stand_and_lists_what_is_due() {
    let world = World::new();
    let mut ledger = world.server("ledger");
    let forecast = |day| json!({ "channel": "confidence", "confidence": "predicted", "text": day, "resolveBy": day });
    let ids =
        ["2020-01-01", "2020-01-02", "2020-01-03", "2999-01-01"].map(|day| ledger.call("express", forecast(day)).id());
    let resolutions = [(ids[0], "hit"), (ids[1], "miss"), (ids[2], "hit")].map(|(id, outcome)| {
        let entry = json!({ "channel": "confidence", "text": "x", "correctsId": id, "correctsKind": "resolves", "outcome": outcome });
        ledger.call("express", entry).id()
    });
    link(&mut ledger, "retracts", resolutions[2]);
    let report: Value = ledger.call("recall", json!({ "forecasts": true })).json()["forecasts"].take();
    assert_eq!(report["calibration"], json!({ "hits": 1, "misses": 1, "voids": 0, "open": 2, "rate": 0.5 }));
    assert_eq!(report["due"], json!([{ "id": ids[2], "resolve_by": "2020-01-03", "text": "2020-01-03" }]));
    assert_eq!(logged(&world, &["status"])[0], "stands");
}

#[test]
fn history_cannot_be_edited_or_deleted() {
    let world = World::new();
    world.server("ledger").call("express", json!({ "channel": "idea", "text": "x" })).ok();
    for statement in ["UPDATE entries SET text = 'y'", "DELETE FROM entries"] {
        let error = world.database("backchannel.sqlite3").execute(statement, []).unwrap_err();
        assert!(error.to_string().contains("append-only"));
    }
}

#[test]
fn stored_text_cannot_steer_the_terminal() {
    let world = World::new();
    let entry = json!({ "channel": "idea", "text": "a\u{1b}[2Jb\u{9b}c", "face": "\u{1b}]0;x\u{7}🙂", "session": "s\u{1b}[1m" });
    world.server("ledger").call("express", entry).ok();
    for output in [world.cli(&["log"]), world.cli(&["log", "--json"])] {
        assert!(!output.contains(['\u{1b}', '\u{9b}', '\u{7}']), "{output:?}");
    }
    assert!(world.cli(&["log"]).contains("abc"));
}
