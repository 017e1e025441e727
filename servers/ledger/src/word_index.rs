//! Finding entries by their words.
//!
//! The full-text index is written a batch at a time, which keeps its cost off nearly every hook. A search makes up for
//! that by indexing the few newest entries for itself, in memory.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use backchannel_schema::Result;
use rusqlite::{Connection, Params};

const BATCH: i64 = 32;
/// How many ids' worth of the index is read at once.
const BLOCK: i64 = 2048;

const COLUMNS: &str = "text, verbatim, anchor_quote, title";

/// Indexes a batch, if the entry `id` completes one.
pub(crate) fn note(ledger: &Connection, id: i64) -> Result<()> {
    if id % BATCH == 0 { catch_up(ledger) } else { Ok(()) }
}

/// Indexes every entry. For whoever adds rows other than through [`crate::entries::append`].
pub fn catch_up(ledger: &Connection) -> Result<()> {
    copy_unindexed(ledger, "entry_words")?;
    Ok(ledger.execute_batch("UPDATE indexed_words SET entry = coalesce((SELECT max(id) FROM entries), entry)")?)
}

fn copy_unindexed(ledger: &Connection, index: &str) -> Result<usize> {
    let copy = format!(
        "INSERT INTO {index} (rowid, {COLUMNS})
         SELECT id, {COLUMNS} FROM entries WHERE id > (SELECT entry FROM indexed_words)"
    );
    Ok(ledger.prepare_cached(&copy)?.execute([])?)
}

/// The entries that hold all of some words, read as they are asked about.
pub(crate) struct Holders {
    phrases: String,
    unindexed: Vec<i64>,
    blocks: HashMap<i64, Vec<i64>>,
}

impl Holders {
    pub fn of(ledger: &Connection, words: &[&str]) -> Result<Self> {
        let phrases = Vec::from_iter(words.iter().map(|word| format!("\"{}\"", word.replace('"', " ")))).join(" ");
        // The tokenizer is that of `entry_words`.
        ledger.execute_batch(&format!(
            "CREATE VIRTUAL TABLE IF NOT EXISTS temp.newest_words USING fts5 (
                 {COLUMNS}, content = '', columnsize = 0, tokenize = 'porter unicode61 remove_diacritics 2'
             );
             INSERT INTO newest_words (newest_words) VALUES ('delete-all')"
        ))?;
        copy_unindexed(ledger, "newest_words")?;
        let unindexed = ids(ledger, "SELECT rowid FROM newest_words(?)", [&phrases])?;
        Ok(Self { phrases, unindexed, blocks: HashMap::new() })
    }

    /// All of them, unless the index has more than `most`.
    pub fn all(&self, ledger: &Connection, most: u32) -> Result<Option<Vec<i64>>> {
        let indexed = ids(ledger, "SELECT rowid FROM entry_words(?) LIMIT ?", (&self.phrases, most + 1))?;
        Ok((indexed.len() <= most as usize).then(|| [indexed, self.unindexed.clone()].concat()))
    }

    pub fn include(&mut self, ledger: &Connection, id: i64) -> Result<bool> {
        let first = id - id % BLOCK;
        let block = match self.blocks.entry(first) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let select = "SELECT rowid FROM entry_words(?) WHERE rowid >= ? AND rowid < ? ORDER BY rowid";
                place.insert(ids(ledger, select, (&self.phrases, first, first + BLOCK))?)
            }
        };
        Ok(block.binary_search(&id).is_ok() || self.unindexed.contains(&id))
    }
}

fn ids(ledger: &Connection, select: &str, values: impl Params) -> Result<Vec<i64>> {
    Ok(ledger.prepare_cached(select)?.query_map(values, |row| row.get(0))?.collect::<Result<_, _>>()?)
}
