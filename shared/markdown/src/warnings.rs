//! What will not render as written.

use std::ops::Range;

use backchannel_text::{clip, one_line};
use pulldown_cmark::{Event, Tag};
use serde::Serialize;

use crate::document::Located;
use crate::fences::{Fence, Treatment};
use crate::{flowchart, tex};

pub const MOST_WARNINGS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    MathParseError,
    /// The currency guard took a `$…$` that looks like TeX.
    MathDemoted,
    MathUnclosed,
    FenceUnclosed,
    DiagramUnsupported,
    DiagramParseError,
    /// The diagram draws, but a label shows its markup as typed.
    DiagramLabelLiteral,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Warning {
    pub kind: Kind,
    pub message: String,
    /// What the reader sees instead.
    pub fallback: String,
    /// Counted from 1.
    pub line: usize,
}

/// A warning that still has a byte offset in place of a line.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub kind: Kind,
    pub at: usize,
    pub message: String,
    pub fallback: String,
}

pub(crate) fn find(source: &str, events: &[Located], strays: &[Fault]) -> Vec<Warning> {
    let mut warnings: Vec<_> = strays.iter().map(|fault| fault.clone().within(source, 0)).collect();
    let found = events.iter().enumerate().flat_map(|(index, (event, range))| match event {
        Event::InlineMath(math) => Vec::from_iter(formula(source, range, math, false)),
        Event::DisplayMath(math) => Vec::from_iter(formula(source, range, math, true)),
        Event::Start(Tag::CodeBlock(kind)) => {
            fence(source, range, Fence::read(source, range, kind, &events[index + 1..]))
        }
        _ => Vec::new(),
    });
    warnings.extend(found.take(MOST_WARNINGS));
    warnings.sort_by_key(|warning| warning.line);
    warnings.truncate(MOST_WARNINGS);
    warnings
}

impl Fault {
    /// `at` points into `text`, which has `lines_above` it in the document.
    fn within(self, text: &str, lines_above: usize) -> Warning {
        let Self { kind, at, message, fallback } = self;
        Warning {
            kind,
            message: clip(&one_line(&message), 240).into_owned(),
            fallback,
            line: lines_above + line_of(text, at),
        }
    }
}

fn line_of(text: &str, at: usize) -> usize {
    text.bytes().take(at).filter(|&byte| byte == b'\n').count() + 1
}

pub(crate) fn rest_of_line(source: &str, at: usize) -> String {
    clip(source[at..].lines().next().unwrap_or_default(), 80).into_owned()
}

fn formula(source: &str, range: &Range<usize>, math: &str, display: bool) -> Option<Warning> {
    let message = tex::typeset(math, display).err()?;
    let fallback = clip(source[range.clone()].trim_end(), 160).into_owned();
    Some(Fault { kind: Kind::MathParseError, at: range.start, message, fallback }.within(source, 0))
}

fn fence(source: &str, range: &Range<usize>, Fence { treatment, code, .. }: Fence) -> Vec<Warning> {
    match treatment {
        Treatment::Listing => Vec::new(),
        Treatment::Math => Vec::from_iter(formula(source, range, &code, true)),
        Treatment::Diagram => {
            let faults = flowchart::check(&code).into_iter();
            faults.map(|fault| fault.within(&code, line_of(source, range.start))).collect()
        }
        Treatment::Unclosed => {
            let message = "This fence is never closed, so all that follows it is shown as code.".to_owned();
            let fallback = rest_of_line(source, range.start);
            vec![Fault { kind: Kind::FenceUnclosed, at: range.start, message, fallback }.within(source, 0)]
        }
    }
}
