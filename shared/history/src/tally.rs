//! What the picture is drawn from. Its size follows the days shown, not the number of entries.

use chrono::{Datelike, Days, NaiveDate};

/// A date axis keeps this many days even when they are empty, so that one day's bar does not fill a panel.
const FEWEST_DAYS: usize = 14;

/// Counts for each local day of a period.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct History {
    first: NaiveDate,
    days: Vec<Day>,
    /// Each stem's name, and its signatures in each local hour of the day.
    pub stems: Vec<(&'static str, [u32; 24])>,
    /// The busiest first.
    pub series: Vec<Series>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Day {
    pub signatures: u32,
    pub uncertain: u32,
    pub up: u32,
    pub steady: u32,
    pub down: u32,
    pub turns: u32,
    pub needs: u32,
    /// Forecasts count on the day that they were resolved.
    pub hits: u32,
    pub misses: u32,
    pub voids: u32,
}

/// One checklist's percent at each of its updates, oldest first.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Series {
    pub key: String,
    pub percents: Vec<u8>,
}

impl History {
    /// An empty history from `first` to `last`, both included.
    pub fn new(first: NaiveDate, last: NaiveDate) -> Self {
        let days = vec![Day::default(); (last - first).num_days().max(0) as usize + 1];
        Self { first, days, stems: Vec::new(), series: Vec::new() }
    }

    /// The counts for `date`. A date just outside the period, as an entry from another time zone may have, gets those of
    /// the nearest day.
    pub fn day_mut(&mut self, date: NaiveDate) -> &mut Day {
        let index = (date - self.first).num_days().clamp(0, self.days.len() as i64 - 1);
        &mut self.days[index as usize]
    }

    pub fn days(&self) -> &[Day] {
        &self.days
    }

    pub fn total(&self, count: impl Fn(&Day) -> u32) -> u32 {
        self.days.iter().map(count).sum()
    }

    /// How many weeks have a turn or a need in them.
    pub fn need_weeks(&self) -> usize {
        self.weeks().filter(|(_, days)| days.iter().any(|day| day.turns + day.needs > 0)).count()
    }

    /// The same counts without the empty days before the first, which would squeeze a young ledger against the edge.
    pub(crate) fn without_empty_start(&self) -> Self {
        let empty = self.days.iter().take_while(|day| **day == Day::default()).count();
        let start = empty.min(self.days.len().saturating_sub(FEWEST_DAYS));
        Self { first: self.date(start), days: self.days[start..].to_vec(), ..self.clone() }
    }

    pub(crate) fn date(&self, index: usize) -> NaiveDate {
        self.first + Days::new(index as u64)
    }

    /// Each week from Monday, cut to the period, with the index of its first day.
    pub(crate) fn weeks(&self) -> impl Iterator<Item = (usize, &[Day])> {
        let to_monday = 7 - self.first.weekday().num_days_from_monday() as usize;
        let (opening, rest) = self.days.split_at(to_monday.min(self.days.len()));
        std::iter::once((0, opening)).chain((to_monday..).step_by(7).zip(rest.chunks(7)))
    }
}
