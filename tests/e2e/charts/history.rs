//! The history picture: what it counts, and where it may be written.

use std::fs;
use std::path::{Path, PathBuf};

use backchannel_testkit::{Mcp, World};
use serde_json::{Value, json};

use super::{log, retract};

/// The path and the line of counts. The picture is small unless `arguments` say otherwise, to be quick.
fn render(ledger: &mut Mcp, mut arguments: Value) -> (PathBuf, String) {
    arguments.as_object_mut().unwrap().entry("scale").or_insert(json!(1));
    let reply = ledger.call("render_history_png", arguments).ok();
    let (path, counts) = reply.split_once('\n').unwrap();
    (path.into(), counts.into())
}

fn dimensions(path: &Path) -> [u32; 2] {
    let png = fs::read(path).unwrap();
    assert!(png.starts_with(b"\x89PNG\r\n\x1a\n") && png.ends_with(b"IEND\xae\x42\x60\x82"));
    [16, 20].map(|at| u32::from_be_bytes(png[at..at + 4].try_into().unwrap()))
}

fn sign(ledger: &mut Mcp, project: &str) -> i64 {
    let signature = json!({ "channel": "signature", "text": "a", "stem": "flow", "delta": "up", "project": project });
    ledger.call("express", signature).id()
}

#[test]
fn with_no_ledger_the_default_is_a_dated_dashboard_of_ninety_days() {
    let world = World::new();
    let (path, counts) = render(&mut world.server("ledger"), json!({ "scale": null }));
    assert_eq!(counts, "0 signatures, 0 need weeks, 0 checklist series in the last 90 days");
    assert_eq!((path.parent().unwrap(), dimensions(&path)), (&*world.data.join("renders"), [1920, 1440]));
    let name = path.file_name().unwrap().to_str().unwrap();
    assert!(chrono::NaiveDateTime::parse_from_str(name, "history_%Y-%m-%dT%H-%M-%SZ.png").is_ok(), "{name}");
}

#[test]
fn pictures_made_in_one_second_do_not_replace_one_another() {
    let world = World::new();
    let mut ledger = world.server("ledger");
    let calls = [(); 4].map(|()| ledger.begin("render_history_png", json!({ "chart": "need", "scale": 1 })));
    for call in calls {
        ledger.finish(call).unwrap().ok();
    }
    assert_eq!(fs::read_dir(world.data.join("renders")).unwrap().count(), 4);
}

#[test]
fn filters_and_retractions_decide_what_is_counted() {
    let world = World::new();
    let mut ledger = world.server("ledger");
    let [_, _, withdrawn] = ["app", "site", "app"].map(|project| sign(&mut ledger, project));
    retract(&mut ledger, withdrawn);
    for key in ["a", "b", "c", "d", "e", "f"] {
        log(&mut ledger, key, 50);
    }
    let mut counts = |arguments| render(&mut ledger, arguments).1;
    assert_eq!(counts(json!({ "days": 7 })), "2 signatures, 1 need weeks, 5 checklist series in the last 7 days");
    assert_eq!(
        counts(json!({ "project": "App", "seriesKey": "f", "chart": "stems" })),
        "1 signatures, 1 need weeks, 1 checklist series in the last 90 days"
    );
}

#[test]
fn each_panel_draws_its_entries_and_drops_them_when_they_are_retracted() {
    let world = World::new();
    let mut ledger = world.server("ledger");
    let panels = |ledger: &mut Mcp| {
        ["stems", "delta", "uncertain", "need", "checklist", "calibration"].map(|chart| {
            let (path, _) = render(ledger, json!({ "chart": chart }));
            fs::read(path).unwrap()
        })
    };
    let (day, empty) = (chrono::Utc::now().date_naive(), panels(&mut ledger));
    let forecast = json!({ "channel": "confidence", "confidence": "predicted", "text": "it will pass" });
    let forecast = ledger.call("express", forecast).id();
    let hit = json!({ "channel": "confidence", "text": "it did", "correctsId": forecast, "correctsKind": "resolves", "outcome": "hit" });
    let ids = [sign(&mut ledger, "app"), log(&mut ledger, "plan", 50), ledger.call("express", hit).id()];
    assert!(panels(&mut ledger).iter().zip(&empty).all(|(full, empty)| full != empty));

    for id in ids {
        retract(&mut ledger, id);
    }
    // The heading gives the date, so pictures from either side of midnight differ.
    assert!(panels(&mut ledger) == empty || chrono::Utc::now().date_naive() != day);
}

#[test]
fn a_named_file_is_replaced_only_when_asked() {
    let world = World::new();
    let mut ledger = world.server("ledger");
    let (path, _) = render(&mut ledger, json!({ "out": "week.png", "chart": "need" }));
    assert_eq!((&path, dimensions(&path)), (&world.data.join("renders/week.png"), [960, 720]));
    fs::write(&path, "mine").unwrap();
    let again = json!({ "out": "week.png", "chart": "need", "scale": 1 });
    assert!(ledger.call("render_history_png", again).refusal().contains("`overwrite`"));
    assert_eq!(fs::read(&path).unwrap(), b"mine");
    render(&mut ledger, json!({ "out": "week.png", "chart": "need", "overwrite": true }));
    assert_eq!(dimensions(&path), [960, 720]);
    assert_eq!(fs::read_dir(world.data.join("renders")).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn overwriting_a_link_leaves_its_target_alone() {
    let world = World::new();
    let target = world.write("logo.png", "mine");
    std::os::unix::fs::symlink(&target, world.data.folder("renders").unwrap().join("link.png")).unwrap();
    render(&mut world.server("ledger"), json!({ "out": "link.png", "chart": "need", "overwrite": true }));
    assert_eq!(fs::read(target).unwrap(), b"mine");
}

#[test]
fn the_tool_refuses_paths_and_numbers_out_of_range_and_writes_nothing() {
    let world = World::new();
    let mut ledger = world.server("ledger");
    let outside = world.temp.join("a.png");
    for out in ["../a.png", "b/a.png", "b\\a.png", "C:a.png", "a.jpg", ".png", "", "a\0.png", outside.to_str().unwrap()]
    {
        assert!(ledger.call("render_history_png", json!({ "out": out })).refusal().contains("`out`"), "{out:?}");
    }
    for (argument, value) in [("days", 0), ("days", -1), ("days", 36_501), ("scale", 3), ("chart", 1)] {
        assert!(ledger.call("render_history_png", json!({ argument: value })).refusal().contains(argument));
    }
    assert!(!world.data.join("renders").exists() && !outside.exists());
}

#[test]
fn the_command_writes_where_the_person_says_and_prints_the_path() {
    let world = World::new();
    sign(&mut world.server("ledger"), "app");
    let command = ["render", "--days", "30", "--chart", "delta", "--scale", "1", "--out", "month.png"];
    let path = world.project.join("month.png");
    assert_eq!(world.cli(&command), format!("{}\n", path.display()));
    assert_eq!(dimensions(&path), [960, 720]);
    assert!(world.cli_error(&command).contains("already exists"));
    assert_eq!(
        world.cli_json(&[&command[..], &["--overwrite"]].concat()),
        json!({ "path": path, "days": 30, "signatures": 1, "need_weeks": 1, "checklist_series": 0 })
    );
    assert!(world.cli_error(&["render", "--out", "notes.txt"]).contains(".png"));
    assert!(world.cli_error(&["render", "--chart", "pie"]).contains("calibration"));
    assert!(world.cli_error(&["render", "--scale", "1", "--out", "missing/a.png"]).contains("missing"));
}
