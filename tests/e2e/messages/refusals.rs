//! What the model is shown of the tools, and what it is told of a bad call.

use backchannel_testkit::World;
use serde_json::json;

use super::{Client, column, mailbox};

#[test]
fn the_tool_list_is_small() {
    let tools = json!(mailbox().server("messages").tools());
    let size = tools.to_string().chars().count();
    assert!(size <= 3600, "{size}");
    insta::assert_snapshot!(format!("{tools:#}"));
}

#[test]
fn starting_and_looking_create_no_files() {
    let world = World::new();
    world.server("messages").ask("list_notes", json!({})).refusal();
    for command in [&["messages"][..], &["messages", "--ack"], &["notes"]] {
        assert_eq!(world.cli_json(command), json!([]));
    }
    assert!(!world.data.path().exists());
}

#[test]
fn a_bad_call_names_each_faulty_argument_and_writes_nothing() {
    let world = mailbox();
    let mut server = world.server("messages");
    let (huge, piled) = ("x".repeat(4 << 20), format!("a{}", "\u{301}".repeat(30_000)));
    #[rustfmt::skip]
    let cases = [
        ("post_message", json!({ "audience": "agents", "text": " \0", "replyTo": i64::MAX, "expiresUtc": "2001-01-01" }),
            "text box replyTo expiresUtc"),
        ("post_message", json!({ "audience": "self", "text": huge, "box": huge, "expiresUtc": "soon" }), "text box expiresUtc"),
        ("post_message", json!({ "audience": "self", "text": piled }), "text"),
        ("post_message", json!({ "audience": "all", "text": "t" }), "audience"),
        ("read_messages", json!({ "audience": "agents", "limit": 101, "before": 3, "ack": true }), "box limit before"),
        ("post_note", json!({ "text": "t" }), "reason"),
        ("post_note", json!({ "text": "x".repeat(2001), "reason": "", "notBefore": "31/1/2099", "seriesKey": huge }),
            "text reason notBefore seriesKey"),
        ("post_note", json!({ "text": "t", "reason": "r", "notBefore": "2099-02-01", "expiresUtc": "2099-01-01" }), "expiresUtc"),
        ("post_note", json!({ "text": "t", "reason": "r", "expiresUtc": "2001-01-01" }), "expiresUtc"),
        ("withdraw_note", json!({ "id": -1 }), "id"),
        ("surface_note", json!({ "id": 1e30 }), "id"),
        ("list_notes", json!({ "limit": -1 }), "limit"),
    ];
    for (tool, arguments, faulty) in cases {
        let refusal = server.ask(tool, arguments).refusal();
        assert!(
            refusal.len() < 600 && faulty.split(' ').all(|name| refusal.contains(&format!("`{name}`"))),
            "{refusal}"
        );
    }
    let count = world.database("backchannel.sqlite3").query_row("SELECT count(*) FROM messages", [], |row| row.get(0));
    assert_eq!(count, Ok(0));
}

#[test]
fn a_time_is_read_in_any_usual_spelling_and_is_local_without_an_offset() {
    let mut world = mailbox();
    world.set_env("TZ", "CET-1");
    let mut server = world.server("messages");
    for time in ["2099-01-31T09:30", "2099-01-31 09:30:00", "2099-01-31t08:30:00.000z", "20990131T0330-0500"] {
        server.ask("post_note", json!({ "text": "t", "reason": "r", "notBefore": time })).ok();
    }
    let notes = world.cli_json(&["notes"]);
    assert_eq!(column(&notes, "notBefore"), ["2099-01-31T08:30:00.000Z"; 4]);
    assert_eq!(column(&notes, "expiresUtc"), ["2099-02-14T08:30:00.000Z"; 4]);
    assert!(world.cli(&["notes"]).contains("held until 2099-01-31 09:30"));
}
