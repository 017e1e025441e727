//! The hook's only way to complain: a short log that `backchannel doctor` shows.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use backchannel_schema::{Home, Stamp};
use backchannel_text::{clip, one_line};

pub const FILE: &str = "hook.log";
const SIZE_LIMIT: u64 = 64 << 10;

/// A line for the log.
pub(crate) struct Failure {
    log: PathBuf,
    line: String,
}

impl Failure {
    pub fn new(home: &Home, part: &str, problem: &str) -> Self {
        Self { log: home.join(FILE), line: format!("{} {part}: {problem}\n", Stamp::now()) }
    }

    /// It takes no lock, and for a path of usual length no memory, so a signal's handler can call it.
    pub fn append(&self) {
        let log = File::options().create(true).append(true).open(&self.log);
        let _ = log.and_then(|mut log| log.write_all(self.line.as_bytes()));
    }
}

pub fn note(home: &Home, part: &str, problem: &str) {
    let failure = Failure::new(home, part, &one_line(&clip(problem, 400)));
    let _ = home.create();
    if fs::metadata(&failure.log).is_ok_and(|log| log.len() > SIZE_LIMIT) {
        let _ = fs::rename(&failure.log, failure.log.with_extension("log.old"));
    }
    failure.append();
}

/// What failed since then, and when, oldest first.
pub fn since(home: &Home, start: Stamp) -> Vec<(Stamp, String)> {
    let log = fs::read_to_string(home.join(FILE)).unwrap_or_default();
    let read =
        |line: &str| line.split_once(' ').and_then(|(at, what)| Some((Stamp::parse("", at).ok()?, what.to_owned())));
    log.lines().filter_map(read).filter(|(at, _)| *at >= start).collect()
}
