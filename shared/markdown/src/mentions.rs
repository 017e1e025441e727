//! Handles, as a reader of the rendered text would see them.

use std::collections::HashSet;

use pulldown_cmark::{Event, Tag, TagEnd};

use crate::document::Located;

pub(crate) fn find(events: &[Located]) -> Vec<String> {
    let prose = prose(events);
    let mut seen = HashSet::new();
    prose.split_whitespace().flat_map(handles).filter(|handle| seen.insert(*handle)).map(str::to_owned).collect()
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

fn handles(word: &str) -> impl Iterator<Item = &str> {
    let url = ["://", "www."].iter().filter_map(|sign| word.find(sign)).min().unwrap_or(word.len());
    word[..url].match_indices('@').filter(|(at, _)| !word[..*at].ends_with(joins_a_word)).filter_map(|(at, _)| {
        let rest = &word[at + 1..];
        let end = rest.find(|c: char| !(c.is_ascii_alphanumeric() || c == '-' || c == '_')).unwrap_or(rest.len());
        // A dash made of hyphens ends the handle.
        let handle = rest[..end].split("--").next()?.trim_end_matches(['-', '_']);
        (!handle.is_empty()).then_some(handle)
    })
}

/// Chinese and Japanese put no spaces between words, so a handle may follow their letters directly.
fn joins_a_word(c: char) -> bool {
    (c.is_alphanumeric() && c < '\u{2e80}') || c == '_' || c == '@'
}
