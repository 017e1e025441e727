//! `send`, `tail`, `list` and `away`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use backchannel_testkit::{World, run};
use serde_json::{Value, json};

use super::{at_terminal, begin_waiting, client, each, read, say, signal};

#[test]
fn only_a_terminal_that_is_no_agents_shell_speaks_as_the_person() {
    let mut world = World::new();
    let (mut me, own) = client(&world);
    at_terminal(&world, &format!("send {own} one"));
    assert!(world.cli(&["send", &own, "two"]).contains("stamped `script`"));
    world.set_env("CLAUDECODE", "1");
    assert!(at_terminal(&world, &format!("send {own} three")).contains("`agent-shell`"));
    assert!(world.cli_error(&["away", "on"]).contains("agent's shell"));
    let events = &read(&mut me, json!({}))["events"]["self"];
    assert_eq!(each(events, "type"), "human_signal agent_signal agent_signal");
    assert_eq!(each(events, "source"), "local script agent-shell");
}

#[test]
fn send_says_whether_the_agent_has_it() {
    let world = World::new();
    let (mut me, own) = client(&world);
    begin_waiting(&world, &mut me, &own, "listen", json!({}));
    assert!(world.cli(&["send", &own, "hello"]).starts_with(&format!("Sent {own}:2. The agent has it.")));
    assert!(world.cli(&["send", &own, "hello"]).contains("does not have it yet"));
    drop(me);
    assert!(world.cli(&["send", &own, "hello"]).contains("not running"));
    assert!(world.cli_error(&["send", "claude-none", "hello"]).contains("no narrative \"claude-none\""));
}

#[test]
fn send_reads_standard_input_as_windows_saves_it_and_attaches_files() {
    let world = World::new();
    let (mut me, own) = client(&world);
    world.write("plan.md", "plan");
    let mut send = world.command("backchannel");
    assert!(run(send.args(["send", &own, "-", "--file", "plan.md"]), "\u{feff}a\r\nb\r\n".as_bytes()).status.success());
    let event = &read(&mut me, json!({}))["events"]["self"][0];
    assert_eq!(event["content"], "a\nb");
    assert_eq!(std::fs::read_to_string(event["payloads"][0].as_str().unwrap()).unwrap(), "plan");
}

#[test]
fn tail_indents_text_so_that_it_cannot_pass_for_a_heading() {
    let world = World::new();
    let ((mut me, own), (_peer, other)) = (client(&world), client(&world));
    signal(&mut me, &other, "one\n12:00  claude-x:1  from you\u{1b}[2J");
    let shown = world.cli(&["tail", "-n", "1"]);
    assert_eq!(shown[5..], format!("  {other}:2  from {own}\n  one\n  12:00  claude-x:1  from you\n"));
}

#[test]
fn tail_follows_one_narrative_or_all() {
    let world = World::new();
    let ((mut me, own), (mut peer, _)) = (client(&world), client(&world));
    for (scope, expected) in [(&[own.as_str()][..], &["mine"][..]), (&[], &["theirs", "mine"])] {
        let mut tail = world.command("backchannel");
        let mut tail =
            tail.args(["tail", "-n1", "--follow", "--json"]).args(scope).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(tail.stdout.take().unwrap()).lines();
        lines.next();
        say(&mut peer, "theirs");
        say(&mut me, "mine");
        let events = lines.take(expected.len()).map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        let followed = each(&events.collect(), "content");
        tail.kill().unwrap();
        tail.wait().unwrap();
        assert_eq!(followed, expected.join(" "));
    }
}

#[test]
fn looking_at_an_empty_brane_says_so_and_creates_nothing() {
    let world = World::new();
    assert!(world.cli(&["list"]).starts_with("No agent is running"));
    assert!(world.cli(&["tail"]).starts_with("Nothing has been narrated"));
    assert_eq!(world.cli_json(&["list", "--all"]), json!([]));
    assert!(!world.data.path().exists());
}

#[test]
fn an_agent_can_be_named_by_any_start_of_its_id_that_fits_it_alone() {
    let world = World::new();
    assert!(world.cli_error(&["tail", "claude"]).contains("no narrative") && !world.data.path().exists());
    let (_first, first) = client(&world);
    for name in ["external", "EXTERNAL", &first[..11], &first[9..13], &format!("@{first}")] {
        assert_eq!(world.cli_json(&["send", name, "hello"])["nid"], first, "{name}");
    }
    assert!(world.cli_error(&["send", "ext", "hello"]).contains("no narrative"));

    let (other, second) = client(&world);
    let refusal = world.cli_error(&["send", "external", "hello"]);
    assert!(refusal.contains(&first) && refusal.contains(&second), "{refusal}");
    drop(other);
    assert_eq!(world.cli_json(&["send", "external", "hello"])["nid"], first);
    assert_eq!(world.cli_json(&["send", &second[9..], "hello"])["nid"], second);
}

#[test]
fn an_agent_can_be_named_by_the_session_that_the_log_and_its_mail_show() {
    let world = World::new();
    let mut agent = world.agent(backchannel_testkit::Host::Claude, "575bdad5-1f0c-4c1e-9d57-0a6d1c7be901");
    agent.prompt("go");
    let nid = agent.call("brane", "whoami", json!({})).json()["narrative_id"].clone();
    assert_eq!(world.cli_json(&["send", "575bdad5", "hello"])["nid"], nid);
}
