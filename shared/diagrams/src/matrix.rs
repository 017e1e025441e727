//! A two-way table, shaded by value, with its axes reordered to show clusters.

use backchannel_text::{clip, length, pad, width};
use unicode_segmentation::UnicodeSegmentation;

use crate::graph::quote;
use crate::{Error, label, limits, seriation};

/// Column keys run down the page, to at most this many rows.
const COLUMN_KEY_LENGTH: usize = 12;
const LARGEST_CELL: f64 = 1e15;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MatrixOptions {
    pub seriate: bool,
    pub pin_rows: bool,
    pub pin_columns: bool,
    pub totals: bool,
}

impl Default for MatrixOptions {
    fn default() -> Self {
        Self { seriate: true, pin_rows: false, pin_columns: false, totals: true }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    row_keys: Vec<String>,
    column_keys: Vec<String>,
    cells: Vec<Vec<f64>>,
    options: MatrixOptions,
}

impl Matrix {
    pub fn new(
        row_keys: &[&str],
        column_keys: &[&str],
        cells: &[Vec<f64>],
        options: MatrixOptions,
    ) -> Result<Self, Error> {
        let (row_keys, column_keys) = (keys(row_keys, "rowKeys")?, keys(column_keys, "colKeys")?);
        if cells.len() != row_keys.len() {
            return Err(Error::Invalid(format!(
                "`cells` has {} rows; it needs {}, one for each row key",
                cells.len(),
                row_keys.len()
            )));
        }
        for (row, key) in cells.iter().zip(&row_keys) {
            let wrong =
                |fault: String| Err(Error::Invalid(format!("the row of `cells` for {} has {fault}", quote(key))));
            if row.len() != column_keys.len() {
                return wrong(format!("{} values; it needs {}, one for each column key", row.len(), column_keys.len()));
            }
            if let Some(value) = row.iter().find(|value| !(0.0..=LARGEST_CELL).contains(*value)) {
                return wrong(format!("the value {value:?}; values run from 0 to {LARGEST_CELL:e}"));
            }
        }
        Ok(Self { row_keys, column_keys, cells: cells.to_vec(), options })
    }

    fn columns(&self) -> Vec<Vec<f64>> {
        (0..self.column_keys.len()).map(|column| self.cells.iter().map(|row| row[column]).collect()).collect()
    }

    /// The sum of squared differences between neighbouring rows, and between neighbouring columns.
    fn profile_distance(&self) -> f64 {
        let along = |lines: &[Vec<f64>]| {
            lines
                .windows(2)
                .flat_map(|pair| pair[0].iter().zip(&pair[1]))
                .fold(0.0, |sum, (a, b)| sum + (a - b) * (a - b))
        };
        along(&self.cells) + along(&self.columns())
    }

    fn seriated(&self) -> Self {
        let order = |profiles: &[Vec<f64>], pinned: bool| {
            if pinned { (0..profiles.len()).collect() } else { seriation::seriate(profiles) }
        };
        let (rows, columns) =
            (order(&self.cells, self.options.pin_rows), order(&self.columns(), self.options.pin_columns));
        Self {
            row_keys: rows.iter().map(|&row| self.row_keys[row].clone()).collect(),
            column_keys: columns.iter().map(|&column| self.column_keys[column].clone()).collect(),
            cells: rows.iter().map(|&row| columns.iter().map(|&column| self.cells[row][column]).collect()).collect(),
            options: self.options,
        }
    }

    fn verdict(&self, seriated: &Self) -> String {
        let (before, after) = (self.profile_distance(), seriated.profile_distance());
        let fate = |pinned: bool, moved: bool| match (pinned, moved) {
            (true, _) => "pinned",
            (_, true) => "reordered",
            _ => "kept",
        };
        let rows = fate(self.options.pin_rows, self.row_keys != seriated.row_keys);
        let columns = fate(self.options.pin_columns, self.column_keys != seriated.column_keys);
        let axes =
            if rows == columns { format!("both axes {rows}") } else { format!("rows {rows}, columns {columns}") };
        let gain = if [rows, columns].contains(&"reordered") && before > 0.0 {
            format!("{}% tighter", (100.0 * (before - after).max(0.0) / before).round())
        } else {
            "unchanged".to_owned()
        };
        format!("seriation: profile distance {} -> {} ({gain}); {axes}", figure(before), figure(after))
    }

    /// The table, and the verdict that goes under it.
    pub fn draw(&self, page: i32) -> Result<(Vec<String>, Option<String>), Error> {
        let widest_total = self.cells.iter().map(|row| figure(row.iter().sum()).len() + 2).max().unwrap_or(0);
        let taken = 2 * self.column_keys.len() + 1 + if self.options.totals { widest_total } else { 0 };
        let widest_key = self.row_keys.iter().map(|key| width(key)).max().unwrap_or(0);
        let key_width = (page as usize).saturating_sub(taken).min(widest_key);
        if key_width < widest_key.min(3) {
            let reason =
                format!("{} matrix columns leave no room for row keys in a width of {page}", self.column_keys.len());
            return Err(Error::Illegible { reason, fallbacks: limits::MATRIX_FALLBACKS });
        }
        if !self.options.seriate {
            return Ok((self.table(key_width, page), None));
        }
        let seriated = self.seriated();
        Ok((seriated.table(key_width, page), Some(self.verdict(&seriated))))
    }

    fn table(&self, key_width: usize, page: i32) -> Vec<String> {
        let mut legend = Vec::new();
        // A key that has to be cut is numbered, and given in full below.
        let mut shown = |key: &String, fits: &dyn Fn(&str) -> bool| {
            if fits(key) {
                return key.clone();
            }
            legend.push(key.clone());
            let cuts =
                (1..=length(key).min(page as usize)).rev().map(|kept| format!("{}{}", clip(key, kept), legend.len()));
            cuts.into_iter().find(|cut| fits(cut)).unwrap_or_else(|| legend.len().to_string())
        };
        let column_keys: Vec<String> =
            self.column_keys.iter().map(|key| shown(key, &|key| length(key) <= COLUMN_KEY_LENGTH)).collect();
        let mut lines = upright(&column_keys, key_width + 2, page);
        let largest = self.cells.iter().flatten().copied().fold(0.0, f64::max);
        let totals: Vec<String> = self.cells.iter().map(|row| figure(row.iter().sum())).collect();
        let total_width = totals.iter().map(String::len).max().unwrap_or(0);
        for ((key, row), total) in self.row_keys.iter().zip(&self.cells).zip(totals) {
            let mut line = pad(&shown(key, &|key| width(key) <= key_width), key_width + 1);
            line.extend(row.iter().flat_map(|&value| [' ', shade(value, largest)]));
            lines.push(if self.options.totals { format!("{line}  {total:>total_width$}") } else { line });
        }
        if self.options.totals {
            let totals: Vec<String> = self.columns().iter().map(|column| figure(column.iter().sum())).collect();
            lines.append(&mut upright(&totals, key_width + 2, page));
        }
        lines.extend((!legend.is_empty()).then(String::new));
        lines
            .extend((1..).zip(legend).flat_map(|(number, key)| label::legend_entry(&format!("…{number}"), &key, page)));
        lines
    }
}

fn keys(keys: &[&str], argument: &str) -> Result<Vec<String>, Error> {
    limits::at_most(limits::MATRIX_KEYS, keys.len(), "keys on one axis", limits::MATRIX_FALLBACKS)?;
    let mut checked = Vec::new();
    for key in keys {
        let key = limits::checked_name(key, &format!("a key in `{argument}`"))?.replace('\n', " ");
        if checked.contains(&key) {
            return Err(Error::Invalid(format!("`{argument}` has {} twice; keys must be unique", quote(&key))));
        }
        checked.push(key);
    }
    if checked.is_empty() {
        Err(Error::Invalid(format!("`{argument}` is empty; give at least one key")))
    } else {
        Ok(checked)
    }
}

fn shade(value: f64, largest: f64) -> char {
    if value == 0.0 { '·' } else { ['░', '▒', '▓', '█'][((value / largest * 4.0) as usize).min(3)] }
}

/// A whole number as it is, and any other to one decimal, or to as many as show that it is not zero.
fn figure(value: f64) -> String {
    match value.abs() {
        value if value.fract() == 0.0 => format!("{value:.0}"),
        value if value < 0.05 => format!("{value:.0e}"),
        value => format!("{value:.1}"),
    }
}

/// Texts that run downward side by side, two columns each, ending on the same row.
fn upright(texts: &[String], indent: usize, page: i32) -> Vec<String> {
    let texts: Vec<Vec<&str>> = texts.iter().map(|text| text.graphemes(true).collect()).collect();
    let height = texts.iter().map(Vec::len).max().unwrap_or(0);
    let row = |row: usize| {
        let mut line = " ".repeat(indent);
        for text in &texts {
            let grapheme = (row + text.len()).checked_sub(height).map_or(" ", |index| text[index]);
            let fits = width(grapheme) <= 2 && width(&line) + width(grapheme) <= page as usize;
            line.push_str(&pad(if fits { grapheme } else { "…" }, 2));
        }
        line
    };
    (0..height).map(row).collect()
}
