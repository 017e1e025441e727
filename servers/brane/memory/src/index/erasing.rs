//! Taking out what the person has redacted or pruned.

use backchannel_schema::{Error, Home, Result};
use rusqlite::{Connection, OptionalExtension, Params, Transaction};

use super::following::Adding;
use super::{Index, State};

impl Index {
    /// Drops these events and ledger entries from the index, or indexes what is left of them, and leaves none of their
    /// old words or vectors in the file. Call it once their own change is committed. Ids are those of the tables' rows.
    ///
    /// Events named in brane's `erasures`, and entries that retention removed, need not be listed. With no index, this
    /// creates none.
    pub fn forget(home: &Home, events: &[i64], entries: &[i64]) -> Result<()> {
        let index = Self::new(home);
        if !index.store.path().exists() {
            return Ok(());
        }
        index.catch_up(|_| false)?;
        let origins = events.iter().copied().chain(entries.iter().map(|id| -id));
        index.write(|tx| index.refresh(tx, origins))?;
        index.purge()
    }

    /// FTS5 only marks a row as deleted. This rewrites the segments without it, and empties the log.
    pub fn purge(&self) -> Result<()> {
        if !self.store.read(|db| State::read(db))?.stale_words {
            return Ok(());
        }
        self.write(|tx| {
            Ok(tx.execute_batch(
                "INSERT INTO words (words) VALUES ('optimize');
                 DELETE FROM voices WHERE id NOT IN (SELECT voice FROM documents);
                 UPDATE state SET stale_words = 0, generation = random()",
            )?)
        })?;
        // A store runs everything in a transaction, where there can be no checkpoint.
        let is_busy = Connection::open(self.store.path()).and_then(|db| {
            db.busy_timeout(std::time::Duration::from_secs(20))?;
            db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0))
        });
        if is_busy.map_err(|error| Error::file(self.store.path(), error))? {
            self.write(|tx| Ok(tx.execute("UPDATE state SET stale_words = 1", [])?))?;
            let problem = "another process kept its log in use. Run `backchannel memory index` to finish erasing";
            return Err(Error::file(self.store.path(), problem));
        }
        Ok(())
    }

    pub(super) fn refresh_erased(&self, tx: &Transaction, after: i64, last: i64) -> Result<()> {
        let select = "SELECT event FROM erasures WHERE id > ? AND id <= ?";
        self.refresh(tx, self.brane.read(|db| ids(db, select, [after, last]))?)
    }

    pub(super) fn drop_missing_entries(&self, tx: &Transaction) -> Result<()> {
        let kept = self.ledger.peek(|db| ids(db, "SELECT id FROM entries ORDER BY id", []))?.unwrap_or_default();
        let indexed = ids(tx, "SELECT origin FROM documents WHERE origin < 0", [])?;
        self.refresh(tx, indexed.into_iter().filter(|origin| kept.binary_search(&-origin).is_err()))
    }

    /// A document keeps its number, and so its neighbours.
    fn refresh(&self, tx: &Transaction, origins: impl IntoIterator<Item = i64>) -> Result<()> {
        let mut found = Vec::new();
        for origin in origins {
            let mut select = tx.prepare_cached("SELECT id FROM documents WHERE origin = ?")?;
            found.extend(select.query_row([origin], |row| Ok((row.get::<_, u32>(0)?, origin))).optional()?);
        }
        found.sort_unstable();
        found.dedup();
        if found.is_empty() {
            return Ok(());
        }
        let listed = serde_json::json!(found.iter().map(|(id, _)| id).collect::<Vec<_>>()).to_string();
        for (table, column) in [
            ("words", "rowid"),
            ("documents", "id"),
            ("unembedded", "document"),
            ("vectors", "document"),
            ("signs", "document"),
        ] {
            tx.execute(&format!("DELETE FROM {table} WHERE {column} IN (SELECT value FROM json_each(?))"), [&listed])?;
        }
        let mut adding = Adding::new(tx);
        for (id, origin) in found {
            self.said(origin)?.map(|said| adding.add(id, origin, said)).transpose()?;
        }
        tx.execute("UPDATE state SET stale_words = 1, generation = random()", [])?;
        Ok(())
    }
}

fn ids(db: &Connection, select: &str, params: impl Params) -> Result<Vec<i64>> {
    Ok(db.prepare(select)?.query_map(params, |row| row.get(0))?.collect::<Result<_, _>>()?)
}

pub(super) fn clear(tx: &Transaction) -> Result<()> {
    Ok(tx.execute_batch(
        "INSERT INTO words (words) VALUES ('delete-all');
         DELETE FROM documents; DELETE FROM voices; DELETE FROM unembedded; DELETE FROM vectors; DELETE FROM signs;
         UPDATE state SET stale_words = 1, generation = random()",
    )?)
}
