//! What the renderers accept. Each refusal states the accepted range and the value given.

use std::ops::RangeInclusive;

use backchannel_text::{exceeds, plain};

use crate::scale::Number;
use crate::{ChartError, Result};

/// Cells in a bar or track, stars in a rating, hearts of one colour.
pub const MOST_CELLS: usize = 1_000;
/// Rows of a comparison or grid, and stages of a timeline.
pub const MOST_ROWS: usize = 1_000;
/// Points of a series, tiles of a grid, and units of a digest.
pub const MOST_POINTS: usize = 10_000;
/// Graphemes in a label.
pub const LONGEST_LABEL: usize = 500;
/// Bytes in a checklist.
pub const LONGEST_BLOCK: usize = 1 << 20;

pub(crate) fn cells(argument: &'static str, given: i64, least: usize) -> Result<usize> {
    usize::try_from(given)
        .ok()
        .filter(|cells| (least..=MOST_CELLS).contains(cells))
        .ok_or_else(|| ChartError::new(argument, format!("must be from {least} to {MOST_CELLS}, not {given}")))
}

/// Refuses a list whose length is outside `accepted`.
pub fn entries(argument: &'static str, given: usize, accepted: RangeInclusive<usize>) -> Result<()> {
    if accepted.contains(&given) {
        return Ok(());
    }
    let (least, most) = accepted.into_inner();
    Err(ChartError::new(argument, format!("must have from {least} to {most} entries, not {given}")))
}

/// Refuses a checklist that is blank or longer than [`LONGEST_BLOCK`].
pub fn block(text: &str) -> Result<()> {
    if text.len() > LONGEST_BLOCK {
        return Err(ChartError::new("block", format!("must be at most {LONGEST_BLOCK} bytes, not {}", text.len())));
    }
    if text.trim().is_empty() {
        return Err(ChartError::new("block", "is blank; give the checklist's items and its summary line"));
    }
    Ok(())
}

pub(crate) fn finite(argument: &'static str, given: f64) -> Result<()> {
    number(argument, given, true, || "a finite number".into())
}

pub(crate) fn positive(argument: &'static str, given: f64) -> Result<()> {
    number(argument, given, given > 0.0, || "above 0".into())
}

pub(crate) fn at_least(argument: &'static str, given: f64, least: f64) -> Result<()> {
    number(argument, given, given >= least, || format!("at least {}", Number(least)))
}

pub(crate) fn within(argument: &'static str, given: f64, least: f64, most: f64) -> Result<()> {
    number(argument, given, (least..=most).contains(&given), || format!("from {} to {}", Number(least), Number(most)))
}

fn number(argument: &'static str, given: f64, fits: bool, wanted: impl FnOnce() -> String) -> Result<()> {
    if fits && given.is_finite() {
        return Ok(());
    }
    Err(ChartError::new(argument, format!("must be {}, not {}", wanted(), Number(given))))
}

/// `text` on one line and without escapes. Its spaces stay as they are, since they may be part of a layout.
pub fn label(argument: &'static str, text: &str) -> Result<String> {
    if exceeds(text, LONGEST_LABEL) {
        return Err(ChartError::new(argument, format!("must be at most {LONGEST_LABEL} characters")));
    }
    Ok(plain(text).replace(['\n', '\t'], " "))
}

/// A [`label`] that takes up at least one column.
pub fn name(argument: &'static str, text: &str) -> Result<String> {
    let name = label(argument, text)?;
    if backchannel_text::width(&name) == 0 {
        return Err(ChartError::new(argument, "must not be empty"));
    }
    Ok(name)
}
