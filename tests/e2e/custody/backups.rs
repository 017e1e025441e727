use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use backchannel_testkit::{World, files_under, write};
use serde_json::json;

use crate::brane::client;
use crate::ledger::logged;

fn back_up(world: &World) -> String {
    let file = world.temp.join("all.zip").to_str().unwrap().to_owned();
    world.cli(&["backup", &file]);
    file
}

fn idea(text: &str) -> serde_json::Value {
    json!({ "channel": "idea", "text": text })
}

#[test]
fn a_backup_under_eight_writers_has_each_write_acknowledged_before_it_began() {
    let world = World::new();
    let (acknowledged, done) = (Mutex::new(Vec::new()), AtomicBool::new(false));
    let (file, before) = std::thread::scope(|scope| {
        for writer in 0..8 {
            let (mut server, acknowledged, done) =
                (world.server(["ledger", "brane"][writer % 2]), &acknowledged, &done);
            scope.spawn(move || {
                for text in (0..).map(|n| format!("w{writer}n{n}x")).take_while(|_| !done.load(Ordering::Relaxed)) {
                    match writer % 2 {
                        0 => server.call("express", idea(&text)).ok(),
                        _ => server.call("narrate", json!({ "say": text, "wait": false })).ok(),
                    };
                    acknowledged.lock().unwrap().push(text);
                }
            });
        }
        while acknowledged.lock().unwrap().len() < 100 {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        let before = acknowledged.lock().unwrap().clone();
        let file = std::panic::catch_unwind(|| back_up(&world));
        done.store(true, Ordering::Relaxed);
        (file.unwrap(), before)
    });
    let other = World::new();
    other.cli(&["restore", &file]);
    let all =
        |file, select| -> String { other.database(file).query_row(select, [], |row| row.get(0)).unwrap_or_default() };
    let restored = all("backchannel.sqlite3", "SELECT group_concat(text) FROM entries")
        + &all("brane.sqlite3", "SELECT group_concat(content) FROM events");
    assert!(before.iter().all(|text| restored.contains(text)));
    other.assert_sound();
}

#[test]
fn the_dwelling_the_desk_and_attachments_move_into_another_home() {
    let world = World::new();
    world.switch_all_on();
    world.server("dwelling").call("dwell", json!({ "op": "keep", "kind": "quote", "title": "t", "body": "kept" })).ok();
    write(&world.home.join("desk/card/card.html"), "a card");
    write(&world.home.join("private"), "not ours");
    std::os::unix::fs::symlink(world.home.join("private"), world.home.join("desk/link")).unwrap();
    let attachment = world.write("a.txt", "attached");
    client(&world).0.call("narrate", json!({ "say": "findable", "payloads": [attachment], "wait": false })).ok();
    let file = back_up(&world);
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(world.cli_error(&["backup", &file]).contains("exists already"));
    let kept = fs::read(&file).unwrap();
    drop(world);

    let other = World::new();
    other.cli(&["restore", other.write("all.zip", kept).to_str().unwrap()]);
    assert!(
        other.cli(&["dwelling"]).contains("kept") && other.cli(&["memory", "search", "findable"]).contains("findable")
    );
    assert_eq!(other.cli(&["config", "get", "desk.path"]).trim(), other.home.join("desk").to_str().unwrap());
    assert_eq!(files_under(&other.home.join("desk")), [other.home.join("desk/card/card.html")]);
    assert_eq!(fs::read(&files_under(&other.data.join("payloads"))[0]).unwrap(), b"attached");
    let mode: String = other.database("brane.sqlite3").query_row("PRAGMA journal_mode", [], |row| row.get(0)).unwrap();
    assert_eq!(mode, "wal");
}

#[test]
fn restoring_over_data_needs_a_yes_keeps_a_copy_and_suits_a_running_server() {
    let world = World::new();
    let mut ledger = world.server("ledger");
    ledger.call("express", idea("old")).ok();
    let file = back_up(&world);
    ledger.call("express", idea("newer")).ok();
    assert!(world.cli_error(&["restore", &file]).contains("--yes"));
    assert_eq!(logged(&world, &["text"]), ["old", "newer"]);

    world.cli(&["restore", &file, "--yes"]);
    ledger.call("express", idea("next")).ok();
    assert_eq!(logged(&world, &["text"]), ["old", "next"]);
    let [copy] = &world
        .files_holding("newer")
        .into_iter()
        .filter(|path| path.starts_with(world.data.join("backups")))
        .collect::<Vec<_>>()[..]
    else {
        panic!("no copy of what was replaced");
    };
    assert!(copy.ends_with("backchannel.sqlite3"));
}

#[test]
fn a_damaged_ledger_is_restored_and_a_damaged_backup_changes_nothing() {
    let world = World::new();
    world.server("ledger").call("express", idea("old")).ok();
    let file = back_up(&world);
    let whole = fs::read(&file).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 0xff;
    for bytes in [&whole[..whole.len() / 2], &flipped, b"no zip"] {
        let broken = world.write("broken.zip", bytes);
        assert!(world.cli_error(&["restore", broken.to_str().unwrap(), "--yes"]).contains("broken.zip"));
        assert!(!world.data.join("backups").exists());
    }
    fs::remove_dir_all(world.data.path()).unwrap();
    write(&world.data.join("backchannel.sqlite3"), "rubbish ".repeat(999));
    world.cli(&["restore", &file, "--yes"]);
    assert_eq!(logged(&world, &["text"]), ["old"]);
    assert_eq!(world.files_holding("rubbish").len(), 1);
}

#[test]
fn a_stray_file_that_a_file_manager_added_to_a_backup_is_passed_over() {
    let world = World::new();
    world.server("ledger").call("express", idea("old")).ok();
    let file = back_up(&world);
    let mut zip = zip::ZipWriter::new_append(fs::File::options().read(true).write(true).open(&file).unwrap()).unwrap();
    zip.start_file("dwelling/.DS_Store", zip::write::SimpleFileOptions::default()).unwrap();
    std::io::Write::write_all(&mut zip, b"not a database").unwrap();
    zip.finish().unwrap();
    let other = World::new();
    other.cli(&["restore", &file]);
    assert_eq!(logged(&other, &["text"]), ["old"]);
}
