//! Forecasts and how they turned out. A retracted forecast or resolution counts for nothing.

use backchannel_schema::standing::{Link, Standings};
use backchannel_schema::vocabulary::LinkKind;
use backchannel_schema::{Result, Stamp};
use rusqlite::Connection;
use serde::Serialize;

use crate::query::{Filter, Query};
use crate::words::Outcome;

const DUE_SHOWN: usize = 20;

#[derive(Debug, Default, Serialize)]
pub struct Calibration {
    pub hits: usize,
    pub misses: usize,
    pub voids: usize,
    pub open: usize,
    /// Hits over hits and misses.
    pub rate: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct Due {
    pub id: i64,
    pub resolve_by: String,
    pub text: String,
}

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub calibration: Calibration,
    /// The open forecasts whose day has come, longest overdue first.
    pub due: Vec<Due>,
    pub due_count: usize,
}

/// The entry that resolves a forecast, and what it says.
pub type Resolution = (i64, Outcome);

/// Visits each forecast that matches and stands, with its due day and the newest resolution that stands.
pub fn each_standing(
    ledger: &Connection,
    filter: &Filter,
    mut visit: impl FnMut(i64, Option<&str>, Option<Resolution>) -> Result<()>,
) -> Result<()> {
    // A heavy user has thousands of each, so all come from two indexes that are read once, in the order of the forecasts.
    let (mut links, mut resolutions) = (Vec::new(), Vec::<(i64, Resolution)>::new());
    let mut select = ledger.prepare_cached(
        "SELECT id, corrects_id, corrects_kind, outcome FROM entries INDEXED BY entries_by_target
         WHERE corrects_id IS NOT NULL ORDER BY corrects_id",
    )?;
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        let link = Link::read(row)?;
        match link.kind {
            LinkKind::Resolves => {
                resolutions.extend(row.get::<_, Option<_>>(3)?.map(|outcome| (link.target, (link.id, outcome))))
            }
            LinkKind::Retracts => links.push(link),
            LinkKind::Amends => {}
        }
    }
    let standings = Standings::decide(links);
    Query::new(ledger, filter)?.among("entries_forecasts", "confidence = 'predicted'").each(
        ledger,
        "resolve_by",
        |id, row| {
            if standings.is_retracted(id) {
                return Ok(());
            }
            let own = resolutions[resolutions.partition_point(|(target, _)| *target < id)..].iter();
            let own = own.take_while(|(target, _)| *target == id).map(|(_, resolution)| *resolution);
            let newest = own.filter(|(id, _)| !standings.is_retracted(*id)).max_by_key(|(id, _)| *id);
            visit(id, row.get_ref(1)?.as_str().ok(), newest)
        },
    )
}

pub fn report(ledger: &Connection, filter: &Filter, now: Stamp) -> Result<Report> {
    let today = now.local().date_naive().to_string();
    let (mut report, mut overdue) = (Report::default(), Vec::<(String, i64)>::new());
    let Calibration { hits, misses, voids, open, rate } = &mut report.calibration;
    each_standing(ledger, filter, |id, day, resolution| {
        match resolution {
            Some((_, Outcome::Hit)) => *hits += 1,
            Some((_, Outcome::Miss)) => *misses += 1,
            Some((_, Outcome::Void)) => *voids += 1,
            None => *open += 1,
        }
        if let Some(day) = day.filter(|day| resolution.is_none() && **day <= *today) {
            report.due_count += 1;
            if overdue.get(DUE_SHOWN - 1).is_none_or(|(last, last_id)| (day, id) < (last, *last_id)) {
                overdue.push((day.to_owned(), id));
                overdue.sort();
                overdue.truncate(DUE_SHOWN);
            }
        }
        Ok(())
    })?;
    *rate = (*hits + *misses > 0).then(|| (*hits as f64 / (*hits + *misses) as f64 * 1000.0).round() / 1000.0);
    let mut text = ledger.prepare_cached("SELECT text FROM entries WHERE id = ?")?;
    for (resolve_by, id) in overdue {
        report.due.push(Due { id, resolve_by, text: text.query_row([id], |row| row.get(0))? });
    }
    Ok(report)
}
