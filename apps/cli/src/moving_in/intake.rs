//! Adding rows to one of our databases, each at most once, and counting them.

use backchannel_schema::{Config, Result, Stamp, digest, keys, refuse};
use rusqlite::{Connection, OptionalExtension, ToSql};
use serde::Serialize;

pub type Columns<'a> = [(&'a str, &'a dyn ToSql)];

/// What became of one kind of row.
#[derive(Debug, Serialize)]
pub struct Count {
    #[serde(skip)]
    pub kind: &'static str,
    pub added: usize,
    pub already_here: usize,
    /// The time of the oldest that was added, for the kinds that `retention.days` prunes.
    #[serde(skip)]
    oldest: Option<Stamp>,
}

impl Count {
    pub fn of(kind: &'static str) -> Self {
        Self { kind, added: 0, already_here: 0, oldest: None }
    }

    pub fn note(&mut self, added: bool, at: Option<Stamp>) {
        if added {
            self.added += 1;
            self.oldest = self.oldest.into_iter().chain(at).min();
        } else {
            self.already_here += 1;
        }
    }
}

/// Refuses if the next server to start would prune some of what was added.
pub fn check_retention(counts: &[Count], config: &Config, now: Stamp) -> Result<()> {
    let days = config.number(&keys::RETENTION_DAYS);
    let oldest = counts.iter().filter_map(|count| Some((count.oldest?, count.kind))).min();
    if let Some((at, kind)) = oldest.filter(|(at, _)| days > 0 && *at < now.days_before(days)) {
        refuse!(
            "retention.days is {days}, which would delete {kind} that go back to {}. To keep them, run \
             `backchannel config set retention.days 0` and import again",
            at.local().date_naive()
        );
    }
    Ok(())
}

/// Inserts a row unless a unique index has its like. Returns its id if it did.
pub fn insert(database: &Connection, table: &str, columns: &Columns) -> Result<Option<i64>> {
    let (names, values): (Vec<&str>, Vec<&dyn ToSql>) = columns.iter().copied().unzip();
    let places = ",?".repeat(names.len() - 1);
    let sql = format!("INSERT INTO {table} ({}) VALUES (?{places}) ON CONFLICT DO NOTHING", names.join(","));
    Ok((database.prepare_cached(&sql)?.execute(&values[..])? == 1).then(|| database.last_insert_rowid()))
}

/// The way into one table of the ledger.
pub struct Intake<'a> {
    ledger: &'a Connection,
    table: &'static str,
    pub count: Count,
}

impl<'a> Intake<'a> {
    pub fn new(ledger: &'a Connection, table: &'static str, kind: &'static str) -> Self {
        Self { ledger, table, count: Count::of(kind) }
    }

    /// Runs `add`, unless an earlier import brought the row that `identity` names. Returns the id that the row got, now
    /// or then. `at` is the time by which it is pruned.
    pub fn once(
        &mut self,
        identity: &str,
        at: Option<Stamp>,
        add: impl FnOnce() -> Result<Option<i64>>,
    ) -> Result<Option<i64>> {
        let digest = digest(&format!("{}\n{identity}", self.table)).cast_signed();
        let mut select = self.ledger.prepare_cached("SELECT id FROM imported WHERE digest = ?")?;
        if let Some(id) = select.query_row([digest], |row| row.get(0)).optional()? {
            self.count.note(false, at);
            return Ok(Some(id));
        }
        let id = add()?;
        if let Some(id) = id {
            self.ledger.prepare_cached("INSERT INTO imported VALUES (?, ?)")?.execute((digest, id))?;
        }
        self.count.note(id.is_some(), at);
        Ok(id)
    }

    /// [`Intake::once`], for a row whose columns cost little to gather.
    pub fn row(&mut self, identity: &str, at: Option<Stamp>, columns: &Columns) -> Result<Option<i64>> {
        let (ledger, table) = (self.ledger, self.table);
        self.once(identity, at, || insert(ledger, table, columns))
    }

    /// Whether a row has not been pruned or redacted since it was imported.
    pub fn still_has(&self, id: i64) -> Result<bool> {
        Ok(self.ledger.prepare_cached(&format!("SELECT 1 FROM {} WHERE id = ?", self.table))?.exists([id])?)
    }
}
