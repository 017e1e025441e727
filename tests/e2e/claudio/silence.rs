//! All that holds without a device, and in a build that can't play.

use std::fs::{self, File};

use backchannel_schema::Stamp;
use backchannel_testkit::{Mcp, World};
use chrono::TimeDelta;
use serde_json::json;

use super::{logged, sounding, strike};

#[test]
fn by_default_there_are_no_tools_and_no_files() {
    let world = World::new();
    let mut server = world.server("claudio");
    assert!(server.tools().is_empty());
    assert_eq!(strike(&mut server, "spark", None).refusal(), "not played: sound is off (audio.enabled)");
    assert_eq!(logged(&world, "id"), json!([]));
    assert!(world.cli_error(&["audio", "audition"]).contains("audio.enabled true"));
    assert!(!world.data.path().exists());
}

#[test]
fn consent_is_checked_on_each_call() {
    let world = sounding();
    let mut server = world.server("claudio");
    let offered = |names: &'static [&'static str]| if cfg!(feature = "audio") { names } else { &[] };
    assert_eq!(server.tool_names(), offered(&["strike", "audition", "say"]));
    world.configure("audio.tts_local", "false");
    assert_eq!(server.tool_names(), offered(&["strike", "audition"]));
    assert!(server.call("say", json!({ "text": "hello" })).refusal().contains("audio.tts_local"));
    world.configure("audio.enabled", "false");
    assert!(strike(&mut server, "spark", None).refusal().contains("audio.enabled"));
    assert_eq!(logged(&world, "outcome"), json!(["refused", "refused"]));
}

#[test]
fn a_ceiling_variable_that_makes_no_sense_silences_everything() {
    let mut world = sounding();
    world.set_env("CLAUDIO_VOLUME_CEILING", "loud");
    let (mut command, complaints) = (world.command("claudio"), world.temp.join("stderr"));
    command.stderr(File::create(&complaints).unwrap());
    let mut server = Mcp::spawn(command).initialized("test-client");
    for tool in ["strike", "audition", "say"] {
        let refusal = server.call(tool, json!({ "leitmotif": "attention", "text": "hello" })).refusal();
        assert!(refusal.contains("the ceiling is 0 (CLAUDIO_VOLUME_CEILING)"), "{refusal}");
    }
    assert_eq!(fs::read_to_string(complaints).unwrap().lines().count(), 1);
}

#[test]
fn quiet_hours_follow_the_local_clock() {
    let mut world = sounding();
    let [from, to] = [8, 10].map(|hours| Stamp::now().plus(TimeDelta::hours(hours)).utc().format("%H:%M"));
    world.configure("audio.quiet_hours", &format!("{from}-{to}"));
    world.configure("audio.hourly_budget_attention", "0");
    assert!(strike(&mut world.server("claudio"), "attention", None).refusal().contains("budget"));
    world.set_env("TZ", "JST-9");
    assert!(strike(&mut world.server("claudio"), "attention", None).refusal().contains("quiet hours"));
}

#[test]
#[cfg(any(target_os = "linux", not(feature = "audio")))]
fn with_no_way_to_play_the_error_is_clear_recorded_and_spends_nothing() {
    let world = sounding();
    let mut server = world.server("claudio");
    let cause = if cfg!(feature = "audio") { "no audio device" } else { "this build can't play" };
    for _ in 0..2 {
        let refusal = strike(&mut server, "session-open", None).refusal();
        assert!(refusal.contains(cause), "{refusal}");
    }
    assert_eq!(logged(&world, "outcome"), json!(["error", "error"]));
    assert!(world.cli(&["audio", "log"]).contains(&format!("error   session-open: {cause}")));
    assert!(world.cli_error(&["audio", "audition", "spark"]).contains(cause));
}

#[test]
fn a_bad_argument_is_named_and_is_no_attempt() {
    let world = sounding();
    let server = &mut world.server("claudio");
    assert!(strike(server, "fanfare", None).refusal().contains("need-blocked, spark"));
    for volume in [-1, 101, i64::MAX] {
        assert!(strike(server, "spark", Some(volume)).refusal().contains("`volume`"));
    }
    for text in [" ".to_owned(), "a".repeat(401)] {
        assert!(server.call("say", json!({ "text": text })).refusal().contains("`text`"));
    }
    assert_eq!(logged(&world, "id"), json!([]));
}

#[test]
fn only_retention_removes_an_attempt() {
    let world = sounding();
    world.configure("audio.volume_ceiling", "0");
    strike(&mut world.server("claudio"), "spark", None).refusal();
    let audio = world.database("audio.sqlite3");
    let old = "INSERT INTO strikes (uuid, ts_ms, kind, played_volume, ceiling, outcome, plugin_version)
        VALUES ('u', ?, 'say', 1, 1, 'played', '0')";
    audio.execute(old, [Stamp::now().days_before(31)]).unwrap();
    for change in ["DELETE FROM strikes", "UPDATE strikes SET text = 'x'"] {
        assert!(audio.execute(change, []).unwrap_err().to_string().contains("append-only"));
    }
    world.server("claudio");
    assert_eq!(logged(&world, "kind"), json!(["say", "strike"]));
    world.configure("retention.days", "30");
    world.server("claudio");
    assert_eq!(logged(&world, "kind"), json!(["strike"]));
}

#[test]
#[cfg(target_os = "linux")]
fn no_other_program_needs_alsa() {
    let servers = backchannel_cli::servers();
    for name in servers.iter().map(|server| server.name).chain(["backchannel", "backchannel-hook"]) {
        let needs = std::process::Command::new("ldd").arg(backchannel_testkit::binary(name)).output().unwrap().stdout;
        let needs = String::from_utf8(needs).unwrap();
        assert!(needs.contains("libc."), "{name}");
        assert_eq!(needs.contains("libasound"), cfg!(feature = "audio") && name == "backchannel-claudio", "{name}");
    }
}
