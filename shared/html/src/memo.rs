//! A live page is rendered again at each change, and formulas and layouts are most of its cost.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

/// In bytes of source: many pages' worth. What is made of a source is up to some hundred times its size.
const ROOM: usize = 128 * 1024;

/// What has been made of each source lately, and the bytes of those sources. When it is full it starts again.
pub(crate) struct Memo<T>(Mutex<(BTreeMap<String, Arc<T>>, usize)>);

impl<T> Memo<T> {
    pub const fn new() -> Self {
        Self(Mutex::new((BTreeMap::new(), 0)))
    }

    pub fn get(&self, source: &str, make: impl FnOnce() -> Option<T>) -> Option<Arc<T>> {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(kept) = lock().0.get(source) {
            return Some(Arc::clone(kept));
        }
        let made = Arc::new(make()?);
        let (kept, bytes) = &mut *lock();
        if *bytes > ROOM {
            (*kept, *bytes) = Default::default();
        }
        *bytes += source.len();
        kept.insert(source.to_owned(), Arc::clone(&made));
        Some(made)
    }
}
