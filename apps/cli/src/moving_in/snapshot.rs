//! A private copy of a database that another program may be writing.
//!
//! SQLite creates and writes `-shm` and `-wal` files beside a database in WAL mode even to read it, and its `immutable`
//! mode misses all that is still in the log. So the files are copied as bytes, and only the copy is opened.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const ATTEMPTS: u32 = 50;

/// The header of a write-ahead log, which changes each time the log starts over.
const LOG_HEADER_BYTES: u64 = 32;

/// Copies `database` to `copy` as it was at one commit.
pub fn take(database: &Path, copy: &Path) -> io::Result<()> {
    // The log lies beside the real file, not beside a link to it.
    let database = database.canonicalize()?;
    for _ in 0..ATTEMPTS {
        let before = Era::of(&database)?;
        // The log comes second, so it holds each page that a checkpoint changed while the file was being copied.
        for suffix in ["", "-wal", "-journal"] {
            let mut to = File::create(with_suffix(copy, suffix))?;
            if let Some(mut from) = open_if_there(&with_suffix(&database, suffix))? {
                io::copy(&mut from, &mut to)?;
            }
        }
        if Era::of(&database)? == before {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Err(io::Error::other("it is written too often to be copied; close the sessions that use it, and try again"))
}

/// What must stay the same for the copied files to agree with one another.
#[derive(PartialEq)]
enum Era {
    /// Commits only add to this log.
    Log(Vec<u8>),
    /// There is no log, so a commit would change the file itself.
    File(u64, SystemTime),
}

impl Era {
    fn of(database: &Path) -> io::Result<Self> {
        let mut header = Vec::new();
        if let Some(log) = open_if_there(&with_suffix(database, "-wal"))? {
            log.take(LOG_HEADER_BYTES).read_to_end(&mut header)?;
        }
        let file = fs::metadata(database)?;
        Ok(if header.is_empty() { Self::File(file.len(), file.modified()?) } else { Self::Log(header) })
    }
}

fn open_if_there(path: &Path) -> io::Result<Option<File>> {
    match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        opened => opened.map(Some),
    }
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
