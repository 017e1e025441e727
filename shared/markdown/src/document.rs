//! Parsing.

use std::borrow::Cow;
use std::ops::Range;

use pulldown_cmark::{CowStr, Event, Options, Parser};

use crate::delimiters::{self, Formula};
use crate::warnings::{Fault, Warning};

/// An event, and the bytes of the source that it came from.
pub(crate) type Located<'a> = (Event<'a>, Range<usize>);

#[derive(Debug)]
pub struct Document<'a> {
    source: &'a str,
    events: Vec<Located<'a>>,
    /// Delimiters that did not become math, though they seem meant to.
    strays: Vec<Fault>,
}

impl<'a> Document<'a> {
    pub fn parse(source: &'a str) -> Self {
        let events: Vec<_> = parse(source).collect();
        let (formulas, strays) = delimiters::find(source, &events);
        let events = if formulas.is_empty() { events } else { parse_around(source, &formulas) };
        Self { source, events, strays }
    }

    pub fn events(&self) -> &[(Event<'a>, Range<usize>)] {
        &self.events
    }

    /// Each `@handle` in the prose, without its `@`, once and in order. It may name nobody.
    pub fn mentions(&self) -> Vec<String> {
        self.as_shown(|shown| crate::references::mentions(&shown.events))
    }

    /// The first things that will not render as written.
    pub fn warnings(&self) -> Vec<Warning> {
        self.as_shown(|shown| crate::warnings::find(shown.source, &shown.events, &shown.strays))
    }

    /// A reader gets the text without its control characters, so that is the text to judge. It has the same lines.
    fn as_shown<T>(&self, judge: impl Fn(&Document) -> T) -> T {
        match backchannel_text::plain(self.source) {
            Cow::Borrowed(_) => judge(self),
            Cow::Owned(shown) => judge(&Document::parse(&shown)),
        }
    }
}

pub(crate) fn parse(source: &str) -> impl Iterator<Item = Located<'_>> {
    let gfm = Options::ENABLE_TABLES
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_GFM;
    Parser::new_ext(source, gfm).into_offset_iter()
}

/// Parses with each formula painted over, so that its `_`, `*` and line breaks mean nothing, then puts it back.
fn parse_around<'a>(source: &'a str, formulas: &[Formula]) -> Vec<Located<'a>> {
    let mut masked = String::with_capacity(source.len());
    for Formula { whole, .. } in formulas {
        masked.push_str(&source[masked.len()..whole.start]);
        // Punctuation, as `$` is, so that emphasis beside it opens and closes in the same way.
        masked.extend(std::iter::repeat_n('%', whole.len()));
    }
    masked.push_str(&source[masked.len()..]);

    let text = |range: Range<usize>| (Event::Text(CowStr::Borrowed(&source[range.clone()])), range);
    let mut events = Vec::new();
    for (event, range) in parse(&masked) {
        let from = formulas.partition_point(|formula| formula.whole.start < range.start);
        let mut inside = formulas[from..].iter().take_while(|formula| formula.whole.end <= range.end).peekable();
        match event {
            Event::Text(_) if inside.peek().is_some() => {
                let mut at = range.start;
                for formula in inside {
                    events.extend((at < formula.whole.start).then(|| text(at..formula.whole.start)));
                    events.push((formula.event(source), formula.whole.clone()));
                    at = formula.whole.end;
                }
                events.extend((at < range.end).then(|| text(at..range.end)));
            }
            event => events.push((event.into_static(), range)),
        }
    }
    events
}
