//! From numbers to cells.

use std::fmt;

/// Prints as JavaScript does: `80`, `2.5`, `1e+21`.
pub(crate) struct Number(pub f64);

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(ryu_js::Buffer::new().format(self.0))
    }
}

/// The nearest whole number to a value that is not negative, with halves going up.
pub(crate) fn round(value: f64) -> usize {
    value.round() as usize
}

/// How far `value` lies from `low` towards `high`; 0 when they are equal.
pub(crate) fn fraction(value: f64, low: f64, high: f64) -> f64 {
    if low == high {
        0.0
    } else if (high - low).is_finite() {
        (value - low) / (high - low)
    } else {
        (value / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0)
    }
}

/// The step of `ramp` for a value on the scale 0 to 100.
pub(crate) fn absolute(ramp: &[char], value: f64) -> char {
    step(ramp, value / (100.0 / ramp.len() as f64))
}

/// The step of `ramp` for a value between the ends that [`extent`] gave.
pub(crate) fn relative(ramp: &[char], value: f64, (low, high): (f64, f64)) -> char {
    step(ramp, fraction(value, low, high) * ramp.len() as f64)
}

fn step(ramp: &[char], position: f64) -> char {
    // The cast floors, and takes anything below zero to zero.
    ramp[(position as usize).min(ramp.len() - 1)]
}

pub(crate) fn extent(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    values.into_iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| (low.min(value), high.max(value)))
}

/// `cells` cells, of which the first `filled` are `fill`.
pub(crate) fn track(cells: usize, filled: usize, fill: char) -> Vec<char> {
    (0..cells).map(|cell| if cell < filled { fill } else { '░' }).collect()
}

/// `cells` empty cells, with a dot at `at` or as near to it as they reach.
pub(crate) fn dotted(cells: usize, at: usize) -> Vec<char> {
    let mut track = vec!['░'; cells];
    track[at.min(cells - 1)] = '●';
    track
}

/// `full` solid cells, then one that is shaded for the fraction `part`.
pub(crate) fn shaded(cells: usize, full: usize, part: f64) -> Vec<char> {
    let mut track = track(cells, full, '█');
    if let Some(edge) = track.get_mut(full) {
        *edge = match part {
            ..0.17 => '░',
            ..0.5 => '▒',
            ..0.83 => '▓',
            _ => '█',
        };
    }
    track
}

/// The ten cells that stand for a percentage.
pub(crate) fn percent_bar(percent: f64) -> String {
    let full = (percent / 10.0).floor();
    String::from_iter(shaded(10, full as usize, (percent - full * 10.0) / 10.0))
}
