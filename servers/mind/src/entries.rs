//! The warm tier: patterns, known failures, stack notes and insights, as they stand in `knowledge/`.

use std::collections::HashMap;

use backchannel_schema::{Error, Result, refuse, vocabulary};
use backchannel_text::{clip, collapse, one_line};
use chrono::NaiveDate;

use crate::Mind;
use crate::facts::within;
use crate::folder::Locked;
use crate::names::{self, DOMAINS, STACK};
use crate::page::{self, Line, Page, Role, Span, extent, field, is_rule, unbulleted};

pub const UNVERIFIED: &str = "[UNVERIFIED]";
pub(crate) const INSIGHTS: &str = "knowledge/insights.md";

/// The labels of an entry's main sentence.
pub(crate) const CLAIM: &[&str] = &["What", "Insight"];
const BOOKKEEPING: &[&str] = &["Added", "From", "Last touched", "Votes", "Evidence", "Domains", "Promoted"];

vocabulary! {
    /// In the order in which a task is shown them.
    Kind { Failure = "failure", Pattern = "pattern", Stack = "stack", Insight = "insight" }
}

/// One file of entries.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shelf {
    pub kind: Kind,
    /// The domain or the technology. Empty for insights.
    pub name: String,
}

#[derive(Clone, Debug)]
pub struct Entry {
    /// Such as `pattern/auth/clock-skew`. It comes from the title, so it lasts through edits around it.
    pub id: String,
    pub shelf: Shelf,
    pub title: String,
    /// What it says, without its bookkeeping.
    pub text: String,
    /// Its main sentence.
    pub claim: String,
    pub domains: Vec<String>,
    pub votes: Option<i64>,
    pub evidence: String,
    pub added: Option<NaiveDate>,
    pub touched: Option<NaiveDate>,
    /// The task that it came from.
    pub source: Option<String>,
    pub unverified: bool,
    /// A date or count that is there but can't be read.
    pub illegible: Option<String>,
    /// Its whole lines. A failure that recurred has more than one run of them.
    pub(crate) spans: Vec<Span>,
}

impl Shelf {
    pub fn new(kind: Kind, name: &str) -> Self {
        Self { kind, name: if kind == Kind::Insight { String::new() } else { name.to_owned() } }
    }

    pub fn all(mind: &Mind) -> Result<Vec<Self>> {
        let mut all = vec![Self::new(Kind::Insight, "")];
        for domain in mind.list(DOMAINS)? {
            all.extend([Kind::Pattern, Kind::Failure].map(|kind| Self::new(kind, &domain)));
        }
        all.extend(mind.list_pages(STACK)?.iter().map(|technology| Self::new(Kind::Stack, technology)));
        Ok(all)
    }

    pub fn file(&self) -> String {
        match self.kind {
            Kind::Insight => INSIGHTS.into(),
            Kind::Pattern => format!("{DOMAINS}/{}/patterns.md", self.name),
            Kind::Failure => self.detail_file("_index"),
            Kind::Stack => format!("{STACK}/{}.md", self.name),
        }
    }

    /// Where a failure is told in full.
    pub(crate) fn detail_file(&self, slug: &str) -> String {
        format!("{DOMAINS}/{}/failures/{slug}.md", self.name)
    }

    /// Where what leaves this shelf is kept.
    pub fn archive(&self) -> String {
        format!("{}/_archive.md", self.file().rsplit_once('/').unwrap_or_default().0)
    }

    pub(crate) fn id_for(&self, title: &str) -> String {
        // A failure's title is a slug already, and cutting it again could drop the number that sets it apart.
        let name = if self.kind == Kind::Failure { title.to_owned() } else { names::slug(title) };
        self.id_start() + &name
    }

    fn id_start(&self) -> String {
        match self.kind {
            Kind::Insight => "insight/".into(),
            kind => [kind.as_str(), &self.name, ""].join("/"),
        }
    }

    pub(crate) fn read(&self, mind: &Mind) -> Result<Vec<Entry>> {
        Ok(self.parse(&mind.read(&self.file())?))
    }

    pub(crate) fn parse(&self, page: &Page) -> Vec<Entry> {
        let mut entries = match self.kind {
            Kind::Pattern | Kind::Insight => sections(page).into_iter().map(|at| self.section(page, at)).collect(),
            Kind::Stack => self.notes(page),
            Kind::Failure => return self.failures(page),
        };
        let mut seen = HashMap::new();
        for entry in &mut entries {
            let times = seen.entry(entry.id.clone()).and_modify(|times| *times += 1).or_insert(1);
            if *times > 1 {
                entry.id = format!("{}~{times}", entry.id);
            }
        }
        entries
    }

    fn entry(&self, page: &Page, title: &str, span: Span) -> Entry {
        let title = without_tag(title);
        Entry {
            id: self.id_for(&title),
            shelf: self.clone(),
            title,
            text: String::new(),
            claim: String::new(),
            domains: Some(self.name.clone()).filter(|name| !name.is_empty()).into_iter().collect(),
            votes: None,
            evidence: String::new(),
            added: None,
            touched: None,
            source: None,
            unverified: !tags(&page.text()[span.clone()]).is_empty(),
            illegible: None,
            spans: vec![span],
        }
    }

    fn section(&self, page: &Page, lines: &[Line]) -> Entry {
        let mut entry = self.entry(page, page.heading(&lines[0]).unwrap_or_default().1, extent(lines));
        let fields = page.fields(&lines[1..]);
        let value = |label| field(&fields, &[label]).map(|field| field.value);
        let kept =
            fields.iter().filter(|field| BOOKKEEPING.iter().any(|label| label.eq_ignore_ascii_case(field.label)));
        let kept: Vec<_> = kept.map(|field| &field.lines).take(BOOKKEEPING.len() * 2).collect();
        let said = lines[1..].iter().filter(|line| !kept.iter().any(|span| span.contains(&line.span.start)));
        entry.text = without_tag(&page.visible(&said.cloned().collect::<Vec<_>>()));
        entry.claim = field(&fields, CLAIM).map_or_else(|| entry.text.clone(), |field| without_tag(field.value));
        entry.domains.extend(value("Domains").into_iter().flat_map(names::listed).map(Into::into));
        entry.evidence = value("Evidence").unwrap_or_default().into();
        entry.votes = value("Votes").and_then(count).map(|(votes, _)| votes);
        entry.added = value("Added").and_then(page::date);
        entry.touched = value("Last touched").and_then(page::date).or(entry.added);
        entry.source = value("From").map(Into::into);
        let unread = [("Votes", entry.votes.is_none()), ("Added", entry.added.is_none())];
        let mut unread = unread.into_iter().filter(|(_, unread)| *unread);
        entry.illegible = unread.find_map(|(label, _)| Some(format!("{label}: {}", value(label)?)));
        entry
    }

    fn notes(&self, page: &Page) -> Vec<Entry> {
        let items = page.items(page.lines()).into_iter().map(|lines| (collapse(&page.visible(lines)), extent(lines)));
        // The first is how the line under the title of agent-mind's template begins.
        let notes = items.filter(|(text, _)| !text.starts_with("What the agent should") && !text.starts_with("Added:"));
        let note = |(text, span): (String, Span)| {
            let (said, rest) = text.rsplit_once(" (Added: ").unwrap_or((&text, ""));
            let (provenance, extensions) = rest.split_once(')').unwrap_or((rest, ""));
            let (entry, added) = (self.entry(page, said, span), page::date(provenance));
            let source = provenance.split_once("From: ").map(|(_, task)| task.into());
            let (claim, text) = (entry.title.clone(), format!("{}{extensions}", entry.title));
            Entry { claim, text, title: String::new(), added, touched: added, source, ..entry }
        };
        notes.map(note).collect()
    }

    fn failures(&self, page: &Page) -> Vec<Entry> {
        let (mut entries, mut places) = (Vec::<Entry>::new(), HashMap::new());
        for (line, cells) in page.rows(4).filter(|(_, cells)| cells.len() > 2) {
            let (span, date, summary) = (line.span.start..line.next, page::date(cells[0]), cells[cells.len() - 1]);
            let place = *places.entry(cells[1]).or_insert(entries.len());
            if let Some(known) = entries.get_mut(place) {
                known.text += &format!(" Again when: {}.", cells[2]);
                known.touched = known.touched.max(date);
                known.spans.push(span);
                continue;
            }
            let mut entry = self.entry(page, cells[1], span);
            entry.text = [without_tag(summary).trim_end_matches('.'), ". Watch for: ", cells[2], "."].concat();
            entry.illegible = date.is_none().then(|| cells[0].to_owned());
            entries.push(Entry { claim: summary.into(), added: date, touched: date, ..entry });
        }
        entries
    }
}

/// The lines of each entry that has a heading, without the blank lines, rules and comments that follow it.
fn sections(page: &Page) -> Vec<&[Line]> {
    let lines = page.lines();
    let headings: Vec<_> = lines.iter().enumerate().filter_map(|(at, line)| Some((at, page.heading(line)?))).collect();
    let (mut sections, mut taken) = (Vec::new(), 0);
    for (index, &(start, (level, title))) in headings.iter().enumerate() {
        let later = &headings[index + 1..];
        let is_placeholder = title.starts_with('[') && title.ends_with(']') && tags(title).is_empty();
        if start < taken || level == 1 || is_placeholder || title.eq_ignore_ascii_case("how to use this file") {
            continue;
        }
        // A second-level heading over third-level ones only groups them.
        let is_group = level == 2 && later.first().is_some_and(|(_, (next, _))| *next == 3);
        let end = later.iter().find(|(_, (next, _))| *next <= level.max(3)).map_or(lines.len(), |(end, _)| *end);
        let says = |line: &Line| matches!(line.role, Role::Prose | Role::Code) && !is_rule(page.at(line));
        let section = &lines[start..=start + lines[start..end].iter().rposition(says).unwrap_or(0)];
        if level > 2 || (section.len() > 1 && !is_group) {
            sections.push(section);
            taken = end;
        }
    }
    sections
}

/// The whole number that `text` opens with, and its length in bytes.
pub(crate) fn count(text: &str) -> Option<(i64, usize)> {
    let digits = text.strip_prefix(['+', '-', '−', '–']).unwrap_or(text);
    let length = text.len() - digits.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    Some((text[..length].replace(['−', '–'], "-").parse::<i32>().ok()?.into(), length))
}

/// Where `text` has the tag, in any letter case, with the space before it.
pub(crate) fn tags(text: &str) -> Vec<Span> {
    let spans = text.match_indices('[').map(|(at, _)| at..at + UNVERIFIED.len());
    let spans = spans.filter(|span| text.get(span.clone()).is_some_and(|it| it.eq_ignore_ascii_case(UNVERIFIED)));
    spans.map(|span| span.start - usize::from(text[..span.start].ends_with(' '))..span.end).collect()
}

fn without_tag(text: &str) -> String {
    let (mut kept, mut from) = (String::with_capacity(text.len()), 0);
    for tag in tags(text) {
        kept.push_str(&text[from..tag.start]);
        from = tag.end;
    }
    kept.push_str(&text[from..]);
    kept.trim().into()
}

impl Entry {
    /// The last part of its id.
    pub fn name(&self) -> &str {
        self.id.rsplit('/').next().unwrap_or_default()
    }

    pub(crate) fn keywords(&self) -> String {
        // An entry that was given no title has its first words for one.
        let title = Some(&self.title).filter(|title| !self.text.contains(*title));
        title.into_iter().chain([&self.text]).chain(&self.domains).map(String::as_str).collect::<Vec<_>>().join(" ")
    }

    /// One line for an agent or a person.
    pub fn line(&self, longest: usize) -> String {
        let tag = if self.unverified { " [UNVERIFIED]" } else { "" };
        let votes = self.votes.map(|votes| format!(" (votes: {votes})")).unwrap_or_default();
        let titled = matches!(self.shelf.kind, Kind::Pattern | Kind::Insight) && !self.text.contains(&self.title);
        let text = if titled { format!("{}. {}", self.title, self.text) } else { self.text.clone() };
        let text = ["What", "When", "Why"].iter().fold(text.replace("**Insight:** ", ""), |text, label| {
            text.replace(&format!("**{label}:**"), &format!("{label}:"))
        });
        format!("{}{tag}{votes}: {}", one_line(&self.id), within(&one_line(&text), longest))
    }

    /// The entry as a page of its own. `page` is its shelf's file.
    pub(crate) fn cut(&self, page: &Page) -> Page {
        Page::new(self.spans.iter().flat_map(|span| &page.bytes()[span.clone()]).copied().collect::<Vec<_>>())
    }

    /// Its lines in its shelf's file.
    pub(crate) fn lines<'a>(&self, page: &'a Page) -> &'a [Line] {
        let place = |offset| page.lines().partition_point(|line| line.span.start < offset);
        &page.lines()[place(self.spans[0].start)..place(self.spans[0].end)]
    }

    /// Where the text of a note or a free-form entry lies.
    pub(crate) fn body(&self, page: &Page) -> Span {
        let lines = self.lines(page);
        let (first, end) = (&lines[usize::from(self.shelf.kind != Kind::Stack).min(lines.len() - 1)], lines.len() - 1);
        page.span_of(unbulleted(page.at(first))).start..lines[end].span.end
    }
}

/// Every entry, and why any file was passed over. One bad file does not take the rest of the memory with it.
pub struct Knowledge {
    pub entries: Vec<Entry>,
    pub unreadable: Vec<Error>,
}

impl Knowledge {
    pub fn read(mind: &Mind) -> Result<Self> {
        Self::of_shelves(mind, |_| true)
    }

    /// As much as [`Knowledge::find`] needs for this id: one shelf, if the id is exact.
    pub fn around(mind: &Mind, id: &str) -> Result<Self> {
        let near = Self::of_shelves(mind, |shelf| id.starts_with(&shelf.id_start()))?;
        if near.entries.iter().any(|entry| entry.id == id) { Ok(near) } else { Self::read(mind) }
    }

    pub fn of_shelves(mind: &Mind, wanted: impl Fn(&Shelf) -> bool) -> Result<Self> {
        let mut all = Self { entries: Vec::new(), unreadable: Vec::new() };
        for shelf in Shelf::all(mind)?.into_iter().filter(wanted) {
            match shelf.read(mind) {
                Ok(entries) => all.entries.extend(entries),
                Err(error) => all.unreadable.push(error),
            }
        }
        Ok(all)
    }

    /// The entry with this id or title. An insight's id still finds it once it has become a pattern.
    pub fn find(&self, argument: &str, id: &str) -> Result<&Entry> {
        let id = id[..id.floor_char_boundary(400)].trim();
        if let Some(entry) = self.entries.iter().find(|entry| entry.id == id) {
            return Ok(entry);
        }
        let name = names::slug(id.strip_prefix("insight/").unwrap_or(id));
        let may_be = |entry: &&Entry| entry.name() == name && (entry.votes.is_some() || !id.starts_with("insight/"));
        match self.entries.iter().filter(may_be).take(5).collect::<Vec<_>>()[..] {
            [only] => Ok(only),
            [] => refuse!("`{argument}`: no entry is called {:?}; search_memory shows ids", clip(id, 100)),
            ref several => {
                let ids: Vec<_> = several.iter().map(|entry| &*entry.id).collect();
                refuse!("`{argument}`: {:?} could be {}", clip(id, 100), ids.join(" or "))
            }
        }
    }
}

impl Locked<'_> {
    /// Edits an entry's file, given the entry as it is there now.
    pub fn edit_entry(&self, entry: &Entry, change: impl FnOnce(&mut Page, &Entry)) -> Result<()> {
        self.update(&entry.shelf.file(), |page| {
            if let Some(current) = entry.shelf.parse(page).iter().find(|current| current.id == entry.id) {
                change(page, current);
            }
        })
    }

    /// Copies an entry to its shelf's archive, under a line that says why.
    pub fn keep_copy(&self, entry: &Entry, why: &str, today: NaiveDate) -> Result<()> {
        let page = self.read(&entry.shelf.file())?;
        let Some(current) = entry.shelf.parse(&page).into_iter().find(|it| it.id == entry.id) else { return Ok(()) };
        let (note, copy) = (format!("**Archived:** {today} | {} | {why}", entry.id), current.cut(&page));
        self.update(&entry.shelf.archive(), |archive| {
            if !archive.text().contains(&note) || !archive.text().contains(copy.text().trim_end()) {
                archive.append_block(copy.bytes());
                archive.append(note);
            }
        })
    }

    /// Moves an entry to its shelf's archive.
    pub fn archive(&self, entry: &Entry, why: &str, today: NaiveDate) -> Result<()> {
        self.keep_copy(entry, why, today)?;
        self.take_out(entry)
    }

    pub fn take_out(&self, entry: &Entry) -> Result<()> {
        self.edit_entry(entry, |page, entry| entry.spans.iter().rev().for_each(|span| page.remove(span.clone())))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn headings_that_group_explain_or_stand_in_are_not_entries() {
        let text = "# T\n## How to Use This File\n- x\n## Tokens\nabout\n### One\nWhat: a\n#### Detail\nb\n\n---\n\
            ### [Pattern Name]\n### [unverified] One\n";
        let entries = Shelf::new(Kind::Pattern, "auth").parse(&Page::new(text));
        assert_eq!(entries.iter().map(Entry::name).collect::<Vec<_>>(), ["one", "one~2"]);
        assert_eq!((&*entries[0].text, entries[1].unverified), ("What: a #### Detail b", true));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), ..ProptestConfig::default() })]

        #[test]
        fn entries_never_overlap_and_their_ids_differ(
            pieces in prop::collection::vec(prop::sample::select(&[
                "\n", "\n", "\r\n", "## ", "### ", "#### ", "- ", "**Votes:** ", "−", "3", "[UNVERIFIED]", "<!--", "-->",
                "```", " | ", "é", "  ", "a", "b", "2026-01-01", " (Added: ", "---",
            ][..]), 0..60),
            kind in prop::sample::select(&[Kind::Pattern, Kind::Stack, Kind::Insight][..]),
        ) {
            let page = Page::new(pieces.concat());
            let entries = Shelf::new(kind, "x").parse(&page);
            for (index, entry) in entries.iter().enumerate() {
                prop_assert!(entry.body(&page).end <= entry.spans[0].end);
                for later in &entries[index + 1..] {
                    prop_assert!(entry.spans[0].end <= later.spans[0].start && entry.id != later.id);
                }
            }
        }
    }
}
