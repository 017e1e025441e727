//! The person's own door.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use backchannel_testkit::World;
use serde_json::json;

use super::{Client, column, mailbox};

#[test]
fn looking_marks_nothing_and_ack_collects_oldest_first() {
    let world = mailbox();
    let mut server = world.server("messages");
    ["a", "b", "c"].iter().for_each(|text| _ = server.post("user", text));
    server.hold("held");
    let texts = |arguments: &[&str]| column(&world.cli_json(arguments), "text").join(" ");
    assert_eq!(texts(&["messages", "--limit", "2"]), "c held");
    assert_eq!(texts(&["messages", "--ack", "--limit", "1"]), "a");
    assert!(world.cli(&["messages", "--ack", "--limit", "1"]).ends_with(": b\n"));
    let unread: Vec<_> = world.cli(&["messages"]).lines().map(|line| line.ends_with("[unread]")).collect();
    assert_eq!(unread, [false, false, true, false]);
    assert_eq!([(); 2].map(|()| texts(&["messages", "--ack"])), ["c", ""]);
    assert_eq!(column(&world.cli_json(&["notes", "--state", "queued"]), "text"), ["held"]);
}

#[test]
fn the_persons_receipts_take_nothing_from_an_agent() {
    let world = World::new();
    let mut server = world.server("messages");
    for audience in ["self", "agents"] {
        server.ask("post_message", json!({ "audience": audience, "box": "job", "text": audience })).ok();
        let collected = [(); 2].map(|()| column(&world.cli_json(&["messages", "-a", audience, "--ack"]), "text").len());
        assert_eq!(collected, [1, 0]);
    }
    assert_eq!(world.cli_json(&["messages", "--box", "job", "--ack"]), json!([]));
    assert_eq!(server.read(json!({ "box": "job" })), ["self", "agents"]);
}

#[test]
fn an_agents_shell_cannot_read_for_the_person() {
    let mut world = World::new();
    world.server("messages").post("user", "hello");
    world.set_env("CLAUDECODE", "1");
    assert!(world.cli_error(&["messages", "--ack"]).contains("agent's shell"));
    assert_eq!(world.cli_json(&["messages"])[0]["unread"], true);
}

#[test]
fn a_pipe_gets_one_plain_line_for_each() {
    let world = mailbox();
    let (mut server, text) = (world.server("messages"), "\x1b[2Jone\r\n#9 two\x07");
    server
        .ask("post_message", json!({ "audience": "agents", "box": "j\x1b[1mob", "text": text, "session": "s\x1b[1m" }))
        .ok();
    server.ask("post_note", json!({ "text": text, "reason": text })).ok();
    let line = world.cli(&["messages", "--audience", "agents"]);
    assert!(line.starts_with("#1 · 2") && line.ends_with(" · agents · box job · from s: one #9 two\n"), "{line}");
    let line = world.cli(&["notes"]);
    assert!(line.starts_with("#1 · queued · app") && line.ends_with(": one #9 two [reason: one #9 two]\n"), "{line}");
}

#[test]
fn follow_prints_mail_as_it_arrives_but_no_held_note() {
    for (options, left_unread) in [(&["--follow"][..], true), (&["--follow", "--ack", "--json"], false)] {
        let world = mailbox();
        let mut server = world.server("messages");
        server.post("user", "early");
        let mut child =
            world.command("backchannel").arg("messages").args(options).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        let first = lines.next();
        server.hold("held");
        server.post("self", "private");
        server.post("user", "late");
        let second = lines.next();
        child.kill().and_then(|()| child.wait()).unwrap();
        assert!(first.unwrap().contains("early") && second.unwrap().contains("late"));
        assert_eq!(world.cli_json(&["messages"])[2]["unread"], left_unread);
    }
}
