//! Counting a period's entries. Retracted entries are left out of every count, and amended ones are kept.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::hash::BuildHasher;
use std::ops::RangeInclusive;

use backchannel_history::{History, MOST_SERIES, Series};
use backchannel_schema::standing::Standings;
use backchannel_schema::vocabulary::Channel;
use backchannel_schema::{Result, Stamp};
use chrono::Timelike;
use rusqlite::Connection;

use super::Request;
use crate::forecasts;
use crate::recall::Filter;
use crate::words::{Delta, Outcome, Stem};

type Period = RangeInclusive<Stamp>;

pub fn count(ledger: &Connection, request: &Request, period: &Period, history: &mut History) -> Result<()> {
    let standings = Standings::all(ledger)?;
    count_turns(ledger, &standings, request.project.as_deref(), period, history)?;
    history.series = busiest_series(ledger, &standings, request.series_key.as_deref(), period)?;

    let resolutions = forecasts::standing(ledger, &Filter::default())?.into_iter().filter_map(|one| one.resolution);
    for (outcome, at) in resolutions.filter(|(_, at)| period.contains(at)) {
        let day = history.day_mut(at.local().date_naive());
        *match outcome {
            Outcome::Hit => &mut day.hits,
            Outcome::Miss => &mut day.misses,
            Outcome::Void => &mut day.voids,
        } += 1;
    }
    Ok(())
}

/// Counts signatures, needs, and the turns that had either. Hours and days are by the clock where each was written.
fn count_turns(
    ledger: &Connection,
    standings: &Standings,
    project: Option<&str>,
    period: &Period,
    history: &mut History,
) -> Result<()> {
    // By time and not by channel, so that the table is read once and nearly in order.
    let mut select = ledger.prepare_cached(
        "SELECT id, ts_ms, utc_offset_minutes, channel, session, prompt_id, stem, delta, uncertain,
                ?3 IS NULL OR project IS ?3 COLLATE NOCASE
         FROM entries INDEXED BY entries_by_time
         WHERE ts_ms BETWEEN ?1 AND ?2 AND channel IN ('signature', 'need')",
    )?;
    history.stems = Stem::WORDS.iter().map(|&stem| (stem, [0; 24])).collect();
    let (mut rows, mut turns) = (select.query((period.start(), period.end(), project))?, HashSet::new());
    while let Some(row) = rows.next()? {
        if standings.is_retracted(row.get(0)?) {
            continue;
        }
        let at = Stamp::at_offset(row.get(1)?, row.get(2)?).naive_local();
        let day = history.day_mut(at.date());

        let text = |column| row.get_ref(column).map(|value| value.as_bytes().ok());
        let (session, prompt) = (text(4)?, text(5)?);
        // An entry that names no turn is taken to be a turn of its own.
        if prompt.is_none() || turns.insert(turns.hasher().hash_one((session, prompt))) {
            day.turns += 1;
        }
        if row.get::<_, Channel>(3)? == Channel::Need {
            day.needs += 1;
        } else if row.get(9)? {
            day.signatures += 1;
            day.uncertain += u32::from(row.get::<_, bool>(8)?);
            match row.get(7)? {
                Some(Delta::Up) => day.up += 1,
                Some(Delta::Steady) => day.steady += 1,
                Some(Delta::Down) => day.down += 1,
                None => {}
            }
            if let Some(stem) = row.get::<_, Option<Stem>>(6)? {
                history.stems[stem as usize].1[at.hour() as usize] += 1;
            }
        }
    }
    Ok(())
}

/// The series with most points in the period, or only the one named.
fn busiest_series(
    ledger: &Connection,
    standings: &Standings,
    key: Option<&str>,
    period: &Period,
) -> Result<Vec<Series>> {
    let mut select = ledger.prepare_cached(
        "SELECT id, series_key, percent FROM entries INDEXED BY entries_by_series
         WHERE series_key IS NOT NULL AND (?3 IS NULL OR series_key = ?3) AND ts_ms BETWEEN ?1 AND ?2
           AND percent BETWEEN 0 AND 100
         ORDER BY series_key, ts_ms, id",
    )?;
    let mut all: BTreeMap<String, Vec<u8>> = BTreeMap::new();
    for row in select.query_map((period.start(), period.end(), key), |row| row.try_into())? {
        let (id, key, percent) = row?;
        if !standings.is_retracted(id) {
            all.entry(key).or_default().push(percent);
        }
    }
    let mut series: Vec<Series> = all.into_iter().map(|(key, percents)| Series { key, percents }).collect();
    series.sort_by_key(|series| Reverse(series.percents.len()));
    series.truncate(MOST_SERIES);
    Ok(series)
}
