//! The two data directories on which each case runs.

use std::fmt;
use std::fs::{self, File};
use std::sync::Mutex;

use backchannel_schema::databases::{BRANE, LEDGER};
use backchannel_testkit::World;
use tempfile::TempDir;

use crate::report::scaled;
use crate::{brane, ledger, messages};

pub const SIZES: [Size; 2] = [Size::Empty, Size::Large];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Size {
    Empty,
    /// Ten times a heavy user's year: a million entries, a million events and 100,000 messages.
    Large,
}

/// Holds the large directory as it was filled, in `filled`, and the world that has a copy of it.
static SHELF: Mutex<Option<TempDir>> = Mutex::new(None);

impl Size {
    /// A world of this size. Rows name the project, so each large one has the same path: drop one before the next.
    pub fn world(self) -> World {
        if self == Self::Empty {
            return World::new();
        }
        let mut shelf = SHELF.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let shelf = shelf.get_or_insert_with(fill);
        let world = world_on(shelf);
        world.data.create().unwrap();
        for file in [LEDGER.file, BRANE.file] {
            fs::copy(shelf.path().join("filled").join(file), world.data.join(file)).unwrap();
            // Otherwise the first case that syncs would pay for the copy.
            File::open(world.data.join(file)).unwrap().sync_all().unwrap();
        }
        world
    }

    pub fn entries(self) -> usize {
        if self == Self::Large { scaled(1_000_000) } else { 0 }
    }
}

fn world_on(shelf: &TempDir) -> World {
    let folder = tempfile::Builder::new().prefix("world").rand_bytes(0).tempdir_in(shelf);
    World::within(folder.expect("only one large world exists at a time"))
}

fn fill() -> TempDir {
    let shelf = tempfile::tempdir().unwrap();
    let world = world_on(&shelf);
    std::thread::scope(|scope| {
        scope.spawn(|| brane::seed(&world, scaled(5000) as i64, 200));
        ledger::seed(&world, Size::Large.entries() as i64);
        messages::seed(&world, scaled(100_000) as i64);
    });
    for file in [LEDGER.file, BRANE.file] {
        world.database(file).execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    }
    fs::rename(world.data.path(), shelf.path().join("filled")).unwrap();
    shelf
}

/// Deletes the large directory.
pub fn clear() {
    SHELF.lock().unwrap_or_else(std::sync::PoisonError::into_inner).take();
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if *self == Self::Empty { "empty" } else { "large" })
    }
}
