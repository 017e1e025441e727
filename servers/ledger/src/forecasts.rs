//! Forecasts and how they turned out. A retracted forecast or resolution counts for nothing.

use backchannel_schema::standing::Standings;
use backchannel_schema::{Result, Stamp};
use rusqlite::Connection;
use serde::Serialize;

use crate::recall::{Filter, Query};
use crate::words::Outcome;

const DUE_SHOWN: usize = 20;

#[derive(Debug)]
pub struct Forecast {
    pub id: i64,
    pub at: Stamp,
    pub resolve_by: Option<String>,
    /// The newest resolution that stands, and when it was made.
    pub resolution: Option<(Outcome, Stamp)>,
}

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

/// The forecasts that match and stand, by their due day.
pub fn standing(ledger: &Connection, filter: &Filter) -> Result<Vec<Forecast>> {
    let query = Query::new(ledger, filter)?;
    let standings = Standings::all(ledger)?;
    let mut select = ledger.prepare_cached(&format!(
        "SELECT id, ts_ms, resolve_by FROM entries INDEXED BY entries_forecasts
         WHERE confidence = 'predicted' AND {} ORDER BY resolve_by",
        query.condition()
    ))?;
    let mut resolutions = ledger.prepare_cached(
        "SELECT id, outcome, ts_ms FROM entries WHERE corrects_id = ? AND corrects_kind = 'resolves' AND outcome IS NOT NULL
         ORDER BY id DESC",
    )?;
    let mut forecasts = Vec::new();
    for row in select.query_map(&*query.values(), |row| row.try_into())? {
        let (id, at, resolve_by) = row?;
        if !standings.is_retracted(id) {
            let all: Vec<(i64, Outcome, Stamp)> =
                resolutions.query_map([id], |row| row.try_into())?.collect::<Result<_, _>>()?;
            let resolution =
                all.into_iter().find(|(id, ..)| !standings.is_retracted(*id)).map(|(_, outcome, at)| (outcome, at));
            forecasts.push(Forecast { id, at, resolve_by, resolution });
        }
    }
    Ok(forecasts)
}

impl Calibration {
    pub fn of(forecasts: &[Forecast]) -> Self {
        let count = |wanted| {
            forecasts.iter().filter(|forecast| forecast.resolution.map(|(outcome, _)| outcome) == wanted).count()
        };
        let (hits, misses) = (count(Some(Outcome::Hit)), count(Some(Outcome::Miss)));
        let rate = (hits + misses > 0).then(|| (hits as f64 / (hits + misses) as f64 * 1000.0).round() / 1000.0);
        Self { hits, misses, voids: count(Some(Outcome::Void)), open: count(None), rate }
    }
}

pub fn report(ledger: &Connection, filter: &Filter, now: Stamp) -> Result<Report> {
    let forecasts = standing(ledger, filter)?;
    let today = now.local().date_naive().to_string();
    let open = forecasts.iter().filter(|forecast| forecast.resolution.is_none());
    let due: Vec<_> = open
        .filter_map(|forecast| Some((forecast.id, forecast.resolve_by.clone().filter(|day| *day <= today)?)))
        .collect();
    let due_count = due.len();
    let mut text = ledger.prepare_cached("SELECT text FROM entries WHERE id = ?")?;
    let described = due
        .into_iter()
        .take(DUE_SHOWN)
        .map(|(id, resolve_by)| Ok(Due { id, resolve_by, text: text.query_row([id], |row| row.get(0))? }));
    Ok(Report { calibration: Calibration::of(&forecasts), due: described.collect::<Result<_>>()?, due_count })
}
