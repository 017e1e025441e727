//! Reading what is indexed from where it is kept. The index holds no text, so a result never shows what has been erased.

use backchannel_schema::Result;
use rusqlite::{Connection, OptionalExtension, Row};

use super::{Index, Mark};

/// A table that the index follows.
pub(crate) struct Table {
    /// What its ids are multiplied by in `documents.origin`.
    pub sign: i64,
    name: &'static str,
    time: &'static str,
    /// Gives the columns that [`Said::read`] takes, from the table as `t`.
    select: &'static str,
}

pub(crate) const EVENTS: Table = Table {
    sign: 1,
    name: "events",
    time: "time",
    select:
        "SELECT t.id, t.time, n.id, n.brane, coalesce(n.fold, ''), coalesce(t.source, n.id), t.type = 'human_signal',
                    iif(t.type IN ('started', 'restarted', 'permission_request', 'binding_rejected'), NULL, t.content)
             FROM events t CROSS JOIN narratives n ON n.id = t.narrative",
};

pub(crate) const ENTRIES: Table = Table {
    sign: -1,
    name: "entries",
    time: "ts_ms",
    select: "SELECT id, ts_ms, '', '', coalesce(repository, ''), coalesce(host, ''), 0,
                    iif(title IS NULL OR instr(text, title), text, title || ': ' || text)
                        || coalesce(iif(corrects_kind IS 'amends', ' (amends: ', ' (retracts: ') || verbatim || ')', '')
             FROM entries t",
};

/// A row of the table `voices`. What is absent is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Voice {
    pub narrative: String,
    pub brane: String,
    pub fold: String,
    pub author: String,
    pub human: bool,
}

impl Voice {
    pub fn read(row: &Row, first: usize) -> rusqlite::Result<Self> {
        let text = |offset| row.get(first + offset);
        Ok(Self { narrative: text(0)?, brane: text(1)?, fold: text(2)?, author: text(3)?, human: row.get(first + 4)? })
    }

    pub fn is_ledger(&self) -> bool {
        self.narrative.is_empty()
    }
}

/// An event or an entry.
pub(crate) struct Said {
    pub mark: Mark,
    pub voice: Voice,
    /// Empty if there is nothing to find.
    pub text: String,
}

impl Said {
    fn read(row: &Row) -> rusqlite::Result<Self> {
        let text = row.get::<_, Option<String>>(7)?.filter(|text| !text.trim().is_empty()).unwrap_or_default();
        Ok(Self { mark: Mark { id: row.get(0)?, time: row.get(1)? }, voice: Voice::read(row, 2)?, text })
    }
}

impl Table {
    pub fn get(&self, db: &Connection, id: i64) -> Result<Option<Said>> {
        Ok(db.prepare_cached(&format!("{} WHERE t.id = ?", self.select))?.query_row([id], Said::read).optional()?)
    }

    /// Visits the rows after `id` in order, for as long as `visit` says to go on.
    pub fn after(&self, db: &Connection, id: i64, mut visit: impl FnMut(Said) -> bool) -> Result<()> {
        let mut select = db.prepare_cached(&format!("{} WHERE t.id > ? ORDER BY t.id", self.select))?;
        for said in select.query_map([id], Said::read)? {
            if !visit(said?) {
                break;
            }
        }
        Ok(())
    }

    /// About how many rows follow `mark`, or `None` if this is not the file that was read: one restored from a backup, say.
    pub fn ahead_of(&self, db: &Connection, mark: Mark) -> Result<Option<u64>> {
        let Self { name, time, .. } = self;
        let (ever, newest, then): (i64, i64, Option<i64>) = db
            .prepare_cached(&format!(
                "SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = '{name}'), 0),
                        coalesce((SELECT max(id) FROM {name}), 0), (SELECT {time} FROM {name} WHERE id = ?)"
            ))?
            .query_row([mark.id], |row| row.try_into())?;
        let is_same = ever >= mark.id && then.is_none_or(|then| then == mark.time);
        Ok(is_same.then(|| (newest - mark.id).max(0).unsigned_abs()))
    }
}

impl Index {
    /// What a document's `origin` says now.
    pub(crate) fn said(&self, origin: i64) -> Result<Option<Said>> {
        let (store, table) = if origin > 0 { (&self.brane, EVENTS) } else { (&self.ledger, ENTRIES) };
        Ok(store.peek(|db| table.get(db, origin.abs()))?.flatten())
    }
}
