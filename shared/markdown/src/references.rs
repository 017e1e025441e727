//! What prose may point at without link syntax: addresses, handles, narrative ids and protocols.

use std::collections::HashSet;
use std::ops::Range;

use pulldown_cmark::{Event, Tag, TagEnd};

use crate::document::Located;

/// Only its form has been checked. Whether a handle, an id or a protocol exists is for the caller to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reference<'a> {
    /// With a scheme, or starting `www.`.
    Url(&'a str),
    Email(&'a str),
    Mention(&'a str),
    Citation {
        nid: &'a str,
        seq: Option<i64>,
    },
    Protocol(&'a str),
}

/// The references of a run of prose, in order. `before` is the character that the reader sees just before it.
pub fn references(text: &str, before: Option<char>) -> impl Iterator<Item = (Range<usize>, Reference<'_>)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        while let Some(first) = text[at..].chars().next() {
            let start = at;
            at += first.len_utf8();
            if !(first.is_ascii_alphanumeric() || matches!(first, '@' | '/')) {
                continue;
            }
            let (length, found) = reference(&text[start..], text[..start].chars().next_back().or(before));
            at = at.max(start + length);
            if let Some(found) = found {
                return Some((start..at, found));
            }
        }
        None
    })
}

/// The reference that `text` starts with, and its length; or else how much of `text` can be skipped.
fn reference(text: &str, before: Option<char>) -> (usize, Option<Reference<'_>>) {
    let joined = before.is_some_and(joins_a_word);
    if let Some(rest) = text.strip_prefix('@') {
        let handle = if joined { "" } else { name(rest) };
        return (1 + handle.len(), (!handle.is_empty()).then_some(Reference::Mention(handle)));
    }
    if let Some(rest) = text.strip_prefix('/') {
        let name = name(rest);
        let in_path =
            joined || before.is_some_and(|c| "/.~<>:)]}*".contains(c)) || goes_on_as_path(&rest[name.len()..]);
        return (1 + name.len(), (!in_path && !name.is_empty()).then_some(Reference::Protocol(name)));
    }
    let word = run(text, |c| c.is_ascii_alphanumeric() || "-_.+".contains(c));
    let after = &text[word.len()..];
    if after.starts_with("://") || word.starts_with("www.") {
        let url = url(text);
        return (url.len(), (url.len() > "www.".len() && !url.ends_with("//")).then_some(Reference::Url(url)));
    }
    if let Some(rest) = after.strip_prefix('@') {
        let domain = run(rest, |c| c.is_ascii_alphanumeric() || "-.".contains(c)).trim_end_matches(['.', '-']);
        if domain.rsplit_once('.').is_some_and(|(_, last)| last.chars().all(|c| c.is_ascii_alphabetic())) {
            let length = word.len() + 1 + domain.len();
            return (length, Some(Reference::Email(&text[..length])));
        }
    }
    let nid = name(text);
    let after = &text[nid.len()..];
    if joined || !nid.contains('-') || goes_on_as_path(after) {
        // The rest of a long word is no reference either, and reading it again from each dot would be quadratic.
        return (if word.len() > 256 { word.len() } else { nid.len() }, None);
    }
    let digits = after.strip_prefix(':').map_or("", |rest| run(rest, |c| c.is_ascii_digit()));
    let seq = digits.parse().ok();
    (nid.len() + seq.map_or(0, |_| 1 + digits.len()), Some(Reference::Citation { nid, seq }))
}

/// Up to 2,048 bytes, which is more than any name or address needs, and keeps the scan linear.
fn run(text: &str, belongs: impl Fn(char) -> bool) -> &str {
    let text = &text[..text.floor_char_boundary(2048)];
    &text[..text.find(|c| !belongs(c)).unwrap_or(text.len())]
}

fn name(text: &str) -> &str {
    let word = run(text, |c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    // A dash made of hyphens ends it.
    word.split("--").next().unwrap_or(word).trim_end_matches(['-', '_'])
}

fn goes_on_as_path(after: &str) -> bool {
    after.starts_with('/')
        || after.strip_prefix('.').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_alphanumeric()))
}

/// An address ends before the punctuation of its sentence, and before a bracket that it did not open.
fn url(text: &str) -> &str {
    let mut url = run(text, |c| !c.is_whitespace() && !"<>\"。，、；：！？（）「」".contains(c));
    let mut unopened = url.matches([')', ']']).count().saturating_sub(url.matches(['(', '[']).count());
    loop {
        url = url.trim_end_matches(['.', ',', ':', ';', '!', '?', '*', '_', '~', '\'', '’', '”']);
        match url.strip_suffix([')', ']']) {
            Some(shorter) if unopened > 0 => (url, unopened) = (shorter, unopened - 1),
            _ => return url,
        }
    }
}

/// Chinese and Japanese put no spaces between words, so a handle may follow their letters directly.
fn joins_a_word(c: char) -> bool {
    (c.is_alphanumeric() && c < '\u{2e80}') || c == '_' || c == '@'
}

pub(crate) fn mentions(events: &[Located]) -> Vec<String> {
    let prose = prose(events);
    let mut seen = HashSet::new();
    let handles = references(&prose, None).filter_map(|(_, found)| match found {
        Reference::Mention(handle) => Some(handle),
        _ => None,
    });
    handles.filter(|handle| seen.insert(*handle)).map(str::to_owned).collect()
}

/// The text as rendered, with a space in place of code, links, images, math and markup.
fn prose(events: &[Located]) -> String {
    let mut prose = String::new();
    let mut inert = 0;
    for (event, _) in events {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::Link { .. } | Tag::Image { .. }) => inert += 1,
            Event::End(TagEnd::CodeBlock | TagEnd::Link | TagEnd::Image) => inert -= 1,
            _ => {}
        }
        match event {
            Event::Text(text) if inert == 0 => prose.push_str(text),
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Strikethrough)
            | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough) => {}
            _ => prose.push(' '),
        }
    }
    prose
}
