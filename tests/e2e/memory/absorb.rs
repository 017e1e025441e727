use std::io::Write;
use std::path::Path;

use backchannel_testkit::write;

use super::fixtures::{absorb_into, conversation, count};
use super::*;

fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

fn claude_row(session: &str, number: u32, kind: &str, content: Value) -> Value {
    json!({
        "type": kind, "uuid": format!("{number:036}"), "sessionId": session, "cwd": "/gone/app",
        "timestamp": format!("2025-01-01T10:00:{number:02}Z"), "message": { "content": content },
    })
}

fn absorb(world: &World, source: &str, path: &Path) -> Value {
    world.cli_json(&["absorb", source, path.to_str().unwrap()])
}

fn narrative(world: &World, columns: &str) -> String {
    world
        .database(BRANE)
        .query_row(&format!("SELECT concat_ws(' ', {columns}) FROM narratives"), [], |row| row.get(0))
        .unwrap()
}

#[test]
fn claude_code_gives_what_was_said_and_a_second_run_only_what_is_new() {
    let world = World::new();
    let mut rows = vec![
        claude_row("s", 1, "user", json!("<system-reminder>rules</system-reminder>\nWhy is it slow?")),
        claude_row(
            "s",
            2,
            "assistant",
            json!([{ "type": "thinking", "thinking": "hm" }, { "type": "tool_use", "input": {} }]),
        ),
        claude_row("s", 3, "user", json!([{ "type": "tool_result", "content": "noise" }])),
        json!({ "type": "attachment", "uuid": "q", "attachment": { "type": "queued_command", "commandMode": "prompt", "prompt": "Hurry." } }),
        claude_row("s", 4, "user", json!("<task-notification>done</task-notification>")),
        claude_row("s", 5, "assistant", json!([{ "type": "text", "text": format!("It sends {}.", token()) }])),
        json!({ "type": "ai-title", "aiTitle": "Slowness" }),
    ];
    let folder = world.home.join(".claude/projects/-gone-app");
    write(&folder.join("s.jsonl"), lines(&rows));
    write(&folder.join("s/subagents/agent-1.jsonl"), lines(&[claude_row("s", 9, "user", json!("A subagent's task."))]));

    assert_eq!(world.cli_json(&["absorb", "claude", "--dry-run"])["turns"], 3);
    assert!(!world.data.path().exists());
    assert_eq!(world.cli_json(&["absorb", "claude"])["masked"], 1);
    assert_eq!(
        stored(&world),
        ["1 human_signal Why is it slow?", "2 human_signal Hurry.", "3 narration It sends [masked]."]
    );
    assert_eq!(narrative(&world, "brane, role, archived, title, fold"), "brane-claude absorbed 1 Slowness /gone/app");

    rows.push(claude_row(
        "s",
        6,
        "user",
        json!("<command-name>/review</command-name>\n<command-args>it</command-args>"),
    ));
    write(&folder.join("s.jsonl"), lines(&rows));
    rows.push(claude_row("t", 7, "user", json!("In a fork.")));
    write(&folder.join("t.jsonl"), lines(&rows));
    let expected = world.cli_json(&["absorb", "claude", "--dry-run"]);
    assert_eq!(world.cli_json(&["absorb", "claude"]), expected);
    assert_eq!(stored(&world)[3..], ["4 human_signal /review it", "1 human_signal In a fork."]);
    assert_eq!(world.cli_json(&["absorb", "claude"])["turns"], 0);
}

#[test]
fn gemini_rows_are_replaced_and_patched() {
    let world = World::new();
    let message =
        |id, kind, text| json!({ "id": id, "type": kind, "content": [{ "text": text }], "timestamp": LONG_AGO });
    let rows = [
        json!({ "sessionId": "g", "kind": "main" }),
        message("0", "user", "<session_context>set-up"),
        message("1", "user", "Hello"),
        message("2", "gemini", "Dra"),
        message("3", "gemini", "Old"),
        message("2", "gemini", "Draft"),
        json!({ "$patch": { "updates": [{ "id": "3", "content": [{ "text": "New" }] }, { "id": "0", "content": "x" }] } }),
        json!({ "$set": { "summary": "Greeting" } }),
    ];
    let folder = world.home.join(".gemini/tmp/app");
    write(&folder.join(".project_root"), world.project.to_str().unwrap());
    write(&folder.join("chats/session-1.jsonl"), lines(&rows));
    write(
        &folder.join("chats/g/sub.jsonl"),
        lines(&[json!({ "sessionId": "h", "kind": "subagent" }), message("1", "user", "Task")]),
    );
    world.cli(&["absorb", "gemini"]);
    assert_eq!(stored(&world), ["1 human_signal Hello", "2 narration Draft", "3 narration New"]);
    assert_eq!(narrative(&world, "title, fold"), format!("Greeting {}", world.project.display()));
}

#[test]
fn codex_sessions_may_reuse_ids_and_a_damaged_line_is_named() {
    let mut world = World::new();
    world.set_env("CODEX_HOME", world.temp.clone());
    let item = |kind, text| {
        let item = json!({ "type": kind, "id": format!("item-{kind}"), "content": [{ "text": text }] });
        json!({ "timestamp": LONG_AGO, "type": "event_msg", "payload": { "type": "item_completed", "item": item } })
    };
    for id in ["a", "b"] {
        let head = lines(&[json!({ "type": "session_meta", "payload": { "id": id } }), item("UserMessage", "Go")]);
        write(
            &world.temp.join(format!("sessions/2024/03/01/rollout-{id}.jsonl")),
            format!("{head}{{\"cut\n{}", item("AgentMessage", "Done")),
        );
    }
    let printed = world.cli(&["absorb", "codex"]);
    assert!(printed.contains("4 turns from 2 conversations") && printed.contains("2 damaged records"), "{printed}");
    assert!(printed.contains("rollout-a.jsonl, line 3"));
}

#[test]
fn chatgpt_keeps_every_branch_in_order() {
    let world = World::new();
    let node = |parent: &str, role: &str, time: Value, part: Value| json!({ "parent": parent, "message": { "author": { "role": role }, "create_time": time, "content": { "parts": [part] } } });
    let mut mapping = json!({
        "root": { "parent": null, "message": null },
        "z": node("root", "system", json!(null), json!("Be nice.")),
        "y": node("z", "user", json!(1.7e9), json!({ "content_type": "audio_transcription", "text": "Name a colour." })),
        "x": node("y", "assistant", json!(null), json!("Red.")),
        "w": node("x", "tool", json!(1.7e9), json!("noise")),
        "bad": { "parent": "w", "message": { "author": 7 } },
        "v": node("bad", "user", json!(1.7e9 + 5.5), json!("Thanks.")),
        "u": node("y", "assistant", json!(1.7e9 + 9.0), json!("Blue.")),
        "hidden": node("u", "user", json!(1.7e9 + 10.0), json!("Profile")),
    });
    mapping["hidden"]["message"]["metadata"] = json!({ "is_visually_hidden_from_conversation": true });
    write(
        &world.temp.join("export/conversations-000.json"),
        json!([{ "id": "c", "title": "Colours", "mapping": mapping }]).to_string(),
    );
    let report = absorb(&world, "chatgpt", &world.temp.join("export"));
    assert_eq!(
        stored(&world),
        ["1 human_signal Name a colour.", "2 narration Red.", "3 human_signal Thanks.", "4 narration Blue."]
    );
    assert_eq!(
        (count(&world, BRANE, "events WHERE re NOT NULL"), count(&world, BRANE, "events WHERE seq = 4 AND re = '[1]'")),
        (1, 1)
    );
    assert!(
        report["damaged"] == 1
            && report["damaged_records"][0].as_str().unwrap().contains("conversation 1, message bad")
    );
}

#[test]
fn an_export_is_the_same_as_a_zip_a_folder_or_a_file() {
    let world = World::new();
    let text = format!("\u{feff}{:#}\r\n", json!([conversation("One", LONG_AGO, &["Hello", "Hi"])]));
    let (zipped, file) = (world.temp.join("export.ZIP"), world.temp.join("export/data/conversations.json"));
    let mut zip = zip::ZipWriter::new(std::fs::File::create(&zipped).unwrap());
    zip.start_file("data/conversations.json", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(text.as_bytes()).unwrap();
    zip.finish().unwrap();
    write(&file, text);
    assert_eq!(absorb(&world, "claude-ai", &zipped)["turns"], 2);
    for path in [world.temp.join("export"), file.clone()] {
        assert_eq!(absorb(&world, "claude-ai", &path)["known"], 2);
    }
    assert_eq!(stored(&world), ["1 human_signal Hello", "2 narration Hi"]);
    assert!(world.cli_error(&["absorb", "chatgpt", file.to_str().unwrap()]).contains("is that its source?"));
    assert!(world.cli_error(&["absorb", "chatgpt", world.project.to_str().unwrap()]).contains("no conversations.json"));
    assert!(world.cli_error(&["absorb", "chatgpt"]).contains("PATH"));
}

#[test]
fn damage_in_an_export_costs_only_the_record_that_has_it() {
    let world = World::new();
    let mut partly = conversation("Two", LONG_AGO, &["lost", "kept"]);
    partly["chat_messages"][0]["sender"] = json!(7);
    let (one, last) = (conversation("One", LONG_AGO, &["first"]), conversation("Three", LONG_AGO, &["last"]));
    let path = world.write(
        "conversations.json",
        format!("[{one}, {{\"uuid\": nonsense}}, null, {partly}, {last}, {{\"uuid\": \"cu"),
    );
    let report = absorb(&world, "claude-ai", &path);
    assert_eq!(stored(&world), ["1 human_signal first", "1 narration kept", "1 human_signal last"]);
    let places: Vec<_> = report["damaged_records"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it.as_str().unwrap().split([',', ':']).nth(1).unwrap())
        .collect();
    assert_eq!(places, [" conversation 2", " conversation 3", " conversation 4", " conversation 6"]);
}

#[test]
fn since_takes_whole_conversations() {
    let world = World::new();
    let mut resumed = conversation("Resumed", LONG_AGO, &["early", "late"]);
    resumed["chat_messages"][1]["created_at"] = json!("2025-06-01T00:00:00Z");
    let path = world.write("conversations.json", json!([conversation("Old", LONG_AGO, &["old"]), resumed]).to_string());
    world.cli(&["absorb", "claude-ai", path.to_str().unwrap(), "--since", "2025-01-01"]);
    assert_eq!(stored(&world), ["1 human_signal early", "2 narration late"]);
}

#[test]
fn the_privacy_keys_and_retention_bind_it() {
    let world = World::new();
    world.configure("privacy.store_cwd", "false");
    world.configure("privacy.store_quotes", "false");
    let rows = [claude_row("s", 1, "user", json!("My words")), claude_row("s", 2, "assistant", json!("Its words"))];
    assert_eq!(absorb(&world, "claude", &world.write("s.jsonl", lines(&rows)))["withheld"], 1);
    assert!(holds(&world, BRANE, "Its words") && !holds(&world, BRANE, "My words") && !holds(&world, BRANE, "/gone"));
    world.configure("retention.days", "30");
    assert_eq!(absorb_into(&world, "self", &[conversation("Old", LONG_AGO, &["a", "b"])])["withheld"], 2);
}

#[test]
fn transcripts_of_older_hosts_and_half_an_emoji_are_read() {
    let world = World::new();
    let event = |kind, text| json!({ "timestamp": LONG_AGO, "type": "event_msg", "payload": { "type": kind, "message": text } });
    let head = json!({ "type": "session_meta", "payload": { "id": "old", "source": "exec" } });
    let rollout = lines(&[head, event("user_message", "Which?"), event("agent_message", "This HALF")]);
    write(&world.home.join(".codex/sessions/rollout-old.jsonl"), rollout.replace("HALF", "\\ud83d"));
    let message = |kind, text| json!({ "id": text, "timestamp": LONG_AGO, "type": kind, "content": text });
    let chat = json!({ "sessionId": "older", "messages": [message("user", "Why?"), message("gemini", "Because.")] });
    write(&world.home.join(".gemini/tmp/1f/chats/session-1.json"), format!("{chat:#}"));
    write(&world.home.join(".gemini/tmp/1f/chats/session-2.json"), b"\xff\xfe{\0\n\0}\0");
    assert_eq!(["codex", "gemini"].map(|host| world.cli_json(&["absorb", host])["damaged"].take()), [0, 1]);
    assert_eq!(count(&world, BRANE, "events WHERE source = 'codex:script'"), 1);
    assert_eq!(
        stored(&world),
        ["1 human_signal Which?", "2 narration This \u{fffd}", "1 human_signal Why?", "2 narration Because."]
    );
}

#[test]
fn what_the_person_types_in_a_session_that_began_headless_is_theirs() {
    let world = World::new();
    let event = |payload: Value| json!({ "timestamp": LONG_AGO, "type": "event_msg", "payload": payload });
    let began = |by| event(json!({ "type": "task_started", "turn_id": by, "turn_trigger": by }));
    let typed =
        |id| event(json!({ "type": "item_completed", "item": { "type": "UserMessage", "id": id, "content": id } }));
    let head = json!({ "type": "session_meta", "payload": { "id": "s", "source": "exec" } });
    let rollout = lines(&[head, began("exec"), typed("run"), began("user"), typed("go on"), typed("and hurry")]);
    absorb(&world, "codex", &world.write("rollout.jsonl", rollout));
    let by = |source| count(&world, BRANE, &format!("events WHERE source = 'codex:{source}'"));
    assert_eq!((by("script"), by("user")), (1, 2));
}
