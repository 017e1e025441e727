//! Each database in turn is rubbish, has lost its pages, or is of a newer format.

use std::fs;
use std::path::{Path, PathBuf};

use backchannel_schema::databases::{AUDIO, BRANE, LEDGER, SEARCH};
use backchannel_schema::{Database, Store};
use backchannel_testkit::{SERVERS, World, run};
use serde_json::json;

use super::{EVERYWHERE, Receipts, Writer, all_on, let_through, write_everywhere};

const PAGE: usize = 4096;

/// Each harm, with a word that the complaint must hold.
type Harm = (fn(&mut Vec<u8>), &'static str);

const HARMS: [Harm; 4] = [
    (|bytes| bytes.fill(b'x'), "damaged"),
    (|bytes| bytes[PAGE..].fill(0xAA), "damaged"),
    (|bytes| bytes.truncate(PAGE + 100), "damaged"),
    // The header's `user_version`.
    (|bytes| bytes[63] = 99, "newer"),
];

/// While the file is harmed, the writers that `need` it are refused, as is `command`. The others go on.
fn each_harm(path_in: impl Fn(&World) -> PathBuf, harms: &[Harm], need: &[&str], command: &[&str]) {
    let (world, receipts) = (all_on(World::new()), Receipts::default());
    write_everywhere(&world, &receipts);
    world.cli(&["memory", "index"]);
    Store::new(&world.data, &AUDIO).read(|_| Ok(())).unwrap();
    let path = path_in(&world);
    let name = path.file_name().unwrap().to_str().unwrap();
    let (whole, mut expected) = (settled(&path), 2 * EVERYWHERE);

    for (harm, word) in harms {
        let mut harmed = whole.clone();
        harm(&mut harmed);
        fs::write(&path, &harmed).unwrap();
        let assert_named = |text: String| assert!(text.contains(name) && text.contains(word), "{word}: {text}");

        assert!(SERVERS.iter().all(|name| world.server(name).greeting.is_object()));
        // With no settings to read, there is no dwelling and no desk.
        let is_on = |writer: &Writer| name != LEDGER.file || !["dwelling", "desk"].contains(&writer.name);
        for mut writer in Writer::each(&world).into_iter().filter(is_on) {
            if need.contains(&writer.name) {
                assert_named(writer.write(&receipts).refusal());
            } else {
                writer.write(&receipts).ok();
                expected += 1;
            }
        }
        world.server("charts").call("render_glyph", json!({ "form": "stars", "score": 3 })).ok();
        let_through(&world, &format!("turn{expected}"));
        assert_named(world.cli_error(command));
        let doctor = run(world.command("backchannel").args(["doctor", "--json"]), b"");
        assert_eq!(doctor.status.code(), Some(1), "{word}: {doctor:?}");
        assert!(String::from_utf8(doctor.stdout).unwrap().contains(name));
        let logged = fs::metadata(format!("{}-wal", path.display())).map_or(0, |log| log.len());
        assert!(fs::read(&path).unwrap() == harmed && logged == 0, "{word}: the file was changed");
    }
    fs::write(&path, whole).unwrap();
    write_everywhere(&world, &receipts);
    world.cli(command);
    assert_eq!(receipts.assert_honoured(&world), expected);
}

/// The bytes of a database, with its log folded in.
fn settled(path: &Path) -> Vec<u8> {
    rusqlite::Connection::open(path).unwrap().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    fs::read(path).unwrap()
}

fn ours(database: &Database) -> impl Fn(&World) -> PathBuf {
    |world| world.data.join(database.file)
}

#[test]
fn a_bad_ledger_is_named_and_left_alone() {
    each_harm(ours(&LEDGER), &HARMS, &["ledger", "messages"], &["log"]);
}

#[test]
fn a_bad_brane_is_named_and_left_alone() {
    each_harm(ours(&BRANE), &HARMS, &["brane"], &["tail"]);
}

#[test]
fn a_bad_search_index_is_named_and_left_alone() {
    each_harm(ours(&SEARCH), &HARMS, &[], &["memory", "search", "mark2x"]);
}

#[test]
fn a_bad_audio_log_is_named_and_left_alone() {
    each_harm(ours(&AUDIO), &HARMS, &[], &["audio", "log"]);
}

/// It keeps its format's number in a table, and the dwelling's own tests cover a newer one.
#[test]
fn a_bad_dwelling_is_named_and_left_alone() {
    each_harm(|world| world.home.join("dwelling/dwelling.sqlite3"), &HARMS[..3], &["dwelling"], &["dwelling"]);
}
