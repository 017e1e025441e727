//! Telling open pages that what they show has changed.
//!
//! Each [`Topic`] has an edition, which counts its changes. A page carries the editions that it was drawn from, and
//! waits at `/changes` until one of them has passed. So nothing is missed between drawing and waiting.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{RawQuery, State};
use backchannel_schema::{Result, Store, databases};
use tokio::sync::watch::Sender;

use crate::console::Console;
use crate::desk;

/// How often the topics that ring no bell are looked at, while a page is waiting.
const GLANCE: Duration = Duration::from_millis(200);

/// A page is drawn again after this long anyway: times age, and an agent that is killed writes nothing.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy)]
pub enum Topic {
    Brane,
    /// All in `backchannel.sqlite3`: entries, turns, messages, notes and settings.
    Ledger,
    Desk,
}

pub type Editions = [u64; 3];

#[derive(Default)]
pub(crate) struct Live(Sender<Editions>);

impl Live {
    pub fn editions(&self) -> Editions {
        *self.0.borrow()
    }

    fn announce(&self, topic: Topic) {
        self.0.send_modify(|editions| editions[topic as usize] += 1);
    }
}

/// Starts the thread that notices changes.
pub(crate) fn watch(console: &Arc<Console>) -> Result<()> {
    let (console, bell) = (console.clone(), console.brane.bells.hang_for_all()?);
    // SQLite counts the commits of other connections only, and the console writes too.
    let [brane, ledger] = [&databases::BRANE, &databases::LEDGER].map(|database| Store::new(&console.home, database));
    std::thread::spawn(move || {
        let mut seen = [None; 3];
        loop {
            if console.live.0.receiver_count() > 0 {
                let marks = [commits(&brane), commits(&ledger), desk::edition(&console)];
                for (topic, mark) in [Topic::Brane, Topic::Ledger, Topic::Desk].into_iter().zip(marks) {
                    if seen[topic as usize].replace(mark) != Some(mark) {
                        console.live.announce(topic);
                    }
                }
            }
            if bell.wait(GLANCE) {
                seen[Topic::Brane as usize] = Some(commits(&brane));
                console.live.announce(Topic::Brane);
            }
        }
    });
    Ok(())
}

fn commits(store: &Store) -> u64 {
    let version = store.peek(|db| Ok(db.query_row("PRAGMA data_version", [], |row| row.get::<_, u32>(0))?));
    version.ok().flatten().unwrap_or_default().into()
}

/// The query of `/changes` for a page that shows `topics` as they were at `editions`.
pub(crate) fn query(topics: &[Topic], editions: Editions) -> String {
    let pairs: Vec<_> =
        topics.iter().map(|topic| format!("{}={}", *topic as usize, editions[*topic as usize])).collect();
    pairs.join("&")
}

pub(crate) async fn changes(State(console): State<Arc<Console>>, RawQuery(query): RawQuery) {
    let seen: Vec<(usize, u64)> = serde_urlencoded::from_str(&query.unwrap_or_default()).unwrap_or_default();
    let has_passed = |now: &Editions| seen.is_empty() || seen.iter().any(|(topic, then)| now.get(*topic) != Some(then));
    let _ = tokio::time::timeout(PATIENCE, console.live.0.subscribe().wait_for(has_passed)).await;
}
