//! How an anchor has aged, worked out each time it is read. Nothing is matched loosely: a note pinned to the wrong line
//! is worse than one with no line.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use backchannel_hosts::{Caller, Project};
use backchannel_schema::{Result, digest, turns};
use backchannel_text::collapse;
use rusqlite::Connection;

use super::{Anchor, Span};
use crate::words::AnchorKind;

/// Larger files are not read.
const FILE_LIMIT: u64 = 16 << 20;

backchannel_schema::vocabulary! {
    Age {
        Fresh = "fresh",
        /// Gone from its lines, and found exactly once elsewhere in the file.
        Moved = "moved",
        Orphaned = "orphaned",
        /// Out of this reader's sight: another conversation's message, or another project's file.
        Distant = "distant",
    }
}

/// Where an anchored entry was written.
#[derive(Debug)]
pub struct Whence<'a> {
    pub session: &'a str,
    pub cwd: Option<&'a str>,
    pub repository: Option<&'a str>,
}

/// Resolves anchors for one reader, reading each file once.
pub struct Resolver<'a> {
    /// An agent sees its own project's files and its own conversation. `None` is the person, who sees every project.
    reader: Option<&'a Caller>,
    files: HashMap<PathBuf, Option<Lines>>,
}

impl<'a> Resolver<'a> {
    pub fn new(reader: Option<&'a Caller>) -> Self {
        Self { reader, files: HashMap::new() }
    }

    /// The anchor's age and, if it moved, where to.
    pub fn resolve(&mut self, ledger: &Connection, anchor: &Anchor, whence: &Whence) -> Result<(Age, Option<Span>)> {
        let age = match anchor.kind {
            AnchorKind::File => return Ok(self.resolve_file(anchor, whence)),
            AnchorKind::Entry | AnchorKind::Checklist if is_in_ledger(ledger, anchor)? => Age::Fresh,
            AnchorKind::Entry | AnchorKind::Checklist => Age::Orphaned,
            AnchorKind::Prompt | AnchorKind::Reply => {
                match self.reader.filter(|reader| reader.session() == whence.session) {
                    Some(reader) => {
                        let compactions = |turn: &turns::Turn| turn.circumstances.compactions;
                        let then = turns::find(ledger, whence.session, &anchor.target)?.as_ref().and_then(compactions);
                        let compacted = then.is_some() && then < reader.turn.as_ref().and_then(compactions);
                        if compacted { Age::Distant } else { Age::Fresh }
                    }
                    None => Age::Distant,
                }
            }
        };
        Ok((age, None))
    }

    fn resolve_file(&mut self, anchor: &Anchor, whence: &Whence) -> (Age, Option<Span>) {
        let project = match (self.reader, whence.repository) {
            (Some(reader), Some(repository)) if reader.project.repository == Path::new(repository) => {
                reader.project.clone()
            }
            (Some(reader), None) if reader.session() == whence.session => reader.project.clone(),
            (None, Some(repository)) => {
                let there = whence.cwd.map(|cwd| Project::containing(Path::new(cwd)));
                there
                    .filter(|there| there.repository == Path::new(repository))
                    .unwrap_or_else(|| Project::containing(Path::new(repository)))
            }
            _ => return (Age::Distant, None),
        };
        let file = self
            .files
            .entry(project.root.join(&anchor.target))
            .or_insert_with(|| Lines::read(&project, &anchor.target));
        file.as_ref().map_or((Age::Orphaned, None), |lines| lines.locate(anchor))
    }
}

/// Whether the entry, or the checklist series and its point, is there.
pub(super) fn is_in_ledger(ledger: &Connection, anchor: &Anchor) -> Result<bool> {
    Ok(if anchor.kind == AnchorKind::Entry {
        ledger.prepare_cached("SELECT 1 FROM entries WHERE id = ?")?.exists([anchor.target.parse::<i64>().ok()])?
    } else {
        let earlier = anchor.span.map_or(0, |span| span.start() as i64 - 1);
        ledger
            .prepare_cached("SELECT 1 FROM entries WHERE series_key = ? LIMIT 1 OFFSET ?")?
            .exists((&anchor.target, earlier))?
    })
}

/// Why a new anchor points at nothing, if it does.
pub fn flaw(project: &Project, anchor: &Anchor) -> Option<String> {
    let why = match Lines::read(project, Some(&anchor.target).filter(|_| anchor.kind == AnchorKind::File)?) {
        None => "is missing, unreadable or over 16 MB".into(),
        Some(lines) if lines.locate(anchor).0 != Age::Orphaned => return None,
        Some(lines) if lines.text.contains(['\0', char::REPLACEMENT_CHARACTER]) => "is not UTF-8".into(),
        Some(lines) => match &anchor.quote {
            None => format!("has {} lines", lines.starts.len()),
            Some(quote) if lines.text.contains(quote) => "has that quote more than once, and not on those lines".into(),
            Some(_) => "does not have that quote".into(),
        },
    };
    Some(format!("{} {why}", backchannel_text::one_line(&anchor.target)))
}

/// The fingerprint of lines that are pinned with no quote, so that they too can be followed.
pub(super) fn hash_unquoted_lines(project: &Project, anchor: &Anchor) -> Option<i64> {
    let (Some(Span::Lines(first, last)), None) = (anchor.span, &anchor.quote) else { return None };
    Lines::read(project, &anchor.target)?.hash(first, last)
}

/// A file with its white space collapsed as a quote's is, and where each line begins in that.
struct Lines {
    text: String,
    starts: Vec<usize>,
}

impl Lines {
    fn read(project: &Project, target: &str) -> Option<Self> {
        let path =
            project.reach("anchorTarget", Path::new(target)).ok().filter(|path| path.starts_with(&project.root))?;
        let bytes = (path.metadata().ok()?.len() <= FILE_LIMIT).then(|| std::fs::read(path))?.ok()?;
        Some(Self::new(&String::from_utf8_lossy(&bytes)))
    }

    fn new(content: &str) -> Self {
        let mut lines = Self { text: String::with_capacity(content.len()), starts: Vec::new() };
        for line in content.trim_start_matches('\u{feff}').lines() {
            lines.starts.push(lines.text.len());
            for word in line.split_whitespace() {
                lines.text.extend([word, " "]);
            }
        }
        lines
    }

    fn locate(&self, anchor: &Anchor) -> (Age, Option<Span>) {
        let span =
            anchor.span.and_then(|span| if let Span::Lines(first, last) = span { Some((first, last)) } else { None });
        let mut places: Box<dyn Iterator<Item = (usize, usize)>> = match (&anchor.quote, anchor.lines_hash, span) {
            (Some(quote), ..) => {
                let (first, last) = span.unwrap_or((1, usize::MAX));
                if self.find(&collapse(quote), first).next().is_some_and(|(start, _)| start <= last) {
                    return (Age::Fresh, None);
                }
                Box::new(self.find(quote, 1))
            }
            (None, Some(hash), Some((first, last))) if self.hash(first, last) != Some(hash) => {
                let count = last - first + 1;
                let windows = (1..).zip(self.hashes(1, count));
                Box::new(
                    windows.filter(move |(_, found)| *found == hash).map(move |(line, _)| (line, line + count - 1)),
                )
            }
            (None, None, Some((first, _))) if first > self.starts.len() => return (Age::Orphaned, None),
            _ => return (Age::Fresh, None),
        };
        let found = places.next();
        match found.filter(|place| places.all(|other| other == *place)) {
            Some((first, last)) => (Age::Moved, Some(Span::Lines(first, last))),
            None => (Age::Orphaned, None),
        }
    }

    /// The first and last line of each occurrence of `quote` from line `from` on, overlapping ones included.
    fn find<'a>(&'a self, quote: &'a str, from: usize) -> impl Iterator<Item = (usize, usize)> + 'a {
        let line_of = |at: usize| self.starts.partition_point(|start| *start <= at);
        let mut next = self.starts.get(from - 1).copied();
        std::iter::from_fn(move || {
            let at = next? + self.text[next?..].find(quote)?;
            next = quote.chars().next().map(|first| at + first.len_utf8());
            Some((line_of(at), line_of(at + quote.len().max(1) - 1)))
        })
    }

    fn hash(&self, first: usize, last: usize) -> Option<i64> {
        self.hashes(first, last - first + 1).next()
    }

    /// A rolling fingerprint of each run of `count` lines, from line `from` on.
    fn hashes(&self, from: usize, count: usize) -> impl Iterator<Item = i64> {
        const BASE: u64 = 0x9e37_79b9_7f4a_7c15;
        let line = |index: usize| {
            digest(&self.text[self.starts[index]..*self.starts.get(index + 1).unwrap_or(&self.text.len())])
        };
        let (weight, mut sum) = (BASE.wrapping_pow(count as u32), 0u64);
        (from - 1..self.starts.len()).enumerate().filter_map(move |(seen, index)| {
            let leaving = if seen >= count { line(index - count).wrapping_mul(weight) } else { 0 };
            sum = sum.wrapping_mul(BASE).wrapping_add(line(index)).wrapping_sub(leaving);
            (seen + 1 >= count).then_some(sum as i64)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BEFORE: &str = "fn a() {\n    read(key);\n    done();\n}\n";

    fn age(span: &str, quote: Option<&str>, now: &str) -> String {
        let span = Span::parse(AnchorKind::File, span);
        let Some(Span::Lines(first, last)) = span else { unreachable!() };
        let lines_hash = Lines::new(BEFORE).hash(first, last).filter(|_| quote.is_none());
        let anchor =
            Anchor { kind: AnchorKind::File, target: String::new(), span, quote: quote.map(Into::into), lines_hash };
        let (age, to) = Lines::new(now).locate(&anchor);
        to.map_or(age.to_string(), |to| format!("{age} {to}"))
    }

    #[test]
    fn a_quote_may_be_part_of_a_line_or_cross_lines() {
        assert_eq!(age("L2", Some("read("), BEFORE), "fresh");
        assert_eq!(age("L2", Some("(key); done"), BEFORE), "fresh");
        assert_eq!(age("L2-3", Some("(key); done"), &format!("\n\n{BEFORE}")), "moved L4-5");
    }

    #[test]
    fn saving_with_crlf_a_bom_or_tabs_moves_nothing() {
        let saved = format!("\u{feff}{}", BEFORE.replace('\n', "\r\n").replace("    ", "\t"));
        assert_eq!(age("L1", Some("fn a() { read"), &saved), "fresh");
        assert_eq!(age("L1-2", None, &saved), "fresh");
    }

    #[test]
    fn two_candidates_or_none_orphan_the_note() {
        assert_eq!(age("L2", Some("read(key)"), &format!("\n\n{BEFORE}{BEFORE}")), "orphaned");
        assert_eq!(age("L2", Some("read(key)"), "read(other)\n"), "orphaned");
        assert_eq!(age("L2", Some("read(key)"), &format!("{BEFORE}{BEFORE}")), "fresh");
    }

    #[test]
    fn lines_pinned_without_a_quote_are_followed_too() {
        assert_eq!(age("L2-3", None, &format!("// new\n{BEFORE}")), "moved L3-4");
        assert_eq!(age("L2-3", None, &BEFORE.replace("done", "undone")), "orphaned");
    }
}
