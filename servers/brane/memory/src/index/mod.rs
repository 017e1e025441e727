//! `search.sqlite3`, and how it follows the events and the ledger.
//!
//! Writers of events never touch it. Whoever searches first calls [`Index::catch_up`], so a new event is found at once
//! and a backlog holds up no writer.

mod erasing;
mod following;
pub(crate) mod origins;
mod places;
pub(crate) mod resident;
pub(crate) mod vectors;

use std::io::ErrorKind;

use backchannel_schema::databases::{BRANE, LEDGER, SEARCH};
use backchannel_schema::{Error, Home, Result, Store};
use rusqlite::{Connection, Transaction};

/// One thread's connections to the index and to what it is made from.
pub struct Index {
    pub(crate) store: Store,
    pub(crate) brane: Store,
    pub(crate) ledger: Store,
}

impl Index {
    pub fn new(home: &Home) -> Self {
        Self { store: Store::new(home, &SEARCH), brane: Store::new(home, &BRANE), ledger: Store::new(home, &LEDGER) }
    }

    pub fn home(&self) -> &Home {
        self.store.home()
    }

    /// Deletes the index, even a damaged one. The next search or `memory index` makes it again.
    pub fn delete(home: &Home) -> Result<()> {
        for ending in ["-wal", "-shm", ""] {
            let path = home.join(format!("{}{ending}", SEARCH.file));
            match std::fs::remove_file(&path) {
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(Error::file(path, error)),
                _ => {}
            }
        }
        Ok(())
    }

    /// Each write zeroes what it frees. Otherwise a merge would leave copies of words where no erasure finds them.
    fn write<T>(&self, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        self.store.jot(|tx| {
            tx.pragma_update(None, "secure_delete", true)?;
            work(tx)
        })
    }
}

/// The last row read of a table.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Mark {
    pub id: i64,
    pub time: i64,
}

/// The row of the table `state`, which explains each field.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct State {
    pub generation: i64,
    pub model: Option<String>,
    event: Mark,
    entry: Mark,
    erasure: i64,
    oldest_entry: i64,
    pub stale_words: bool,
}

impl State {
    pub fn read(db: &Connection) -> Result<Self> {
        let mut select = db.prepare_cached(
            "SELECT generation, model, event, event_time, entry, entry_time, erasure, oldest_entry, stale_words FROM state",
        )?;
        Ok(select.query_row([], |row| {
            Ok(Self {
                generation: row.get(0)?,
                model: row.get(1)?,
                event: Mark { id: row.get(2)?, time: row.get(3)? },
                entry: Mark { id: row.get(4)?, time: row.get(5)? },
                erasure: row.get(6)?,
                oldest_entry: row.get(7)?,
                stale_words: row.get(8)?,
            })
        })?)
    }

    fn save_marks(&self, tx: &Transaction) -> Result<()> {
        let Self { event, entry, erasure, oldest_entry, .. } = *self;
        tx.prepare_cached(
            "UPDATE state SET event = ?, event_time = ?, entry = ?, entry_time = ?, erasure = ?, oldest_entry = ?",
        )?
        .execute([event.id, event.time, entry.id, entry.time, erasure, oldest_entry])?;
        Ok(())
    }
}
