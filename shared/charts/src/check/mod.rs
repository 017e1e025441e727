//! Checks a written list against its summary, and works out the summary that it should have had.
//!
//! [`block`] checks text that is known to be a list. [`wrong_checklists`] finds the checklists in a whole reply.

mod icons;
mod reply;

use std::fmt;

use backchannel_text::{clip, one_line, plain};
use unicode_segmentation::UnicodeSegmentation;

pub use self::reply::wrong_checklists;
use crate::digest::{Digest, Unit, percent};
use crate::markers::Marker;
use crate::profile::{DEPLOY, Profile};
use crate::summary::{self, Summary};
use crate::{Result, limits, scale};

/// A report spells out this many failures and counts the rest.
const MOST_LISTED: usize = 100;
const FENCE: &str = "```";

/// The verdict on one list. It prints as the reply of `check_checklist`.
#[derive(Debug, Default)]
pub struct Report {
    pub items: usize,
    /// Those of the items come first, then those of the summary.
    pub failures: Vec<String>,
    /// The summary that the items imply, if there are any items.
    pub corrected: Option<Digest>,
    item_failures: usize,
    passed: usize,
}

/// Checks the text between the first two code fences, or all of it if it has no such pair.
pub fn block(text: &str) -> Result<Report> {
    limits::block(text)?;
    let lines: Vec<&str> = summary::lines(text).collect();
    let mut parts = lines.split(|line| line.starts_with(FENCE));
    Ok(match (parts.next(), parts.next(), parts.next()) {
        (Some(before), Some(fenced), Some(_)) => Report::on(fenced, before.len() + 2),
        _ => Report::on(&lines, 1),
    })
}

/// A line `- <marker> <text>`. With another of markdown's bullets, it takes a known marker to make it one.
struct Item<'a> {
    indent: &'a str,
    marker: Marker,
}

impl<'a> Item<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (indent, rest) = line.split_at(line.len() - line.trim_start().len());
        let text = rest.strip_prefix(['-', '*', '+'])?.strip_prefix(char::is_whitespace)?;
        let marker = Marker::new(&plain(text.trim_start().graphemes(true).next()?));
        (rest.starts_with('-') || marker.is_known()).then_some(Self { indent, marker })
    }
}

impl Report {
    pub fn summary_is_wrong(&self) -> bool {
        self.failures.len() > self.item_failures
    }

    /// `first_line` is the number by which the writer knows `lines[0]`.
    fn on(lines: &[&str], first_line: usize) -> Self {
        let mut report = Self::default();
        let markers = report.check_items(lines, first_line);
        let found = lines.iter().enumerate().find_map(|(at, line)| Some((at, Summary::parse(line.trim_start())?)));
        report.expect(found.is_some(), || {
            "no summary line found; expected `S/A/F items (P%) <bar>`, or another profile's digest, after the items"
                .into()
        });
        let right = implied_digest(&markers, found.as_ref().map(|(_, summary)| summary));
        if let Some((at, summary)) = &found {
            report.expect(lines[*at].trim_start() == lines[*at], || "the summary line must start at column 0".into());
            report.check_counts(summary, &right);
            report.check_tail(summary);
            icons::check(&mut report, summary, &lines[at + 1..], &markers);
        }
        report.corrected = (!markers.is_empty()).then_some(right);
        report
    }

    fn check_items(&mut self, lines: &[&str], first_line: usize) -> Vec<Marker> {
        let mut markers = Vec::new();
        for (number, line) in (first_line..).zip(lines) {
            let Some(Item { indent, marker }) = Item::parse(line) else { continue };
            self.expect(matches!(indent, "" | "  " | "    "), || {
                let found = if indent.contains('\t') { "a tab".into() } else { indent.chars().count().to_string() };
                format!("line {number}: the indent must be 0, 2 or 4 spaces, not {found}")
            });
            self.expect(marker.is_known(), || {
                format!("line {number}: unknown marker {}, which is not in the vocabulary", quoted(marker.as_str()))
            });
            markers.push(marker);
        }
        self.items = markers.len();
        self.item_failures = self.failures.len();
        markers
    }

    fn check_counts(&mut self, summary: &Summary, right: &Digest) {
        let (items, total) = (self.items, summary.counts.into_iter().fold(0, usize::saturating_add));
        self.expect(items > 0, || "no items found; each is a line `- <marker> <text>`".into());
        self.expect(total == items, || format!("the summary's counts sum to {total}, but the item count is {items}"));
        if summary.profile == Profile::Diff {
            return;
        }
        for (bucket, (stated, right)) in summary.counts.into_iter().zip(right.counts).enumerate() {
            let name = summary.profile.bucket_name(bucket);
            self.expect(stated == right, || format!("the {name} count is {stated}, but the items give {right}"));
        }
    }

    /// Checks what follows the noun: a checklist's percent and bar, or a diff's line counts.
    fn check_tail(&mut self, summary: &Summary) {
        let noun = summary.profile.rules().noun;
        self.expect(summary.lines.is_some() == (summary.profile == Profile::Diff), || match summary.lines {
            Some(_) => format!("a summary of {noun} has no line counts"),
            None => format!("a summary of {noun} needs its line counts, as `+N −M`"),
        });
        if summary.profile != Profile::Checklist {
            return self.expect(summary.percent.is_none() && summary.bar.is_empty(), || {
                format!("the percent or bar is fabricated: {noun} have no measure of completion")
            });
        }
        let Some(stated) = summary.percent else {
            return self.expect(false, || "the summary line needs a percent and a bar after `items`".into());
        };
        let (success, items) = (summary.counts[0], self.items);
        let right = percent(success, items);
        self.expect(stated == right || items == 0, || {
            format!("the percent is {stated}%, but {success} of {items} is {right}%")
        });
        let bar = scale::percent_bar(stated as f64);
        self.expect(summary.bar == bar, || {
            format!("the summary's bar is {}, but the 10 cells for {stated}% are {bar}", quoted(summary.bar))
        });
    }

    fn expect(&mut self, holds: bool, failure: impl FnOnce() -> String) {
        if holds {
            self.passed += 1;
        } else {
            self.failures.push(failure());
        }
    }
}

/// The digest of `markers`. What markers cannot tell is taken from the stated summary, as far as it can be true.
fn implied_digest(markers: &[Marker], stated: Option<&Summary>) -> Digest {
    let profile = stated.map_or(Profile::Checklist, |summary| summary.profile);
    let unit = |marker: &Marker| Unit { marker: marker.clone(), bucket: profile.bucket_of(marker), lines: [0, 0] };
    let mut units: Vec<Unit> = markers.iter().map(unit).collect();
    let Some(stated) = stated else { return Digest::tally(profile, &units) };

    if profile == Profile::Checklist {
        let finished = stated.counts[0].saturating_sub(units.iter().filter(|unit| unit.bucket == 0).count());
        units.iter_mut().filter(|unit| unit.marker.as_str() == DEPLOY).take(finished).for_each(|unit| unit.bucket = 0);
    }
    let mut digest = Digest::tally(profile, &units);
    if profile == Profile::Diff {
        let added = stated.counts[0].min(units.len());
        let removed = stated.counts[2].min(units.len() - added);
        digest.counts = [added, units.len() - added - removed, removed];
    }
    digest.lines = stated.lines.unwrap_or_default();
    digest.trend = stated.trend.map(str::to_owned);
    digest
}

/// The writer's own text, made fit to show inside a failure.
fn quoted(text: &str) -> String {
    format!("'{}'", one_line(&clip(text, 30)))
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "ok: {} items parsed", self.items)?;
        if self.failures.is_empty() {
            return f.write_str("ok: all checks passed");
        }
        for failure in self.failures.iter().take(MOST_LISTED) {
            writeln!(f, "FAIL: {failure}")?;
        }
        if self.failures.len() > MOST_LISTED {
            writeln!(f, "… and {} more", self.failures.len() - MOST_LISTED)?;
        }
        if let Some(corrected) = &self.corrected {
            writeln!(f, "corrected summary:\n{corrected}")?;
        }
        write!(f, "{} check(s) FAILED ({} passed)", self.failures.len(), self.passed)
    }
}
