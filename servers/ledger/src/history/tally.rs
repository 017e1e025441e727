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

    let mut time = ledger.prepare_cached("SELECT ts_ms FROM entries WHERE id = ?")?;
    forecasts::each_standing(ledger, &Filter::default(), |_, _, resolution| {
        let Some((id, outcome)) = resolution else { return Ok(()) };
        let at: Stamp = time.query_row([id], |row| row.get(0))?;
        if period.contains(&at) {
            let day = history.day_mut(at.local().date_naive());
            *match outcome {
                Outcome::Hit => &mut day.hits,
                Outcome::Miss => &mut day.misses,
                Outcome::Void => &mut day.voids,
            } += 1;
        }
        Ok(())
    })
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

/// The series with most points in the period, or only the one named. Of equals, the one updated last comes first.
fn busiest_series(
    ledger: &Connection,
    standings: &Standings,
    key: Option<&str>,
    period: &Period,
) -> Result<Vec<Series>> {
    let mut select = ledger.prepare_cached(
        "SELECT id, ts_ms, series_key, percent FROM entries INDEXED BY entries_by_series
         WHERE series_key IS NOT NULL AND (?3 IS NULL OR series_key = ?3) AND ts_ms BETWEEN ?1 AND ?2
           AND percent BETWEEN 0 AND 100
         ORDER BY series_key, ts_ms, id",
    )?;
    let mut all: BTreeMap<String, (i64, Vec<u8>)> = BTreeMap::new();
    for row in select.query_map((period.start(), period.end(), key), |row| row.try_into())? {
        let (id, at, key, percent) = row?;
        if !standings.is_retracted(id) {
            let (updated, percents) = all.entry(key).or_default();
            *updated = at;
            percents.push(percent);
        }
    }
    let mut all = Vec::from_iter(all);
    all.sort_by_key(|(_, (updated, percents))| Reverse((percents.len(), *updated)));
    Ok(all.into_iter().take(MOST_SERIES).map(|(key, (_, percents))| Series { key, percents }).collect())
}

#[cfg(test)]
mod tests {
    use backchannel_schema::databases::LEDGER;
    use backchannel_schema::{Home, Store};

    use super::*;

    /// The history of the last week, from rows of (hours ago, offset in minutes, channel, series key).
    fn tallied(now: Stamp, rows: &[(i64, i32, &str, Option<&str>)]) -> History {
        let folder = tempfile::tempdir().unwrap();
        let period = now.days_before(7)..=now;
        let mut history = History::new(period.start().utc().date_naive(), now.utc().date_naive());
        let insert = "INSERT INTO entries (uuid, ts_ms, utc_offset_minutes, source, session, channel, text, stem,
                          series_key, percent, plugin_version)
                      VALUES ('', ?1 - ?2 * 3600000, ?3, 'tool', 's', ?4, '', 'flow', ?5, 50, '')";
        let filled = Store::new(&Home::at(folder.path()), &LEDGER).write(|ledger| {
            for &(hours, offset, channel, key) in rows {
                ledger.execute(insert, (now, hours, offset, channel, key))?;
            }
            count(ledger, &Request::default(), &period, &mut history)
        });
        filled.map(|()| history).unwrap()
    }

    #[test]
    fn an_entry_counts_in_the_hour_and_day_of_its_own_clock() {
        let now = Stamp::now();
        let history =
            tallied(now, &[(72, -720, "signature", None), (72, 720, "signature", None), (200, 0, "signature", None)]);
        assert_eq!(history.stems[0].1[(now.utc().hour() as usize + 12) % 24], 2);
        let days: Vec<_> = history.days().iter().map(|day| day.signatures).filter(|&count| count > 0).collect();
        assert_eq!(days, [1, 1]);
    }

    #[test]
    fn the_busiest_series_come_first_and_then_the_latest() {
        let rows = [(9, "long"), (8, "long"), (7, "a"), (6, "b"), (5, "c"), (4, "d"), (3, "e")];
        let history = tallied(Stamp::now(), &rows.map(|(hours, key)| (hours, 0, "checklist", Some(key))));
        assert_eq!(history.series.iter().map(|series| &*series.key).collect::<Vec<_>>(), ["long", "e", "d", "c", "b"]);
    }
}
