//! Checklists in the ledger. Each showing of one is an entry, and the entries that share a key make a series.

mod tools;

use backchannel_charts::limits;
use backchannel_charts::summary::Summary;
use backchannel_schema::standing::{Standings, Status};
use backchannel_schema::vocabulary::Channel;
use backchannel_schema::{Problems, Result, Stamp};
use chrono::SecondsFormat;
use rusqlite::{Connection, Row};
use serde::Serialize;

pub use self::tools::tools;
use crate::draft::{Checked, Draft};

const LONGEST_NAME: usize = 200;

/// One showing of a checklist, as an agent states it.
#[derive(Debug)]
pub struct Showing {
    pub block: String,
    pub title: String,
    pub series_key: String,
    pub project: Option<String>,
}

impl Showing {
    /// The entry for it. The counts are the ones that its summary line states, since those are what the person saw.
    pub fn check(self) -> Result<Checked> {
        let mut problems = Problems::default();
        let project = self.project.filter(|project| !project.trim().is_empty());
        problems.check_text("title", &self.title, LONGEST_NAME);
        problems.check_text("seriesKey", &self.series_key, LONGEST_NAME);
        project.iter().for_each(|project| problems.check_text("project", project, LONGEST_NAME));
        let stated = stated_numbers(&self.block).map_err(|problem| problems.add(problem));
        problems.into_result()?;

        let [succ, active, fail, percent] = stated.unwrap_or_default().map(Some);
        let (text, title, series_key) = (self.block, Some(self.title), Some(self.series_key));
        let channel = Channel::Checklist;
        let draft =
            Draft { channel, text, title, series_key, project, succ, active, fail, percent, ..Draft::default() };
        Ok(Checked::vouched(draft))
    }
}

/// The three counts and the percent.
fn stated_numbers(block: &str) -> Result<[u32; 4], String> {
    limits::block(block).map_err(|error| error.to_string())?;
    let Some(Summary { counts, percent: Some(percent), .. }) = Summary::of_checklist(block) else {
        return Err("`block` has no summary line; one must start `S/A/F items (P%)`, as in `2/1/0 items (67%)`".into());
    };
    match counts.map(u32::try_from) {
        [Ok(success), Ok(active), Ok(failure)] if percent <= 100 => Ok([success, active, failure, percent as u32]),
        _ => {
            Err("`block` has an impossible summary line; the percent must be from 0 to 100, and the counts real".into())
        }
    }
}

/// A showing as it was logged, without its text.
#[derive(Debug, Serialize)]
pub struct Logged {
    pub id: i64,
    /// In the zone where it was written, which `tz` gives as an offset.
    pub ts_local: String,
    pub tz: String,
    pub project: Option<String>,
    pub session: String,
    pub title: Option<String>,
    pub series_key: Option<String>,
    pub succ: Option<u32>,
    pub active: Option<u32>,
    pub fail: Option<u32>,
    pub percent: Option<u32>,
    pub status: Status,
}

/// The newest `limit` showings of any checklist, oldest first. Retracted ones are marked.
pub fn recent(ledger: &Connection, limit: u32) -> Result<Vec<Logged>> {
    let mut select = ledger.prepare_cached(
        "SELECT id, ts_ms, utc_offset_minutes, project, session, title, series_key, succ, active, fail, percent
         FROM entries WHERE channel = 'checklist' ORDER BY ts_ms DESC, id DESC LIMIT ?",
    )?;
    let mut rows: Vec<Logged> = select.query_map([limit], Logged::read)?.collect::<Result<_, _>>()?;
    let standings = Standings::of(ledger, rows.iter().map(|row| row.id))?;
    rows.iter_mut().for_each(|row| row.status = standings.status(row.id));
    rows.reverse();
    Ok(rows)
}

impl Logged {
    fn read(row: &Row) -> rusqlite::Result<Self> {
        let (id, at, offset, project, session, title, series_key, succ, active, fail, percent) = row.try_into()?;
        let at = Stamp::at_offset(at, offset);
        let (ts_local, tz) = (at.to_rfc3339_opts(SecondsFormat::Secs, false), at.format("UTC%:z").to_string());
        let status = Status::Stands;
        Ok(Self { id, ts_local, tz, project, session, title, series_key, succ, active, fail, percent, status })
    }
}
