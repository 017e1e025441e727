//! The slow work: fetching the model, embedding, and purging. A search leaves it to a thread that ends when it is done,
//! and `memory index` does it in the foreground.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use backchannel_schema::{Config, Error, Home, Result};
use serde::Serialize;

use crate::Memory;
use crate::index::Index;
use crate::lock::{Lock, give_way};
use crate::model::files::{self, Files};
use crate::model::{Embedder, Slot};
use crate::wiki::{Viewpoint, Wiki};

const LOCK_FILE: &str = "search.lock";
/// How long a failure is left alone, so that each search doesn't ask a failing hub again.
const REST: Duration = Duration::from_secs(300);

/// How far `memory index` has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub stage: Stage,
    pub done: u64,
    pub total: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Keywords,
    /// Counted in bytes.
    Download,
    Embedding,
}

/// What `memory index` did.
#[derive(Debug, Default, Serialize)]
pub struct Indexed {
    /// Events and ledger entries that the index now holds.
    pub documents: u32,
    /// How many of them this run embedded, and how many wiki sections.
    pub embedded: u64,
    pub sections_embedded: u64,
    /// Why nothing could be embedded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub no_model: Option<String>,
}

impl Memory {
    /// Brings the index wholly up to date, with every wiki that `viewpoint` can see.
    pub fn index_all(
        &self,
        config: &Config,
        viewpoint: Viewpoint,
        mut report: impl FnMut(Progress),
    ) -> Result<Indexed> {
        let (index, mut total) = (&self.index, 0);
        index.catch_up(|left| {
            total = left.max(total);
            report(Progress { stage: Stage::Keywords, done: total - left, total });
            true
        })?;
        index.purge()?;
        let count =
            |db: &rusqlite::Transaction| Ok(db.query_row("SELECT count(*) FROM documents", [], |row| row.get(0))?);
        let mut indexed = Indexed { documents: index.store.read(count)?, ..Indexed::default() };

        let files = Files::new(index.home(), config);
        let fetched = files.fetch(index.home(), |done, total| report(Progress { stage: Stage::Download, done, total }));
        let embedder = match fetched.map_err(|error| error.to_string()).and_then(|()| self.slot.get(&files)) {
            Ok(embedder) => embedder.on_every_core(),
            Err(reason) => return Ok(Indexed { no_model: Some(reason), ..indexed }),
        };
        let _lock = Lock::wait(&index.home().join(LOCK_FILE))?;
        index.adopt(embedder.model_id())?;
        let mut wikis = Vec::new();
        for wiki in self.wikis(viewpoint, true)?.into_iter().map(|source| source.wiki) {
            wikis.push((index.unembedded_sections(&wiki)?, wiki));
        }
        let sections: usize = wikis.iter().map(|(sections, _)| sections.len()).sum();
        let total = u64::from(index.count_unembedded()?) + sections as u64;
        loop {
            report(Progress { stage: Stage::Embedding, done: indexed.embedded + indexed.sections_embedded, total });
            if let Some((sections, wiki)) = wikis.iter_mut().find(|(sections, _)| !sections.is_empty()) {
                indexed.sections_embedded += index.embed_sections(&embedder, wiki, sections)? as u64;
                continue;
            }
            match index.embed_batch(&embedder)? {
                0 => return Ok(indexed),
                count => indexed.embedded += count as u64,
            }
        }
    }
}

/// The background thread of one process, if it is running.
#[derive(Clone, Default)]
pub(crate) struct Worker(Arc<Mutex<Shift>>);

#[derive(Default)]
struct Shift {
    is_running: bool,
    /// Asked for since the thread last looked.
    next: Option<Chores>,
    failure: Option<(Instant, String)>,
}

pub(crate) struct Chores {
    pub home: Home,
    pub files: Files,
    pub slot: Arc<Slot>,
    pub wikis: Vec<Arc<Wiki>>,
}

impl Worker {
    fn shift(&self) -> MutexGuard<'_, Shift> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What last went wrong, until it is time to try again.
    pub fn failure(&self) -> Option<String> {
        self.shift().failure.clone().filter(|(at, _)| at.elapsed() < REST).map(|(_, reason)| reason)
    }

    pub fn ask(&self, chores: Chores) {
        let mut shift = self.shift();
        shift.next = Some(chores);
        if !shift.is_running {
            let worker = self.clone();
            shift.is_running = std::thread::Builder::new().spawn(move || worker.run()).is_ok();
        }
    }

    fn run(&self) {
        loop {
            let mut shift = self.shift();
            let Some(chores) = shift.next.take() else {
                shift.is_running = false;
                return;
            };
            drop(shift);
            if let Err(error) = chores.carry_out(self.failure().is_none()) {
                self.shift().failure = Some((Instant::now(), error.to_string()));
            }
        }
    }
}

impl Chores {
    fn carry_out(self, may_download: bool) -> Result<()> {
        let index = Index::new(&self.home);
        index.catch_up(|_| true)?;
        index.purge()?;
        if self.slot.get(&self.files).is_err() {
            if !may_download || self.files.is_chosen || files::offline().is_some() {
                return Ok(());
            }
            self.files.fetch(&self.home, |_, _| {})?;
        }
        let embedder = self.slot.get(&self.files).map_err(Error::Refused)?.in_background();
        index.adopt(embedder.model_id())?;
        self.embed(&index, &embedder)
    }

    /// The lock is taken for each batch, so that `memory index` can take over. Whoever has it does all the rest.
    fn embed(&self, index: &Index, embedder: &Embedder) -> Result<()> {
        let turn = || {
            give_way();
            Lock::attempt(&self.home.join(LOCK_FILE))
        };
        // The packaged wiki is the largest, and the least likely to be what was asked for.
        let (packaged, own): (Vec<_>, Vec<_>) = self.wikis.iter().partition(|wiki| wiki.is_packaged());
        let embed_wikis = |wikis: Vec<&Arc<Wiki>>| {
            for wiki in wikis {
                let mut sections = index.unembedded_sections(wiki)?;
                while !sections.is_empty()
                    && let Some(_lock) = turn()?
                {
                    index.embed_sections(embedder, wiki, &mut sections)?;
                }
            }
            Result::<()>::Ok(())
        };
        embed_wikis(own)?;
        while let Some(_lock) = turn()?
            && index.embed_batch(embedder)? > 0
        {
            // A backlog can take hours, which an erasure should not wait for.
            index.purge()?;
        }
        embed_wikis(packaged)
    }
}
