//! The hook's only way to complain: a short log that `backchannel doctor` shows.

use std::fs::{self, File};
use std::io::Write;

use backchannel_schema::{Home, Stamp};
use backchannel_text::{clip, one_line};

pub const FILE: &str = "hook.log";
const SIZE_LIMIT: u64 = 64 << 10;

pub fn note(home: &Home, part: &str, problem: &str) {
    let path = home.join(FILE);
    let _ = home.create();
    if fs::metadata(&path).is_ok_and(|log| log.len() > SIZE_LIMIT) {
        let _ = fs::rename(&path, path.with_extension("log.old"));
    }
    let line = format!("{} {part}: {}\n", Stamp::now(), one_line(&clip(problem, 400)));
    let _ = File::options().create(true).append(true).open(path).and_then(|mut log| log.write_all(line.as_bytes()));
}

/// What failed since then, and when, oldest first.
pub fn since(home: &Home, start: Stamp) -> Vec<(Stamp, String)> {
    let log = fs::read_to_string(home.join(FILE)).unwrap_or_default();
    let read =
        |line: &str| line.split_once(' ').and_then(|(at, what)| Some((Stamp::parse("", at).ok()?, what.to_owned())));
    log.lines().filter_map(read).filter(|(at, _)| *at >= start).collect()
}
