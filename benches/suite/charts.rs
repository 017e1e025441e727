use backchannel_ledger_server::word_index;
use backchannel_schema::databases::LEDGER;
use backchannel_schema::{Stamp, Store};
use backchannel_testkit::{Host, World, run as run_to_end};
use serde_json::{Value, json};

use crate::report::{Report, Target, millis, private_megabytes, scaled};
use crate::sizes::{SIZES, Size};

const CHART_CALL: Target = Target::Millis(0.3);
const DASHBOARD: Target = Target::Millis(300.0);
const CHECKLIST: &str = "**Release**\n\n```\n- ✅ build\n- ✅ test\n  - ⏳ soak\n- 🔜 tag\n- ❌ publish\n\n\
                         2/2/1 items (40%) ████░░░░░░  ✅ 2  ⏳ 1  🔜 1  ❌ 1\n```";

pub fn run(report: &mut Report) {
    let world = World::new();
    let mut charts = world.server("charts");
    for (tool, arguments) in calls() {
        report.time(tool, CHART_CALL, 2000, |_| charts.call(tool, arguments.clone()).ok());
    }
    let long = json!({ "block": format!("{}\n{CHECKLIST}", "- ✅ one more thing\n".repeat(10_000)).replace('`', "") });
    report
        .time("check_checklist, 10,000 items", Target::None, 20, |_| charts.call("check_checklist", long.clone()).ok());
    report.figure("server's private memory", &format!("{:.1} MB", private_megabytes(charts.pid)), "", true);
    report.time("server start to tools/list", Target::None, 100, |_| world.server("charts").tools());

    for size in SIZES {
        let world = size.world();
        dashboard(report, &world, &size.to_string(), Target::None);
        checklists(report, &world, size);
    }
    seed(&world, scaled(100_000) as i64);
    dashboard(report, &world, "100,000 entries", DASHBOARD);
}

fn calls() -> [(&'static str, Value); 8] {
    let units: Vec<_> = "✅ ✅ ✅ ⏳ 🔜 🔜 🧪 🛠️ ❌ 🚫".split(' ').map(|marker| json!({ "marker": marker })).collect();
    let rows: Vec<_> = (1..=8).map(|n| json!({ "label": format!("shard {n}"), "value": n * 12 })).collect();
    let stages = ["reached", "reached", "current", "future"].map(|state| json!({ "label": "stage", "state": state }));
    [
        ("render_series", json!({ "form": "sparkline", "data": (0..30).map(|n| n * 3).collect::<Vec<_>>() })),
        ("render_bar", json!({ "form": "bullet", "value": 30, "target": 70, "max": 100 })),
        ("render_rows", json!({ "form": "comparison", "rows": rows })),
        ("render_timeline", json!({ "form": "rail", "milestones": stages })),
        ("render_glyph", json!({ "form": "stars", "score": 3.5 })),
        ("render_digest", json!({ "profile": "findings", "units": units })),
        ("render_checklist_summary", json!({ "items": units, "series": [0, 10, 20, 30] })),
        ("check_checklist", json!({ "block": CHECKLIST })),
    ]
}

fn dashboard(report: &mut Report, world: &World, size: &str, target: Target) {
    let mut ledger = world.server("ledger");
    let picture = json!({ "days": 365, "out": "year.png", "overwrite": true });
    report.time(&format!("render_history_png, a year, {size}"), target, 20, |_| {
        ledger.call("render_history_png", picture.clone()).ok()
    });
    report.time(&format!("backchannel render, a year, {size}"), target, 20, |_| {
        world.cli(&["render", "--days", "365", "--out", "year.png", "--overwrite"])
    });
}

fn checklists(report: &mut Report, world: &World, size: Size) {
    let (mut ledger, mut charts) = (world.server("ledger"), world.server("charts"));
    report.time(&format!("log_checklist, {size}"), Target::AsEmpty, 500, |run| {
        let key = format!("release-{}", run / 20);
        ledger.call("log_checklist", json!({ "block": CHECKLIST, "title": "Release", "seriesKey": key })).ok()
    });
    report.time(&format!("recall_checklists, {size}"), Target::AsEmpty, 500, |_| {
        ledger.call("recall_checklists", json!({ "seriesKey": "release-0" })).ok()
    });
    report.time(&format!("render_series from a seriesKey, {size}"), CHART_CALL, 2000, |_| {
        charts.call("render_series", json!({ "form": "sparkline", "seriesKey": "release-0" })).ok()
    });

    let wrong = CHECKLIST.replace("2/2/1", "3/1/1");
    let stop = |turn: usize| {
        let [prompt, stop] = backchannel_hosts::event::sample_turn(Host::Claude, "bench", &world.project, &wrong);
        let [mut before, mut during] = [world.command("hook"), world.command("hook")];
        let [prompt, stop] = [prompt, stop].map(|mut payload| {
            payload["prompt_id"] = json!(turn.to_string());
            payload.to_string()
        });
        run_to_end(before.arg("claude"), prompt.as_bytes());
        let mut printed = Vec::new();
        let took = millis(|| printed = run_to_end(during.arg("claude"), stop.as_bytes()).stdout);
        assert!(String::from_utf8_lossy(&printed).contains("2/2/1 items"), "the gate must have spoken");
        took
    };
    report.samples(
        &format!("stop hook, a wrong checklist, {size}"),
        Target::NodeOver(6.0),
        (0..scaled(100)).map(stop).collect(),
    );
}

/// A year in which every panel has data. Of each hundred entries 85 are signatures, 6 needs and 6 checklists, and the
/// rest are a forecast, its resolution and a retraction.
fn seed(world: &World, entries: i64) {
    let fill = "
        WITH RECURSIVE n (i) AS (SELECT 1 WHERE ?1 > 0 UNION ALL SELECT i + 1 FROM n WHERE i < ?1),
        drawn (i, kind, dice) AS (SELECT i, i % 100, i * i * 7919 % 10007 FROM n)
        INSERT INTO entries (id, uuid, ts_ms, utc_offset_minutes, source, session, prompt_id, channel, text, stem, delta,
            uncertain, project, confidence, resolve_by, corrects_id, corrects_kind, outcome, series_key, percent,
            plugin_version)
        SELECT i, lower(hex(randomblob(18))), ?2 - (?1 - i) * (31536000000 / ?1), 0, 'tool', 'session-' || (i / 200), i / 3,
            CASE WHEN kind < 85 THEN 'signature' WHEN kind < 91 THEN 'need' WHEN kind < 97 THEN 'checklist'
                WHEN kind < 99 THEN 'confidence' ELSE 'divergence' END,
            'the parser and w' || dice || ' are coming along well',
            iif(kind < 85, json_array('flow', 'spark', 'drag', 'fog', 'strain', 'still') ->> (dice % 6), NULL),
            iif(kind < 85, json_array('up', 'steady', 'down') ->> (dice % 5 % 3), NULL), dice % 8 = 0,
            'project-' || (i / 200 % 20), iif(kind = 97, 'predicted', NULL), iif(kind = 97, '2026-06-01', NULL),
            CASE kind WHEN 98 THEN i - 1 WHEN 99 THEN i - 50 END,
            CASE kind WHEN 98 THEN 'resolves' WHEN 99 THEN 'retracts' END,
            iif(kind = 98, iif(dice % 4, 'hit', 'miss'), NULL),
            iif(kind BETWEEN 91 AND 96, 'task-' || (i / 1000), NULL), iif(kind BETWEEN 91 AND 96, i % 1000 / 10, NULL), '0'
        FROM drawn";
    let filled = Store::new(&world.data, &LEDGER).write(|ledger| {
        ledger.execute(fill, (entries, Stamp::now()))?;
        word_index::catch_up(ledger)
    });
    filled.unwrap();
}
