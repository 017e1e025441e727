//! What an import must leave alone.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use backchannel_testkit::{World, run, write};
use serde_json::json;

use super::{IMPORT, directory, import, original, select, with_original};
use crate::consent::overrides;
use crate::ledger::logged;

const ONE_ENTRY: &str = "INSERT INTO entries (text) VALUES ('theirs')";

/// Each file's bytes and time of change, and the directory's own time.
fn state(directory: &Path) -> BTreeMap<PathBuf, (SystemTime, Option<Vec<u8>>)> {
    let paths = fs::read_dir(directory).unwrap().map(|file| file.unwrap().path()).chain([directory.into()]);
    paths.map(|path| (path.clone(), (path.metadata().unwrap().modified().unwrap(), fs::read(path).ok()))).collect()
}

#[test]
fn the_source_is_untouched_whether_or_not_it_is_open() {
    for is_open in [true, false] {
        let (world, log) = with_original(7, ONE_ENTRY);
        log.execute_batch("BEGIN IMMEDIATE; INSERT INTO entries (text) VALUES ('uncommitted')").unwrap();
        let _log = is_open.then_some(log);
        let before = state(&directory(&world));
        assert_eq!(before.contains_key(&directory(&world).join("log.sqlite3-wal")), is_open);
        assert_eq!(import(&world), ["1 entries"]);
        assert!(state(&directory(&world)) == before);
        assert_eq!(fs::read_dir(&world.temp).unwrap().count(), 0);
    }
}

#[test]
fn a_source_with_a_rollback_journal_is_read_as_of_its_last_commit() {
    let (world, log) = with_original(1, &format!("PRAGMA journal_mode = DELETE; {ONE_ENTRY}"));
    log.execute_batch("BEGIN; UPDATE entries SET text = 'uncommitted'").unwrap();
    log.cache_flush().unwrap();
    import(&world);
    assert_eq!(logged(&world, &["text"]), ["theirs"]);
}

#[test]
fn a_source_that_is_being_written_and_checkpointed_arrives_in_whole_commits() {
    let (world, log) = with_original(7, "PRAGMA wal_autocheckpoint = 30");
    let done = &AtomicBool::new(false);
    let (outputs, written) = std::thread::scope(|scope| {
        let writer = scope.spawn(move || {
            let commit =
                "BEGIN; INSERT INTO entries (text) VALUES ('x'); INSERT INTO turn_context DEFAULT VALUES; COMMIT";
            let commits = (0..3000).take_while(|_| !done.load(Ordering::Relaxed)).inspect(|_| {
                log.execute_batch(commit).unwrap();
                std::thread::sleep(std::time::Duration::from_millis(2));
            });
            commits.count()
        });
        let outputs: Vec<_> =
            (0..8).map(|_| run(world.command("backchannel").args(IMPORT).arg("--json"), b"")).collect();
        done.store(true, Ordering::Relaxed);
        (outputs, writer.join().unwrap())
    });
    for output in outputs {
        let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        assert_eq!(report["counts"]["entries"], report["counts"]["turns"]);
    }
    import(&world);
    assert_eq!(select(&world, "SELECT uuid FROM entries").len(), written);
}

#[test]
fn imports_that_race_add_each_row_once_and_an_erased_row_stays_erased() {
    let (world, _log) = with_original(7, ONE_ENTRY);
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| import(&world)))));
    assert_eq!(logged(&world, &["text"]), ["theirs"]);
    world.configure("retention.days", "1");
    drop(world.server("ledger"));
    assert!(world.cli(&IMPORT).starts_with("Nothing new"));
    assert!(logged(&world, &["text"]).is_empty());
}

#[test]
fn one_unreadable_row_is_named_and_nothing_of_its_database_arrives() {
    for (fault, named) in [
        ("INSERT INTO entries (text, channel) VALUES ('x', 'gossip')", "entries #2, `channel`"),
        ("INSERT INTO messages (audience, text, ts_utc) VALUES ('user', 'x', 'soon')", "messages #1, `ts_utc`"),
    ] {
        let good = "INSERT INTO config (key, value) VALUES ('gifts.enabled', 'true')";
        let (world, _log) = with_original(7, &[ONE_ENTRY, good, fault].join(";"));
        let complaint = world.cli_error(&IMPORT);
        assert!(complaint.contains("nothing was imported") && complaint.contains(named), "{complaint}");
        assert!(logged(&world, &["text"]).is_empty() && overrides(&world).is_empty());
    }
}

#[test]
fn a_damaged_audio_log_does_not_hold_back_the_ledger() {
    let (world, _log) = with_original(7, ONE_ENTRY);
    write(&directory(&world).join("audio.sqlite3"), "rubbish ".repeat(999));
    assert!(world.cli_error(&IMPORT).contains(".self-expression/audio.sqlite3"));
    assert_eq!(logged(&world, &["text"]), ["theirs"]);
}

#[test]
fn what_retention_would_delete_is_refused() {
    let (world, _log) = with_original(7, ONE_ENTRY);
    world.configure("retention.days", "1");
    assert!(
        world.cli_error(&IMPORT).contains("retention.days is 1, which would delete entries that go back to 2026-01-02")
    );
    assert!(logged(&world, &["text"]).is_empty());
    world.configure("retention.days", "0");
    assert_eq!(import(&world), ["1 entries"]);

    world.configure("retention.days", "1");
    let strike = "INSERT INTO strikes (kind, played_volume, ceiling, outcome) VALUES ('strike', 0, 0, 'refused')";
    original::audio(&directory(&world)).execute_batch(strike).unwrap();
    assert!(world.cli_error(&IMPORT).contains("would delete sounds"));
}

#[test]
fn an_imported_entry_is_never_shared_however_recent() {
    let (world, _log) = with_original(7, "INSERT INTO entries (text, ts_utc) VALUES ('x', '2099-01-01T00:00:00.000Z')");
    world.configure("share.enabled", "true");
    assert_eq!(import(&world), ["1 entries"]);
    let mut ledger = world.server("ledger");
    assert_eq!(ledger.call("share", json!({ "op": "status" })).json()["eligible_rows"], 0);
    assert_eq!(ledger.call("share", json!({ "op": "preview" })).json()["rows"], json!([]));
}

#[test]
fn the_privacy_keys_of_either_side_bind_what_arrives() {
    let (world, _log) = with_original(
        7,
        "INSERT INTO config (key, value) VALUES ('privacy.store_quotes', 'false');
         INSERT INTO entries (text, cwd, project, git_branch, anchor_kind, anchor_quote)
            VALUES ('kept', '/private', 'private', 'private', 'prompt', 'private');
         INSERT INTO turn_context (cwd, git_branch, prompt_len) VALUES ('/private', 'private', 7)",
    );
    world.configure("privacy.store_cwd", "false");
    world.configure("privacy.store_prompt_len", "false");
    import(&world);
    let stored: Vec<u8> = state(world.data.path()).into_values().filter_map(|(_, bytes)| bytes).flatten().collect();
    let stored = String::from_utf8_lossy(&stored);
    assert!(stored.contains("kept") && !stored.contains("private"));
    assert_eq!(select(&world, "SELECT typeof(prompt_len) FROM turns"), ["null"]);
}

#[test]
fn the_directory_is_the_argument_or_the_variable_and_must_be_the_originals() {
    let mut world = World::new();
    assert!(world.cli_error(&IMPORT).contains(".self-expression"));
    write(&world.project.join("log.sqlite3"), "");
    assert!(world.cli_error(&[IMPORT[0], IMPORT[1], "."]).contains("no table `entries`"));
    assert!(!world.data.path().exists());

    let elsewhere = world.home.join("my #1 data?");
    original::log(&elsewhere, 1).execute_batch(ONE_ENTRY).unwrap();
    world.set_env("SELF_EXPRESSION_HOME", &elsewhere);
    assert_eq!(import(&world), ["1 entries"]);
    world.set_env("BACKCHANNEL_HOME", &elsewhere);
    assert!(world.cli_error(&IMPORT).contains("own data directory"));
}
