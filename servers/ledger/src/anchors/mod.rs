//! Anchors: what an entry is pinned to. [`resolve`] says how one has aged, and [`block`] draws a batch of them.

pub mod block;
pub mod resolve;

use std::fmt;
use std::path::{Component, Path};

use backchannel_hosts::{Caller, Project};
use backchannel_schema::{Problems, Result};
use backchannel_text::collapse;
use rusqlite::Connection;

use crate::words::AnchorKind;

/// An anchor as the agent gave it.
#[derive(Debug)]
pub struct Pin {
    pub kind: Option<AnchorKind>,
    pub target: Option<String>,
    pub span: Option<String>,
    pub quote: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Anchor {
    pub kind: AnchorKind,
    pub target: String,
    pub span: Option<Span>,
    /// With its white space collapsed.
    pub quote: Option<String>,
    /// Stands in for the quote, for lines of a file that were pinned without one.
    pub lines_hash: Option<i64>,
}

/// A place inside an anchor's target. All count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Span {
    Lines(usize, usize),
    Occurrence(usize),
    Point(usize),
}

impl Span {
    pub fn parse(kind: AnchorKind, text: &str) -> Option<Self> {
        let number = |text: &str, mark: char| {
            let digits = text.trim().to_ascii_uppercase();
            digits.strip_prefix(mark).unwrap_or(&digits).parse::<u32>().ok().filter(|n| *n > 0).map(|n| n as usize)
        };
        match kind {
            AnchorKind::File => {
                let (first, last) = text.split_once(['-', '–']).unwrap_or((text, text));
                let (first, last) = (number(first, 'L')?, number(last, 'L')?);
                (first <= last).then_some(Self::Lines(first, last))
            }
            AnchorKind::Prompt | AnchorKind::Reply => number(text, '#').map(Self::Occurrence),
            AnchorKind::Checklist => number(text, '@').map(Self::Point),
            AnchorKind::Entry => None,
        }
    }

    fn start(self) -> usize {
        let (Self::Lines(first, _) | Self::Occurrence(first) | Self::Point(first)) = self;
        first
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Lines(first, last) if first == last => write!(f, "L{first}"),
            Self::Lines(first, last) => write!(f, "L{first}-{last}"),
            Self::Occurrence(n) => write!(f, "#{n}"),
            Self::Point(n) => write!(f, "@{n}"),
        }
    }
}

impl Pin {
    pub fn check(self, ledger: &Connection, caller: &Caller, problems: &mut Problems) -> Result<Option<Anchor>> {
        let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let (target, span, quote) =
            (given(self.target), given(self.span), given(self.quote).map(|quote| collapse(&quote)));
        let Some(kind) = self.kind else {
            let stray = target.or(span).or(quote).is_some();
            problems.add_if(stray, "anchor fields need `anchorKind`: file, prompt, reply, checklist or entry");
            return Ok(None);
        };
        let is_message = matches!(kind, AnchorKind::Prompt | AnchorKind::Reply);
        quote.iter().for_each(|quote| problems.check_text("anchorQuote", quote, 120));
        problems.add_if(is_message && quote.is_none(), "a prompt or reply anchor needs `anchorQuote`");
        let span = span.and_then(|text| {
            let span = Span::parse(kind, &text);
            problems.add_if(span.is_none(), span_advice(kind));
            span
        });
        let Some(target) = target.or_else(|| caller.actor.prompt_id.clone().filter(|_| is_message)) else {
            let hint = if is_message {
                ", the turn's id, since no turn is known here; or call `begin_turn` first"
            } else {
                ""
            };
            problems.add(format!("`anchorKind` {kind} needs `anchorTarget`{hint}"));
            return Ok(None);
        };
        problems.check_text("anchorTarget", &target, 1024);
        let mut anchor = Anchor { kind, target: target.trim().to_owned(), span, quote, lines_hash: None };
        match kind {
            AnchorKind::File => match relative_to(&caller.project, Path::new(&anchor.target)) {
                Some(path) => {
                    anchor.target = path;
                    anchor.lines_hash = resolve::hash_unquoted_lines(&caller.project, &anchor);
                }
                None => problems.add("`anchorTarget` must be a file's path inside the project, like src/main.rs"),
            },
            AnchorKind::Entry => {
                anchor.target = anchor.target.trim_start_matches('#').to_owned();
                let missing = !resolve::is_in_ledger(ledger, &anchor)?;
                problems.add_if(missing, "`anchorTarget` is not the id of an entry; `recall` gives the ids");
            }
            AnchorKind::Checklist => {
                let missing = !resolve::is_in_ledger(ledger, &anchor)?;
                problems.add_if(
                    missing,
                    "`anchorTarget` is not the `seriesKey` of a logged checklist, or it has no such point",
                );
            }
            AnchorKind::Prompt | AnchorKind::Reply => {}
        }
        Ok(Some(anchor))
    }
}

fn span_advice(kind: AnchorKind) -> &'static str {
    match kind {
        AnchorKind::File => "`anchorSpan` for a file is like L40 or L40-52: from 1, and running forwards",
        AnchorKind::Prompt | AnchorKind::Reply => "`anchorSpan` for a message is the quote's occurrence, like #2",
        AnchorKind::Checklist => "`anchorSpan` for a checklist is a point in its history, like @3",
        AnchorKind::Entry => "an entry anchor takes no `anchorSpan`",
    }
}

/// `path` from the project's top, with forward slashes, unless it leads outside.
fn relative_to(project: &Project, path: &Path) -> Option<String> {
    let real = if path.is_absolute() { path.canonicalize().ok() } else { None };
    let inside =
        [Some(path), real.as_deref()].into_iter().flatten().find_map(|path| path.strip_prefix(&project.root).ok());
    let mut parts = Vec::new();
    for part in inside.unwrap_or(path).components() {
        match part {
            Component::Normal(name) => parts.push(name.to_str()?),
            Component::CurDir => {}
            Component::ParentDir => drop(parts.pop()?),
            Component::RootDir | Component::Prefix(_) => return None,
        }
    }
    (!parts.is_empty()).then(|| parts.join("/"))
}
