//! Keeping a job to one process at a time. The system frees the lock of a process that dies.

use std::fs::{File, TryLockError};
use std::path::Path;

use backchannel_schema::{Error, Result};

/// Held until it is dropped.
pub(crate) struct Lock(#[expect(dead_code, reason = "closing it unlocks")] File);

impl Lock {
    pub fn wait(path: &Path) -> Result<Self> {
        let file = open(path)?;
        file.lock().map(|()| Self(file)).map_err(|error| Error::file(path, error))
    }

    /// `None` if another holds it.
    pub fn attempt(path: &Path) -> Result<Option<Self>> {
        let file = open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(Error::file(path, error)),
        }
    }
}

fn open(path: &Path) -> Result<File> {
    File::options().write(true).create(true).truncate(false).open(path).map_err(|error| Error::file(path, error))
}

/// For a process that is about to take a lock again. Those who wait for SQLite's try every 2 ms, and would never get it.
pub(crate) fn give_way() {
    std::thread::sleep(std::time::Duration::from_millis(3));
}
