//! Remarks pinned to files, messages and entries.

use backchannel_testkit::{Host, World, write};
use serde_json::json;

use super::logged;

#[test]
fn a_quote_is_followed_through_edits_and_never_guessed_at() {
    let world = World::new();
    world.write("a.rs", "one\nlet port = read(key);\n");
    let note = json!({ "channel": "dissent", "text": "x", "anchorKind": "file", "anchorTarget": "a.rs", "anchorSpan": "L2", "anchorQuote": "read(key)" });
    world.server("ledger").call("annotate", json!({ "notes": [note] })).ok();
    for (content, age) in [
        ("one\nlet port = read(key);\n", "fresh null"),
        ("\u{feff}one\r\n\tlet   port = read(key);\r\n", "fresh null"),
        ("one\ntwo\nthree\nlet port = read(key);\n", "moved L4"),
        ("read(key)\ntwo\nread(key)\n", "orphaned null"),
        ("one\ntwo\n", "orphaned null"),
    ] {
        world.write("a.rs", content);
        assert_eq!(logged(&world, &["anchor_status", "anchor_moved_to"]), [age], "{content:?}");
    }
}

#[test]
fn all_five_kinds_are_recorded_together_or_not_at_all() {
    let world = World::new();
    world.write("a.rs", "one\n");
    let mut agent = world.agent(Host::Claude, "s");
    agent.prompt("make it fast");
    agent
        .call("ledger", "express", json!({ "channel": "checklist", "text": "x", "seriesKey": "k", "percent": 5 }))
        .ok();
    let note = |kind, target: Option<&str>, quote: Option<&str>| json!({ "channel": "idea", "text": kind, "anchorKind": kind, "anchorTarget": target, "anchorQuote": quote });
    let mut notes = vec![
        note("file", Some("a.rs"), None),
        note("prompt", None, Some("fast")),
        note("reply", None, Some("done")),
        note("checklist", Some("k"), None),
        note("entry", Some("1"), None),
        note("entry", Some("99"), None),
    ];
    assert!(agent.call("ledger", "annotate", json!({ "notes": notes })).refusal().starts_with("note 5: "));
    assert_eq!(logged(&world, &["id"]).len(), 1);
    notes.pop();
    insta::assert_snapshot!(agent.call("ledger", "annotate", json!({ "notes": notes })).ok());
    let recalled = agent.call("ledger", "recall", json!({ "channel": "idea" })).json();
    assert!(recalled["recent"].as_array().unwrap().iter().all(|row| row["anchor_status"] == "fresh"));
}

#[test]
fn an_anchor_tells_nothing_of_a_file_outside_the_project() {
    let world = World::new();
    write(&world.home.join("secret"), "hunter2\n");
    std::os::unix::fs::symlink(world.home.join("secret"), world.project.join("link")).unwrap();
    let mut ledger = world.server("ledger");
    for target in ["link", "../secret", world.home.join("secret").to_str().unwrap()] {
        let entry = json!({ "channel": "idea", "text": "x", "anchorKind": "file", "anchorTarget": target, "anchorQuote": "hunter2" });
        ledger.call("express", entry);
    }
    let ages = logged(&world, &["anchor_status"]);
    assert!(!ages.is_empty() && ages.iter().all(|age| age == "orphaned"), "{ages:?}");
}

#[test]
fn an_anchor_that_points_at_nothing_is_recorded_and_the_agent_is_told_why() {
    let world = World::new();
    world.write("a.rs", "one\ntwo\ntwo\n");
    world.write("latin.txt", b"caf\xe9");
    let mut ledger = world.server("ledger");
    for (target, span, quote, why) in [
        ("a.rs", None, Some("one"), None),
        ("b.rs", None, None, Some("b.rs is missing, unreadable or over 16 MB")),
        ("a.rs", Some("L99"), None, Some("a.rs has 3 lines")),
        ("a.rs", None, Some("three"), Some("a.rs does not have that quote")),
        ("a.rs", Some("L1"), Some("two"), Some("a.rs has that quote more than once, and not on those lines")),
        ("latin.txt", None, Some("café"), Some("latin.txt is not UTF-8")),
    ] {
        let note = json!({ "channel": "idea", "text": "x", "anchorKind": "file", "anchorTarget": target, "anchorSpan": span, "anchorQuote": quote });
        for (tool, arguments) in [("express", note.clone()), ("annotate", json!({ "notes": [note] }))] {
            let reply = ledger.call(tool, arguments).ok();
            assert_eq!(reply.lines().find_map(|line| line.strip_prefix("orphaned already: ")), why);
        }
    }
}
