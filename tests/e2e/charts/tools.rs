//! The chart tools' defaults, edges and refusals. The gallery has a plain case of each form.

use backchannel_testkit::{World, write};
use serde_json::{Value, json};

use super::RIGHT;

fn draws(tool: &str, cases: &[(Value, &str)]) {
    let world = World::new();
    let mut charts = world.server("charts");
    for (arguments, drawing) in cases {
        assert_eq!(charts.call(tool, arguments.clone()).ok(), *drawing, "{arguments}");
    }
    assert!(!world.data.path().exists(), "drawing creates no files");
}

#[test]
fn a_series_clamps_and_ignores_the_arguments_of_other_forms() {
    draws(
        "render_series",
        &[
            (json!({ "form": "sparkline", "data": [-5, 12.5, 100, 900] }), "▁▂██"),
            (json!({ "form": "braille", "data": [7, 7, 7, 7], "scale": "relative" }), "⣀⣀⣀⣀"),
            (json!({ "form": "winloss", "outcomes": [], "data": [1], "seriesKey": "none" }), ""),
        ],
    );
}

#[test]
fn bars_have_their_default_widths() {
    draws(
        "render_bar",
        &[
            (json!({ "form": "progress", "percent": 100, "width": -1 }), "██████████"),
            (json!({ "form": "bullet", "value": 100, "target": 100, "max": 100 }), "▉▉▉▉▉▉▉▉▉│"),
            (json!({ "form": "diverging", "value": 0, "maxAbs": 1 }), "░░░░░░┃░░░░░░"),
            (json!({ "form": "stacked", "success": 999, "activePending": 0, "failure": 1 }), "███████████████▒"),
            (json!({ "form": "boxwhisker", "min": 3, "q1": 3, "median": 3, "q3": 3, "max": 3 }), "├───────────────"),
        ],
    );
}

#[test]
fn a_rail_centres_its_marks_by_display_columns() {
    let rail = |first: &str| {
        let milestones = json!([{ "label": first, "state": "reached" }, { "label": "sew", "state": "current" }]);
        json!({ "form": "rail", "milestones": milestones })
    };
    draws("render_timeline", &[(rail("cut"), "━●━━━━━━◆━\ncut    sew"), (rail("裁断"), "━●━━━━━━━◆━\n裁断    sew")]);
}

#[test]
fn fsl_quotes_odd_names_and_marks_the_active_state_once() {
    let transitions = json!([{ "from": "a b", "to": "c" }, { "from": "a b", "to": "say \"hi\"", "action": "go" }]);
    draws(
        "render_timeline",
        &[(
            json!({ "form": "fsl", "transitions": transitions, "activeState": "a b" }),
            r#"**"a b"** -> c; "a b" 'go' -> "say \"hi\"";"#,
        )],
    );
}

#[test]
fn glyphs_round_to_halves_and_may_be_empty() {
    draws(
        "render_glyph",
        &[
            (json!({ "form": "stars", "score": 1.25, "max": 3 }), "★½☆"),
            (json!({ "form": "retry", "available": 0, "spent": 0 }), ""),
            (json!({ "form": "weather", "state": "stalled" }), "\u{2744}\u{fe0f}"),
        ],
    );
}

#[test]
fn a_digest_ignores_a_foreign_bucket_and_accepts_any_marker() {
    let units =
        json!([{ "marker": "🍕" }, { "marker": "\u{26a0}", "bucket": "added" }, { "marker": "\u{26a0}\u{fe0f}" }]);
    draws(
        "render_digest",
        &[
            (json!({ "profile": "findings", "units": units, "series": [1, 2, 3] }), "0/2/1 findings  ⚠️ 2  🍕 1"),
            (json!({ "profile": "diff", "units": units }), "1/2/0 files +0 −0  ⚠️ 1  ⚠️ 1  🍕 1"),
        ],
    );
}

#[test]
fn a_refusal_is_an_error_that_names_the_argument() {
    let world = World::new();
    let mut charts = world.server("charts");
    let wide = vec![json!({ "label": "a", "value": 1 }); 100];
    for (tool, arguments, named) in [
        ("render_series", json!({ "form": "pie" }), "form"),
        ("render_series", json!({ "form": "sparkline" }), "`data` or `seriesKey`"),
        ("render_series", json!({ "form": "sparkline", "data": [1, 2, 3] }), "`data`"),
        ("render_series", json!({ "form": "sparkline", "seriesKey": "none", "data": [1, 2, 3, 4] }), "`seriesKey`"),
        ("render_bar", json!({ "form": "progress", "percent": 100.5 }), "`percent`"),
        ("render_bar", json!({ "form": "range", "value": 1, "min": 0, "max": 2 }), "`style`"),
        ("render_bar", json!({ "form": "bullet", "value": 1, "target": 1, "max": 2, "cells": 2.5 }), "cells"),
        ("render_bar", json!({ "form": "diverging", "value": 1, "maxAbs": 2, "cellsPerSide": 1001 }), "`cellsPerSide`"),
        ("render_rows", json!({ "form": "comparison", "rows": wide, "width": 1000 }), "smaller width"),
        ("render_rows", json!({ "form": "tilegrid", "fill": "custom", "grid": [[{ "value": 1 }]] }), "glyph"),
        ("render_timeline", json!({ "form": "rail", "milestones": [{ "label": "a", "state": "failed" }] }), "colored"),
        ("render_timeline", json!({ "form": "dependency", "steps": ["a"], "currentIndex": 1 }), "`currentIndex`"),
        ("render_timeline", json!({ "form": "fsl", "transitions": [] }), "`transitions`"),
        ("render_glyph", json!({ "form": "retry", "available": i64::MAX, "spent": 0 }), "`available`"),
        ("render_glyph", json!({ "form": "trend", "text": "x".repeat(501), "direction": "up" }), "`text`"),
        ("render_digest", json!({ "profile": "diff", "units": [] }), "`units`"),
        ("render_digest", json!({ "profile": "diff", "units": [{ "marker": "📖", "plus": -1 }] }), "plus"),
        ("render_checklist_summary", json!({ "items": [{ "marker": "✅", "bucket": "done" }] }), "bucket"),
        ("check_checklist", json!({ "block": "" }), "`block`"),
        ("check_checklist", json!({ "block": "x".repeat((1 << 20) + 1) }), "`block`"),
    ] {
        let refusal = charts.call(tool, arguments).refusal();
        assert!(refusal.contains(named), "{tool} should name {named}: {refusal}");
    }
    assert!(!world.data.path().exists());
}

#[test]
fn a_damaged_ledger_fails_only_the_calls_that_name_a_series() {
    let world = World::new();
    write(&world.data.join("backchannel.sqlite3"), "not a database, ".repeat(100));
    let mut charts = world.server("charts");
    assert!(charts.call("check_checklist", json!({ "block": RIGHT })).ok().ends_with("all checks passed"));
    let refusal = charts.call("render_series", json!({ "form": "sparkline", "seriesKey": "k" })).refusal();
    assert!(refusal.contains("backchannel.sqlite3"), "{refusal}");
}

#[test]
fn the_tools_take_little_of_the_context() {
    let world = World::new();
    let size = |server, wanted: fn(&str) -> bool| {
        let mut tools = world.server(server).tools();
        tools.retain(|tool| wanted(tool["name"].as_str().unwrap()));
        (tools.len(), json!(tools).to_string().chars().count())
    };
    let charts = size("charts", |name| name != "render_diagram");
    assert!(matches!(charts, (8, ..=6200)), "{charts:?}");
    let ledger = size("ledger", |name| name.contains("checklist") || name.contains("history"));
    assert!(matches!(ledger, (3, ..=1700)), "{ledger:?}");
}

#[test]
fn a_blank_argument_counts_as_not_given() {
    let (points, done) = (json!([10, 30, 60, 90]), json!([{ "marker": "✅" }]));
    draws("render_series", &[(json!({ "form": "sparkline", "data": points, "seriesKey": "" }), "▁▃▅█")]);
    let summary = "1/0/0 items (100%) ██████████  trend ▁▃▅█  ✅ 1";
    draws("render_checklist_summary", &[(json!({ "items": done, "series": points, "seriesKey": "" }), summary)]);
    let nested = json!([{ "marker": "", "children": ["✅"] }]);
    draws("render_digest", &[(json!({ "profile": "checklist", "units": nested, "series": points }), summary)]);
    let transitions = json!([{ "from": "a", "to": "b", "action": "" }]);
    draws("render_timeline", &[(json!({ "form": "fsl", "transitions": transitions, "activeState": "" }), "a -> b;")]);
}

#[test]
fn a_word_left_blank_is_not_given_unless_it_is_required() {
    draws("render_series", &[(json!({ "form": "sparkline", "data": [10, 30, 60, 90], "scale": "" }), "▁▃▅█")]);
    let refusal = World::new().server("charts").call("render_series", json!({ "form": "" })).refusal();
    assert!(refusal.contains("is not one of"), "{refusal}");
}
