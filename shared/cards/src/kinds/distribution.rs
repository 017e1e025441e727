use maud::html;

use crate::Drawn;
use crate::axis::{Axis, round_step, widened};
use crate::data::{MOST_SERIES, Number, Samples, Series, extent};
use crate::figures::{amount, figure};
use crate::parts::legend;
use crate::plot::{Plot, Point};
use crate::sheet::Tone;

struct Spread {
    sorted: Vec<f64>,
    /// By linear interpolation. Plotters' own are rounded to `f32`.
    quartiles: [f64; 3],
}

impl Spread {
    fn of(series: &Series<Number>) -> Self {
        let mut sorted: Vec<_> = series.values.iter().map(|value| value.0).collect();
        sorted.sort_by(f64::total_cmp);
        let quartiles = [0.25, 0.5, 0.75].map(|share| {
            let rank = share * (sorted.len() - 1) as f64;
            let (below, above) = (sorted[rank as usize], sorted[rank.ceil() as usize]);
            below + (above - below) * rank.fract()
        });
        Self { sorted, quartiles }
    }

    fn describe(&self, unit: &str) -> String {
        let [lower, median, upper] = self.quartiles.map(|value| amount(value, unit));
        format!("median {median}, middle half {lower} to {upper}, n = {}", self.sorted.len())
    }

    /// A Gaussian estimate along `axis`, with a peak of 1. The bandwidth is Silverman's.
    fn density(&self, axis: &Axis) -> Vec<Point> {
        const STEPS: u32 = 120;
        let (length, count) = (axis.span.end - axis.span.start, self.sorted.len() as f64);
        let scale = (self.quartiles[2] - self.quartiles[0]) / 1.34;
        let bandwidth = (0.9 * scale * count.powf(-0.2)).max(length / 80.0);
        let reach = self.sorted[0] - 3.0 * bandwidth..=self.sorted[self.sorted.len() - 1] + 3.0 * bandwidth;
        let places = (0..=STEPS).map(|step| axis.span.start + length * f64::from(step) / f64::from(STEPS));
        let height = |x: f64| self.sorted.iter().map(|value| (-0.5 * ((x - value) / bandwidth).powi(2)).exp()).sum();
        let points: Vec<Point> = places.filter(|x| reach.contains(x)).map(|x| (x, height(x))).collect();
        let peak = extent(points.iter().map(|point| point.1)).1;
        points.into_iter().map(|(x, y)| (x, y / peak)).collect()
    }
}

pub fn histogram(data: Samples<MOST_SERIES>) -> Drawn {
    let (low, high) = widened(extent(data.values()));
    let wanted = ((data.values().count() as f64).sqrt() * 2.0).clamp(6.0, 40.0);
    let finest = if data.values().all(|value| value.fract() == 0.0) { 1.0 } else { 0.0 };
    let width = round_step((high - low) / wanted).max(finest);
    // 0.3 / 0.1 falls just short of 3.
    let bin = |value: f64| (value / width + 1e-9).floor();
    let edge = |index: usize| (bin(low) + index as f64) * width;
    let bins = (bin(high) - bin(low)) as usize + 1;
    let count = |series: &Series<Number>| {
        let mut counts = vec![0.0; bins];
        series.values.iter().for_each(|value| counts[(bin(value.0) - bin(low)) as usize] += 1.0);
        counts
    };
    let counts: Vec<_> = data.series.iter().map(count).collect();
    let x = Axis::around([edge(0), edge(bins)]).titled(&data.unit);
    let plot = Plot::new(x, Axis::counting(counts.concat()).titled("count"));
    let opacity = if counts.len() == 1 { 0.9 } else { 0.6 };
    for (series, counts) in counts.iter().enumerate() {
        for (index, count) in counts.iter().enumerate().filter(|(_, count)| **count > 0.0) {
            let (from, to, gap) = (edge(index), edge(index + 1), width * 0.04);
            plot.tip(format!("{} to under {}: {count}", figure(from), amount(to, &data.unit)));
            plot.block([(from + gap, 0.0), (to - gap, *count)], Tone::series(series), opacity);
        }
    }
    Ok(html! { (plot.finish()) (legend(data.names())) })
}

pub fn boxplot(data: Samples) -> Drawn {
    in_rows(&data, 0.5, |plot, _, spread, y, tone| {
        let [lower, median, upper] = spread.quartiles;
        let fences = lower - 1.5 * (upper - lower)..=upper + 1.5 * (upper - lower);
        let (inside, mut outliers): (Vec<f64>, Vec<f64>) =
            spread.sorted.iter().partition(|value| fences.contains(*value));
        plot.block([(lower, y - 0.26), (upper, y + 0.26)], tone, 0.4);
        let (least, most) = extent(inside.into_iter().chain([lower, upper]));
        for (from, to) in [(least, lower), (most, upper)] {
            plot.line([(from, y - 0.12), (from, y + 0.12), (from, y), (to, y)], tone, 1.3, 1.0);
        }
        plot.line([(median, y - 0.26), (median, y + 0.26)], tone, 2.5, 1.0);
        outliers.dedup_by_key(|value| plot.pixel((*value, y)).0 as i32);
        outliers.into_iter().for_each(|value| plot.tip(amount(value, &data.unit)).dot((value, y), 2.5, tone, 0.8));
    })
}

pub fn violin(data: Samples) -> Drawn {
    in_rows(&data, 0.5, |plot, axis, spread, y, tone| {
        let density = spread.density(axis);
        let side = |way: f64| density.iter().map(|(x, height)| (*x, y + way * height)).collect::<Vec<_>>();
        plot.band(&side(0.44), &side(-0.44), tone, 0.55);
        plot.line([(spread.quartiles[0], y), (spread.quartiles[2], y)], Tone::INK, 2.5, 0.8);
        plot.dot((spread.quartiles[1], y), 2.6, Tone::PAPER, 1.0);
    })
}

pub fn ridgeline(data: Samples) -> Drawn {
    in_rows(&data, 1.1, |plot, axis, spread, y, tone| {
        let (floor, density) = (y + 0.25, spread.density(axis));
        let ridge: Vec<_> = density.iter().map(|(x, height)| (*x, floor - 1.3 * height)).collect();
        plot.band(&ridge, &ridge.iter().map(|(x, _)| (*x, floor)).collect::<Vec<_>>(), tone, 0.45);
        plot.line(ridge, tone, 1.4, 1.0);
    })
}

/// A row for each series. The first mark of each gets the tooltip.
fn in_rows(data: &Samples, headroom: f64, draw: impl Fn(&Plot, &Axis, &Spread, f64, Tone)) -> Drawn {
    // Room for the tails, but none below zero for values that are never there.
    let (low, high) = extent(data.values());
    let (tail, floor) = ((high - low) * 0.06, if low < 0.0 { f64::MIN } else { 0.0 });
    let axis = Axis::around([(low - tail).max(floor), high + tail]).titled(&data.unit);
    let plot = Plot::in_rows(axis.clone(), Axis::down(data.names(), headroom));
    for (row, series) in data.series.iter().enumerate() {
        let spread = Spread::of(series);
        plot.tip(format!("{} {}", series.name, spread.describe(&data.unit)));
        draw(&plot, &axis, &spread, row as f64, Tone::series(row));
    }
    Ok(plot.finish())
}
