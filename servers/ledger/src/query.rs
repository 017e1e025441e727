//! Choosing entries: a [`Filter`] as SQL, and the order in which its entries are read back.

use backchannel_schema::vocabulary::Channel;
use backchannel_schema::{Result, Stamp, refuse};
use rusqlite::{Connection, OptionalExtension, Row, ToSql};

use crate::word_index::Holders;

/// Up to this many matches of the words are fetched and sorted. With more, going back in time finds a page sooner.
const FEW_MATCHES: u32 = 1000;

/// Which entries to read. Each given part must hold.
#[derive(Debug, Default)]
pub struct Filter {
    pub channel: Option<Channel>,
    /// A whole id, or the start of a UUID.
    pub session: Option<String>,
    /// A project's name.
    pub project: Option<String>,
    pub since: Option<Stamp>,
    pub until: Option<Stamp>,
    /// Words that must all be in the text, the withdrawn words, the quote or the title.
    pub words: Option<String>,
    /// Only entries older than this one.
    pub before: Option<i64>,
}

/// A [`Filter`] as SQL over `entries`.
pub(crate) struct Query {
    /// The index to use. With no statistics, SQLite would often pick the one that narrows least.
    index: &'static str,
    /// Whether the ids are listed in a condition, so that no index is needed.
    is_listed: bool,
    conditions: Vec<&'static str>,
    values: Vec<Box<dyn ToSql>>,
    /// Of words too common to list.
    holders: Option<Holders>,
    before: Option<i64>,
}

impl Query {
    pub fn new(ledger: &Connection, filter: &Filter) -> Result<Self> {
        let index = match filter {
            Filter { session: Some(_), .. } => "entries_by_session",
            Filter { project: Some(_), channel: None | Some(Channel::Signature), .. } => "entries_by_project",
            Filter { channel: Some(_), .. } => "entries_by_channel",
            _ => "entries_by_time",
        };
        let (conditions, values) = (vec!["1"], Vec::new());
        let mut query = Self { index, is_listed: false, conditions, values, holders: None, before: filter.before };
        query.require("channel = ?", filter.channel);
        query.require("session = ?", filter.session.as_deref().map(|start| whole_session(ledger, start)).transpose()?);
        query.require("project = ? COLLATE NOCASE", filter.project.clone());
        query.require("ts_ms >= ?", filter.since);
        query.require("ts_ms <= ?", filter.until);
        query.require_words(ledger, filter.words.as_deref().unwrap_or_default())?;
        Ok(query)
    }

    /// Keeps only the entries of a partial index. `condition` must be spelled as the index has it.
    pub fn among(mut self, index: &'static str, condition: &'static str) -> Self {
        self.index = index;
        self.conditions.push(condition);
        self
    }

    /// Reads `columns` of every entry, in no set order and with no regard to [`Filter::before`]. The id comes first.
    pub fn each(
        mut self,
        ledger: &Connection,
        columns: &str,
        mut visit: impl FnMut(i64, &Row) -> Result<()>,
    ) -> Result<()> {
        let sql = format!("SELECT id, {columns} {}", self.source());
        self.walk(ledger, &sql, 1, |id, row| visit(id, row).map(|()| true))
    }

    /// What `keep` makes of the newest entries, newest first, until there are `limit`.
    pub fn newest<T>(
        mut self,
        ledger: &Connection,
        limit: usize,
        mut keep: impl FnMut(i64) -> Result<Option<T>>,
    ) -> Result<Vec<T>> {
        let step = ClockStep::find(ledger)?;
        let cursor = self.before.map(|id| place(ledger, id, step)).transpose()?;
        // Only ids and times are read, which an index alone can often give.
        let part = |time: &str, condition: &str| {
            let older = cursor.map(|(at, id)| format!("AND ({time}, id) < ({at}, {id})")).unwrap_or_default();
            format!("SELECT id, {time} {} AND {condition} {older}", self.source())
        };
        let parts = match step {
            None => vec![part("ts_ms", "1")],
            Some(ClockStep { latest, after }) => vec![
                part("ts_ms", &format!("ts_ms <= {latest}")),
                part(&after.to_string(), &format!("ts_ms > {latest}")),
            ],
        };
        let (sql, mut kept) = (format!("{} ORDER BY 2 DESC, 1 DESC", parts.join(" UNION ALL ")), Vec::new());
        self.walk(ledger, &sql, parts.len(), |id, _| {
            kept.extend(keep(id)?);
            Ok(kept.len() < limit)
        })?;
        Ok(kept)
    }

    fn source(&self) -> String {
        let route = if self.is_listed { "NOT INDEXED".into() } else { format!("INDEXED BY {}", self.index) };
        format!("FROM entries {route} WHERE {}", self.conditions.join(" AND "))
    }

    /// Runs `sql`, which holds [`Query::source`] so many `times`, until `visit` returns false.
    fn walk(
        &mut self,
        ledger: &Connection,
        sql: &str,
        times: usize,
        mut visit: impl FnMut(i64, &Row) -> Result<bool>,
    ) -> Result<()> {
        let mut select = ledger.prepare_cached(sql)?;
        let mut rows = select.query(&*Vec::from_iter(self.values.iter().map(|value| &**value)).repeat(times))?;
        while let Some(row) = rows.next()? {
            let id = row.get(0)?;
            if self.holders.as_mut().map_or(Ok(true), |holders| holders.include(ledger, id))? && !visit(id, row)? {
                break;
            }
        }
        Ok(())
    }

    fn require(&mut self, condition: &'static str, value: Option<impl ToSql + 'static>) {
        if let Some(value) = value {
            self.conditions.push(condition);
            self.values.push(Box::new(value));
        }
    }

    fn require_words(&mut self, ledger: &Connection, words: &str) -> Result<()> {
        if backchannel_text::exceeds(words, 500) {
            refuse!("`words` is too long; at most 500 characters are accepted");
        }
        let words = backchannel_text::one_line(words);
        // The index has no word for a symbol, and can't split scripts that are written without spaces.
        let unspaced =
            |c: char| matches!(c, '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{2e80}'..='\u{d7af}');
        let (indexed, scanned): (Vec<_>, Vec<_>) =
            words.split_whitespace().partition(|word| word.contains(char::is_alphanumeric) && !word.contains(unspaced));
        for word in scanned {
            self.require("instr(concat_ws(' ', text, verbatim, anchor_quote, title, face), ?)", Some(word.to_owned()));
        }
        if !indexed.is_empty() {
            let holders = Holders::of(ledger, &indexed)?;
            let listed = holders.all(ledger, FEW_MATCHES)?.map(|ids| serde_json::json!(ids).to_string());
            (self.is_listed, self.holders) = (listed.is_some(), listed.is_none().then_some(holders));
            self.require("id IN (SELECT value FROM json_each(?))", listed);
        }
        Ok(())
    }
}

/// Entries that are dated over a minute later than the one written last, because the clock has since been set back.
///
/// By their dates they would stay on top until the clock caught up. They are placed where they were written instead.
#[derive(Clone, Copy)]
struct ClockStep {
    /// The latest time that is not one of theirs. Writers that race are out of order by less.
    latest: i64,
    /// The time of the first entry after them.
    after: i64,
}

impl ClockStep {
    fn find(ledger: &Connection) -> Result<Option<Self>> {
        // An import is older than what precedes it with no step at all.
        let mut select = ledger.prepare_cached(
            "SELECT last.ts_ms + 60000, next.ts_ms FROM entries last, entries next
             WHERE last.id = (SELECT max(id) FROM entries) AND last.source != 'import' AND next.id = (
                 SELECT id FROM entries WHERE source != 'import'
                 AND id > (SELECT max(+id) FROM entries INDEXED BY entries_by_time WHERE ts_ms > last.ts_ms + 60000)
                 ORDER BY id
             )",
        )?;
        let found = select.query_row([], |row| row.try_into()).optional()?;
        Ok(found.map(|(latest, after)| Self { latest, after }))
    }
}

/// Where an entry stands in the order of [`Query::newest`].
fn place(ledger: &Connection, id: i64, step: Option<ClockStep>) -> Result<(i64, i64)> {
    let mut select = ledger.prepare_cached("SELECT ts_ms FROM entries WHERE id = ?")?;
    let Some(at) = select.query_row([id], |row| row.get(0)).optional()? else {
        refuse!("`before`: there is no entry #{id}; give the id of the oldest entry that you have");
    };
    Ok((step.filter(|step| at > step.latest).map_or(at, |step| step.after), id))
}

/// The session that the start of a UUID stands for. Any other name stands for itself.
fn whole_session(ledger: &Connection, start: &str) -> Result<String> {
    if start.len() < 8 || !start.chars().all(|c| c.is_ascii_hexdigit() || c == '-') {
        return Ok(start.to_owned());
    }
    let range = "FROM entries WHERE session >= ?1 AND session < ?1 || '~'";
    let mut select =
        ledger.prepare_cached(&format!("SELECT (SELECT min(session) {range}), (SELECT max(session) {range})"))?;
    match select.query_row([start], |row| <(Option<String>, Option<String>)>::try_from(row))? {
        (Some(first), Some(last)) if first != last && first != start => {
            refuse!("`session`: {start} could be {first} or {last}; give more of it")
        }
        (first, _) => Ok(first.unwrap_or_else(|| start.to_owned())),
    }
}
