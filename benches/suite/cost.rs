//! What the whole suite costs with every feature on: each hook event, the servers' start, and the housekeeping commands.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use backchannel_schema::databases::BRANE;
use backchannel_testkit::{Host, Mcp, SERVERS, World, run as run_to_end, usage};
use serde_json::{Value, json};

use crate::report::{Report, Target, millis, percentile, private_megabytes, scaled};
use crate::sizes::{SIZES, Size};

const NODE_SERVER: &str = "@modelcontextprotocol/server-memory";
const NODE_SERVER_VERSION: &str = "2026.8.31";
const SESSIONS: usize = 100;
const STARTS: usize = 15;
const REPLY: &str = "Done.\n\n`[3:09 pm UTC]` ⬆️ 🙂 🧩 - fix `»` flow; it works";

pub fn run(report: &mut Report) {
    disk(report);
    for size in SIZES {
        let world = size.world();
        world.switch_all_on();
        world.configure("audio.enabled", "true");
        for host in Host::ALL {
            hooks(report, &world, size, *host);
        }
        servers(report, &world, size);
        commands(report, &world, size);
    }
}

/// The floor under every acknowledged write.
fn disk(report: &mut Report) {
    let mut file = tempfile::tempfile().unwrap();
    report.time("the disk itself: append 4 kB and sync", Target::None, 500, |_| {
        file.write_all(&[1; 4096]).and_then(|()| file.sync_data()).unwrap()
    });
}

/// Each event that the installer registers, in the order of a session of one turn.
fn events(host: Host, edited: &Path) -> Vec<(&'static str, Value)> {
    let edit = |tool| json!({ "tool_name": tool, "tool_input": { "file_path": edited } });
    let patch = format!("*** Update File: {}", edited.display());
    let (start, prompt) = (json!({ "source": "startup" }), json!({ "prompt": "Mend the parser" }));
    let edit = match host {
        Host::Claude => edit("Edit"),
        Host::Gemini => edit("replace"),
        Host::Codex => json!({ "tool_name": "apply_patch", "tool_input": { "command": patch } }),
    };
    let turn = match host {
        Host::Gemini => vec![
            ("BeforeAgent", prompt),
            ("Notification", json!({ "notification_type": "ToolPermission", "message": "Allow the edit?" })),
            ("AfterTool", edit),
            ("AfterAgent", json!({ "prompt_response": REPLY })),
            ("PreCompress", json!({ "trigger": "manual" })),
        ],
        Host::Claude | Host::Codex => vec![
            ("UserPromptSubmit", prompt),
            ("PreToolUse of ours", json!({ "tool_name": "mcp__backchannel-ledger__express", "tool_use_id": "call" })),
            ("PreToolUse of an edit", edit.clone()),
            ("PermissionRequest", edit.clone()),
            ("PostToolUse", edit),
            ("Stop", json!({ "last_assistant_message": REPLY })),
        ],
    };
    [vec![("SessionStart", start)], turn, vec![("SessionEnd", json!({}))]].concat()
}

/// Every turn is its session's first, which is the dearest: it is told the practice, the retractions and the recap.
fn hooks(report: &mut Report, world: &World, size: Size, host: Host) {
    let (events, sessions) = (events(host, &world.project.join("src/parser.rs")), scaled(SESSIONS));
    let mut samples = vec![Vec::new(); events.len()];
    let before = captured(world);
    for session in (0..sessions).map(|session| format!("{host}-{session}")) {
        for ((case, fields), samples) in events.iter().zip(&mut samples) {
            let (mut payload, name) = (fields.clone(), case.split(' ').next().unwrap());
            payload["hook_event_name"] = json!(name);
            (payload["session_id"], payload["cwd"]) = (json!(session), json!(world.project));
            if host != Host::Gemini && *case != "SessionStart" {
                payload[if host == Host::Claude { "prompt_id" } else { "turn_id" }] = json!("first");
            }
            let (mut command, payload) = (world.command("hook"), payload.to_string());
            samples.push(millis(|| {
                usage::note("hook event", &format!("{name} of {host}"));
                run_to_end(command.arg(host.as_str()), payload.as_bytes())
            }));
        }
    }
    assert_eq!((captured(world) - before, world.hook_failures().as_str()), (sessions as i64, ""));
    for ((case, _), samples) in events.iter().zip(samples) {
        report.samples(&format!("{case} hook, {}, {size}", host.title()), Target::NodeOver(4.0), samples);
    }
}

fn captured(world: &World) -> i64 {
    let count = "SELECT count(*) FROM events WHERE content LIKE 'Done.%'";
    world.database(BRANE.file).query_row(count, [], |row| row.get(0)).unwrap_or(0)
}

/// Installs the Node server under the target directory, and returns its script.
fn node_server() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("server-memory-{NODE_SERVER_VERSION}"));
    let script = folder.join("node_modules").join(NODE_SERVER).join("dist/index.js");
    if !script.exists() {
        let mut npm = Command::new("npm");
        npm.args(["install", "--silent", "--no-audit", "--no-fund", "--ignore-scripts", "--prefix"]).arg(&folder);
        assert!(npm.arg(format!("{NODE_SERVER}@{NODE_SERVER_VERSION}")).status().expect("npm is needed").success());
    }
    script
}

/// Starts these one after another, each through `tools/list`. Returns the milliseconds, and the megabytes of them all.
fn start(commands: impl Iterator<Item = Command>) -> (f64, f64) {
    let mut running = Vec::new();
    let time = millis(|| {
        for command in commands {
            let mut server = Mcp::spawn(command).initialized("test-client");
            server.tools();
            running.push(server);
        }
    });
    (time, running.iter().map(|server| private_megabytes(server.pid)).sum())
}

fn servers(report: &mut Report, world: &World, size: Size) {
    let script = node_server();
    let node = || {
        let mut node = world.program("node");
        node.env("PATH", std::env::var_os("PATH").unwrap()).arg(&script);
        node.stderr(File::create(world.temp.join("node.log")).unwrap());
        node
    };
    let round = |_| (start([node()].into_iter()), start(SERVERS.iter().map(|name| world.command(name))));
    type Figures = (Vec<f64>, Vec<f64>);
    let ((mut node_times, mut node_memory), (times, mut memory)): (Figures, Figures) =
        (0..scaled(STARTS)).map(round).unzip();

    let limit = (percentile(&mut node_times, 0.5) / 5.0).floor();
    report.samples(&format!("{NODE_SERVER} to tools/list, {size}"), Target::None, node_times);
    report.samples(&format!("all eight servers to tools/list (1/5 of that), {size}"), Target::Millis(limit), times);
    let (theirs, ours) = (percentile(&mut node_memory, 0.5), percentile(&mut memory, 0.5));
    let (case, target) = (format!("their private memory together, {size}"), format!("1/3 of its {theirs:.1} MB"));
    report.figure(&case, &format!("{ours:.1} MB"), &target, ours <= theirs / 3.0);
}

fn commands(report: &mut Report, world: &World, size: Size) {
    let said = json!({ "type": "user", "uuid": "1", "sessionId": "old", "timestamp": "2026-01-01T00:00:00Z", "message": { "content": "hi" } });
    world.write("old.jsonl", format!("{said}\n"));
    for (line, target) in [
        ("config list", Target::AsEmpty),
        ("config set time.hook true", Target::AsEmpty),
        ("config get time.hook", Target::AsEmpty),
        ("config unset time.hook", Target::AsEmpty),
        ("absorb claude old.jsonl --dry-run", Target::AsEmpty),
        ("off", Target::AsEmpty),
        ("on", Target::AsEmpty),
        ("completions bash", Target::AsEmpty),
        ("package packages", Target::AsEmpty),
        ("install claude", Target::AsEmpty),
        ("upgrade", Target::AsEmpty),
        // It checks each database.
        ("doctor", Target::None),
        ("uninstall claude", Target::AsEmpty),
    ] {
        let arguments: Vec<_> = line.split(' ').collect();
        let runs = if line == "doctor" { 1 } else { 20 };
        report.time(&format!("backchannel {line}, {size}"), target, runs, |_| world.cli(&arguments));
    }
}
