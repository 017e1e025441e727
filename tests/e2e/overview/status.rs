use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use backchannel_hosts::event::sample_turn;
use backchannel_schema::Stamp;
use backchannel_testkit::{Agent, Host, World, run, write};
use serde_json::json;

use super::{after_tool, listed, need, open_needs, showing, working};
use crate::brane::at_terminal;
use crate::ledger::signature;

fn ask_permission(agent: &mut Agent) {
    match agent.host {
        Host::Gemini => agent.hook("Notification", json!({ "notification_type": "ToolPermission" })),
        _ => {
            agent.hook("PermissionRequest", json!({ "tool_name": "Bash", "tool_input": { "command": "echo hunter2" } }))
        }
    };
}

#[test]
fn a_session_is_listed_in_each_of_its_states_until_it_ends() {
    for &host in Host::ALL {
        let world = World::new();
        let (mut agent, state) = (world.agent(host, "s"), || listed(&world, "s")["state"].clone());
        agent.start("startup");
        assert_eq!(state(), "idle", "{host}");
        agent.prompt("go");
        agent.start("compact");
        assert_eq!(state(), "working");
        ask_permission(&mut agent);
        assert_eq!(state(), "waiting");
        after_tool(&mut agent);
        assert_eq!(state(), "working");
        let blocked = agent.stop("unsigned");
        assert_eq!(state(), "working");
        agent.retry(&blocked, &signature("flow; late"));
        let row = listed(&world, "s");
        assert_eq!(
            json!([row["state"], row["host"], row["project"], row["branch"]]),
            json!(["idle", host, "app", "main"])
        );
        assert_eq!(row["signature"]["text"], "→ 😐 🧩 flow; late");
        agent.hook("SessionEnd", json!({}));
        assert!(state().is_null());
        agent.start("resume");
        assert_eq!(state(), "idle");
        drop(agent);
        assert!(state().is_null(), "a dead host lingers");
        assert!(world.files_holding("hunter2").is_empty() && world.hook_failures().is_empty());
    }
}

#[test]
fn a_subagent_waits_for_permission_past_its_parents_calls_and_stop() {
    let world = World::new();
    let mut agent = working(&world, Host::Claude, "s");
    agent.subagent = Some("a".into());
    ask_permission(&mut agent);
    agent.subagent = None;
    after_tool(&mut agent);
    agent.stop(&signature("still; done"));
    assert_eq!(listed(&world, "s")["tool"], "Bash");
    agent.subagent = Some("a".into());
    after_tool(&mut agent);
    assert_eq!(listed(&world, "s")["state"], "idle");
}

#[test]
fn an_interrupted_turn_is_idle_though_no_hook_says_so() {
    let world = World::new();
    for host in [Host::Gemini, Host::Codex] {
        let mut agent = working(&world, host, host.as_str());
        ask_permission(&mut agent);
        let timestamp = Stamp(Stamp::now().0 + 1);
        let row = match host {
            Host::Gemini => json!({ "timestamp": timestamp, "type": "info", "content": "Request cancelled." }),
            _ => json!({ "timestamp": timestamp, "type": "event_msg", "payload": { "type": "turn_aborted" } }),
        };
        writeln!(std::fs::File::options().create(true).append(true).open(agent.transcript()).unwrap(), "{row}")
            .unwrap();
        assert_eq!(listed(&world, host.as_str())["state"], "idle");
        agent.prompt("again");
        assert_eq!(listed(&world, host.as_str())["state"], "working");
    }
    let [mut prompt, _] = sample_turn(Host::Claude, "s", &world.project, "");
    prompt["transcript_path"] = json!(world.home.join(".claude/projects/app/s.jsonl"));
    run(world.command("hook").arg("claude"), prompt.to_string().as_bytes());
    for (session, state) in [("other", "working"), ("s", "idle")] {
        let own = json!({ "sessionId": session, "status": "idle", "statusUpdatedAt": Stamp::now().0 + 1 });
        write(&world.home.join(format!(".claude/sessions/{}.json", std::process::id())), own.to_string());
        assert_eq!(listed(&world, "s")["state"], state);
    }
}

#[test]
fn without_brane_or_without_hooks_a_session_is_listed_too() {
    let world = World::new();
    assert_eq!(world.cli(&["status"]), "no live sessions\n");
    assert!(!world.data.path().exists());
    for payload in sample_turn(Host::Codex, "s", &world.project, &showing("- need: a key 🙏")) {
        run(world.command("hook").args(["codex", "--only=ledger"]), payload.to_string().as_bytes());
    }
    let mut client = world.server("ledger");
    client.call("begin_turn", json!({ "session": "bare", "promptId": "1" })).ok();
    assert_eq!(world.cli(&["status", "--line"]), "1 need · 1 idle · 1 connected\n");
    world.cli(&["answer", "1", "under the mat"]);
    let [prompt, _] = sample_turn(Host::Codex, "s", &world.project, "");
    let told = run(world.command("hook").args(["codex", "--only=ledger"]), prompt.to_string().as_bytes());
    assert!(String::from_utf8(told.stdout).unwrap().contains("under the mat"));
    assert!(!world.data.join("brane.sqlite3").exists());
}

#[test]
fn a_need_is_open_until_the_person_types_in_its_session_or_it_is_retracted() {
    let world = World::new();
    let (mut agent, mut other) = (working(&world, Host::Claude, "s"), working(&world, Host::Claude, "other"));
    need(&mut agent, "a key");
    let wrong = need(&mut agent, "a lock");
    let retraction = json!({ "channel": "divergence", "text": "no", "correctsId": wrong, "correctsKind": "retracts" });
    agent.call("ledger", "express", retraction).ok();
    other.prompt("typed elsewhere");
    agent.prompt_from("<task-notification>done", "task_notification");
    agent.prompt_from("a timer", "scheduled");
    agent.stop(&signature("still; waiting"));
    assert_eq!(open_needs(&world, "s"), ["a key"]);
    agent.prompt("here it is");
    assert!(open_needs(&world, "s").is_empty());
}

#[test]
fn clearing_replaces_a_session_and_what_it_left_open_is_still_shown() {
    let world = World::new();
    let mut agent = working(&world, Host::Gemini, "old");
    need(&mut agent, "a key");
    agent.session = "new".into();
    agent.start("clear");
    let status = world.cli_json(&["status"]);
    assert_eq!((status["sessions"].as_array().unwrap().len(), &status["left_open"][0]["text"]), (1, &json!("a key")));
    assert_eq!(world.cli(&["status", "--line"]), "1 idle\n");
}

#[test]
fn a_question_is_listed_under_its_asker_and_a_damaged_desk_is_only_named() {
    let world = World::new();
    let desk = world.add_project("desk");
    world.configure("desk.path", desk.to_str().unwrap());
    let mut agents = ["live", "gone"].map(|session| working(&world, Host::Claude, session));
    for agent in &mut agents {
        agent.call("desk", "ask", json!({ "text": format!("Is it\n{}?", agent.session) })).ok();
    }
    agents[1].hook("SessionEnd", json!({}));
    assert_eq!(listed(&world, "live")["questions"][0]["text"], "Is it live?");
    assert_eq!(world.cli_json(&["status"])["questions"][0]["text"], "Is it gone?");
    assert_eq!(world.cli(&["status", "--line"]), "2 questions · 1 working\n");
    write(&desk.join("questions.json"), "{");
    let shown = world.cli(&["status"]);
    assert!(shown.starts_with("1 working") && shown.contains("questions.json"), "{shown}");
}

#[test]
fn privacy_and_the_switch_bind_it() {
    let world = World::new();
    world.configure("privacy.store_cwd", "false");
    let agent = working(&world, Host::Claude, "s");
    assert!(listed(&world, "s")["project"].is_null());
    assert!(world.files_holding(agent.transcript().to_str().unwrap()).is_empty());
    world.cli(&["off", "--all"]);
    assert!(listed(&world, "s").is_null());
}

#[test]
fn the_view_puts_what_needs_the_person_first_and_fits_the_terminal() {
    let world = World::new();
    let mut quiet = working(&world, Host::Codex, "01a2e10d-f396-7873-89fd-8d4719f97045");
    quiet.call("brane", "narrate", json!({ "say": "On it.", "meta": { "summary": "porting the lexer" } })).ok();
    quiet.call("brane", "reserve", json!({ "paths": ["src/lexer", "docs/grammar.md"] })).ok();
    quiet.call("messages", "post_message", json!({ "audience": "user", "text": "hello" })).ok();
    let mut asking =
        Agent::new(&world, Host::Claude, "4c7289d1-0000-4000-8000-000000000000", &world.add_project("site"));
    asking.prompt("go");
    asking.stop(&showing("- need: \x1b[31mthe staging password, or the name of somebody who has it and is awake 🙏"));
    let mut waiting = working(&world, Host::Gemini, "d2b8c621-0000-4000-8000-000000000000");
    ask_permission(&mut waiting);

    let ages = |text: String| {
        let is_age = |word: &str| word.strip_suffix('s').is_some_and(|digits| digits.parse::<u8>().is_ok());
        let line = |line: &str| {
            line.split(' ').map(|word| if is_age(word) { "0s" } else { word }).collect::<Vec<_>>().join(" ")
        };
        text.lines().map(line).collect::<Vec<_>>().join("\n")
    };
    insta::assert_snapshot!(ages(at_terminal(&world, "status")));
    assert_eq!(world.cli(&["status", "--line"]), "1 waiting · 1 need · 1 unread · 1 working · 1 idle\n");
}

#[test]
fn watching_prints_each_change() {
    let world = World::new();
    let mut watch =
        world.command("backchannel").args(["status", "--watch", "--line"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines().map(Result::unwrap);
    let (first, mut agent) = (lines.next(), world.agent(Host::Claude, "s"));
    agent.prompt("go");
    let second = lines.next();
    drop(agent);
    let seen = [first, second, lines.next()].map(Option::unwrap_or_default);
    watch.kill().and_then(|()| watch.wait()).unwrap();
    assert_eq!(seen, ["no live sessions", "1 working", "no live sessions"]);
}

#[test]
fn upgrading_names_the_sessions_that_began_before_the_new_programs() {
    let world = World::new();
    let _old = working(&world, Host::Claude, "old");
    let program = world.home.join("backchannel");
    // Another thread's child could inherit a copy that this process held open, and it would then not run.
    assert!(
        world.program("cp").arg(backchannel_testkit::binary("backchannel")).arg(&program).status().unwrap().success()
    );
    let _new = working(&world, Host::Gemini, "new");
    let said = String::from_utf8(run(world.program(&program).arg("upgrade"), b"").stdout).unwrap();
    assert!(said.contains("Restart") && said.contains("app (main)  claude-") && !said.contains("gemini-"), "{said}");
}
