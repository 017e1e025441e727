use backchannel_testkit::{Host, World, run as run_to_end};
use serde_json::{Value, json};

use crate::report::{Report, Target, millis, scaled};
use crate::sizes::SIZES;

const RUNS: usize = 100;

pub fn run(report: &mut Report) {
    for size in SIZES {
        let world = size.world();
        let mut agents: Vec<_> = (0..5).map(|n| world.agent(Host::ALL[n % 3], &format!("live-{n}"))).collect();
        for agent in &mut agents {
            agent.prompt("go");
            agent.call("brane", "reserve", json!({ "paths": [agent.session] })).ok();
            agent.stop(&showing("a key"));
        }
        assert!(world.cli(&["status", "--line"]).starts_with("5 needs"));
        report.time(&format!("status --line, {size}"), Target::Millis(10.0), 300, |_| world.cli(&["status", "--line"]));
        report.time(&format!("status, {size}"), Target::AsEmpty, RUNS, |_| world.cli(&["status"]));
        drop(agents);
        events(report, &world, &size.to_string());
    }
}

fn showing(need: &str) -> String {
    format!("Done.\n\n```diff\n- need: {need} 🙏\n```\n\n`[3:09 pm UTC]` 🙂 🧩 - fix `»` flow; it works")
}

/// Times each step of a turn that asks for permission, is compacted, raises a need and has it answered.
fn events(report: &mut Report, world: &World, size: &str) {
    world.cli(&["mind", "init"]);
    let mut messages = world.server("messages");
    for n in 0..10 {
        let text = format!("Step {n}: the migration assumes the old store; reconcile first.");
        messages.call("post_message", json!({ "audience": "self", "session": "bench", "text": text })).ok();
    }
    let ledger = world.database("backchannel.sqlite3");
    let mut cases: Vec<(&str, Vec<f64>)> = Vec::new();
    for turn in 0..scaled(RUNS).max(3) {
        let hook = |event: &str, mut payload: Value, expected: &str| {
            let common = json!({ "hook_event_name": event, "session_id": "bench", "cwd": world.project, "prompt_id": turn.to_string() });
            payload.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
            let (mut command, payload, mut told) = (world.command("hook"), payload.to_string(), Vec::new());
            let time = millis(|| told = run_to_end(command.arg("claude"), payload.as_bytes()).stdout);
            assert!(String::from_utf8(told).unwrap().contains(expected), "{event}");
            time
        };
        let tool = || json!({ "tool_name": "Bash" });
        hook("UserPromptSubmit", json!({ "prompt": "go" }), "Turn starting");
        let reply = showing(&format!("key {turn}"));
        let newest =
            "SELECT max(id) FROM entries INDEXED BY entries_needs WHERE session = 'bench' AND channel = 'need'";
        let times = [
            ("permission hook", hook("PermissionRequest", tool(), "")),
            ("tool hook, after a permission", hook("PostToolUse", tool(), "")),
            ("tool hook, no news", hook("PostToolUse", tool(), "")),
            ("stop hook, recording a need", hook("Stop", json!({ "last_assistant_message": reply }), "")),
            ("start hook, with a recap", hook("SessionStart", json!({ "source": "compact" }), &format!("key {turn}"))),
            ("answer", {
                let id: i64 = ledger.query_row(newest, [], |row| row.get(0)).unwrap();
                millis(|| world.cli(&["answer", &id.to_string(), "under the mat"]))
            }),
            ("tool hook, with an answer", hook("PostToolUse", tool(), "under the mat")),
            ("end hook", hook("SessionEnd", json!({}), "")),
        ];
        cases.resize(times.len(), ("", Vec::new()));
        for ((name, samples), (case, time)) in cases.iter_mut().zip(times) {
            *name = case;
            samples.push(time);
        }
    }
    assert_eq!(world.hook_failures(), "");
    for (case, samples) in cases {
        let target = match case {
            "answer" => Target::AsEmpty,
            _ if case.starts_with("stop") => Target::NodeOver(6.0),
            _ => Target::NodeOver(4.0),
        };
        report.samples(&format!("{case}, {size}"), target, samples);
    }
}
