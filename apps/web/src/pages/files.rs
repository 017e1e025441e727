//! The files of a narrative's fold.

use std::fs::{self, File};
use std::io::Read;
use std::ops::RangeInclusive;
use std::path::Path;

use backchannel_brane_server::Nid;
use backchannel_schema::{Error, Result};
use maud::{Markup, html};
use serde::Deserialize;

use super::narratives;
use crate::addresses;
use crate::console::Console;
use crate::fold::{self, Fold};
use crate::layout::{Page, Section};
use crate::markdown::{self, Place};
use crate::routing::{OnDisk, Routes, get};
use crate::widgets::{base_name, download, empty, icon, media, size};

/// A larger file is offered as a download.
const MOST_SHOWN: u64 = 2 << 20;
const MOST_LISTED: usize = 2000;
/// A longer file is shown in parts of this many lines.
const MOST_LINES: usize = 5000;

pub fn routes() -> Routes {
    Routes::new()
        .route("/n/{nid}/files", get(show))
        .route("/n/{nid}/files/{*path}", get(show))
        .route("/open/{pass}/file/{subject}/{shown}", get(raw))
}

#[derive(Deserialize)]
struct Asked {
    nid: String,
    #[serde(default)]
    path: String,
    /// `10` or `10-20`.
    line: Option<String>,
}

#[derive(Deserialize)]
struct Passed {
    subject: String,
}

fn raw(console: &Console, Passed { subject }: Passed) -> Result<OnDisk> {
    let (nid, path) = subject.split_once('/').unwrap_or_default();
    Fold::of(&console.narrative(nid)?)?.find(path).map(OnDisk)
}

fn show(console: &Console, asked: Asked) -> Result<Page> {
    let (narrative, state) = narratives::find(console, &asked.nid)?;
    let (nid, fold, path) = (&narrative.id, Fold::of(&narrative)?, asked.path.trim_end_matches('/'));
    let real = fold.find(path)?;
    let is_folder = real.is_dir();
    let content = match is_folder {
        true => listing(nid, &fold, path, &real),
        false => content(console, nid, path, &real, asked.line.as_deref().and_then(lines)),
    };
    let ends = path.match_indices('/').map(|(end, _)| end).chain((!path.is_empty()).then_some(path.len()));
    let body = html! {
        (narratives::masthead(&narrative, state, true))
        div.crumbs {
            nav aria-label="Path" {
                a href=(addresses::file(nid, "")) { (fold.name()) }
                @for end in ends { span { "/" } a href=(addresses::file(nid, &path[..end])) { (base_name(&path[..end])) } }
            }
            @if !is_folder { div.actions { (download(path, &addresses::raw_file(&console.access, nid, path))) } }
        }
        (content.map_err(|error| Error::file(&real, error))?)
    };
    let title = if path.is_empty() { fold.name() } else { base_name(path).to_owned() };
    Ok(Page { section: Section::Narratives, title, live: &[], body })
}

fn lines(text: &str) -> Option<RangeInclusive<usize>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let [first, last] = [first, last].map(|number| number.trim_start_matches('L').parse::<usize>().ok());
    Some(first?.min(last?)..=first?.max(last?))
}

fn listing(nid: &Nid, fold: &Fold, path: &str, real: &Path) -> std::io::Result<Markup> {
    let mut names = Vec::new();
    for entry in fs::read_dir(real)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        names.push((!entry.file_type()?.is_dir(), name.to_lowercase(), name));
    }
    names.retain(|(.., name)| name != ".git");
    names.sort();
    let found = names.iter().take(MOST_LISTED).filter_map(|(.., name)| {
        let inner = if path.is_empty() { name.clone() } else { format!("{path}/{name}") };
        Some((name, addresses::file(nid, &inner), fold.find(&inner).ok()?.metadata().ok()?))
    });
    Ok(html! {
        @if names.is_empty() {
            (empty("An empty folder", html! {}))
        } @else {
            div.panel.rows.listing {
                @for (name, address, about) in found {
                    a href=(address) {
                        (icon(if about.is_dir() { "M3 5h6l2 3h10v11H3z" } else { "M6 3h8l4 4v14H6zM14 3v4h4" }))
                        span { (name) }
                        @if about.is_file() { span.meta { (size(about.len())) } }
                    }
                }
                @if names.len() > MOST_LISTED { p.meta { (names.len() - MOST_LISTED) " more are not listed." } }
            }
        }
    })
}

fn content(
    console: &Console,
    nid: &Nid,
    path: &str,
    real: &Path,
    marked: Option<RangeInclusive<usize>>,
) -> std::io::Result<Markup> {
    if let Some(shown) = media(path, &addresses::raw_file(&console.access, nid, path)) {
        return Ok(shown);
    }
    let mut bytes = Vec::new();
    File::open(real)?.take(MOST_SHOWN + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MOST_SHOWN {
        let advice = html! { "It has " (size(real.metadata()?.len())) ", and files over 2 MB are only downloaded." };
        return Ok(empty("Too large to show", advice));
    }
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    if text.contains('\0') {
        return Ok(empty("Not a text file", html! { "Download it to open it in another program." }));
    }
    if fold::is_markdown(path) {
        return Ok(html! { div.panel.document { (markdown::render(console, Place::File { nid, path }, &text)) } });
    }
    Ok(code(path, &text, marked))
}

fn code(path: &str, text: &str, marked: Option<RangeInclusive<usize>>) -> Markup {
    let all: Vec<_> = text.split_inclusive('\n').collect();
    let wanted = marked.as_ref().map_or(0, |marked| marked.start().saturating_sub(1));
    let start = wanted.min(all.len().saturating_sub(1)) / MOST_LINES * MOST_LINES;
    let end = all.len().min(start + MOST_LINES);
    let is_marked = |number| marked.as_ref().is_some_and(|marked| marked.contains(&number));
    html! {
        @if start > 0 { p.more { a.button.small href={ "?line=" (start) } { "Earlier lines" } } }
        (markdown::code(path, &all[start..end].concat(), start + 1, is_marked))
        @if end < all.len() { p.more { a.button.small href={ "?line=" (end + 1) } { "Later lines" } } }
    }
}
