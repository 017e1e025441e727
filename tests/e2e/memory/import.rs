use std::fs;

use backchannel_testkit::{Host, write};
use rusqlite::Connection;

use super::fixtures::count;
use super::*;

const OLD: &str = r#"
    PRAGMA journal_mode = WAL;
    CREATE TABLE meta (key, value);
    CREATE TABLE narratives (id, brane_id, fold_path, agent_type, role, created_at, title, agent_session_id, bind_token);
    CREATE TABLE events (narrative_id, seq, time, type, content, source, re, payloads, meta);
    CREATE TABLE mentions (id, mentioned_nid, src_narrative, src_seq, author, time, sent_at, seen_at);
    INSERT INTO meta VALUES ('brane_id', 'brane-old');
    INSERT INTO narratives VALUES ('claude-zz11aa22', 'brane-old', '~/app', 'claude', 'worker', 1, 'Work', 'session-1', 'hush-hush'),
        ('chatgpt-q1w2e3r4', 'brane-chatgpt-1', NULL, 'chatgpt', 'absorbed', 1, NULL, NULL, NULL);
    INSERT INTO events VALUES ('claude-zz11aa22', 1, 10, 'started', NULL, NULL, NULL, NULL, NULL),
        ('chatgpt-q1w2e3r4', 7, 20, 'narration', 'the okapi, @claude-zz11aa22', 'chatgpt-q1w2e3r4', '[3]',
         '["chatgpt-q1w2e3r4/20_0.png", "../brane.db"]', '{"model":"m"}'),
        ('chatgpt-q1w2e3r4', 8, 'never', 'narration', 'damaged', NULL, NULL, NULL, NULL);
    INSERT INTO mentions VALUES (1, 'claude-zz11aa22', 'chatgpt-q1w2e3r4', 7, 'chatgpt-q1w2e3r4', 20, NULL, NULL)"#;

/// The connection stays open, as the original's daemon keeps it, so the rows are still in the log.
fn original(world: &World) -> Connection {
    write(&world.home.join(".brane/payloads/chatgpt-q1w2e3r4/20_0.png"), "pixels");
    let old = Connection::open(world.home.join(".brane/brane.db")).unwrap();
    old.execute_batch(OLD).unwrap();
    old
}

#[test]
fn old_citations_mentions_and_payloads_still_resolve_and_the_original_is_untouched() {
    let world = World::new();
    let _old = original(&world);
    let files = || {
        let entries = fs::read_dir(world.home.join(".brane")).unwrap().map(Result::unwrap);
        entries.map(|entry| (entry.path(), entry.metadata().unwrap().modified().unwrap())).collect::<Vec<_>>()
    };
    let before = files();
    let report = world.cli_json(&["import", "brane"]);
    assert_eq!(files(), before);
    assert_eq!(
        ["narratives", "events", "mentions", "payloads", "damaged"].map(|field| report[field].clone()),
        [2, 2, 1, 1, 2]
    );
    assert!(!holds(&world, BRANE, "hush-hush"));

    let mut agent = world.agent(Host::Claude, "session-1");
    agent.start("resume");
    let own = agent.call("brane", "whoami", json!({})).json();
    assert_eq!((&own["narrative_id"], &own["brane_id"]), (&json!("claude-zz11aa22"), &json!("brane-old")));
    assert_eq!((&own["mentions"][0]["src"], &own["mentions"][0]["seq"]), (&json!("chatgpt-q1w2e3r4"), &json!(7)));
    let read = agent.call("brane", "listen", json!({ "after": { "chatgpt-q1w2e3r4": 0 }, "wait": false })).json();
    let event = &read["events"]["chatgpt-q1w2e3r4"][0];
    assert_eq!((&event["seq"], &event["re"], &event["meta"]), (&json!(7), &json!([3]), &json!({ "model": "m" })));
    assert_eq!(event["payloads"].as_array().unwrap().len(), 1);
    assert_eq!(fs::read_to_string(event["payloads"][0].as_str().unwrap()).unwrap(), "pixels");
    assert!(world.cli(&["memory", "search", "okapi"]).starts_with("chatgpt-q1w2e3r4:7"));
}

#[test]
fn a_second_run_adds_what_is_new_and_names_a_narrative_that_went_on_in_both_places() {
    let world = World::new();
    let old = original(&world);
    old.execute_batch("DROP TABLE mentions; DELETE FROM events WHERE seq > 1").unwrap();
    remember(&world, &["ours"]);
    world.cli(&["import", "brane"]);
    assert_eq!(count(&world, BRANE, "narratives JOIN branes b ON b.id = brane WHERE home"), 2);
    let add = |seq| {
        old.execute(
            "INSERT INTO events (narrative_id, seq, time, type) VALUES ('claude-zz11aa22', ?, 30, 'narration')",
            [seq],
        )
    };
    add(2).unwrap();
    assert_eq!(world.cli(&["import", "brane"]), "Imported 0 narratives, 1 event, 0 mentions and 0 payloads.\n");
    world.cli(&["send", "claude-zz11aa22", "here"]);
    add(3).unwrap();
    assert!(world.cli(&["import", "brane"]).contains("claude-zz11aa22: it went on both here and there"));
}

#[test]
fn a_folder_without_brane_s_database_is_named() {
    let world = World::new();
    assert!(world.cli_error(&["import", "brane"]).contains(".brane/brane.db"));
    world.write("brane.db", "rubbish ".repeat(999));
    assert!(world.cli_error(&["import", "brane", "."]).contains("not brane's database"));
}

#[test]
fn a_file_that_is_named_is_the_one_that_is_read() {
    let world = World::new();
    let (old, copy) = (original(&world), world.home.join(".brane/last-week.db"));
    old.execute("VACUUM INTO ?", [copy.to_str()]).unwrap();
    old.execute_batch("DELETE FROM events").unwrap();
    assert_eq!(world.cli_json(&["import", "brane", copy.to_str().unwrap()])["events"], 2);
}
