//! Several values against one scale: labelled tracks, or a grid of tiles.

use backchannel_text::{pad, width};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::limits::{self, MOST_POINTS, MOST_ROWS};
use crate::scale::{self, Number};
use crate::{ChartError, Result};

const SHADES: [char; 4] = ['░', '▒', '▓', '█'];
const COLOURS: [char; 5] = ['🟥', '🟧', '🟨', '🟩', '🟦'];

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
pub struct Row {
    pub label: String,
    pub value: f64,
    pub max: Option<f64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RowStyle {
    #[default]
    Bar,
    Dot,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
pub struct Tile {
    pub label: Option<String>,
    pub value: Option<f64>,
    pub glyph: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Fill {
    AbbrShade,
    Custom,
    ColorKeyed,
    Pixel,
}

/// One line to a row: its label, a track of `cells` cells, and its value, which is a percentage if the scale ends at 100.
pub fn comparison(rows: &[Row], cells: i64, style: RowStyle) -> Result<String> {
    limits::entries("rows", rows.len(), 1..=MOST_ROWS)?;
    let cells = limits::cells("width", cells, 1)?;
    let mut labels = Vec::with_capacity(rows.len());
    for row in rows {
        limits::at_least("rows[].value", row.value, 0.0)?;
        limits::at_least("rows[].max", row.max.unwrap_or(row.value), row.value)?;
        labels.push(limits::label("rows[].label", &row.label)?);
    }
    let (_, end) = scale::extent(rows.iter().map(|row| row.max.unwrap_or(row.value)));
    if end <= 0.0 {
        return Err(ChartError::new("rows", "must have a `value` or a `max` above 0, to set the scale"));
    }

    let indent = labels.iter().map(|label| width(label)).max().unwrap_or_default() + 2;
    let unit = if end == 100.0 { "%" } else { "" };
    let line = |(row, label): (&Row, &String)| {
        let reach = scale::round(row.value / end * cells as f64);
        let track = match style {
            RowStyle::Bar => scale::track(cells, reach, '█'),
            RowStyle::Dot => scale::dotted(cells, reach),
        };
        format!("{}{}  {}{unit}", pad(label, indent), String::from_iter(track), Number(row.value))
    };
    Ok(rows.iter().zip(&labels).map(line).collect::<Vec<_>>().join("\n"))
}

/// A map made of tiles. `None` is a gap, and rows may differ in length.
pub fn tilegrid(grid: &[Vec<Option<Tile>>], fill: Fill) -> Result<String> {
    limits::entries("grid", grid.len(), 1..=MOST_ROWS)?;
    limits::entries("grid", grid.iter().map(Vec::len).sum(), 0..=MOST_POINTS)?;
    let extent = scale::extent(grid.iter().flatten().flatten().filter_map(|tile| tile.value));
    let draw = |tile: &Option<Tile>| match tile {
        Some(tile) => tile.draw(fill, extent).map(Some),
        None => Ok((fill == Fill::Pixel).then(|| "⬛".to_owned())),
    };
    let tiles = grid.iter().map(|row| row.iter().map(draw).collect()).collect::<Result<Vec<Vec<_>>>>()?;

    let columns = column_widths(&tiles);
    let line = |row: &Vec<Option<String>>| {
        let cell = |(column, tile): (usize, &Option<String>)| match tile {
            Some(last) if column + 1 == row.len() => last.clone(),
            _ => pad(tile.as_deref().unwrap_or_default(), columns.get(column).copied().unwrap_or_default()),
        };
        row.iter().enumerate().map(cell).collect::<Vec<_>>().join(" ")
    };
    let map = tiles.iter().map(line).collect::<Vec<_>>().join("\n");
    Ok(if fill == Fill::AbbrShade { map + "\n\nlow ░ ▒ ▓ █ high" } else { map })
}

/// The width to pad each column to. A grid of narrow characters with no gaps gets none: its author could count the
/// columns, and it has always been joined as given.
fn column_widths(tiles: &[Vec<Option<String>>]) -> Vec<usize> {
    let countable = |tile: &String| tile.chars().all(|c| width(c.encode_utf8(&mut [0; 4])) == 1);
    if tiles.iter().flatten().all(|tile| tile.as_ref().is_some_and(countable)) {
        return Vec::new();
    }
    let mut widest: Vec<Option<usize>> = vec![None; tiles.iter().map(Vec::len).max().unwrap_or_default()];
    for row in tiles {
        for (column, tile) in widest.iter_mut().zip(row) {
            *column = (*column).max(tile.as_deref().map(width));
        }
    }
    let of_any_tile = widest.iter().flatten().max().copied().unwrap_or(1);
    widest.iter().map(|column| column.unwrap_or(of_any_tile)).collect()
}

impl Tile {
    fn draw(&self, fill: Fill, extent: (f64, f64)) -> Result<String> {
        let missing = |field| ChartError::new(field, "is needed in every tile by this `fill`; use null for a gap");
        let text = |field, text: &Option<String>| limits::label(field, text.as_deref().ok_or_else(|| missing(field))?);
        let value = || {
            let value = self.value.ok_or_else(|| missing("grid[][].value"))?;
            limits::finite("grid[][].value", value).map(|()| value)
        };
        Ok(match fill {
            Fill::AbbrShade => {
                format!("{}{}", text("grid[][].label", &self.label)?, scale::absolute(&SHADES, value()?))
            }
            Fill::Custom => text("grid[][].glyph", &self.glyph)?,
            Fill::ColorKeyed | Fill::Pixel => scale::relative(&COLOURS, value()?, extent).to_string(),
        })
    }
}
