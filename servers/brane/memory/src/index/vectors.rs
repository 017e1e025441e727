//! Filling in the vectors. Each batch is committed, so a process that is killed loses only the one that it was on.

use std::collections::HashMap;

use backchannel_schema::Result;
use backchannel_search::vectors::signs;
use rusqlite::params;

use super::{Index, State};
use crate::model::Embedder;
use crate::wiki::Wiki;

/// How many texts are embedded between two commits.
const BATCH: u32 = 24;

impl Index {
    /// Makes `model` the one in use. The vectors of any other are thrown away, since they don't compare.
    pub(crate) fn adopt(&self, model: &str) -> Result<()> {
        let is_adopted = |db: &rusqlite::Transaction| Ok(State::read(db)?.model.as_deref() == Some(model));
        if self.store.read(is_adopted)? {
            return Ok(());
        }
        self.write(|tx| {
            if !is_adopted(tx)? {
                tx.execute_batch(
                    "INSERT OR IGNORE INTO unembedded SELECT document FROM vectors;
                     DELETE FROM vectors; DELETE FROM signs; DELETE FROM sections",
                )?;
                tx.execute("UPDATE state SET model = ?, generation = random()", [model])?;
            }
            Ok(())
        })
    }

    pub(crate) fn count_unembedded(&self) -> Result<u32> {
        self.store.read(|db| Ok(db.query_row("SELECT count(*) FROM unembedded", [], |row| row.get(0))?))
    }

    /// Embeds the documents that were added last. Returns how many it took on: none when it is done, or when another
    /// model has been adopted.
    pub(crate) fn embed_batch(&self, embedder: &Embedder) -> Result<usize> {
        let (state, batch): (_, Vec<(u32, i64)>) = self.store.read(|db| {
            let mut select = db.prepare_cached(
                "SELECT id, origin FROM unembedded CROSS JOIN documents ON id = document ORDER BY document DESC LIMIT ?",
            )?;
            Ok((State::read(db)?, select.query_map([BATCH], |row| row.try_into())?.collect::<Result<_, _>>()?))
        })?;
        if batch.is_empty() || state.model.as_deref() != Some(embedder.model_id()) {
            return Ok(0);
        }
        let text = |(_, origin): &(u32, i64)| Ok(self.said(*origin)?.map(|said| said.text).unwrap_or_default());
        let vectors = embedder.documents(&batch.iter().map(text).collect::<Result<Vec<_>>>()?)?;
        self.write(|tx| {
            // One of the texts may have been erased meanwhile.
            if State::read(tx)?.generation != state.generation {
                return Ok(());
            }
            for ((document, _), bytes) in batch.iter().zip(&vectors) {
                if tx.prepare_cached("DELETE FROM unembedded WHERE document = ?")?.execute([document])? > 0 {
                    let id = tx.prepare_cached("INSERT INTO vectors VALUES (NULL, ?, ?)")?.insert((document, bytes))?;
                    tx.prepare_cached("INSERT INTO signs VALUES (?, ?, ?)")?.execute((id, document, signs(bytes)))?;
                }
            }
            Ok(())
        })?;
        Ok(batch.len())
    }

    /// The vectors that there are for a wiki's sections, by their digests.
    pub(crate) fn section_vectors(&self, wiki: &Wiki) -> Result<HashMap<i64, Vec<u8>>> {
        self.store.read(|db| {
            let mut select = db.prepare_cached("SELECT digest, bytes FROM sections WHERE wiki = ?")?;
            Ok(select.query_map([wiki.key], |row| row.try_into())?.collect::<Result<_, _>>()?)
        })
    }

    /// Drops the vectors of sections that are gone, and returns the digests and texts of those that have none.
    pub(crate) fn unembedded_sections(&self, wiki: &Wiki) -> Result<Vec<(i64, String)>> {
        let stored = self.section_vectors(wiki)?;
        let mut present: HashMap<i64, &str> = wiki.chunks().map(|(_, chunk)| (chunk.digest, &*chunk.indexed)).collect();
        let gone: Vec<i64> = stored.into_keys().filter(|digest| present.remove(digest).is_none()).collect();
        if !gone.is_empty() {
            let delete = "DELETE FROM sections WHERE wiki = ? AND digest IN (SELECT value FROM json_each(?))";
            self.write(|tx| Ok(tx.execute(delete, params![wiki.key, serde_json::json!(gone).to_string()])?))?;
        }
        Ok(present.into_iter().map(|(digest, text)| (digest, text.to_owned())).collect())
    }

    /// Embeds a batch from the end of `sections`, and takes it off. Returns its size.
    pub(crate) fn embed_sections(
        &self,
        embedder: &Embedder,
        wiki: &Wiki,
        sections: &mut Vec<(i64, String)>,
    ) -> Result<usize> {
        let (digests, texts): (Vec<_>, Vec<_>) =
            sections.drain(sections.len().saturating_sub(BATCH as usize)..).unzip();
        let vectors = embedder.documents(&texts)?;
        self.write(|tx| {
            if State::read(tx)?.model.as_deref() == Some(embedder.model_id()) {
                let mut insert = tx.prepare_cached("INSERT OR IGNORE INTO sections VALUES (?, ?, ?)")?;
                for (digest, bytes) in digests.iter().zip(&vectors) {
                    insert.execute((wiki.key, digest, bytes))?;
                }
            }
            Ok(texts.len())
        })
    }
}
