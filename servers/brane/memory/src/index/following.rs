//! Adding the words of new events and entries.

use std::collections::HashMap;

use backchannel_schema::{Result, Store};
use backchannel_search::{Document, each_word};
use rusqlite::{Connection, OptionalExtension, Transaction, params};

use super::origins::{ENTRIES, EVENTS, Said, Table, Voice};
use super::{Index, Mark, State, erasing};

/// What one transaction takes from one table. A row counts as its text and this much more.
const BATCH_BYTES: usize = 8 << 20;
const ROW_BYTES: usize = 300;

/// What has happened since a [`State`].
#[derive(Default, PartialEq)]
struct News {
    events: u64,
    entries: u64,
    /// One of the files is not the one that was indexed.
    replaced: bool,
    erasure: Option<i64>,
    oldest_entry: Option<i64>,
}

impl Index {
    /// Makes all that is stored findable by keyword. Between batches `go_on` is told about how many rows are left, and
    /// may stop the work. Returns that number.
    pub fn catch_up(&self, mut go_on: impl FnMut(u64) -> bool) -> Result<u64> {
        let mut is_first = true;
        loop {
            let news = self.news(&self.store.read(|db| State::read(db))?)?;
            let left = news.events + news.entries;
            if news == News::default() || (!go_on(left) && !is_first) {
                return Ok(left);
            }
            if !std::mem::take(&mut is_first) {
                crate::lock::give_way();
            }
            self.write(|tx| self.follow(tx))?;
        }
    }

    fn news(&self, state: &State) -> Result<News> {
        let number = |db: &Connection, sql| db.prepare_cached(sql)?.query_row([], |row| row.get::<_, i64>(0));
        let (events, erasure) = self
            .brane
            .peek(|db| {
                Ok((EVENTS.ahead_of(db, state.event)?, number(db, "SELECT coalesce(max(id), 0) FROM erasures")?))
            })?
            .unwrap_or(((state.event.id == 0).then_some(0), 0));
        let ledger = self.ledger.peek(|db| {
            Ok((ENTRIES.ahead_of(db, state.entry)?, number(db, "SELECT coalesce(min(ts_ms), 0) FROM entries")?))
        });
        // Narratives are searched even while the ledger can't be read.
        let (entries, oldest_entry) = ledger
            .map_or((Some(0), state.oldest_entry), |found| found.unwrap_or(((state.entry.id == 0).then_some(0), 0)));
        Ok(News {
            events: events.unwrap_or(0),
            entries: entries.unwrap_or(0),
            replaced: events.is_none() || entries.is_none() || erasure < state.erasure,
            erasure: (erasure != state.erasure).then_some(erasure),
            oldest_entry: (oldest_entry != state.oldest_entry).then_some(oldest_entry),
        })
    }

    /// One batch. Another process may have done it while this one waited for the lock.
    fn follow(&self, tx: &Transaction) -> Result<()> {
        let mut state = State::read(tx)?;
        let news = self.news(&state)?;
        if news.replaced {
            erasing::clear(tx)?;
            return State::default().save_marks(tx);
        }
        if let Some(erasure) = news.erasure {
            self.refresh_erased(tx, state.erasure, erasure)?;
            state.erasure = erasure;
        }
        if let Some(oldest) = news.oldest_entry {
            self.drop_missing_entries(tx)?;
            state.oldest_entry = oldest;
        }
        if news.events > 0 {
            add_batch(tx, &self.brane, &EVENTS, &mut state.event)?;
        }
        if news.entries > 0 {
            add_batch(tx, &self.ledger, &ENTRIES, &mut state.entry)?;
        }
        state.save_marks(tx)
    }
}

fn add_batch(tx: &Transaction, store: &Store, table: &Table, mark: &mut Mark) -> Result<()> {
    // The batch is read first: for as long as anyone reads, a busy writer can't empty its log.
    let (mut batch, mut bytes) = (Vec::new(), 0);
    store.read(|db| {
        table.after(db, mark.id, |said| {
            bytes += said.text.len() + ROW_BYTES;
            batch.push(said);
            bytes < BATCH_BYTES
        })
    })?;
    let mut adding = Adding::new(tx);
    let mut next: u32 = tx.query_row("SELECT coalesce(max(id) + 1, 0) FROM documents", [], |row| row.get(0))?;
    for said in batch {
        *mark = said.mark;
        next += u32::from(adding.add(next, table.sign * said.mark.id, said)?);
    }
    Ok(())
}

/// Writes documents, with what one leaves that is of use to the next.
pub(super) struct Adding<'a> {
    tx: &'a Transaction<'a>,
    voices: HashMap<Voice, i64>,
    words: String,
}

impl<'a> Adding<'a> {
    pub fn new(tx: &'a Transaction) -> Self {
        Self { tx, voices: HashMap::new(), words: String::new() }
    }

    /// Returns whether there was any text to add.
    pub fn add(&mut self, id: u32, origin: i64, said: Said) -> Result<bool> {
        if said.text.is_empty() {
            return Ok(false);
        }
        let (tx, voice, mut length) = (self.tx, self.voice(said.voice)?, 0);
        self.words.clear();
        each_word(&backchannel_text::plain(&said.text), |word, _| {
            self.words.push_str(word);
            self.words.push(' ');
            length += 1;
        });
        tx.prepare_cached("INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?)")?.execute(params![
            id,
            origin,
            voice,
            said.mark.time,
            length,
            Document::is_question(&said.text)
        ])?;
        tx.prepare_cached("INSERT INTO unembedded VALUES (?)")?.execute([id])?;
        tx.prepare_cached("INSERT INTO words (rowid, text) VALUES (?, ?)")?.execute(params![id, self.words])?;
        Ok(true)
    }

    fn voice(&mut self, voice: Voice) -> Result<i64> {
        if let Some(id) = self.voices.get(&voice) {
            return Ok(*id);
        }
        let columns = params![voice.narrative, voice.brane, voice.fold, voice.author, voice.human];
        let find = "SELECT id FROM voices WHERE (narrative, brane, fold, author, human) = (?, ?, ?, ?, ?)";
        // An upsert would open a savepoint, at which FTS5 writes out a segment.
        let id = match self.tx.prepare_cached(find)?.query_row(columns, |row| row.get(0)).optional()? {
            Some(id) => id,
            None => self.tx.prepare_cached("INSERT INTO voices VALUES (NULL, ?, ?, ?, ?, ?)")?.insert(columns)?,
        };
        Ok(*self.voices.entry(voice).or_insert(id))
    }
}
