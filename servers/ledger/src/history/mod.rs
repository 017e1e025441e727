//! The history picture: `tally` counts the entries of a period, `backchannel-history` draws them, and `file` saves the
//! result.

mod file;
mod tally;
mod tools;

use std::path::PathBuf;

pub use backchannel_history::{Chart, Scale};
use backchannel_history::{History, render};
use backchannel_schema::{Error, Result, Stamp, Store, refuse};
use serde::Serialize;

pub use self::file::Destination;
pub use self::tools::tools;

pub const DEFAULT_DAYS: u32 = 90;
const MOST_DAYS: u32 = 36_500;

/// What to draw.
#[derive(Debug)]
pub struct Request {
    pub days: u32,
    pub chart: Chart,
    pub scale: Scale,
    /// Keeps only this project's signatures.
    pub project: Option<String>,
    /// Draws this checklist in place of the busiest ones.
    pub series_key: Option<String>,
}

/// Where the picture is, and how much it shows.
#[derive(Debug, Serialize)]
pub struct Rendered {
    pub path: PathBuf,
    pub days: u32,
    pub signatures: u32,
    pub need_weeks: usize,
    pub checklist_series: usize,
}

/// Draws the period that ends `now`, and saves it.
pub fn draw(ledger: &Store, request: &Request, destination: &Destination, now: Stamp) -> Result<Rendered> {
    let days = request.days;
    if !(1..=MOST_DAYS).contains(&days) {
        refuse!("`days` is {days}; give 1 to {MOST_DAYS}");
    }
    let period = now.days_before(days.into())..=now;
    let mut history = History::new(period.start().local().date_naive(), now.local().date_naive());
    ledger.peek(|ledger| tally::count(ledger, request, &period, &mut history))?;

    let of_project = request.project.as_ref().map(|project| format!(" · signatures of {project} only"));
    let scope = format!("hours and days in local time{}", of_project.unwrap_or_default());
    let png =
        render(&history, request.chart, request.scale, &scope).map_err(|error| Error::Refused(error.to_string()))?;
    Ok(Rendered {
        path: destination.save(ledger.home(), &png, now)?,
        days,
        signatures: history.total(|day| day.signatures),
        need_weeks: history.need_weeks(),
        checklist_series: history.series.len(),
    })
}
