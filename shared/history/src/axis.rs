//! Axes with ticks at round numbers, Mondays or the starts of months.

use std::ops::Range;

use chrono::{Datelike, NaiveDate};
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

use crate::History;

const MOST_DATE_TICKS: usize = 8;

#[derive(Debug, Clone)]
pub(crate) struct Axis {
    pub title: &'static str,
    pub span: Range<f64>,
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    pub fn labelled(title: &'static str, span: Range<f64>, ticks: impl IntoIterator<Item = (f64, String)>) -> Self {
        Self { title, span, ticks: ticks.into_iter().collect() }
    }

    /// From zero to the first round number that is at least `most`.
    pub fn counting(title: &'static str, most: f64, unit: &str) -> Self {
        let step = round_step(most / 5.0);
        let steps = ((most / f64::from(step)).ceil() as u32).max(1);
        let ticks = (0..=steps).map(|n| (f64::from(n * step), format!("{}{unit}", grouped(n * step))));
        Self::labelled(title, 0.0..f64::from(steps * step), ticks)
    }

    /// Percentages on both sides of zero, out to a round number that is at least `most`.
    pub fn either_way(title: &'static str, most: f64) -> Self {
        let end = [20.0, 40.0, 60.0, 80.0].into_iter().find(|&end| end >= most).unwrap_or(100.0);
        let label = |at: f64| if at == 0.0 { "0".into() } else { format!("{at:+}%").replace('-', "−") };
        Self::labelled(title, -end..end, [-end, -end / 2.0, 0.0, end / 2.0, end].map(|at| (at, label(at))))
    }

    /// From the first to the `last`.
    pub fn ordinal(title: &'static str, last: u32) -> Self {
        let step = round_step(f64::from(last) / 8.0);
        let ticks = (1..=last).filter(|n| *n == 1 || n % step == 0).map(|n| (f64::from(n), grouped(n)));
        Self::labelled(title, 0.5..f64::from(last) + 0.5, ticks)
    }

    /// The days of `history`, each centred on its index.
    pub fn dates(title: &'static str, history: &History) -> Self {
        let days = history.days().len();
        let (is_tick, format): (fn(NaiveDate) -> bool, _) = match days {
            ..=24 => (|_| true, "%b %-d"),
            25..=130 => (|date| date.weekday() == chrono::Weekday::Mon, "%b %-d"),
            131..=1200 => (|date| date.day() == 1, "%b ’%y"),
            _ => (|date| date.ordinal() == 1, "%Y"),
        };
        let candidates: Vec<usize> = (0..days).filter(|&day| is_tick(history.date(day))).collect();
        let ticks = candidates.iter().step_by(candidates.len().div_ceil(MOST_DATE_TICKS).max(1));
        let ticks = ticks.map(|&day| (day as f64, history.date(day).format(format).to_string()));
        Self::labelled(title, -0.5..days as f64 - 0.5, ticks)
    }
}

/// The least of 1, 2, 5, 10, 20… that is at least `least`.
fn round_step(least: f64) -> u32 {
    let mut steps = (0..9).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u32.pow(power)));
    steps.find(|&step| f64::from(step) >= least).unwrap_or(1_000_000_000)
}

/// `12,345`
pub(crate) fn grouped(number: u32) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        from + ((value - self.span.start) / (self.span.end - self.span.start) * f64::from(to - from)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if hint.weight().allow_light_points() { Vec::new() } else { self.ticks.iter().map(|(at, _)| *at).collect() }
    }

    fn range(&self) -> Range<f64> {
        self.span.clone()
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, value: &f64) -> String {
        self.ticks.iter().find(|(at, _)| at == value).map(|(_, label)| label.clone()).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: Axis) -> String {
        axis.ticks.into_iter().map(|(_, label)| label).collect::<Vec<_>>().join(" | ")
    }

    #[test]
    fn counts_get_whole_round_ticks() {
        assert_eq!(labels(Axis::counting("", 0.0, "%")), "0% | 1%");
        assert_eq!(labels(Axis::counting("", 4200.0, "")), "0 | 1,000 | 2,000 | 3,000 | 4,000 | 5,000");
        assert_eq!(labels(Axis::either_way("", 37.0)), "−40% | −20% | 0 | +20% | +40%");
        assert_eq!(labels(Axis::ordinal("", 23)), "1 | 5 | 10 | 15 | 20");
    }

    #[test]
    fn any_period_gets_a_readable_number_of_dates() {
        let last = NaiveDate::from_ymd_opt(2026, 3, 31).unwrap();
        let dates = |days| Axis::dates("", &History::new(last - chrono::Days::new(days), last));
        assert_eq!(labels(dates(30)), "Mar 2 | Mar 9 | Mar 16 | Mar 23 | Mar 30");
        for days in (1..1300).step_by(3).chain([36_500]) {
            assert!((2..=MOST_DATE_TICKS).contains(&dates(days).ticks.len()), "{days} days");
        }
    }
}
