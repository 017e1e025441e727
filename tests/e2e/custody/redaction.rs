use std::fs;
use std::path::PathBuf;

use backchannel_testkit::{Host, World, files_under, run, write};
use serde_json::json;

use crate::brane::client;
use crate::ledger::logged;

/// In one case and one word, so that the indexes hold it as it is.
const SECRET: &str = "hunter2zebra9quartz";
const NOWHERE: [PathBuf; 0] = [];

#[test]
fn a_secret_leaves_every_file_while_servers_run_and_all_else_stays() {
    let world = World::new();
    world.switch_all_on();
    let leak = format!("the key is {SECRET}, they say");
    let (mut ledger, mut messages, mut dwelling) =
        (world.server("ledger"), world.server("messages"), world.server("dwelling"));
    ledger.call("express", json!({ "channel": "idea", "text": "innocent" })).ok();
    ledger.call("express", json!({ "channel": "need", "text": leak })).ok();
    let retraction =
        json!({ "channel": "divergence", "text": "no", "verbatim": leak, "correctsId": 2, "correctsKind": "retracts" });
    ledger.call("express", retraction).ok();
    messages.call("post_message", json!({ "audience": "agents", "box": SECRET, "text": leak })).ok();
    messages.call("post_note", json!({ "text": "later", "reason": leak })).ok();
    dwelling.call("dwell", json!({ "op": "keep", "kind": "quote", "title": "t", "body": leak })).ok();
    write(&world.home.join("desk/card/card.html"), &leak);
    let files = [
        ("a.txt", leak.clone().into_bytes()),
        ("b.bin", [b"\xff", leak.as_bytes()].concat()),
        ("c.txt", b"clean".into()),
    ];
    files.iter().for_each(|(name, bytes)| write(&world.temp.join(name), bytes));
    let payloads = files.map(|(name, _)| world.temp.join(name));
    let (mut brane, nid) = client(&world);
    brane.call("narrate", json!({ "say": leak, "summary": leak, "payloads": payloads, "wait": false })).ok();
    assert!(brane.call("narrative_search", json!({ "query": SECRET })).ok().contains(&leak));
    world.agent(Host::Claude, "s").prompt(&leak);
    let backup = world.data.folder("backups").unwrap().join("format-1-backchannel.sqlite3");
    world.database("backchannel.sqlite3").execute("VACUUM INTO ?", [backup.to_str()]).unwrap();
    assert!(world.files_holding(SECRET).len() >= 8);

    assert!(world.cli_error(&["redact", "--match", SECRET]).contains("--yes"));
    assert_eq!(logged(&world, &["text"])[1], leak);
    let output = run(world.command("backchannel").args(["redact", "--match", "-", "--yes"]), SECRET.as_bytes());
    let said = String::from_utf8(output.stdout).unwrap();
    assert!(
        output.status.success() && said.contains("#2") && said.contains("transcripts"),
        "{said}{:?}",
        output.stderr
    );
    assert!(!said.contains("still occur"), "{said}");

    // An index shares a word's start with the word before it, so its end is looked for too.
    assert_eq!(world.files_holding(&SECRET[7..]), NOWHERE);
    let cleaned = format!("the key is [redacted {}], they say", chrono::Utc::now().date_naive());
    assert_eq!(
        logged(&world, &["text", "status"]),
        ["innocent stands".into(), format!("{cleaned} retracted"), "no stands".into()]
    );
    assert_eq!(ledger.call("recall", json!({ "words": "key" })).json()["recent"].as_array().unwrap().len(), 2);
    assert!(brane.call("narrative_search", json!({ "query": "key" })).ok().contains(&cleaned));
    assert!(world.cli(&["tail", &nid]).contains(&cleaned) && world.cli(&["dwelling"]).contains(&cleaned));
    let stored: Vec<_> =
        files_under(&world.data.join("payloads")).iter().map(|path| fs::read_to_string(path).unwrap()).collect();
    assert!(stored.contains(&cleaned) && stored.contains(&"clean".into()) && stored.len() == 3);
    ledger.call("express", json!({ "channel": "idea", "text": "afterwards" })).ok();
    assert!(world.database("backchannel.sqlite3").execute("UPDATE entries SET text = ''", []).is_err());
    world.assert_sound();
}

#[test]
fn an_id_blanks_its_row_and_the_copies_of_what_it_said() {
    let world = World::new();
    world.switch_all_on();
    let (mut ledger, (mut brane, nid)) = (world.server("ledger"), client(&world));
    let quoted = format!("say \"{SECRET}\"");
    for text in ["short", "short", &quoted, &format!("I wrote: {quoted}!")] {
        ledger.call("express", json!({ "channel": "idea", "text": text })).ok();
    }
    world.server("messages").call("post_note", json!({ "text": "pin 4711", "reason": "why 4711" })).ok();
    write(&world.temp.join("a.png"), "a picture of it");
    brane.call("narrate", json!({ "say": "see this", "payloads": [world.temp.join("a.png")], "wait": false })).ok();

    for id in ["1", "#3", "note:1", &format!("{nid}:2")] {
        world.cli(&["redact", id, "--yes"]);
    }
    let tombstone = format!("[redacted {}]", chrono::Utc::now().date_naive());
    assert_eq!(logged(&world, &["text"]), [&tombstone, "short", &tombstone, &format!("I wrote: {tombstone}!")]);
    assert_eq!(world.cli_json(&["notes"])[0]["state"], "withdrawn");
    for text in [SECRET, "pin 4711", "why 4711", "see this", "a picture of it"] {
        assert_eq!(world.files_holding(text), NOWHERE, "{text}");
    }
    assert!(world.cli_error(&["redact", "99", "--yes"]).contains("nothing of that id"));
    world.assert_sound();
}

#[test]
fn a_text_that_is_also_one_of_our_words_breaks_no_row() {
    let world = World::new();
    world.server("ledger").call("express", json!({ "channel": "need", "text": "I need it" })).ok();
    assert!(world.cli(&["redact", "--match", "need", "--yes"]).contains("still occur"));
    assert!(logged(&world, &["channel", "text"])[0].starts_with("need I [redacted "));
    assert!(world.cli_error(&["redact", "--match", "a", "--yes"]).contains("at least 4"));
}

#[test]
fn what_was_pruned_leaves_the_free_pages_and_a_damaged_file_is_named() {
    let world = World::new();
    world.configure("format.version", SECRET);
    world.cli(&["config", "unset", "format.version"]);
    assert_ne!(world.files_holding(SECRET), NOWHERE);
    write(&world.data.join("audio.sqlite3"), "rubbish ".repeat(999));
    assert!(world.cli_error(&["redact", "--match", SECRET, "--yes"]).contains("audio.sqlite3"));
    assert_eq!(world.files_holding(SECRET), NOWHERE);
}
