//! Reading one of self-expression's databases. Its version number is not trusted, since two different schemas are both
//! called 8: a table or column that is not there reads as empty.

use std::collections::HashMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use backchannel_schema::{Config, Error, Home, Result, Stamp, snapshot};
use backchannel_text::{clip, one_line};
use chrono::NaiveTime;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Row};

pub struct Source {
    path: PathBuf,
    copy: Connection,
    pub tables: Vec<String>,
    // Declared after the connection, so that it is removed once that has closed.
    _folder: tempfile::TempDir,
}

/// One row.
pub struct Record<'a> {
    source: &'a Source,
    table: &'a str,
    columns: &'a HashMap<String, usize>,
    row: &'a Row<'a>,
}

impl Source {
    /// Opens a copy of `path`, which is known by having the table `main`.
    pub fn open(path: &Path, main: &str) -> Result<Self> {
        let folder = tempfile::tempdir().map_err(|error| Error::file(std::env::temp_dir(), error))?;
        let copy = Home::at(folder.path()).folder("private")?.join("copy.sqlite3");
        snapshot::take(path, &copy).map_err(|error| Error::file(path, error))?;
        let opened = Connection::open(&copy).and_then(|copy| {
            let sql = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'";
            let tables = copy.prepare(sql)?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
            Ok((copy, tables))
        });
        let (copy, tables) = opened.map_err(|error| Error::file(path, error))?;
        // Open files outlive their names here, so an import that is killed leaves no copy of the ledger lying about.
        if cfg!(unix) {
            let _ = std::fs::remove_dir_all(folder.path());
        }
        let source = Self { path: path.to_owned(), copy, tables, _folder: folder };
        if !source.has(main) {
            return Err(source.fault(format!("not self-expression's: it has no table `{main}`")));
        }
        Ok(source)
    }

    /// Its settings, whose table is like ours.
    pub fn config(&self) -> Result<Config> {
        if self.has("config") {
            Config::read(&self.copy).map_err(|error| self.fault(error))
        } else {
            Ok(Config::default())
        }
    }

    /// Gives `take` the rows of `table`, in the order in which they were written.
    pub fn each(&self, table: &str, mut take: impl FnMut(&Record) -> Result<()>) -> Result<()> {
        if !self.has(table) {
            return Ok(());
        }
        let fault = |error| self.fault(format!("{table}: {error}"));
        let mut select = self.copy.prepare(&format!("SELECT * FROM {table} ORDER BY id")).map_err(fault)?;
        let columns = select.column_names().map(String::from).zip(0..).collect();
        let mut rows = select.query([]).map_err(fault)?;
        while let Some(row) = rows.next().map_err(fault)? {
            take(&Record { source: self, table, columns: &columns, row })?;
        }
        Ok(())
    }

    fn has(&self, table: &str) -> bool {
        self.tables.iter().any(|name| name == table)
    }

    fn fault(&self, problem: impl Display) -> Error {
        Error::file(&self.path, problem)
    }
}

impl Record<'_> {
    pub fn id(&self) -> i64 {
        self.integer("id").unwrap_or_default()
    }

    pub fn integer(&self, column: &str) -> Option<i64> {
        self.value(column).as_i64().ok()
    }

    pub fn count(&self, column: &str) -> Option<u32> {
        self.integer(column)?.try_into().ok()
    }

    pub fn text(&self, column: &str) -> Option<String> {
        self.value(column).as_bytes().ok().map(|bytes| String::from_utf8_lossy(bytes).into())
    }

    pub fn required(&self, column: &str) -> Result<String> {
        self.text(column).ok_or_else(|| self.fault(column, "is missing"))
    }

    /// A word of a closed list. Any other would make the row unreadable here.
    pub fn word(&self, column: &str, words: &[&'static str]) -> Result<Option<&'static str>> {
        let known = |word: String| match backchannel_schema::vocabulary::position(words, &word) {
            Ok(at) => Ok(words[at]),
            Err(why) => Err(self.fault(column, why)),
        };
        self.text(column).map(known).transpose()
    }

    pub fn required_word(&self, column: &str, words: &[&'static str]) -> Result<&'static str> {
        self.word(column, words)?.ok_or_else(|| self.fault(column, "is missing"))
    }

    pub fn time(&self, column: &str) -> Result<Stamp> {
        let text = self.required(column)?;
        // A time with no zone is UTC here, as the column's name says.
        let parsed =
            Stamp::parse(column, &format!("{}Z", text.trim_end_matches('Z'))).or_else(|_| Stamp::parse(column, &text));
        parsed.map_err(|_| self.fault(column, format!("{:?} is not a time", clip(&text, 40))))
    }

    pub fn optional_time(&self, column: &str) -> Result<Option<Stamp>> {
        self.text(column).map(|_| self.time(column)).transpose()
    }

    /// The zone in which the row was written at `at`, going by its `ts_local`, else this machine's.
    pub fn utc_offset_minutes(&self, at: Stamp) -> i32 {
        self.text("ts_local").and_then(|clock| offset_of(&clock, at)).unwrap_or_else(|| at.utc_offset_minutes())
    }

    fn value(&self, column: &str) -> ValueRef<'_> {
        self.columns.get(column).map_or(ValueRef::Null, |at| self.row.get_ref_unwrap(*at))
    }

    fn fault(&self, column: &str, problem: impl Display) -> Error {
        self.source.fault(format!("{} #{}, `{column}`: {problem}", self.table, self.id()))
    }
}

/// The minutes east of UTC at which a clock showed `clock`, like `3:07 pm CET`, at `at`.
fn offset_of(clock: &str, at: Stamp) -> Option<i32> {
    // A clock has no date, so Hawaii's -10:00 looks like Kiribati's +14:00. Far more people live in the first.
    const WESTMOST: i64 = -10 * 60;
    let shown = NaiveTime::parse_and_remainder(&one_line(clock), "%I:%M %p").ok()?.0;
    let ahead = (shown - NaiveTime::MIN).num_minutes() - at.0.div_euclid(60_000);
    // Every zone is a whole number of quarter hours, and the two times may have been read a moment apart.
    let quarters = (ahead + 7).div_euclid(15);
    Some(((quarters * 15 - WESTMOST).rem_euclid(24 * 60) + WESTMOST) as i32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clock_gives_back_its_zone_at_any_time_of_day() {
        for offset in (-600..840).step_by(15) {
            for minute in (0..1440).step_by(37) {
                let at = Stamp(1_780_000_000_000 + minute * 60_000);
                let clock = at.at_offset(offset).format("%-I:%M\u{202f}%P XYZ").to_string();
                assert_eq!(offset_of(&clock, at), Some(offset), "{clock}");
            }
        }
        assert_eq!(offset_of("--:--", Stamp(0)), None);
    }
}
