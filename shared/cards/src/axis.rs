//! Scales, with their ticks chosen.

use std::ops::Range;

use backchannel_text::{clip, width};
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

use crate::data::{Label, extent};
use crate::figures::{decimal, grouped};

#[derive(Clone, Default)]
pub struct Axis {
    /// From the left or the bottom. It may run backwards.
    pub span: Range<f64>,
    pub ticks: Vec<(f64, String)>,
    pub title: String,
}

impl Axis {
    pub fn plain(span: Range<f64>) -> Self {
        Self { span, ..Self::default() }
    }

    /// Between round numbers, around all of `values`.
    pub fn around(values: impl IntoIterator<Item = f64>) -> Self {
        Self::in_steps(values, 0.0)
    }

    pub fn from_zero(values: impl IntoIterator<Item = f64>) -> Self {
        Self::around(values.into_iter().chain([0.0]))
    }

    /// The same, with no tick between whole numbers.
    pub fn counting(values: impl IntoIterator<Item = f64>) -> Self {
        Self::in_steps(values.into_iter().chain([0.0]), 1.0)
    }

    fn in_steps(values: impl IntoIterator<Item = f64>, finest: f64) -> Self {
        let (low, high) = widened(extent(values));
        let step = round_step((high - low) / 5.0).max(finest);
        let (first, last) = ((low / step).floor() as i64, (high / step).ceil() as i64);
        let ticks = (first..=last).map(|n| n as f64 * step).map(|at| (at, tick(at, step, low.abs().max(high.abs()))));
        let ticks = thinned(ticks.collect());
        Self { span: first as f64 * step..last as f64 * step, ticks, title: String::new() }
    }

    /// A place for each label from left to right, with `margin` of a place at each end.
    pub fn across(labels: &[Label], margin: f64) -> Self {
        let margin = if labels.len() == 1 { 0.5 } else { margin };
        Self {
            ticks: thinned(named(labels.iter().map(|label| &**label))),
            ..Self::plain(-margin..labels.len() as f64 - 1.0 + margin)
        }
    }

    /// A place for each name from top to bottom, with `headroom` of a place above the first.
    pub fn down<'a>(names: impl IntoIterator<Item = &'a str>, headroom: f64) -> Self {
        let ticks = named(names);
        Self { span: ticks.len() as f64 - 0.5..-headroom, ticks, title: String::new() }
    }

    pub fn titled(self, title: &str) -> Self {
        Self { title: clip(title, 48).into(), ..self }
    }

    /// How far along `value` is, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        (value - self.span.start) / (self.span.end - self.span.start)
    }

    /// The columns of the widest tick.
    pub fn widest(&self) -> usize {
        widest(&self.ticks)
    }
}

/// The same range, or if it has next to no length, one around it.
pub fn widened((low, high): (f64, f64)) -> (f64, f64) {
    match high.abs().max(low.abs()) {
        0.0 => (0.0, 1.0),
        size if high - low <= size * 1e-12 => (low - size / 10.0, high + size / 10.0),
        _ => (low, high),
    }
}

/// The least of 1, 2 and 5 times a power of ten that is at least `least`.
pub fn round_step(least: f64) -> f64 {
    let power = 10_f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|digit| digit * power).find(|step| *step >= least).unwrap_or(10.0 * power)
}

fn tick(at: f64, step: f64, largest: f64) -> String {
    let scales = [(1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")];
    let fits = |(scale, _): &(f64, &str)| largest >= scale.max(1e4) && step >= scale / 100.0;
    let (scale, suffix) = scales.into_iter().find(fits).unwrap_or((1.0, ""));
    let number = decimal(at / scale, (-(step / scale).log10().floor()).max(0.0) as usize);
    match at {
        0.0 => "0".into(),
        _ if largest < 1e-5 => format!("{at:.1e}"),
        // These may be years.
        _ if largest < 1e4 => number,
        _ => grouped(&number) + suffix,
    }
}

fn named<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<(f64, String)> {
    names.into_iter().enumerate().map(|(at, name)| (at as f64, shorten(name, 18))).collect()
}

/// `text` within `columns`, for SVG, which does not wrap.
pub fn shorten(text: &str, columns: usize) -> String {
    let mut cuts = (1..=columns).rev().map(|length| clip(text, length));
    cuts.find(|cut| width(cut) <= columns).unwrap_or_default().into()
}

fn widest(ticks: &[(f64, String)]) -> usize {
    ticks.iter().map(|(_, label)| width(label)).max().unwrap_or_default()
}

/// As many as fit side by side.
fn thinned(ticks: Vec<(f64, String)>) -> Vec<(f64, String)> {
    const COLUMNS: usize = 54;
    let every = ticks.len().div_ceil((COLUMNS / (widest(&ticks) + 2)).max(1));
    ticks.into_iter().step_by(every.max(1)).collect()
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn range(&self) -> Range<f64> {
        self.span.clone()
    }

    fn map(&self, value: &f64, (start, end): (i32, i32)) -> i32 {
        start + (self.share(*value).clamp(0.0, 1.0) * f64::from(end - start)) as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        self.ticks.iter().filter(|_| !hint.weight().allow_light_points()).map(|tick| tick.0).collect()
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, value: &f64) -> String {
        self.ticks.iter().filter(|tick| tick.0 == *value).map(|tick| tick.1.as_str()).collect()
    }
}
