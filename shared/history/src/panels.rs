//! What each panel says, as data.

use backchannel_text::one_line;
use plotters::style::RGBColor;

use crate::axis::{Axis, grouped};
use crate::{Chart, Day, History, MOST_SERIES};

// Okabe and Ito's palette, whose colours stay apart under the common kinds of colour blindness.
const BLUE: RGBColor = RGBColor(0, 114, 178);
const SKY: RGBColor = RGBColor(86, 180, 233);
const GREEN: RGBColor = RGBColor(0, 158, 115);
const ORANGE: RGBColor = RGBColor(230, 159, 0);
const VERMILION: RGBColor = RGBColor(213, 94, 0);
const PURPLE: RGBColor = RGBColor(204, 121, 167);
const SLATE: RGBColor = RGBColor(52, 58, 70);

/// A rolling mean looks back over this many days, today included.
const ROLLING_DAYS: usize = 7;
/// A line with more points than this is drawn through the means of equal runs of them.
const MOST_VERTICES: usize = 80;

pub(crate) type Point = (f64, f64);

pub(crate) struct Panel {
    pub title: &'static str,
    /// The panel's headline figure.
    pub note: String,
    /// `None` when there is no data.
    pub plot: Option<Plot>,
}

pub(crate) struct Plot {
    pub x: Axis,
    pub y: Axis,
    pub layers: Vec<Layer>,
}

/// What one entry of the legend stands for.
pub(crate) struct Layer {
    pub name: String,
    pub colour: RGBColor,
    pub marks: Marks,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Marks {
    /// Opposite corners.
    Bars(Vec<[Point; 2]>),
    Dots(Vec<Point>),
    /// Unbroken stretches. Between them there was nothing to measure.
    Line(Vec<Vec<Point>>),
}

pub(crate) fn of(history: &History, chart: Chart) -> Vec<Panel> {
    let panels: &[fn(&History) -> Panel] = match chart {
        Chart::Dashboard => &[stems, delta, uncertainty, needs, checklists, calibration],
        Chart::Stems => &[stems],
        Chart::Delta => &[delta],
        Chart::Uncertain => &[uncertainty],
        Chart::Need => &[needs],
        Chart::Checklist => &[checklists],
        Chart::Calibration => &[calibration],
    };
    let history = history.without_empty_start();
    panels.iter().map(|panel| panel(&history)).collect()
}

/// How much of its slot a bar fills, when there are `slots` of them. Gaps under a pixel wide would show as stripes.
fn bar_width(slots: usize) -> f64 {
    if slots > 100 { 1.0 } else { 0.8 }
}

impl Panel {
    fn new(title: &'static str, has_data: bool, fill: impl FnOnce() -> (String, Plot)) -> Self {
        let (note, plot) = has_data.then(fill).unzip();
        Self { title, note: note.unwrap_or_default(), plot }
    }
}

fn layer(name: impl Into<String>, colour: RGBColor, marks: Marks) -> Layer {
    Layer { name: name.into(), colour, marks }
}

fn stems(history: &History) -> Panel {
    let total: u32 = history.stems.iter().flat_map(|(_, hours)| hours).sum();
    Panel::new("Stems by hour of day", total > 0, || {
        let mut heights = [0.0; 24];
        let stack = |((name, hours), colour): (&(&str, [u32; 24]), RGBColor)| {
            let bar = |hour: usize| {
                let base = heights[hour];
                heights[hour] += f64::from(hours[hour]);
                [(hour as f64 + 0.1, base), (hour as f64 + 0.9, heights[hour])]
            };
            layer(*name, colour, Marks::Bars((0..24).filter(|&hour| hours[hour] > 0).map(bar).collect()))
        };
        let colours = [BLUE, ORANGE, PURPLE, SKY, VERMILION, GREEN].into_iter().cycle();
        let layers = history.stems.iter().zip(colours).map(stack).collect();
        let hours = (0..=24).step_by(3).map(|hour| (f64::from(hour), format!("{hour:02}:00")));
        let x = Axis::labelled("Hour of day", 0.0..24.0, hours);
        let y = Axis::counting("Signatures", heights.into_iter().fold(0.0, f64::max), "");
        (format!("{} with a stem", counted(total, "signature", "signatures")), Plot { x, y, layers })
    })
}

fn delta(history: &History) -> Panel {
    let with_delta = |day: &Day| day.up + day.steady + day.down;
    Panel::new("Signature deltas", history.total(with_delta) > 0, || {
        let half = bar_width(history.days().len()) / 2.0;
        let lane = |count: fn(&Day) -> u32, sign: f64| {
            let shares = daily(history, |day| (f64::from(count(day)), with_delta(day)));
            let bar = |(day, share): Point| [(day - half, 0.0), (day + half, sign * share)];
            Marks::Bars(shares.into_iter().filter(|(_, share)| *share > 0.0).map(bar).collect())
        };
        let mean = rolling(history, |day| (f64::from(day.up) - f64::from(day.down), with_delta(day)));
        let layers = vec![
            layer("up", SKY, lane(|day| day.up, 1.0)),
            layer("down", ORANGE, lane(|day| day.down, -1.0)),
            layer(format!("{ROLLING_DAYS}-day mean of up − down"), SLATE, mean),
        ];
        let longer_lane = daily(history, |day| (f64::from(day.up.max(day.down)), with_delta(day)));
        let y = Axis::either_way("Share of deltas", longer_lane.iter().map(|(_, share)| *share).fold(0.0, f64::max));
        let [up, steady, down] =
            [history.total(|day| day.up), history.total(|day| day.steady), history.total(|day| day.down)].map(grouped);
        (format!("{up} up, {steady} steady, {down} down"), Plot { x: Axis::dates("Day", history), y, layers })
    })
}

fn uncertainty(history: &History) -> Panel {
    let signatures = history.total(|day| day.signatures);
    Panel::new("Daily uncertainty", signatures > 0, || {
        let share = |day: &Day| (f64::from(day.uncertain), day.signatures);
        let days = daily(history, share);
        let y = Axis::counting("Marked uncertain", days.iter().map(|(_, share)| *share).fold(10.0, f64::max), "%");
        let layers = vec![
            layer("one day", SKY, Marks::Dots(days)),
            layer(format!("{ROLLING_DAYS}-day mean"), SLATE, rolling(history, share)),
        ];
        let overall = rate(history.days(), share).unwrap_or_default();
        let note = format!("{overall:.0}% of {}", counted(signatures, "signature", "signatures"));
        (note, Plot { x: Axis::dates("Day", history), y, layers })
    })
}

fn needs(history: &History) -> Panel {
    let turns = history.total(|day| day.turns);
    Panel::new("Weekly need rate", turns > 0, || {
        let share = |day: &Day| (f64::from(day.needs), day.turns);
        let bar = |(start, days): (usize, &[Day])| {
            let (centre, half) = (middle(start, days), days.len() as f64 * bar_width(history.days().len() / 7) / 2.0);
            Some([(centre - half, 0.0), (centre + half, rate(days, share)?)])
        };
        let bars: Vec<_> = history.weeks().filter_map(bar).collect();
        let x = Axis::dates("Week, from Monday", history);
        let y = Axis::counting("Needs per 100 turns", bars.iter().map(|[_, top]| top.1).fold(4.0, f64::max), "");
        let overall = rate(history.days(), share).unwrap_or_default();
        let level = Marks::Line(vec![vec![(x.span.start, overall), (x.span.end, overall)]]);
        let layers = vec![layer("one week", SKY, Marks::Bars(bars)), layer("whole period", SLATE, level)];
        let needs = counted(history.total(|day| day.needs), "need", "needs");
        (format!("{needs} in {}", counted(turns, "turn", "turns")), Plot { x, y, layers })
    })
}

/// Plotted by update and not by date, because a checklist usually lives for an hour or two of a long period.
fn checklists(history: &History) -> Panel {
    let series = &history.series[..history.series.len().min(MOST_SERIES)];
    let longest = series.iter().map(|series| series.percents.len()).max().unwrap_or_default();
    Panel::new("Checklist progress", longest > 0, || {
        let run = longest.div_ceil(MOST_VERTICES);
        let line = |percents: &[u8]| {
            let mean = |(first, run): (usize, &[u8])| {
                let sum: f64 = run.iter().map(|&percent| f64::from(percent.min(100))).sum();
                (middle(first, run), sum / run.len() as f64)
            };
            let run = if percents.len() > MOST_VERTICES { run } else { 1 };
            Marks::Line(vec![(1..).step_by(run).zip(percents.chunks(run)).map(mean).collect()])
        };
        let layers = series.iter().zip([BLUE, ORANGE, GREEN, PURPLE, SLATE]);
        let layers = layers.map(|(series, colour)| layer(one_line(&series.key), colour, line(&series.percents)));
        let x = Axis::ordinal(if run > 1 { "Update (long series averaged)" } else { "Update" }, longest as u32);
        let note = format!("{}{} series", if series.len() == MOST_SERIES { "the busiest " } else { "" }, series.len());
        (note, Plot { x, y: Axis::counting("Complete", 100.0, "%"), layers: layers.collect() })
    })
}

fn calibration(history: &History) -> Panel {
    let (hits, misses) = (history.total(|day| day.hits), history.total(|day| day.misses));
    Panel::new("Forecast calibration", hits + misses > 0, || {
        let share = |day: &Day| (f64::from(day.hits), day.hits + day.misses);
        // A week's dot sits on its last resolution, so that it never comes before the line that sums it.
        let weeks = history.weeks().filter_map(|(start, days)| {
            let last = days.iter().rposition(|day| day.hits + day.misses > 0)?;
            Some(((start + last) as f64, rate(days, share)?))
        });
        let so_far = history.days().iter().enumerate().scan(Day::default(), |sum, (index, day)| {
            (sum.hits, sum.misses) = (sum.hits + day.hits, sum.misses + day.misses);
            Some(rate(&[*sum], share).map(|rate| (index as f64, rate)))
        });
        let layers = vec![
            layer("one week", SKY, Marks::Dots(weeks.collect())),
            layer("all so far", SLATE, Marks::Line(vec![so_far.flatten().collect()])),
        ];
        let overall = rate(history.days(), share).unwrap_or_default();
        let note = format!(
            "{overall:.0}%: {}, {}, {} void",
            counted(hits, "hit", "hits"),
            counted(misses, "miss", "misses"),
            grouped(history.total(|day| day.voids))
        );
        (note, Plot { x: Axis::dates("Day resolved", history), y: Axis::counting("Hit rate", 100.0, "%"), layers })
    })
}

/// The position of the middle of a run that begins at `start`.
fn middle<T>(start: usize, run: &[T]) -> f64 {
    start as f64 + (run.len() - 1) as f64 / 2.0
}

/// The parts of `days` per hundred of their wholes, unless the wholes are all zero.
fn rate(days: &[Day], share: impl Fn(&Day) -> (f64, u32)) -> Option<f64> {
    let (part, whole) = days.iter().map(share).fold((0.0, 0), |sum, (part, whole)| (sum.0 + part, sum.1 + whole));
    (whole > 0).then(|| 100.0 * part / f64::from(whole))
}

fn daily(history: &History, share: impl Fn(&Day) -> (f64, u32)) -> Vec<Point> {
    history.days().chunks(1).enumerate().filter_map(|(index, day)| Some((index as f64, rate(day, &share)?))).collect()
}

/// A point on each day that has data, joined to the last one when that is within the window.
fn rolling(history: &History, share: impl Fn(&Day) -> (f64, u32)) -> Marks {
    let mean = |(day, _): Point| {
        let window = (day as usize).saturating_sub(ROLLING_DAYS - 1)..=day as usize;
        Some((day, rate(&history.days()[window], &share)?))
    };
    let points: Vec<Point> = daily(history, &share).into_iter().filter_map(mean).collect();
    Marks::Line(points.chunk_by(|a, b| b.0 - a.0 < ROLLING_DAYS as f64).map(<[_]>::to_vec).collect())
}

fn counted(count: u32, one: &str, many: &str) -> String {
    format!("{} {}", grouped(count), if count == 1 { one } else { many })
}

#[cfg(test)]
mod tests {
    use chrono::NaiveDate;

    use super::*;
    use crate::Series;

    /// Twenty days from Saturday 3 January 2026.
    fn history(days: &[(usize, Day)]) -> History {
        let date = |day| NaiveDate::from_ymd_opt(2026, 1, day).unwrap();
        let mut history = History::new(date(3), date(22));
        for &(index, day) in days {
            *history.day_mut(history.date(index)) = day;
        }
        history
    }

    fn marks(panel: Panel) -> Vec<Marks> {
        panel.plot.unwrap().layers.into_iter().map(|layer| layer.marks).collect()
    }

    #[test]
    fn an_empty_history_has_six_panels_and_no_plot() {
        let panels = of(&history(&[]), Chart::Dashboard);
        assert_eq!(panels.iter().map(|panel| panel.plot.is_none()).collect::<Vec<_>>(), [true; 6]);
    }

    #[test]
    fn a_rolling_mean_weighs_by_signature_and_breaks_where_there_were_none() {
        let day = |signatures, uncertain| Day { signatures, uncertain, ..Day::default() };
        let panel = uncertainty(&history(&[(0, day(1, 1)), (6, day(3, 0)), (15, day(2, 1))]));
        assert_eq!(panel.note, "33% of 6 signatures");
        let line = Marks::Line(vec![vec![(0.0, 100.0), (6.0, 25.0)], vec![(15.0, 50.0)]]);
        assert_eq!(marks(panel), [Marks::Dots(vec![(0.0, 100.0), (6.0, 0.0), (15.0, 50.0)]), line]);
    }

    #[test]
    fn a_week_starts_on_monday() {
        let day = |needs| Day { turns: 10, needs, ..Day::default() };
        let history = history(&[(0, day(1)), (1, day(3)), (2, day(5))]);
        let Marks::Bars(bars) = &marks(needs(&history))[0] else { panic!("needs are bars") };
        assert_eq!(bars.iter().map(|[_, top]| top.1).collect::<Vec<_>>(), [20.0, 50.0]);
        assert_eq!(history.need_weeks(), 2);
    }

    #[test]
    fn void_forecasts_do_not_move_the_hit_rate() {
        let panel = calibration(&history(&[(18, Day { hits: 3, misses: 1, voids: 9, ..Day::default() })]));
        assert_eq!(panel.note, "75%: 3 hits, 1 miss, 9 void");
        assert_eq!(
            marks(panel),
            [Marks::Dots(vec![(18.0, 75.0)]), Marks::Line(vec![vec![(18.0, 75.0), (19.0, 75.0)]])]
        );
    }

    #[test]
    fn dates_start_at_the_first_entry_but_span_two_weeks_at_least() {
        let days_shown = |first| {
            let history = history(&[(first, Day { signatures: 1, ..Day::default() })]);
            let span = of(&history, Chart::Uncertain).remove(0).plot.unwrap().x.span;
            span.end - span.start
        };
        assert_eq!([0, 3, 19].map(days_shown), [20.0, 17.0, 14.0]);
    }

    #[test]
    fn only_long_series_are_averaged() {
        let mut history = history(&[]);
        history.series =
            [[0, 100].repeat(80), vec![10, 90]].map(|percents| Series { key: "k".into(), percents }).into();
        let averaged = (0..80).map(|pair| (f64::from(pair) * 2.0 + 1.5, 50.0)).collect();
        let exact = vec![(1.0, 10.0), (2.0, 90.0)];
        assert_eq!(marks(checklists(&history)), [Marks::Line(vec![averaged]), Marks::Line(vec![exact])]);
    }
}
