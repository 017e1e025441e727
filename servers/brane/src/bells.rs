//! Waking a waiter in another process.
//!
//! A waiter hangs a [`Bell`] for the narratives that it watches, *then* reads the database, then sleeps in the kernel.
//! A writer commits, *then* [`Bells::ring`]s those narratives. In that order no event is missed, and only the waiters
//! concerned wake. A writer killed between its two steps is covered by the [`SWEEP`].

use std::time::Duration;

use backchannel_schema::{Home, Result};

use crate::Nid;
use crate::beacons::{self, Held};

/// The longest that a waiter sleeps before it reads the database again, rung or not.
pub const SWEEP: Duration = Duration::from_secs(2);

/// No narrative has this id, since it has no hyphen.
const EVERYTHING: &str = "all";

const FOLDER: &str = "run/bells";

/// The bells of a data directory.
#[derive(Clone, Debug)]
pub struct Bells(Home);

impl Bells {
    pub fn new(home: &Home) -> Self {
        Self(home.clone())
    }

    pub fn hang<'a>(&self, narratives: impl IntoIterator<Item = &'a Nid>) -> Result<Bell> {
        Held::new(&self.0, FOLDER, narratives.into_iter().map(Nid::as_str)).map(Bell)
    }

    /// A bell that is rung for every narrative.
    pub fn hang_for_all(&self) -> Result<Bell> {
        Held::new(&self.0, FOLDER, [EVERYTHING]).map(Bell)
    }

    /// Whether anybody is waiting on `nid` by name.
    pub fn is_watched(&self, nid: &Nid) -> bool {
        beacons::live(&self.0, FOLDER, |topic| topic == nid.as_str()).next().is_some()
    }

    /// Wakes whoever waits on one of `narratives`. It never blocks and cannot fail: the sweep covers what it misses.
    pub fn ring<'a>(&self, narratives: impl IntoIterator<Item = &'a Nid>) {
        let topics: Vec<_> = narratives.into_iter().map(Nid::as_str).collect();
        beacons::live(&self.0, FOLDER, |topic| topic == EVERYTHING || topics.contains(&topic))
            .for_each(|bell| bell.wake());
    }
}

#[derive(Debug)]
pub struct Bell(Held);

impl Bell {
    /// Sleeps until the bell is rung, for at most `limit` and at most one [`SWEEP`]. Returns whether it was rung.
    pub fn wait(&self, limit: Duration) -> bool {
        self.0.wait(limit.min(SWEEP))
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
        let bells = Bells::new(&Home::at(home.path()));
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
        drop(Bells::new(&Home::at(home.path())).hang([&nid("claude-a")]).unwrap());
        assert_eq!(std::fs::read_dir(home.path().join("run/bells")).unwrap().count(), 0);
    }
}
