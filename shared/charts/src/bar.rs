//! One value, or a few, as a bar of fixed width.

use std::array;
use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::scale::{Number, dotted, fraction, percent_bar, round, shaded, track};
use crate::{ChartError, Result, limits};

const EIGHTHS: [char; 7] = ['▏', '▎', '▍', '▌', '▋', '▊', '▉'];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RangeStyle {
    Fill,
    Marker,
}

/// `████▓░░░░░`
pub fn progress(percent: f64) -> Result<String> {
    limits::within("percent", percent, 0.0, 100.0)?;
    Ok(percent_bar(percent))
}

/// `▉▉▉▏░░░│░░`: a value and its target, both between 0 and `max`.
pub fn bullet(value: f64, target: f64, max: f64, cells: i64) -> Result<String> {
    limits::positive("max", max)?;
    let cells = limits::cells("cells", cells, 1)?;
    limits::within("value", value, 0.0, max)?;
    limits::within("target", target, 0.0, max)?;

    let per_cell = max / cells as f64;
    let reach = if per_cell.is_normal() { value / per_cell } else { value / max * cells as f64 };
    let full = reach as usize;
    let mut bar = track(cells, full, '▉');
    if let Some(edge) = bar.get_mut(full) {
        *edge = EIGHTHS[round(reach.fract() * 8.0).clamp(1, 7) - 1];
    }
    bar[((target / max * cells as f64) as usize).min(cells - 1)] = '│';
    Ok(String::from_iter(bar))
}

/// `░░▓█┃░░░░`: a value on either side of zero.
pub fn diverging(value: f64, max_abs: f64, cells_per_side: i64) -> Result<String> {
    limits::positive("maxAbs", max_abs)?;
    let cells = limits::cells("cellsPerSide", cells_per_side, 1)?;
    limits::within("value", value, -max_abs, max_abs)?;

    let reach = value.abs() / max_abs * cells as f64;
    let bar = [vec!['░'; cells], vec!['┃'], shaded(cells, reach as usize, reach.fract())].concat();
    Ok(if value < 0.0 { bar.iter().rev().collect() } else { bar.iter().collect() })
}

/// `█████▓▓▒`: three counts that share a width. A count above zero always gets a cell.
pub fn stacked(success: f64, active_pending: f64, failure: f64, width: i64) -> Result<String> {
    limits::at_least("success", success, 0.0)?;
    limits::at_least("activePending", active_pending, 0.0)?;
    limits::at_least("failure", failure, 0.0)?;
    let counts = [success, active_pending, failure];
    let shown = counts.iter().filter(|&&count| count > 0.0).count();
    if shown == 0 {
        return Err(ChartError::new("success", "or `activePending` or `failure` must be above 0"));
    }
    let cells = apportion(counts, limits::cells("width", width, shown)?);
    Ok(["█", "▓", "▒"].iter().zip(cells).map(|(fill, cells)| fill.repeat(cells)).collect())
}

/// The largest-remainder method. Ties go to the earlier count.
fn apportion(counts: [f64; 3], width: usize) -> [usize; 3] {
    let parts = if counts.iter().sum::<f64>().is_finite() { counts } else { counts.map(|count| count / 4.0) };
    let total: f64 = parts.iter().sum();
    let shares = parts.map(|part| part / total * width as f64);
    let mut cells = shares.map(|share| share as usize);

    let mut by_remainder: [usize; 3] = array::from_fn(|bucket| bucket);
    by_remainder.sort_by(|&a, &b| shares[b].fract().abs().total_cmp(&shares[a].fract().abs()));
    let spare = width.saturating_sub(cells.iter().sum());
    for bucket in by_remainder.into_iter().take(spare) {
        cells[bucket] += 1;
    }
    for bucket in 0..3 {
        if counts[bucket] > 0.0 && cells[bucket] == 0 {
            let richest = (0..3).min_by_key(|&other| Reverse(cells[other])).unwrap_or_default();
            cells[richest] -= 1;
            cells[bucket] = 1;
        }
    }
    cells
}

/// `▕▓▓▓░░░░░░░▏` or `▕░░●░░░░░░░▏`: where a value lies between two ends.
pub fn range(value: f64, min: f64, max: f64, style: RangeStyle) -> Result<String> {
    limits::finite("min", min)?;
    limits::finite("max", max)?;
    if min >= max {
        return Err(ChartError::new("max", format!("must be above `min` ({}), not {}", Number(min), Number(max))));
    }
    limits::within("value", value, min, max)?;

    let along = fraction(value, min, max);
    let cells = match style {
        RangeStyle::Fill => track(10, round(along * 10.0), '▓'),
        RangeStyle::Marker => dotted(10, round(along * 9.0)),
    };
    Ok(format!("▕{}▏", String::from_iter(cells)))
}

/// `├─┨▓┃▓▓┠─┤`, from the minimum, first quartile, median, third quartile and maximum.
pub fn boxwhisker(five: [f64; 5], width: i64) -> Result<String> {
    limits::finite("min", five[0])?;
    for (argument, pair) in ["q1", "median", "q3", "max"].into_iter().zip(five.windows(2)) {
        limits::at_least(argument, pair[1], pair[0])?;
    }
    let width = limits::cells("width", width, 2)?;

    let [min, q1, median, q3, max] = five.map(|value| round(fraction(value, five[0], five[4]) * (width - 1) as f64));
    let mut bar = vec!['─'; width];
    bar[q1..q3].fill('▓');
    for (at, mark) in [(q1, '┨'), (q3, '┠'), (median, '┃'), (max, '┤'), (min, '├')] {
        bar[at] = mark;
    }
    Ok(String::from_iter(bar))
}
