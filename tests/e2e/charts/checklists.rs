//! Checklists in the ledger, and the series that they make.

use backchannel_testkit::{Host, World};
use serde_json::json;

use super::{RIGHT, in_a_turn, log, retract};

#[test]
fn a_log_replies_with_its_series_which_a_new_title_does_not_fork() {
    let world = World::new();
    let mut ledger = world.server("ledger");
    log(&mut ledger, "plan", 10);
    log(&mut ledger, "other", 99);
    let reply = ledger.call("log_checklist", json!({ "block": RIGHT, "title": "Renamed", "seriesKey": "plan" })).ok();
    let (receipt, series) = reply.split_once('\n').unwrap();
    assert!(receipt.starts_with('[') && receipt.contains(" UTC] recorded #3 "), "{receipt}");
    assert_eq!(series, "series 'plan': 10 50");

    let recalled = ledger.call("recall_checklists", json!({ "seriesKey": "plan", "limit": 2 })).json();
    assert_eq!(recalled["series"], json!([10, 50]));
    let [older, newer] = &recalled["recent"].as_array().unwrap()[..] else { panic!("{recalled}") };
    assert_eq!(older["series_key"], "other");
    let fields = ["title", "succ", "active", "fail", "percent", "project", "tz"].map(|field| &newer[field]);
    assert_eq!(json!(fields), json!(["Renamed", 1, 1, 0, 50, "app", "UTC+00:00"]));
}

#[test]
fn a_retracted_row_leaves_every_series_until_the_retraction_is_retracted() {
    let world = World::new();
    let (mut ledger, mut charts) = (world.server("ledger"), world.server("charts"));
    let ids = [0, 30, 100, 60].map(|percent| log(&mut ledger, "plan", percent));
    let retraction = retract(&mut ledger, ids[2]);

    let block = "9/1/0 items (90%)";
    let reply = ledger.call("log_checklist", json!({ "block": block, "title": "Plan", "seriesKey": "plan" })).ok();
    assert!(reply.ends_with("series 'plan': 0 30 60 90"), "{reply}");
    let recalled = ledger.call("recall_checklists", json!({ "seriesKey": "plan" })).json();
    assert_eq!((&recalled["series"], &recalled["recent"][2]["status"]), (&json!([0, 30, 60, 90]), &json!("retracted")));

    // A key beats given numbers, and the relative scale.
    let strip = json!({ "form": "sparkline", "seriesKey": "plan", "data": [9, 9, 9, 9], "scale": "relative" });
    assert_eq!(charts.call("render_series", strip.clone()).ok(), "▁▃▅█");
    let done = json!([{ "marker": "✅" }]);
    let list =
        json!({ "profile": "checklist", "units": done, "items": done, "seriesKey": "plan", "series": [1, 1, 1, 1] });
    for tool in ["render_digest", "render_checklist_summary"] {
        assert_eq!(charts.call(tool, list.clone()).ok(), "1/0/0 items (100%) ██████████  trend ▁▃▅█  ✅ 1");
    }

    retract(&mut ledger, retraction);
    assert_eq!(charts.call("render_series", strip).ok(), "▁▃█▅█");
}

#[test]
fn with_no_ledger_a_series_is_empty_and_nothing_is_created() {
    let world = World::new();
    let recalled = world.server("ledger").call("recall_checklists", json!({ "seriesKey": "plan" })).json();
    assert_eq!(recalled, json!({ "recent": [], "series": [] }));
    let list = json!({ "items": [{ "marker": "⏳" }], "seriesKey": "plan" });
    assert_eq!(world.server("charts").call("render_checklist_summary", list).ok(), "0/1/0 items (0%) ░░░░░░░░░░  ⏳ 1");
    assert!(!world.data.join("backchannel.sqlite3").exists());
}

#[test]
fn a_block_is_read_however_it_was_saved_and_may_be_longer_than_other_entries() {
    let world = World::new();
    let block = format!("\u{feff}{}{RIGHT}", "A long preamble.\n".repeat(500)).replace('\n', " \r\n");
    let reply = world.server("ledger").call("log_checklist", json!({ "block": block, "title": "t", "seriesKey": "k" }));
    assert!(reply.ok().ends_with("series 'k': 50"));
}

#[test]
fn a_refused_log_names_each_problem_and_records_nothing() {
    let world = World::new();
    let mut ledger = world.server("ledger");
    let refusal = ledger.call("log_checklist", json!({ "block": "- ✅ a", "title": " ", "seriesKey": "" })).refusal();
    assert!(["`block`", "`title`", "`seriesKey`"].iter().all(|name| refusal.contains(name)), "{refusal}");
    for block in ["1/0/0 items (101%)", "1/0/0 findings", "99999999999/0/0 items (100%)"] {
        ledger.call("log_checklist", json!({ "block": block, "title": "t", "seriesKey": "k" })).refusal();
    }
    assert!(ledger.call("recall_checklists", json!({ "limit": 101 })).refusal().contains("`limit`"));
    assert_eq!(ledger.call("recall_checklists", json!({})).json(), json!({ "recent": [] }));
}

#[test]
fn a_checklist_is_filed_under_the_session_that_showed_it() {
    for host in Host::ALL {
        let world = World::new();
        let [mut one, mut two] = ["one", "two"].map(|session| in_a_turn(world.agent(*host, session)));
        log(one.server("ledger"), "plan", 10);
        let recalled = two.call("ledger", "recall_checklists", json!({})).json();
        assert_eq!(recalled["recent"][0]["session"], "one", "{host}");
    }
}
