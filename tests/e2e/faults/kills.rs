//! SIGKILL at any moment.

use std::fs;
use std::io::Write;
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use backchannel_schema::databases::{BRANE, LEDGER, SEARCH};
use backchannel_schema::{Database, Stamp, Store};
use backchannel_testkit::World;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::json;

use super::{
    EVERYWHERE, KEEPERS, Receipts, Writer, all_on, count, questions, spawn_cli, take_turn, turn_of, write_everywhere,
};
use crate::moving_in::original;

const PROCESSES: usize = 32;
const IMPORT: [&str; 2] = ["import", "self-expression"];
const INDEX: [&str; 2] = ["memory", "index"];
const IMPORTED: &str = "entries WHERE source = 'import'";

static FIRST_FORMAT: Database = Database { file: LEDGER.file, migrations: &[LEDGER.migrations[0]] };

fn numbers(rows: usize) -> String {
    format!("WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows})")
}

/// A world with every feature on, whose ledger is of the first format and has this many long entries.
fn with_old_ledger(entries: usize) -> World {
    let world = all_on(World::new());
    let current = world.temp.join("current.sqlite3");
    world.database(LEDGER.file).execute("VACUUM INTO ?", [current.to_str()]).unwrap();
    fs::remove_dir_all(world.data.path()).unwrap();
    let fill = format!(
        "{} INSERT INTO entries (uuid, ts_ms, utc_offset_minutes, source, session, channel, text, plugin_version)
         SELECT i, ?1, 0, 'tool', 'old', 'idea', 'w' || i || ' ' || hex(randomblob(90)), '0' FROM n",
        numbers(entries)
    );
    Store::new(&world.data, &FIRST_FORMAT).write(|ledger| Ok(ledger.execute(&fill, [Stamp::now()])?)).unwrap();
    let ledger = world.database(LEDGER.file);
    ledger.execute("ATTACH ? AS current", [current.to_str()]).unwrap();
    ledger.execute_batch("INSERT INTO config SELECT * FROM current.config").unwrap();
    world
}

fn add_original(world: &World, entries: usize) {
    let fill = format!("{} INSERT INTO entries (text) SELECT hex(randomblob(900)) FROM n", numbers(entries));
    original::log(&world.home.join(".self-expression"), 9).execute_batch(&fill).unwrap();
}

/// Whatever was cut short is finished by running it again, with nothing missing and nothing twice.
fn finish_and_count(world: &World, old: usize, original: usize) {
    world.cli(&IMPORT);
    world.cli(&INDEX);
    assert_eq!(count(world, LEDGER.file, "entries WHERE session = 'old' AND source = 'tool'"), old);
    assert_eq!(count(world, LEDGER.file, IMPORTED), original);
    let indexed = count(world, SEARCH.file, "documents");
    for suffix in ["", "-wal", "-shm"] {
        let file = format!("{}{suffix}", SEARCH.file);
        let _ = fs::rename(world.data.join(&file), world.temp.join(&file));
    }
    world.cli(&INDEX);
    assert_eq!(indexed, count(world, SEARCH.file, "documents"), "the index differs from one built in one go");
    assert!(indexed >= old);
}

/// Kills a command as soon as this file of the data directory has grown past `bytes`. Returns whether that was in time.
fn kill_at(world: &World, arguments: &[&str], file: &str, bytes: u64) -> bool {
    let mut child = spawn_cli(world, arguments);
    while child.try_wait().unwrap().is_none() {
        if fs::metadata(world.data.join(file)).is_ok_and(|file| file.len() > bytes) {
            child.kill().unwrap();
        }
        std::thread::sleep(Duration::from_micros(200));
    }
    child.wait().unwrap().code().is_none()
}

#[test]
fn a_migration_an_import_and_an_index_that_are_killed_halfway_are_finished_later() {
    let (old, original) = (10_000, 3000);
    let (world, receipts) = (with_old_ledger(old), Receipts::default());
    add_original(&world, original);
    let backup = format!("backups/format-1-{}", LEDGER.file);

    assert!(kill_at(&world, &["upgrade"], &format!("{backup}.part"), 0));
    // The migration itself follows the backup within milliseconds, so this one may come too late.
    kill_at(&world, &["upgrade"], &backup, 0);
    write_everywhere(&world, &receipts);
    assert_eq!(count(&world, &backup, "entries"), old);

    assert!(kill_at(&world, &IMPORT, &format!("{}-wal", LEDGER.file), 1 << 20));
    assert!([0, original].contains(&count(&world, LEDGER.file, IMPORTED)));
    write_everywhere(&world, &receipts);

    assert!(kill_at(&world, &INDEX, &format!("{}-wal", SEARCH.file), 200 << 10));
    write_everywhere(&world, &receipts);

    finish_and_count(&world, old, original);
    assert_eq!(receipts.assert_honoured(&world), 3 * EVERYWHERE);
}

/// One of the crowd, who starts a new process each time that the last is killed.
struct Member<'a> {
    world: &'a World,
    receipts: &'a Receipts,
    kills: &'a AtomicUsize,
    dice: TestRunner,
}

impl Member<'_> {
    fn roll(&mut self, sides: u64) -> u64 {
        (0..sides).new_tree(&mut self.dice).unwrap().current()
    }

    fn pause(&mut self, most_millis: u64) {
        std::thread::sleep(Duration::from_micros(self.roll(most_millis * 1000)));
    }

    fn kill_soon(&mut self, mut child: Child, most_millis: u64) {
        self.pause(most_millis);
        child.kill().unwrap();
        match child.wait().unwrap().code() {
            Some(code) => assert_eq!(code, 0),
            None => drop(self.kills.fetch_add(1, Ordering::Relaxed)),
        }
    }

    fn live_once(&mut self, number: usize) {
        let world = self.world;
        match number {
            0 => self.kill_soon(spawn_cli(world, &IMPORT), 1000),
            1 | 2 => self.kill_soon(spawn_cli(world, &INDEX), 1000),
            3 => self.kill_soon(spawn_cli(world, &["upgrade"]), 200),
            4..8 => {
                take_turn(world, self.receipts);
                let mut hook = world.command("hook");
                let mut hook = hook.arg("codex").stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
                let _ = hook.stdin.take().unwrap().write_all(turn_of(world, "cut")[number % 2].as_bytes());
                self.kill_soon(hook, 50);
            }
            _ => {
                // A desk takes 200 open questions, and each of its four writers may add ten more.
                let has_room = |name: &&str| *name != "desk" || questions(world).len() < 150;
                let name = Some(KEEPERS[number % KEEPERS.len()]).filter(has_room).unwrap_or("ledger");
                self.write_until_killed(Writer::start(world, name))
            }
        }
    }

    fn write_until_killed(&mut self, mut writer: Writer) {
        for _ in 0..=self.roll(8) {
            writer.write(self.receipts).ok();
            self.pause(100);
        }
        if writer.name == "brane" {
            writer.server.call("narrative_search", json!({ "query": "w1" })).ok();
        }
        let last = writer.write_while(self.receipts, |server| {
            self.pause(3);
            server.kill();
        });
        assert!(last.as_ref().is_none_or(|reply| !reply.is_error), "{last:?}");
        self.kills.fetch_add(1, Ordering::Relaxed);
    }
}

fn crowd(length: Duration) {
    let (old, original) = (500, 200);
    let (world, receipts, kills) = (&with_old_ledger(old), &Receipts::default(), &AtomicUsize::new(0));
    add_original(world, original);
    let end = Instant::now() + length;
    std::thread::scope(|scope| {
        for number in 0..PROCESSES {
            scope.spawn(move || {
                let seeded = ProptestConfig { rng_seed: RngSeed::Fixed(number as u64), ..Default::default() };
                let mut member = Member { world, receipts, kills, dice: TestRunner::new(seeded) };
                member.live_once(number);
                while Instant::now() < end {
                    member.live_once(number);
                }
            });
        }
    });
    write_everywhere(world, receipts);
    finish_and_count(world, old, original);
    let (acknowledged, kills) = (receipts.assert_honoured(world), kills.load(Ordering::Relaxed));
    println!("{acknowledged} acknowledged writes, {kills} kills; the hook logged:\n{}", world.hook_failures());
    assert!(acknowledged >= 24 && kills >= 24 && !world.hook_failures().contains("a bug"));
    let gaps = "narratives WHERE last_seq != (SELECT count(*) FROM events WHERE narrative = narratives.id)";
    assert_eq!(count(world, BRANE.file, gaps), 0);
}

#[test]
fn thirty_two_mixed_processes_that_are_killed_at_random_lose_nothing() {
    crowd(Duration::from_secs(3));
}

#[test]
#[ignore = "takes a minute"]
fn soak_thirty_two_mixed_processes_for_a_minute() {
    crowd(Duration::from_secs(60));
}
