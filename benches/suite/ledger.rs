use std::fs::File;
use std::io::Write;
use std::path::Path;

use backchannel_ledger_server::word_index;
use backchannel_schema::databases::LEDGER;
use backchannel_schema::{Stamp, Store};
use backchannel_testkit::{Host, World, run as run_to_end};
use serde_json::{Value, json};

use crate::report::{Report, Target, millis, private_megabytes, scaled};
use crate::sizes::SIZES;

const HOOK: Target = Target::NodeOver(6.0);
const HOOK_RUNS: usize = 3000;
const SIGNED: &str =
    "`[3:07 pm UTC]` 😐 🧩 - fix `»` fog; reading\n\nDone.\n\n`[3:09 pm UTC]` ⬆️ 🙂 🧩 - fix `»` flow; it works";

pub fn run(report: &mut Report) {
    for (size, transcript_bytes) in SIZES.into_iter().zip([0, scaled(50 << 20)]) {
        let world = size.world();
        let transcript = world.temp.join("transcript.jsonl");
        let row = format!(
            "{}\n",
            json!({ "type": "assistant", "message": { "content": [{ "text": "word ".repeat(400) }] } })
        );
        std::fs::write(&transcript, row.repeat(transcript_bytes / row.len())).unwrap();
        File::open(&transcript).unwrap().sync_all().unwrap();

        turns(report, &world, Host::Claude, &transcript, &format!("{size}, no server"), HOOK_RUNS, HOOK);
        let mut ledger = world.server("ledger");
        ledger.call("recall", json!({})).ok();
        turns(report, &world, Host::Claude, &transcript, &format!("{size}, server open"), HOOK_RUNS, HOOK);
        for host in [Host::Gemini, Host::Codex] {
            turns(report, &world, host, &transcript, &format!("{size}, {}", host.title()), HOOK_RUNS / 20, HOOK);
        }

        report.time(&format!("begin_turn, {size}"), Target::AsEmpty, 200, |run| {
            ledger.call("begin_turn", json!({ "session": "bench", "promptId": run.to_string() })).ok()
        });
        world.write("main.rs", "fn main() {}\n");
        let remark = json!({ "channel": "idea", "text": "empty", "anchorKind": "file", "anchorTarget": "main.rs" });
        for (tool, arguments) in [
            ("turn_signed", json!({})),
            ("annotate", json!({ "notes": [remark] })),
            ("configure", json!({ "op": "list" })),
        ] {
            report
                .time(&format!("{tool}, {size}"), Target::AsEmpty, 200, |_| ledger.call(tool, arguments.clone()).ok());
        }
        report.time(&format!("express, {size}"), Target::Millis(1.0), 2000, |run| {
            ledger.call("express", json!({ "channel": "idea", "text": format!("cache the parsed header {run}") })).ok()
        });
        report.time(&format!("recall, {size}"), Target::Millis(2.0), 1000, |_| ledger.call("recall", json!({})).ok());
        for (what, arguments) in [
            ("channel and project", json!({ "channel": "need", "project": "project-7" })),
            ("a rare word", json!({ "words": "w4321" })),
            ("a common word", json!({ "words": "parser" })),
            ("retractions", json!({ "retractions": true })),
            ("forecasts", json!({ "forecasts": true })),
        ] {
            report.time(&format!("recall, {size}, {what}"), Target::AsEmpty, 50, |_| {
                ledger.call("recall", arguments.clone()).ok()
            });
        }
        report.figure(
            &format!("server's private memory, {size}"),
            &format!("{:.1} MB", private_megabytes(ledger.pid)),
            "",
            true,
        );
        report.time(&format!("backchannel log, {size}"), Target::AsEmpty, 100, |_| world.cli(&["log"]));
        report.time(&format!("server start to tools/list, {size}"), Target::AsEmpty, 100, |_| {
            world.server("ledger").tools()
        });

        let resolve =
            "INSERT INTO entries (uuid, ts_ms, utc_offset_minutes, source, session, channel, text, corrects_id,
                corrects_kind, outcome, plugin_version)
            SELECT id, ts_ms, 0, 'import', session, channel, 'it did', id, 'resolves', 'hit', '0' FROM entries
            WHERE confidence = 'predicted'";
        world.database(LEDGER.file).execute(resolve, []).unwrap();
        // A calibration reads every forecast and every resolution.
        report.time(&format!("recall, {size}, forecasts, each with its resolution"), Target::None, 50, |_| {
            ledger.call("recall", json!({ "forecasts": true })).ok()
        });
    }
}

/// Times whole hook processes over `runs` turns of one session, each of which records two signatures.
pub fn turns(
    report: &mut Report,
    world: &World,
    host: Host,
    transcript: &Path,
    case: &str,
    runs: usize,
    target: Target,
) {
    let mut file = File::options().create(true).append(true).open(transcript).unwrap();
    let mut transcribe = |row: Value| file.write_all(format!("{row}\n").as_bytes()).unwrap();
    let (mut prompts, mut stops, runs) = (Vec::new(), Vec::new(), scaled(runs));
    for turn in 0..runs {
        let id = turn.to_string();
        let hook = |mut payload: Value| {
            payload["transcript_path"] = json!(transcript);
            match host {
                Host::Claude => payload["prompt_id"] = json!(id),
                Host::Codex => payload["turn_id"] = json!(id),
                Host::Gemini => {}
            }
            let (mut command, payload) = (world.command("hook"), payload.to_string());
            millis(|| run_to_end(command.arg(host.as_str()), payload.as_bytes()))
        };
        let [prompt, stop] = backchannel_hosts::event::sample_turn(host, case, &world.project, SIGNED);
        if host == Host::Codex {
            transcribe(
                json!({ "type": "event_msg", "payload": { "type": "task_started", "turn_id": id, "turn_trigger": "user" } }),
            );
        }
        prompts.push(hook(prompt));
        transcribe(
            json!({ "type": "user", "message": { "content": "hello" }, "turnOrigin": "human", "turnPromptId": id }),
        );
        transcribe(json!({ "type": "assistant", "message": { "content": [{ "text": SIGNED }] } }));
        stops.push(hook(stop));
    }
    let count = "SELECT count(*) FROM entries WHERE session = ?";
    let recorded: i64 = world.database(LEDGER.file).query_row(count, [case], |row| row.get(0)).unwrap();
    assert_eq!((recorded as usize, world.hook_failures().as_str()), (2 * runs, ""));
    report.samples(&format!("prompt hook, {case}"), target, prompts);
    report.samples(&format!("stop hook, {case}"), target, stops);
}

/// Fills the ledger with a year of entries: mostly signatures, 200 to a session, with 1% retractions and 1% forecasts.
pub fn seed(world: &World, entries: i64) {
    let fill = "
        WITH RECURSIVE n (i) AS (SELECT 1 WHERE ?1 > 0 UNION ALL SELECT i + 1 FROM n WHERE i < ?1)
        INSERT INTO entries (id, uuid, ts_ms, utc_offset_minutes, source, session, prompt_id, channel, text, position, stem,
            face, project, repository, confidence, resolve_by, corrects_id, corrects_kind, plugin_version)
        SELECT i, lower(hex(randomblob(18))), ?2 - (?1 - i) * (31536000000 / ?1), 0, 'tool', 'session-' || (i / 200), i / 3,
            CASE WHEN i % 100 = 9 THEN 'confidence' WHEN i % 100 = 19 THEN 'divergence' WHEN i % 10 = 9 THEN 'need' ELSE 'signature' END,
            'flow; the ' || iif(i % 7 = 0, 'parser', 'build') || ' and w' || (i * 7919 % 20011) || ' are coming along well',
            iif(i % 10 = 9, NULL, iif(i % 2, 'close', 'open')), 'flow', '🙂', 'project-' || (i / 200 % 20),
            iif(i / 200 % 20 = 0, ?3, '/elsewhere'), iif(i % 100 = 9, 'predicted', NULL), iif(i % 100 = 9, '2026-06-01', NULL),
            iif(i % 100 = 19, i - 1, NULL), iif(i % 100 = 19, 'retracts', NULL), '0'
        FROM n";
    let turns = "INSERT OR IGNORE INTO turns (ts_ms, session, prompt_id, turn_index, source, by_person, unattended)
        SELECT ts_ms, session, prompt_id, id, 'hook', 'yes', 0 FROM entries WHERE id % 3 = 0";
    let filled = Store::new(&world.data, &LEDGER).write(|ledger| {
        ledger.execute(fill, (entries, Stamp::now(), world.project.to_str()))?;
        word_index::catch_up(ledger)?;
        Ok(ledger.execute(turns, [])?)
    });
    filled.unwrap();
}
