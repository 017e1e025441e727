use std::hash::{DefaultHasher, Hash, Hasher};

use backchannel_html::NoLinks;
use backchannel_markdown::Document;
use backchannel_text::{clip, exceeds, plain};
use maud::{PreEscaped, html};
use serde::Deserialize;

use crate::data::{Label, List, require};
use crate::{Drawn, Fault};

const LONGEST_TEXT: usize = 100_000;

#[derive(Deserialize)]
pub struct Text {
    text: String,
    #[serde(default)]
    language: Label,
}

impl Text {
    fn checked(&self) -> Result<String, Fault> {
        require!(!exceeds(&self.text, LONGEST_TEXT), "`data.text` is too long; give at most {LONGEST_TEXT} characters");
        let text = plain(&self.text);
        require!(!text.trim().is_empty(), "`data.text` is blank; give what the card is to show");
        Ok(text.trim_end().to_owned())
    }

    /// As a block of markdown that the text cannot close.
    fn fenced(&self, language: &str) -> Result<String, Fault> {
        let text = self.checked()?;
        let fence = "~".repeat(text.split(|c| c != '~').map(str::len).max().unwrap_or_default() + 3);
        Ok(format!("{fence} {language}\n{text}\n{fence}"))
    }
}

fn rendered(source: &str) -> Drawn {
    let mut hasher = DefaultHasher::new();
    source.hash(&mut hasher);
    Ok(PreEscaped(backchannel_html::render(source, &format!("kit-{:x}-", hasher.finish()), &NoLinks)))
}

/// A card that is one formula or diagram is of no use if that falls back to its source.
fn flawless(source: &str) -> Drawn {
    match Document::parse(source).warnings().first() {
        Some(warning) => Err(format!("`data.text`: {}", clip(&warning.message, 300))),
        None => rendered(source),
    }
}

pub fn markdown(data: Text) -> Drawn {
    rendered(&data.checked()?)
}

pub fn graph(data: Text) -> Drawn {
    flawless(&data.fenced("mermaid")?)
}

pub fn formula(data: Text) -> Drawn {
    flawless(&data.fenced("math")?)
}

pub fn code(data: Text) -> Drawn {
    // These two fences would be drawn, and this card is for their source.
    let is_drawn = ["mermaid", "math"].iter().any(|name| data.language.eq_ignore_ascii_case(name));
    rendered(&data.fenced(if is_drawn { "" } else { &data.language })?)
}

pub fn diff(data: Text) -> Drawn {
    let text = data.checked()?;
    let lines: Vec<_> = text.lines().collect();
    // A removed SQL comment also starts with `--- `, but no `+++ ` and `@@` follow it.
    let names_files = |at: usize| {
        let starts = |(line, mark): (usize, &str)| lines.get(line).is_some_and(|line| line.starts_with(mark));
        (at..).zip(["--- ", "+++ ", "@@"]).all(starts)
    };
    let class = |at: usize| match lines[at].as_bytes() {
        _ if names_files(at) || (at > 0 && names_files(at - 1)) => "kit-head",
        [b'+', ..] => "kit-added",
        [b'-', ..] => "kit-removed",
        [b' ', ..] | [] => "kit-same",
        _ => "kit-head",
    };
    let count = |wanted| (0..lines.len()).filter(|at| class(*at) == wanted).count();
    let (added, removed) = (count("kit-added"), count("kit-removed"));
    require!(added + removed > 0, "`data.text` has no line that starts with + or -; give a unified diff");
    Ok(html! {
        pre.kit-diff tabindex="0" {
            code { @for (at, line) in lines.iter().enumerate() { span.(class(at)) { (line) "\n" } } }
        }
        p.kit-note { (added) " added, " (removed) " removed" }
    })
}

#[derive(Deserialize)]
pub struct Table {
    columns: List<Label, 30>,
    rows: List<Vec<Label>, 1000>,
}

pub fn table(Table { columns, rows }: Table) -> Drawn {
    for (at, row) in rows.iter().enumerate() {
        require!(
            row.len() == columns.len(),
            "`data.rows[{at}]` has {} cells; give {}, one for each column",
            row.len(),
            columns.len()
        );
    }
    let is_figure = |cell: &str| {
        let digits = cell.trim_start_matches(['+', '-', '−', '$', '€', '£']);
        cell.is_empty() || (cell.len() < 16 && digits.starts_with(|c: char| c.is_ascii_digit()))
    };
    let numeric: Vec<_> = (0..columns.len()).map(|at| rows.iter().all(|row| is_figure(&row[at]))).collect();
    Ok(html! { div.kit-scroll tabindex="0" { table.kit-table {
        thead { tr {
            @for (name, numeric) in columns.iter().zip(&numeric) { th.kit-figure[*numeric] scope="col" { (name) } }
        } }
        tbody { @for row in rows.iter() {
            tr { @for (cell, numeric) in row.iter().zip(&numeric) { td.kit-figure[*numeric] { (cell) } } }
        } }
    } } })
}
