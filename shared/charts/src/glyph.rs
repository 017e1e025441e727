//! Signs small enough to sit inside a sentence.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Result, limits, scale};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Up,
    Down,
    Rising,
    Falling,
    Steady,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Weather {
    AllGreen,
    MostlyGreen,
    Mixed,
    Failing,
    BroadFailure,
    Flaky,
    Crashing,
    Stalled,
    Recovered,
}

/// `p99 40ms ▼`
pub fn trend(text: &str, direction: Direction) -> Result<String> {
    let arrow = match direction {
        Direction::Up => '▲',
        Direction::Down => '▼',
        Direction::Rising => '↗',
        Direction::Falling => '↘',
        Direction::Steady => '→',
    };
    Ok(format!("{} {arrow}", limits::label("text", text)?))
}

/// `★½☆`: a score out of `max`, to the nearest half.
pub fn stars(score: f64, max: i64) -> Result<String> {
    let max = limits::cells("max", max, 1)?;
    limits::within("score", score, 0.0, max as f64)?;
    let halves = scale::round(score * 2.0);
    Ok(["★".repeat(halves / 2), "½".repeat(halves % 2), "☆".repeat(max - halves.div_ceil(2))].concat())
}

/// `❤️❤️🩶`: the tries that are left, then those used up.
pub fn retry(available: i64, spent: i64) -> Result<String> {
    Ok("❤️".repeat(limits::cells("available", available, 0)?) + &"🩶".repeat(limits::cells("spent", spent, 0)?))
}

/// Overall health as one glyph.
pub fn weather(state: Weather) -> &'static str {
    match state {
        Weather::AllGreen => "☀️",
        Weather::MostlyGreen => "🌤️",
        Weather::Mixed => "⛅",
        Weather::Failing => "🌧️",
        Weather::BroadFailure => "⛈️",
        Weather::Flaky => "🌫️",
        Weather::Crashing => "🌩️",
        Weather::Stalled => "❄️",
        Weather::Recovered => "🌈",
    }
}
