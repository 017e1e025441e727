//! An export of the ledger that can be published: no free text, less linkage, coarse time.
//!
//! `allowlist` gives each column a `treatment`. A [`Window`] is the person's consent, and the only way to a
//! [`Submission`]. Nothing here touches the network.

mod allowlist;
mod tools;
mod treatment;

use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;

use allowlist::{EXCLUDED, FIELDS};
use backchannel_schema::{Config, Error, Result, Stamp, VERSION, WholeFile, keys, refuse};
use rusqlite::Connection;
use serde::Serialize;
use serde_json::{Map, Value, json};
pub use tools::tools;
use treatment::Blind;

/// Imported entries were recorded under no consent given here, whatever their times.
const ELIGIBLE: &str = "entries.ts_ms >= ?1 AND entries.source != 'import'";

backchannel_schema::vocabulary! {
    /// How far times are coarsened.
    Granularity { Hour = "hour", Day = "day" }
}

impl Granularity {
    pub fn configured(config: &Config) -> Self {
        config.text(&keys::SHARE_GRANULARITY).and_then(|word| word.parse().ok()).unwrap_or(Self::Hour)
    }
}

/// The time since the person last opted in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub opened: Stamp,
}

impl Window {
    /// `None` unless sharing is on, and it is known since when.
    pub fn of(config: &Config) -> Option<Self> {
        let opened = config.text(&keys::SHARE_OPTED_IN).filter(|_| config.flag(&keys::SHARE))?;
        Stamp::parse(keys::SHARE_OPTED_IN.name, opened).ok().map(|opened| Self { opened })
    }

    /// How many entries an export would hold.
    pub fn count(self, ledger: &Connection) -> Result<u32> {
        Ok(ledger
            .query_row(&format!("SELECT count(*) FROM entries WHERE {ELIGIBLE}"), [self.opened], |row| row.get(0))?)
    }
}

/// One export or preview. Each has a salt of its own, so no digest joins two of them.
pub struct Submission<'a> {
    ledger: &'a Connection,
    window: Window,
    blind: Blind,
    pub meta: Meta,
}

#[derive(Debug, Serialize)]
pub struct Meta {
    pub format: &'static str,
    pub submission_id: String,
    pub exported_utc: String,
    pub time_granularity: Granularity,
    pub plugin_version: &'static str,
    pub row_count: u32,
}

impl<'a> Submission<'a> {
    /// `ledger` must be one snapshot, so that the count and the rows agree.
    pub fn new(ledger: &'a Connection, window: Window, granularity: Granularity, now: Stamp) -> Result<Self> {
        let blind = Blind::new(granularity);
        let meta = Meta {
            format: "backchannel-share/1",
            submission_id: uuid::Uuid::new_v4().to_string(),
            exported_utc: blind.coarsen(now),
            time_granularity: granularity,
            plugin_version: VERSION,
            row_count: window.count(ledger)?,
        };
        Ok(Self { ledger, window, blind, meta })
    }

    /// At most `limit` rows, oldest first, after the first `offset`.
    pub fn rows(&self, offset: u32, limit: u32) -> Result<Vec<Map<String, Value>>> {
        let mut rows = Vec::new();
        self.each_row(offset, limit, |values| {
            rows.push(FIELDS.iter().map(|field| field.name.to_owned()).zip(values).collect());
            Ok::<_, Error>(())
        })?;
        Ok(rows)
    }

    /// Writes the document, a row to a line. The file appears whole or not at all, and never replaces another.
    pub fn save(&self, path: &Path) -> Result<()> {
        let taken = || refuse!("`path`: {} already exists, and is left as it is; choose a new name", path.display());
        if path.symlink_metadata().is_ok() {
            return taken();
        }
        if !path.parent().is_some_and(Path::is_dir) {
            refuse!("`path`: {} is not in an existing directory", path.display());
        }
        match WholeFile::new(path).fill(|file| self.write(BufWriter::with_capacity(1 << 16, file))) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => taken(),
            written => written.map_err(|error| Error::file(path, error)),
        }
    }

    fn write(&self, mut output: impl Write) -> io::Result<()> {
        write!(output, "{{\"meta\":{},\"rows\":[", json!(self.meta))?;
        let mut separator = "\n";
        let written = self.each_row(0, self.meta.row_count, |values| {
            output.write_all(std::mem::replace(&mut separator, ",\n").as_bytes())?;
            let fields = FIELDS.iter().map(|field| field.name).zip(values);
            Ok(serde::Serializer::collect_map(&mut serde_json::Serializer::new(&mut output), fields)?)
        });
        written.map_err(io::Error::other::<Box<dyn std::error::Error + Send + Sync>>)?;
        output.write_all(b"\n]}\n").and_then(|()| output.flush())
    }

    /// Gives `take` the treated values of each row, in the order of [`FIELDS`].
    fn each_row<E: From<rusqlite::Error>>(
        &self,
        offset: u32,
        limit: u32,
        mut take: impl FnMut(Vec<Value>) -> Result<(), E>,
    ) -> Result<(), E> {
        let readings: Vec<_> = FIELDS.iter().map(|field| field.reading.unwrap_or(field.column)).collect();
        // The turn in which the person opted in began before they did.
        let mut select = self.ledger.prepare(&format!(
            "SELECT {} FROM entries
             LEFT JOIN turns ON (turns.session, turns.prompt_id) = (entries.session, entries.prompt_id) AND turns.ts_ms >= ?1
             WHERE {ELIGIBLE} ORDER BY entries.ts_ms, entries.id LIMIT ?2 OFFSET ?3",
            readings.join(", ")
        ))?;
        let mut rows = select.query((self.window.opened, limit, offset))?;
        while let Some(row) = rows.next()? {
            let treated =
                |at: usize| self.blind.apply(FIELDS[at].treatment, row.get_ref_unwrap(at)).unwrap_or_default();
            take((0..FIELDS.len()).map(treated).collect())?;
        }
        Ok(())
    }
}

/// The exported fields under the names of their treatments, and the columns that are left out.
pub fn treatments() -> Map<String, Value> {
    let fields = |class| FIELDS.iter().filter(move |field| field.treatment.class() == class).map(|field| field.name);
    let mut table: Map<_, _> = ["verbatim", "coarsened", "hashed", "derived"]
        .map(|class| (class.into(), fields(class).collect()))
        .into_iter()
        .collect();
    table.insert("excluded".into(), EXCLUDED.iter().map(|(table, columns)| (*table, json!(columns))).collect());
    table
}
