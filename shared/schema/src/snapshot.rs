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
    take_with(database, copy, copy_file)
}

fn take_with(
    database: &Path,
    copy: &Path,
    mut copy_file: impl FnMut(&Path, &Path) -> io::Result<()>,
) -> io::Result<()> {
    // The log lies beside the real file, not beside a link to it.
    let database = database.canonicalize()?;
    for _ in 0..ATTEMPTS {
        let before = Era::of(&database)?;
        // The log comes second, so it holds each page that a checkpoint changed while the file was being copied.
        for suffix in ["", "-wal", "-journal"] {
            copy_file(&with_suffix(&database, suffix), &with_suffix(copy, suffix))?;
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

/// A missing file is copied as an empty one. Unlike `fs::copy`, this does not make the copy read-only if its source is.
fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    let mut to = File::create(to)?;
    open_if_there(from)?.map_or(Ok(()), |mut from| io::copy(&mut from, &mut to).map(drop))
}

fn open_if_there(path: &Path) -> io::Result<Option<File>> {
    match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        opened => opened.map(Some),
    }
}

/// The name of a file that SQLite keeps beside a database.
pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

#[cfg(test)]
mod tests {
    use rusqlite::Connection;

    use super::*;

    #[test]
    fn a_checkpoint_between_copying_the_file_and_its_log_loses_nothing() {
        for mode in ["PASSIVE", "RESTART", "TRUNCATE"] {
            let folder = tempfile::tempdir().unwrap();
            let [database, copy] = ["theirs", "copy"].map(|name| folder.path().join(name));
            let writer = Connection::open(&database).unwrap();
            writer.execute_batch("PRAGMA journal_mode = WAL; CREATE TABLE a AS SELECT 1; CREATE TABLE b (n)").unwrap();
            let mut meddling = Some(format!("PRAGMA wal_checkpoint({mode}); INSERT INTO b VALUES (2)"));
            let taken = take_with(&database, &copy, |from, to| {
                copy_file(from, to).map(|()| writer.execute_batch(&meddling.take().unwrap_or_default()).unwrap())
            });
            taken.unwrap();
            let row = Connection::open(copy).unwrap().query_row("SELECT * FROM a, b", [], |row| row.try_into());
            assert_eq!(row.ok(), Some((1, 2)), "{mode}");
        }
    }
}
