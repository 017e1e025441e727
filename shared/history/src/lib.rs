//! The ledger's history as a picture: counts in, PNG bytes out.
//!
//! The caller tallies entries into a [`History`], in local time, and [`render`] draws one [`Chart`] of it. `panels`
//! decides what each panel says, as plain data; `page` lays that out with plotters along the `axis` ticks; `canvas` is
//! the plotters backend, which smooths lines and sets text in a font that is compiled in. Nothing here reads a clock,
//! a file or the system's fonts, so the same history gives the same bytes everywhere.

mod axis;
mod canvas;
mod page;
mod panels;
mod tally;

use schemars::JsonSchema;
use serde::Deserialize;

pub use self::tally::{Day, History, Series};

/// How many checklist series a panel has room for.
pub const MOST_SERIES: usize = 5;

/// Declares the charts once, for the tool's schema and the command line's help alike.
macro_rules! charts {
    ($($chart:ident = $word:literal),+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
        pub enum Chart { $(#[serde(rename = $word)] $chart),+ }

        impl Chart {
            pub const NAMED: &[(&str, Self)] = &[$(($word, Self::$chart)),+];
        }
    };
}

charts! {
    Dashboard = "dashboard", Stems = "stems", Delta = "delta", Uncertain = "uncertain", Need = "need",
    Checklist = "checklist", Calibration = "calibration"
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Scale {
    /// 960 × 720
    Single,
    /// 1920 × 1440
    #[default]
    Double,
}

impl TryFrom<u32> for Scale {
    type Error = String;

    fn try_from(factor: u32) -> Result<Self, String> {
        match factor {
            1 => Ok(Self::Single),
            2 => Ok(Self::Double),
            _ => Err(format!("`scale` is {factor}; give 1 or 2")),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum RenderError {
    #[error("the built-in font is unreadable")]
    Font(#[from] ab_glyph::InvalidFont),
    #[error("the picture could not be laid out: {0}")]
    Layout(#[from] plotters::drawing::DrawingAreaErrorKind<std::convert::Infallible>),
    #[error("the picture could not be encoded: {0}")]
    Encoding(#[from] png::EncodingError),
}

/// Draws `chart`. `scope` is a few words that follow the dates under the heading, such as the time zone and a filter.
pub fn render(history: &History, chart: Chart, scale: Scale, scope: &str) -> Result<Vec<u8>, RenderError> {
    let (width, height) = match scale {
        Scale::Single => (960, 720),
        Scale::Double => (1920, 1440),
    };
    let pixels = page::draw(history, &panels::of(history, chart), scope, (width, height))?;

    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    // Most rows repeat the one above, so trying other filters costs time and saves nothing.
    encoder.set_filter(png::Filter::Up);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    writer.finish()?;
    Ok(bytes)
}
