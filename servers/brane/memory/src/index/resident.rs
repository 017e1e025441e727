//! The part of the index that a searching process holds in memory, and the views of it that the ranking asks for.

use std::collections::HashMap;

use backchannel_schema::{Error, Result};
use backchannel_search::vectors::{Probe, SIGN_BYTES, Signs};
use backchannel_search::{Corpus, Document, Likeness, Meaning, Phrase, Postings};
use rusqlite::{Connection, OptionalExtension};

use super::origins::Voice;
use super::places;

/// About 30 bytes for each document, and 52 for each passage.
#[derive(Default)]
pub(crate) struct Resident {
    generation: Option<i64>,
    pub corpus: Corpus,
    /// By id. Ids start at 1, and a document that was removed has voice 0, which no filter admits.
    pub voices: Vec<Option<Voice>>,
    pub voice_of: Vec<u32>,
    /// The conversation of each voice. A ledger entry is a conversation of its own.
    conversation_of: Vec<Option<u32>>,
    narratives: HashMap<String, u32>,
    conversations: u32,
    signs: Vec<(u32, Signs)>,
    last_signs: i64,
    pub unembedded: u64,
}

impl Resident {
    /// Reads what has been added, or everything if something was taken out.
    pub fn update(&mut self, db: &Connection, generation: i64) -> Result<()> {
        // It stays unset if reading fails halfway.
        if self.generation.take() != Some(generation) {
            *self = Self::default();
        }
        self.read_voices(db)?;
        self.read_documents(db)?;
        self.read_signs(db)?;
        self.generation = Some(generation);
        keep_scratch_memory();
        Ok(())
    }

    fn read_voices(&mut self, db: &Connection) -> Result<()> {
        let mut select = db.prepare_cached("SELECT * FROM voices WHERE id >= ? ORDER BY id")?;
        let mut rows = select.query([self.voices.len() as u32])?;
        while let Some(row) = rows.next()? {
            let (id, voice) = (row.get::<_, u32>(0)? as usize, Voice::read(row, 1)?);
            self.conversations += 1;
            let conversation = || *self.narratives.entry(voice.narrative.clone()).or_insert(self.conversations);
            self.conversation_of.resize(id, None);
            self.conversation_of.push((!voice.is_ledger()).then(conversation));
            self.voices.resize(id, None);
            self.voices.push(Some(voice));
        }
        Ok(())
    }

    fn read_documents(&mut self, db: &Connection) -> Result<()> {
        let mut select =
            db.prepare_cached("SELECT id, voice, time, length, asks FROM documents WHERE id >= ? ORDER BY id")?;
        let mut rows = select.query([self.corpus.len() as u32])?;
        while let Some(row) = rows.next()? {
            let (id, voice, time, length, asks): (u32, u32, _, _, _) = row.try_into()?;
            let conversation = self.conversation_of[voice as usize].unwrap_or_else(|| {
                self.conversations += 1;
                self.conversations
            });
            self.corpus.add(id, Document { conversation, length, time, asks });
            self.voice_of.resize(id as usize, 0);
            self.voice_of.push(voice);
            self.unembedded += 1;
        }
        Ok(())
    }

    fn read_signs(&mut self, db: &Connection) -> Result<()> {
        let mut select = db.prepare_cached("SELECT id, document, bits FROM signs WHERE id > ? ORDER BY id")?;
        let mut rows = select.query([self.last_signs])?;
        while let Some(row) = rows.next()? {
            let (document, bits) = (row.get(1)?, bytes(row, 2)?);
            self.signs.extend(bits.as_chunks::<SIGN_BYTES>().0.iter().map(|signs| (document, *signs)));
            self.last_signs = row.get(0)?;
            self.unembedded = self.unembedded.saturating_sub(1);
        }
        Ok(())
    }
}

/// A search of a large index spends two fifths of its time on fresh pages if each gives its scratch space back to the
/// system. glibc keeps up to twice the largest block that was freed, of at most 32 MB (mallopt(3)). This one is never touched.
fn keep_scratch_memory() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| drop(std::hint::black_box(Vec::<u8>::with_capacity(24 << 20))));
}

fn bytes<'a>(row: &'a rusqlite::Row, column: usize) -> rusqlite::Result<&'a [u8]> {
    Ok(row.get_ref(column)?.as_bytes()?)
}

/// A scan of a range copies the word three times for each occurrence. Past this many of one word, a statement of its
/// own is quicker.
const COMMON: usize = 200;

/// The FTS5 table. Its own ranking is not used: it is slower, and knows nothing of neighbours or of forms of a word.
pub(crate) struct Words<'a>(pub &'a Connection);

impl Postings for Words<'_> {
    type Error = Error;

    fn scan(&self, prefix: &str, whole: bool, mut visit: impl FnMut(&[u8], u32, u32)) -> Result<()> {
        let mut range =
            self.0.prepare_cached("SELECT term, doc, offset FROM occurrences WHERE term BETWEEN ? AND ?")?;
        let last = if whole { prefix.to_owned() } else { format!("{prefix}{}", char::MAX) };
        let mut first = prefix.to_owned();
        loop {
            let (mut rows, mut word, mut count) = (range.query([&first, &last])?, Vec::new(), 0);
            while count < COMMON {
                let Some(row) = rows.next()? else { return Ok(()) };
                if bytes(row, 0)? != word {
                    (word, count) = (bytes(row, 0)?.to_vec(), 0);
                }
                visit(&word, row.get(1)?, row.get(2)?);
                count += 1;
            }
            let word = String::from_utf8_lossy(&word);
            places::each(self.0, &word, COMMON, |document, position| visit(word.as_bytes(), document, position))?;
            // No word holds a space, and all its letters sort after one.
            first = format!("{word} ");
        }
    }

    fn holding(&self, phrase: &Phrase) -> Result<Vec<u32>> {
        // Words hold no quotation marks.
        let pattern = format!("\"{}\"{}", phrase.words.join(" "), if phrase.open_ended { "*" } else { "" });
        let mut select = self.0.prepare_cached("SELECT rowid FROM words WHERE words MATCH ?")?;
        Ok(select.query_map([pattern], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }
}

/// The stored vectors, as one query sees them.
pub(crate) struct Nearness<'a> {
    pub db: &'a Connection,
    pub resident: &'a Resident,
    pub probe: &'a Probe,
}

impl Meaning for Nearness<'_> {
    type Error = Error;

    fn nearest(&self, admits: impl Fn(u32) -> bool, count: usize) -> Vec<u32> {
        let admitted = self.resident.signs.iter().filter(|(document, _)| admits(*document));
        self.probe.nearest(admitted.map(|(document, signs)| (*document, signs)), count)
    }

    fn likeness(&self, document: u32) -> Result<Option<Likeness>> {
        let mut select = self.db.prepare_cached("SELECT bytes FROM vectors WHERE document = ?")?;
        Ok(select.query_row([document], |row| Ok(self.probe.likeness(bytes(row, 0)?))).optional()?.flatten())
    }
}
