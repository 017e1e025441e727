//! Waking a waiter in another process.
//!
//! A waiter hangs a [`Bell`] for the narratives that it watches, *then* reads the database, then sleeps in the kernel.
//! A writer commits, *then* [`Bells::ring`]s those narratives. In that order no event is missed, and only the waiters
//! concerned wake. A writer killed between its two steps is covered by the [`SWEEP`].

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};

use crate::Nid;
use crate::fifo::{self, Held};

/// The longest that a waiter sleeps before it reads the database again, rung or not.
pub const SWEEP: Duration = Duration::from_secs(2);

/// No narrative has this id, since it has no hyphen.
const EVERYTHING: &str = "all";

/// The directory where bells hang.
#[derive(Clone, Debug)]
pub struct Bells(PathBuf);

impl Bells {
    /// The bells of the data directory `home`.
    pub fn new(home: &Path) -> Self {
        Self(home.join("run/bells"))
    }

    pub fn hang<'a>(&self, narratives: impl IntoIterator<Item = &'a Nid>) -> io::Result<Bell> {
        Held::new(&self.0, narratives.into_iter().map(Nid::as_str)).map(Bell)
    }

    /// A bell that is rung for every narrative.
    pub fn hang_for_all(&self) -> io::Result<Bell> {
        Held::new(&self.0, [EVERYTHING]).map(Bell)
    }

    /// Whether anybody is waiting on `nid` by name.
    pub fn is_watched(&self, nid: &Nid) -> bool {
        fifo::open_live(&self.0, |topic| topic == nid.as_str()).next().is_some()
    }

    /// Wakes whoever waits on one of `narratives`. It never blocks and cannot fail: the sweep covers what it misses.
    pub fn ring<'a>(&self, narratives: impl IntoIterator<Item = &'a Nid>) {
        let topics: Vec<_> = narratives.into_iter().map(Nid::as_str).collect();
        for bell in fifo::open_live(&self.0, |topic| topic == EVERYTHING || topics.contains(&topic)) {
            // A full pipe has been rung already.
            let _ = (&bell.file).write(&[1]);
        }
    }
}

#[derive(Debug)]
pub struct Bell(Held);

impl Bell {
    /// Sleeps until the bell is rung, for at most `limit` and at most one [`SWEEP`]. Returns whether it was rung.
    pub fn wait(&self, limit: Duration) -> bool {
        let limit = Timespec::try_from(limit.min(SWEEP)).ok();
        // An interrupted sleep is only an early sweep.
        let _ = rustix::event::poll(&mut [PollFd::new(&self.0.file, PollFlags::IN)], limit.as_ref());
        (&self.0.file).read(&mut [0; 4096]).is_ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn nid(text: &str) -> Nid {
        Nid::parse(text).unwrap()
    }

    #[test]
    fn a_ring_reaches_only_those_who_watch_that_narrative() {
        let home = tempfile::tempdir().unwrap();
        let bells = Bells::new(home.path());
        let (a, b) = (nid("claude-a"), nid("codex-b"));
        let hung =
            [bells.hang([&a]), bells.hang([&b]), bells.hang([&a, &b, &b]), bells.hang_for_all()].map(Result::unwrap);
        bells.ring([&b]);
        assert_eq!(hung.each_ref().map(|bell| bell.wait(Duration::ZERO)), [false, true, true, true]);
        assert_eq!(hung.each_ref().map(|bell| bell.wait(Duration::ZERO)), [false; 4]);
    }

    #[test]
    fn a_bell_leaves_nothing_behind() {
        let home = tempfile::tempdir().unwrap();
        drop(Bells::new(home.path()).hang([&nid("claude-a")]).unwrap());
        assert_eq!(std::fs::read_dir(home.path().join("run/bells")).unwrap().count(), 0);
    }
}
