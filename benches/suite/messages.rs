use std::fs::File;
use std::io::Write;

use backchannel_schema::databases::LEDGER;
use backchannel_schema::{Stamp, Store};
use backchannel_testkit::{World, run as run_to_end};
use serde_json::{Value, json};

use crate::report::{Report, Target, millis, scaled};
use crate::sizes::Size;

const RUNS: usize = 300;
const HOOK: Target = Target::NodeOver(4.0);
const TEXT: &str = "The migration assumes the old store; run the reconcile step first.";

pub fn run(report: &mut Report) {
    for (size, is_read) in [(Size::Empty, false), (Size::Large, false), (Size::Large, true)] {
        let world = size.world();
        if is_read {
            read_all(&world);
        }
        // The rule of growth is held to the larger backlog.
        let (size, flat) =
            if is_read { ("large, all read".into(), Target::None) } else { (size.to_string(), Target::AsEmpty) };
        for (key, value) in [("mailbox.enabled", "true"), ("mailbox.daily_cap", "100"), ("gate.signature", "false")] {
            world.configure(key, value);
        }
        tools(report, &world, &size, flat);
        hooks(report, &world, &size, flat);
        for command in ["messages", "notes"] {
            report.time(&format!("backchannel {command}, {size}"), flat, 50, |_| world.cli(&[command]));
        }
    }
}

fn tools(report: &mut Report, world: &World, size: &str, flat: Target) {
    let mut server = world.server("messages");
    let mut time = |case: &str, target, arguments: &dyn Fn(usize) -> Value| {
        report.time(&format!("{case}, {size}"), target, RUNS, |run| {
            let mut arguments = arguments(run);
            arguments["session"] = json!("bench");
            server.call(case.split(',').next().unwrap(), arguments).ok()
        })
    };
    // Each read below then has something to receipt, even when no backlog waits.
    time("post_message, self", flat, &|_| json!({ "audience": "self", "text": TEXT }));
    time("post_message, box", flat, &|_| json!({ "audience": "agents", "box": "job", "text": TEXT }));
    for (case, arguments) in [
        ("one self note", json!({ "limit": 1 })),
        ("one from a box", json!({ "audience": "agents", "box": "job", "limit": 1 })),
        ("self and a box", json!({ "box": "job" })),
        ("user", json!({ "audience": "user" })),
        ("history", json!({ "box": "job", "ack": false })),
    ] {
        time(&format!("read_messages, {case}"), Target::Millis(2.0), &|_| arguments.clone());
    }
    time("post_note", flat, &|_| json!({ "text": TEXT, "reason": "r", "seriesKey": "s", "notBefore": "2999-01-01" }));
    time("list_notes", flat, &|_| json!({}));
    let withdraw = |_| {
        let id = server.call("post_note", json!({ "text": TEXT, "reason": "r" })).id();
        millis(|| server.call("withdraw_note", json!({ "id": id })).ok())
    };
    report.samples(&format!("withdraw_note, {size}"), flat, (0..scaled(RUNS)).map(withdraw).collect());
}

/// Whole hook processes at their busiest: each prompt is offered a note, and each stop finds it in the reply.
fn hooks(report: &mut Report, world: &World, size: &str, flat: Target) {
    let transcript = world.temp.join("transcript.jsonl");
    let (mut file, mut server) = (File::create(&transcript).unwrap(), world.server("messages"));
    let mut samples = ["prompt hook", "surface_note", "stop hook", "compact hook"].map(|case| (case, Vec::new()));
    for turn in (0..scaled(100)).map(|turn| turn.to_string()) {
        let hook = |event: &str, expected: &str| {
            let payload = json!({
                "hook_event_name": event, "session_id": "bench", "prompt_id": turn, "cwd": world.project, "prompt": "hi",
                "transcript_path": transcript, "source": "compact", "last_assistant_message": TEXT, "tool_use_id": turn,
            });
            let (mut command, payload, mut printed) = (world.command("hook"), payload.to_string(), Vec::new());
            let time = millis(|| printed = run_to_end(command.arg("claude"), payload.as_bytes()).stdout);
            assert!(String::from_utf8(printed).unwrap().contains(expected), "{event}");
            time
        };
        server.meta = json!({});
        let id = server.call("post_note", json!({ "text": TEXT, "reason": "r" })).id();
        server.call("post_message", json!({ "audience": "self", "text": TEXT, "session": "bench" })).ok();
        samples[0].1.push(hook("UserPromptSubmit", "Held note"));
        let began =
            json!({ "type": "user", "message": { "content": "hi" }, "turnOrigin": "human", "turnPromptId": turn });
        writeln!(file, "{began}").unwrap();
        hook("PreToolUse", "");
        server.meta = json!({ "claudecode/toolUseId": turn });
        samples[1].1.push(millis(|| server.call("surface_note", json!({ "id": id })).ok()));
        samples[2].1.push(hook("Stop", "Held note"));
        samples[3].1.push(hook("SessionStart", "left yourself"));
    }
    assert_eq!(world.hook_failures(), "");
    for (case, samples) in samples {
        report.samples(&format!("{case}, {size}"), if case.ends_with("hook") { HOOK } else { flat }, samples);
    }
}

/// A quarter to each audience, all of one session and one box, with a tenth expired, and 1,000 notes that have ended.
pub fn seed(world: &World, count: i64) {
    let messages = "
        WITH RECURSIVE n (i) AS (SELECT 1 WHERE ?1 > 0 UNION ALL SELECT i + 1 FROM n WHERE i < ?1)
        INSERT INTO messages (uuid, ts_ms, utc_offset_minutes, session, audience, box, text, expires_ms, plugin_version)
        SELECT lower(hex(randomblob(18))), ?2 - ?1 + i, 0, 'bench',
            CASE i % 4 WHEN 0 THEN 'user' WHEN 1 THEN 'self' WHEN 2 THEN 'agents' ELSE 'record' END,
            iif(i % 4 = 2, 'job', NULL), ?3 || ' ' || i, iif(i % 40 < 4, ?2, NULL), '0'
        FROM n";
    let notes =
        "INSERT INTO notes (message_id, reason, not_before_ms) SELECT id, 'r', 0 FROM messages WHERE id % 100 = 0;
        INSERT INTO note_events (note_id, ts_ms, event) SELECT id, 0, 'surfaced' FROM notes";
    let filled = Store::new(&world.data, &LEDGER).write(|ledger| {
        ledger.execute(messages, (count, Stamp::now(), TEXT))?;
        Ok(ledger.execute_batch(notes)?)
    });
    filled.unwrap();
}

fn read_all(world: &World) {
    let receipts = "INSERT INTO message_reads (message_id, ts_ms, reader, session)
        SELECT id, ts_ms, iif(audience = 'user', 'user', 'model'), iif(audience = 'user', NULL, session)
        FROM messages WHERE audience != 'record'";
    Store::new(&world.data, &LEDGER).write(|ledger| Ok(ledger.execute(receipts, [])?)).unwrap();
}
