//! One search over narratives, ledger entries and wikis, and the ways in which past conversations get there.
//!
//! A [`Memory`] answers questions: [`Memory::search`], and the [`wiki`]'s list, read and search. It keeps the [`Index`]
//! up with what is stored, holds a small part of that in memory, and loads the sentence model when it first needs it.
//! The ranking itself is `backchannel_search`'s. Embedding is [`upkeep`], which no search waits for.
//!
//! Three modules add to brane's events, and need no index or model: [`absorb`] reads transcripts and exports, [`capture`]
//! is the hook's, and [`import`] reads the data of the original brane. The first two mask [`credentials`].
//!
//! [`server`] is brane's MCP server with four tools added.

pub mod absorb;
pub mod capture;
pub mod credentials;
pub mod import;
mod index;
mod lock;
mod model;
pub mod search;
mod tools;
pub mod upkeep;
pub mod wiki;

use std::sync::{Arc, Mutex};

use backchannel_schema::{Config, Home, Result};
use backchannel_search::Query;
use backchannel_search::vectors::Probe;
pub use index::Index;
pub use tools::server;

use crate::index::resident::Resident;
use crate::model::files::{self, Files};
use crate::model::{Embedder, Slot};
use crate::upkeep::{Chores, Worker};
use crate::wiki::{Shelf, Source};

/// In characters.
pub const LONGEST_QUERY: usize = 2000;

/// One process's way into memory. Making one touches no file. Keep it: the second search is much the faster.
pub struct Memory {
    index: Index,
    resident: Mutex<Resident>,
    shelf: Shelf,
    slot: Arc<Slot>,
    worker: Option<Worker>,
}

/// A query, ready to be ranked against anything.
struct Asked {
    query: Query,
    /// Its meaning, or why it has none.
    meaning: Result<(Arc<Embedder>, Probe), String>,
    files: Files,
}

impl Memory {
    /// For a server: a search that finds work to do starts it in the background.
    pub fn new(home: &Home) -> Self {
        Self { worker: Some(Worker::default()), ..Self::brief(home) }
    }

    /// For a command that exits once it has its answer: nothing runs in the background.
    pub fn brief(home: &Home) -> Self {
        Self {
            index: Index::new(home),
            resident: Mutex::default(),
            shelf: Shelf::default(),
            slot: Arc::default(),
            worker: None,
        }
    }

    fn ask(&self, text: &str, config: &Config, now: i64) -> Result<Asked> {
        let mut problems = backchannel_schema::Problems::default();
        problems.check_text("query", text, LONGEST_QUERY);
        problems.into_result()?;
        let files = Files::new(self.index.home(), config);
        let meaning = self.slot.get(&files).and_then(|embedder| {
            let probe = self.index.adopt(embedder.model_id()).and_then(|()| embedder.probe(text));
            Ok((embedder, probe.map_err(|error| error.to_string())?))
        });
        Ok(Asked { query: Query::parse_at(text, now), meaning, files })
    }

    /// Starts what a search found undone, and returns what its reader should know of the model.
    fn follow_up(&self, asked: &Asked, sources: &[Source], has_chores: bool) -> Option<String> {
        let Asked { meaning, files, .. } = asked;
        let failure = self.worker.as_ref().and_then(Worker::failure);
        let lacks_download = meaning.is_err() && !files.is_chosen;
        let will_download = lacks_download && failure.is_none() && files::offline().is_none();
        if let Some(worker) = self.worker.as_ref().filter(|_| has_chores || will_download) {
            let wikis = sources.iter().map(|source| source.wiki.clone()).collect();
            worker.ask(Chores {
                home: self.index.home().clone(),
                files: files.clone(),
                slot: self.slot.clone(),
                wikis,
            });
        }
        let reason = match (meaning, failure) {
            (Ok(_), failure) => return failure.filter(|_| has_chores).map(|why| format!("Embedding stopped: {why}.")),
            (Err(reason), _) if !lacks_download => reason.clone(),
            (_, Some(failure)) => failure,
            _ if !will_download => files::offline().unwrap_or_default().to_owned(),
            _ if self.worker.is_some() => "the model is being downloaded".to_owned(),
            (Err(reason), _) => format!("{reason}; `backchannel memory index` fetches it"),
        };
        Some(format!("Keyword results only: {reason}."))
    }
}
