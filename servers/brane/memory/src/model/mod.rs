//! The sentence model: where its [`files`] are, how they are [`download`]ed, and the [`network`] that they hold.

mod download;
pub(crate) mod files;
mod network;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use backchannel_schema::Result;
use backchannel_search::passages;
use backchannel_search::vectors::{Probe, Vector};

use self::files::{Files, Version};
use self::network::{Core, Network};

pub(crate) struct Model {
    /// Follows from the files' contents.
    id: String,
    network: Network,
}

/// The model of this process. It is loaded on first need, and again if its files change.
#[derive(Default)]
pub(crate) struct Slot(Mutex<Option<(Version, Loaded)>>);

/// An embedder for queries, or why there is none.
type Loaded = Result<Arc<Embedder>, String>;

impl Slot {
    pub fn get(&self, files: &Files) -> Loaded {
        let version = files.version()?;
        let mut slot = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        slot.take_if(|(loaded, _)| *loaded != version);
        let load = || {
            let model = Model { id: files.verify()?, network: Network::load(&files.weights, &files.tokenizer)? };
            Ok(Arc::new(Embedder { model: Arc::new(model), cores: vec![Core::new(false)] }))
        };
        slot.get_or_insert_with(|| (version, load().map_err(|error: backchannel_schema::Error| error.to_string())))
            .1
            .clone()
    }
}

/// The model, and threads to run it on. Each takes one text at a time: padding texts into a batch wastes more than it
/// saves, and would make a vector depend on its neighbours in the batch.
pub(crate) struct Embedder {
    model: Arc<Model>,
    cores: Vec<Core>,
}

impl Embedder {
    /// The same model on one thread that gives way to all other work.
    pub fn in_background(&self) -> Self {
        Self { model: self.model.clone(), cores: vec![Core::new(true)] }
    }

    pub fn on_every_core(&self) -> Self {
        let count = std::thread::available_parallelism().map_or(1, usize::from);
        Self { model: self.model.clone(), cores: (0..count).map(|_| Core::new(false)).collect() }
    }

    pub fn model_id(&self) -> &str {
        &self.model.id
    }

    pub fn probe(&self, query: &str) -> Result<Probe> {
        self.model.network.embed(&self.cores[0], query).map(Probe::new)
    }

    /// For each text, the vectors of its passages, end to end.
    pub fn documents(&self, texts: &[String]) -> Result<Vec<Vec<u8>>> {
        let jobs: Vec<(usize, &str)> = (texts.iter().enumerate())
            .flat_map(|(owner, text)| passages(text).into_iter().map(move |range| (owner, &text[range])))
            .collect();
        let next = AtomicUsize::new(0);
        let work = |core: &Core| -> Result<Vec<(usize, Vector)>> {
            let taken =
                std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&at| at < jobs.len());
            taken.map(|at| Ok((at, self.model.network.embed(core, jobs[at].1)?))).collect()
        };
        let mut done = std::thread::scope(|scope| {
            let others: Vec<_> = self.cores[1..].iter().map(|core| scope.spawn(|| work(core))).collect();
            let mut done = work(&self.cores[0])?;
            for other in others {
                done.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
            }
            Result::<_>::Ok(done)
        })?;
        done.sort_unstable_by_key(|(at, _)| *at);
        let mut vectors = vec![Vec::new(); texts.len()];
        done.into_iter().for_each(|(at, vector)| vectors[jobs[at].0].extend(vector));
        Ok(vectors)
    }
}
