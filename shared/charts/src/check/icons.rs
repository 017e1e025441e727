//! The rules of the icon list: what it counts, its order, and its layout.

use std::collections::HashMap;

use super::{Report, quoted};
use crate::digest::{MOST_INLINE, MOST_PER_LINE, icon_order};
use crate::markers::Marker;
use crate::profile::{Bucket, Profile};
use crate::summary::{self, Summary};

struct Entry {
    marker: Marker,
    count: usize,
}

impl Entry {
    fn parse(text: &str) -> Option<Self> {
        let (marker, count) = text.split_once(' ').filter(|(_, count)| count.bytes().all(|b| b.is_ascii_digit()))?;
        Some(Self { marker: Marker::new(marker), count: count.parse().ok()? })
    }
}

/// A line of the block form.
struct Line {
    entries: Vec<Entry>,
    after_gap: bool,
}

/// The lines that list one bucket.
struct Section<'a> {
    bucket: Option<Bucket>,
    lines: Vec<&'a Line>,
}

pub(super) fn check(report: &mut Report, summary: &Summary, below: &[&str], items: &[Marker]) {
    let inline = read_entries(report, summary.entries.iter().copied());
    let block = read_block(report, below);
    let listed: Vec<&Entry> = inline.iter().chain(block.iter().flat_map(|line| &line.entries)).collect();
    let distinct = check_tallies(report, summary.profile, &listed, items);

    // A marker that is split between buckets can leave a list just over the limit in entries and just under in markers.
    let may_be_inline = distinct <= MOST_INLINE;
    let may_be_block = distinct.max(listed.len()) > MOST_INLINE;
    report.expect(inline.is_empty() || may_be_inline, || {
        format!("{distinct} distinct markers need the block form: an empty line, then a line of icons for each bucket")
    });
    report.expect(block.is_empty() || (may_be_block && (inline.is_empty() || !may_be_inline)), || {
        format!("up to {MOST_INLINE} distinct markers go inline, on the summary line, not in a block below it")
    });
    check_order(report, inline.iter());
    check_layout(report, summary.profile, &block);
}

fn read_entries<'a>(report: &mut Report, texts: impl Iterator<Item = &'a str>) -> Vec<Entry> {
    let mut entries = Vec::new();
    for text in texts {
        let entry = Entry::parse(text);
        report.expect(entry.is_some(), || {
            format!("cannot parse the icon entry {}; write `<marker> <count>`, two spaces apart", quoted(text))
        });
        entries.extend(entry);
    }
    let count = entries.len();
    report.expect(count <= MOST_PER_LINE, || format!("an icon line has {count} entries; the most is {MOST_PER_LINE}"));
    entries
}

/// Reads lines for as long as they look like icons, since prose may follow a list that has no fence.
fn read_block(report: &mut Report, below: &[&str]) -> Vec<Line> {
    let is_icon = |text| Entry::parse(text).is_some_and(|entry| !entry.marker.as_str().is_ascii());
    let (mut lines, mut after_gap) = (Vec::new(), false);
    for line in below.iter().take_while(|line| line.is_empty() || summary::entries(line).any(is_icon)) {
        if !line.is_empty() {
            lines.push(Line { entries: read_entries(report, summary::entries(line)), after_gap });
        }
        after_gap = line.is_empty();
    }
    lines
}

/// Compares each marker's stated count with its items, and returns how many distinct markers the items have.
fn check_tallies(report: &mut Report, profile: Profile, listed: &[&Entry], items: &[Marker]) -> usize {
    #[derive(Default)]
    struct Tally {
        items: usize,
        stated: usize,
        entries: usize,
    }
    let mut tallies: HashMap<&Marker, Tally> = HashMap::new();
    for marker in items {
        tallies.entry(marker).or_default().items += 1;
    }
    let distinct = tallies.len();
    for entry in listed {
        let tally = tallies.entry(&entry.marker).or_default();
        tally.stated = tally.stated.saturating_add(entry.count);
        tally.entries += 1;
    }
    for marker in items.iter().chain(listed.iter().map(|entry| &entry.marker)) {
        let Some(Tally { items, stated, entries }) = tallies.remove(marker) else { continue };
        report.expect(items == stated && items > 0, || match (items, entries, quoted(marker.as_str())) {
            (0, _, marker) => format!("the icon list has an extra marker {marker}, which no item has"),
            (_, 0, marker) => format!("the icon list is missing {marker}, whose count is {items}"),
            (_, _, marker) => format!("the icon count for {marker} is {stated}, but the items give {items}"),
        });
        if entries > 1 && profile.evident_bucket(marker).is_some() {
            report.expect(false, || format!("the icon list has {} {entries} times", quoted(marker.as_str())));
        }
    }
    distinct
}

fn check_order<'a>(report: &mut Report, entries: impl Iterator<Item = &'a Entry>) {
    report.expect(entries.is_sorted_by_key(|entry| icon_order(&entry.marker, entry.count)), || {
        "icons are not sorted: the order is by count, highest first, then by the vocabulary's order".into()
    });
}

fn check_layout(report: &mut Report, profile: Profile, block: &[Line]) {
    let Some(first) = block.first() else { return };
    report.expect(first.after_gap, || "an empty line must come between the summary line and its icon block".into());

    let sections = sections(report, profile, block);
    report.expect(sections.iter().filter_map(|section| section.bucket).is_sorted(), || {
        let [first, second, third] = profile.rules().buckets.map(|(name, _)| name);
        format!("the icon block's buckets are out of order; they go {first}, {second}, {third}")
    });
    for section in &sections {
        check_order(report, section.lines.iter().flat_map(|line| &line.entries));
        report.expect(section.lines[1..].iter().all(|line| !line.after_gap), || {
            "an empty line divides the icon lines of one bucket".into()
        });
    }
    let wraps = sections.iter().any(|section| section.lines.len() > 1);
    report.expect(sections[1..].iter().all(|section| section.lines[0].after_gap == wraps), || match wraps {
        true => "a bucket's icons wrap, so an empty line must separate each bucket from the next".into(),
        false => "no bucket's icons wrap, so no empty line may separate the buckets".into(),
    });
}

fn sections<'a>(report: &mut Report, profile: Profile, block: &'a [Line]) -> Vec<Section<'a>> {
    let has_gaps = block[1..].iter().any(|line| line.after_gap);
    let mut sections: Vec<Section> = Vec::new();
    for (number, line) in (1..).zip(block) {
        let mut buckets = line.entries.iter().filter_map(|entry| profile.evident_bucket(&entry.marker));
        let bucket = buckets.next();
        report.expect(buckets.all(|other| Some(other) == bucket), || {
            format!("icon line {number} mixes buckets; each line holds one bucket")
        });
        let continues = |section: &&mut Section| match (section.bucket, bucket) {
            (Some(above), Some(here)) => above == here,
            _ => has_gaps && !line.after_gap,
        };
        match sections.last_mut().filter(continues) {
            Some(section) => section.lines.push(line),
            None => sections.push(Section { bucket, lines: vec![line] }),
        }
    }
    sections
}
