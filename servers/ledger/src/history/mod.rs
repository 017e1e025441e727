//! The history picture: `tally` counts the entries of a period, `backchannel-history` draws them, and `file` saves the
//! result. [`picture`] gives the PNG as bytes, and [`draw`] as a file.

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

impl Default for Request {
    fn default() -> Self {
        Self { days: DEFAULT_DAYS, chart: Chart::Dashboard, scale: Scale::default(), project: None, series_key: None }
    }
}

/// How much a picture shows.
#[derive(Debug, Serialize)]
pub struct Shown {
    pub days: u32,
    pub signatures: u32,
    pub need_weeks: usize,
    pub checklist_series: usize,
}

#[derive(Debug)]
pub struct Picture {
    pub png: Vec<u8>,
    pub shown: Shown,
}

/// A picture that has been saved.
#[derive(Debug, Serialize)]
pub struct Rendered {
    pub path: PathBuf,
    #[serde(flatten)]
    pub shown: Shown,
}

/// Draws the period that ends `now`. It writes nothing, and a ledger that does not exist yet draws as an empty one.
pub fn picture(ledger: &Store, request: &Request, now: Stamp) -> Result<Picture> {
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
    let signatures = history.total(|day| day.signatures);
    let shown = Shown { days, signatures, need_weeks: history.need_weeks(), checklist_series: history.series.len() };
    Ok(Picture { png, shown })
}

/// Draws the period that ends `now`, and saves it.
pub fn draw(ledger: &Store, request: &Request, destination: &Destination, now: Stamp) -> Result<Rendered> {
    let Picture { png, shown } = picture(ledger, request, now)?;
    Ok(Rendered { path: destination.save(ledger.home(), &png, now)?, shown })
}
