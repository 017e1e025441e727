//! Which `$`, `$$`, `\(` and `\[` open math.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, CowStr, Event, LinkType, Tag, TagEnd};

use crate::document::Located;
use crate::warnings::{Fault, Kind, rest_of_line};

#[derive(Debug)]
pub(crate) struct Formula {
    /// With its delimiters.
    pub whole: Range<usize>,
    body: Range<usize>,
    display: bool,
}

impl Formula {
    pub fn event<'a>(&self, source: &'a str) -> Event<'a> {
        let body = &source[self.body.clone()];
        let quotes = if body.contains('\n') { margin(source, self.whole.start).matches('>').count() } else { 0 };
        let tex = if quotes == 0 {
            CowStr::Borrowed(body)
        } else {
            let unquote =
                |line: &'a str| (0..quotes).fold(line, |line, _| line.trim_start().strip_prefix('>').unwrap_or(line));
            body.lines().map(unquote).collect::<Vec<_>>().join("\n").into()
        };
        if self.display { Event::DisplayMath(tex) } else { Event::InlineMath(tex) }
    }
}

/// The formulas of `source` in order, and the delimiters that failed. `events` is a parse that knew nothing of math.
pub(crate) fn find(source: &str, events: &[Located]) -> (Vec<Formula>, Vec<Fault>) {
    let (mut formulas, mut strays) = (Vec::new(), Vec::new());
    if !source.contains(['$', '\\']) {
        return (formulas, strays);
    }
    let marks = Marks::new(source, events);
    let mut done = 0;
    for &at in &marks.openers {
        if at < done {
            continue;
        }
        let rest = &source[at..];
        let (skip, found) = match rest.as_bytes() {
            [b'$', b'$', b'$', ..] => (rest.len() - rest.trim_start_matches('$').len(), Ok(None)),
            [b'$', b'$', ..] => (2, marks.double_dollar(at)),
            [b'$', ..] => (1, marks.single_dollar(at)),
            _ => (2, marks.bracket(at).map(Some)),
        };
        done = at + skip;
        match found {
            Ok(Some(formula)) => {
                done = formula.whole.end;
                formulas.push(formula);
            }
            Ok(None) => {}
            Err(stray) if strays.len() < crate::MOST_WARNINGS => strays.push(stray()),
            Err(_) => {}
        }
    }
    (formulas, strays)
}

/// A fault that is worded only if it will be shown.
type Stray<'a> = Box<dyn FnOnce() -> Fault + 'a>;

/// Sorted offsets of all that opens, closes or interrupts math, so that each search is a binary one.
#[derive(Default)]
struct Marks<'a> {
    source: &'a str,
    openers: Vec<usize>,
    dollars: Vec<usize>,
    double_dollars: Vec<usize>,
    close_parens: Vec<usize>,
    close_brackets: Vec<usize>,
    /// What inline math cannot cross: the edge of a block, or a code span.
    edges: Vec<usize>,
    /// What no math can cross.
    fences: Vec<usize>,
}

impl<'a> Marks<'a> {
    fn new(source: &'a str, events: &[Located]) -> Self {
        let mut marks = Self { source, ..Self::default() };
        let mut inert = marks.note_structure(events).into_iter().peekable();
        let bytes = source.as_bytes();
        let mut at = 0;
        let mut url_end = 0;
        while at < bytes.len() {
            if let Some(range) = inert.next_if(|range| range.start <= at) {
                at = at.max(range.end);
                continue;
            }
            // A URL opens nothing, but a formula may end in one.
            let opens = at >= url_end;
            match bytes[at..] {
                [b'\\', next, ..] => {
                    match next {
                        b'(' | b'[' if opens => marks.openers.push(at),
                        b')' => marks.close_parens.push(at),
                        b']' => marks.close_brackets.push(at),
                        _ => {}
                    }
                    at += 1;
                }
                [b'$', ..] => {
                    marks.openers.extend(opens.then_some(at));
                    marks.dollars.push(at);
                    let pair = bytes[at..].starts_with(b"$$")
                        && !bytes[at..].starts_with(b"$$$")
                        && !bytes[..at].ends_with(b"$");
                    marks.double_dollars.extend(pair.then_some(at));
                }
                [b':', b'/', b'/', ..] if opens => {
                    url_end = source[at..].find(char::is_whitespace).map_or(bytes.len(), |length| at + length);
                }
                _ => {}
            }
            at += 1;
        }
        marks
    }

    /// Fills `edges` and `fences`, and returns the stretches that are not prose.
    fn note_structure(&mut self, events: &[Located]) -> Vec<Range<usize>> {
        let mut inert = Vec::new();
        let mut previous_end = 0;
        for (event, range) in events {
            match event {
                Event::Start(Tag::CodeBlock(kind)) => {
                    self.fences.extend(matches!(kind, CodeBlockKind::Fenced(_)).then_some(range.start));
                    self.edges.push(range.start);
                    inert.push(range.clone());
                }
                Event::Code(_) | Event::Start(Tag::HtmlBlock) => {
                    self.edges.push(range.start);
                    inert.push(range.clone());
                }
                Event::Start(Tag::Link { link_type: LinkType::Autolink | LinkType::Email, .. })
                | Event::InlineHtml(_) => {
                    inert.push(range.clone());
                }
                Event::End(TagEnd::Link | TagEnd::Image) => inert.push(previous_end..range.end),
                Event::Start(Tag::Paragraph | Tag::Heading { .. } | Tag::Item | Tag::TableCell) | Event::Rule => {
                    self.edges.extend([range.start, range.end]);
                }
                _ => {}
            }
            previous_end = if matches!(event, Event::Start(_)) { range.start } else { range.end };
        }
        self.edges.sort_unstable();
        inert.sort_unstable_by_key(|range| range.start);
        inert
    }

    /// The first of `closers` at or after `from`, unless one of `walls` comes between.
    fn closer(closers: &[usize], walls: &[usize], from: usize) -> Option<usize> {
        let close = first_from(closers, from)?;
        first_from(walls, from).is_none_or(|wall| wall > close).then_some(close)
    }

    fn single_dollar(&self, at: usize) -> Result<Option<Formula>, Stray<'a>> {
        let Some(close) = Self::closer(&self.dollars, &self.edges, at + 1) else { return Ok(None) };
        let source = self.source;
        let body = &source[at + 1..close];
        match why_not_math(body, &source[close + 1..]) {
            None => Ok(Some(Formula { whole: at..close + 1, body: at + 1..close, display: false })),
            Some(reason) if looks_like_tex(body) => Err(Box::new(move || Fault {
                kind: Kind::MathDemoted,
                at,
                message: format!("Shown as text, because {reason}. Write \\(…\\) to make it math."),
                fallback: format!("${}$", backchannel_text::clip(body, 120)),
            })),
            Some(_) => Ok(None),
        }
    }

    fn double_dollar(&self, at: usize) -> Result<Option<Formula>, Stray<'a>> {
        let own_line = opens_line(self.source, at);
        match Self::closer(&self.double_dollars, if own_line { &self.fences } else { &self.edges }, at + 2) {
            Some(close) => Ok(Some(Formula { whole: at..close + 2, body: at + 2..close, display: true })),
            None if own_line => Err(self.unclosed(at, "is never closed")),
            None => Ok(None),
        }
    }

    fn bracket(&self, at: usize) -> Result<Formula, Stray<'a>> {
        let display = self.source[at..].starts_with("\\[");
        let closers = if display { &self.close_brackets } else { &self.close_parens };
        let walls = if display && opens_line(self.source, at) { &self.fences } else { &self.edges };
        let Some(close) = Self::closer(closers, walls, at + 2) else {
            return Err(self.unclosed(at, "is never closed"));
        };
        if first_from(&self.dollars, at).is_some_and(|dollar| dollar < close) {
            Err(self.unclosed(at, "has a $ before its closer"))
        } else if self.source[at + 2..close].trim().is_empty() {
            Err(self.unclosed(at, "holds nothing"))
        } else {
            Ok(Formula { whole: at..close + 2, body: at + 2..close, display })
        }
    }

    fn unclosed(&self, at: usize, problem: &'static str) -> Stray<'a> {
        let source = self.source;
        Box::new(move || Fault {
            kind: Kind::MathUnclosed,
            at,
            message: format!("{} {problem}, so it is shown as text.", &source[at..at + 2]),
            fallback: rest_of_line(source, at),
        })
    }
}

fn first_from(offsets: &[usize], from: usize) -> Option<usize> {
    offsets.get(offsets.partition_point(|&offset| offset < from)).copied()
}

/// The currency guard: why `$body$`, followed by `after`, is prices or shell variables.
fn why_not_math(body: &str, after: &str) -> Option<&'static str> {
    if body.is_empty() || body.trim().len() < body.len() {
        Some("there is a space just inside a $")
    } else if after.starts_with(|c: char| c.is_ascii_digit()) {
        Some("a digit follows the closing $")
    } else if body.starts_with('{') {
        Some("it starts like ${variable}")
    } else if body.contains('"') {
        Some("it holds a double quote")
    } else {
        None
    }
}

fn looks_like_tex(body: &str) -> bool {
    body.char_indices().any(|(at, c)| match c {
        '\\' => body[at + 1..].starts_with(|c: char| c.is_ascii_alphabetic()),
        '^' | '_' => body[at + 1..].trim_start().starts_with(['{', '(']),
        _ => false,
    })
}

fn is_marker(c: char) -> bool {
    matches!(c, ' ' | '\t' | '>' | '-' | '*' | '+' | '.' | ')' | '0'..='9')
}

/// Whether only indentation, quote marks and list markers come before `at` on its line.
fn opens_line(source: &str, at: usize) -> bool {
    let before = source[..at].trim_end_matches(is_marker);
    before.is_empty() || before.ends_with('\n')
}

/// The indentation and markers of the line that holds `at`.
fn margin(source: &str, at: usize) -> &str {
    let line = &source[source[..at].rfind('\n').map_or(0, |newline| newline + 1)..at];
    &line[..line.len() - line.trim_start_matches(is_marker).len()]
}
