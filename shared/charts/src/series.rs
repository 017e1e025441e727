//! A series as a strip, one glyph to a point.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::limits::{self, MOST_POINTS};
use crate::{Result, scale};

/// Fewer points than this show no trend.
pub const FEWEST_POINTS: usize = 4;

pub(crate) const BLOCKS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const DOTS: [char; 6] = ['⣀', '⣄', '⣦', '⣶', '⣾', '⣿'];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scale {
    #[default]
    Absolute,
    Relative,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Pass,
    Flaky,
    Fail,
    Underway,
    Queued,
    Skipped,
}

/// `▁▃▅█`. The absolute scale runs from 0 to 100 and clamps; the relative one spans the data.
pub fn sparkline(data: &[f64], scale: Scale) -> Result<String> {
    strip(&BLOCKS, data, scale)
}

/// `⣀⣄⣶⣿`: a [`sparkline`] in six steps.
pub fn braille(data: &[f64], scale: Scale) -> Result<String> {
    strip(&DOTS, data, scale)
}

/// `❌🟨✅`
pub fn winloss(outcomes: &[Outcome]) -> Result<String> {
    limits::entries("outcomes", outcomes.len(), 0..=MOST_POINTS)?;
    let glyph = |outcome: &Outcome| match outcome {
        Outcome::Pass => '✅',
        Outcome::Flaky => '🟨',
        Outcome::Fail => '❌',
        Outcome::Underway => '🟦',
        Outcome::Queued => '⬛',
        Outcome::Skipped => '🟧',
    };
    Ok(outcomes.iter().map(glyph).collect())
}

fn strip(ramp: &[char], data: &[f64], scale: Scale) -> Result<String> {
    limits::entries("data", data.len(), FEWEST_POINTS..=MOST_POINTS)?;
    data.iter().try_for_each(|&value| limits::finite("data", value))?;
    let extent = scale::extent(data.iter().copied());
    let glyph = |&value: &f64| match scale {
        Scale::Absolute => scale::absolute(ramp, value),
        Scale::Relative => scale::relative(ramp, value, extent),
    };
    Ok(data.iter().map(glyph).collect())
}
