//! A beacon as a locked file, where there are no named pipes. To wake its holder is to change its modification time.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

const LOOK_EVERY: Duration = Duration::from_millis(50);

pub fn hold(path: &Path) -> io::Result<File> {
    let file = File::create_new(path)?;
    file.lock()?;
    file.set_modified(SystemTime::UNIX_EPOCH)?;
    Ok(file)
}

/// `None` if nobody holds it.
pub fn reach(path: &Path) -> io::Result<Option<File>> {
    let file = File::options().write(true).open(path)?;
    match file.try_lock_shared() {
        Ok(()) => Ok(None),
        Err(TryLockError::WouldBlock) => Ok(Some(file)),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

pub fn wake(file: &File) {
    let _ = file.set_modified(SystemTime::now());
}

pub fn wait(file: &File, limit: Duration) -> bool {
    let started = Instant::now();
    loop {
        if file.metadata().and_then(|found| found.modified()).is_ok_and(|time| time != SystemTime::UNIX_EPOCH) {
            return file.set_modified(SystemTime::UNIX_EPOCH).is_ok();
        }
        match limit.checked_sub(started.elapsed()) {
            Some(left) => std::thread::sleep(left.min(LOOK_EVERY)),
            None => return false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_wakes_once_and_is_reached_only_while_held() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("beacon");
        let held = hold(&path).unwrap();
        assert!(!wait(&held, Duration::ZERO));
        wake(&reach(&path).unwrap().unwrap());
        assert_eq!([wait(&held, Duration::ZERO), wait(&held, Duration::ZERO)], [true, false]);
        drop(held);
        assert!(reach(&path).unwrap().is_none());
    }
}
