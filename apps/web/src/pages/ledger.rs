//! The ledger's entries. What was taken back is struck through, and never left out.

use backchannel_ledger_server::recall::{self, Entry, Filter};
use backchannel_ledger_server::retractions;
use backchannel_schema::standing::Status;
use backchannel_schema::vocabulary::Channel;
use backchannel_schema::{Result, Stamp, refuse};
use backchannel_text::short_session;
use maud::{Markup, html};
use serde::{Deserialize, Serialize};

use crate::addresses::{self, with_query};
use crate::console::Console;
use crate::layout::{Page, Section};
use crate::live::Topic;
use crate::routing::{Routes, get};
use crate::widgets::{empty, heading, older, select, tabs, trouble};

const PAGE: usize = 60;

pub fn routes() -> Routes {
    Routes::new()
        .route("/ledger", get(|console, asked| list(console, asked, "Entries")))
        .route("/ledger/retractions", get(|console, asked| list(console, asked, "Retractions")))
        .route("/ledger/entry/{id}", get(one))
}

const VIEWS: [(&str, &str); 3] =
    [("Entries", "/ledger"), ("Retractions", "/ledger/retractions"), ("History", "/ledger/history")];

pub fn framed(view: &str, live: &'static [Topic], content: Markup) -> Page {
    let body = html! {
        (heading("Ledger", "What your agents said beside their replies.", html! {}))
        (tabs(VIEWS.map(|(name, address)| (name, address.to_owned(), name == view))))
        (content)
    };
    Page { section: Section::Ledger, title: "Ledger".into(), live, body }
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
struct Asked {
    words: Option<String>,
    channel: Option<Channel>,
    project: Option<String>,
    session: Option<String>,
    since: Option<String>,
    until: Option<String>,
    before: Option<i64>,
}

/// Newest first, and for retractions the entries that they correct.
fn read(console: &Console, asked: Asked, view: &str) -> Result<(recall::Page, Vec<Entry>)> {
    let (Asked { words, channel, project, session, since, until, before }, now) = (asked, Stamp::now());
    let since = since.map(|text| Stamp::parse_since("since", &text, now)).transpose()?;
    let until = until.map(|text| Stamp::parse_until("until", &text, now)).transpose()?;
    let filter = Filter { channel, session, project, since, until, words, before };
    let found = console.ledger.peek(|ledger| {
        if view != "Retractions" {
            return Ok((recall::page(ledger, &filter, PAGE, None)?, Vec::new()));
        }
        let page = retractions::page(ledger, &filter, PAGE, None)?;
        let ids: Vec<_> = page.entries.iter().filter_map(|entry| entry.corrects_id).collect();
        Ok((page, recall::load(ledger, &ids, None)?))
    })?;
    let (mut page, corrected) = found.unwrap_or_default();
    page.entries.reverse();
    Ok((page, corrected))
}

fn list(console: &Console, asked: Asked, view: &str) -> Result<Page> {
    let path = VIEWS.iter().find(|(name, _)| *name == view).map_or("", |(_, path)| path);
    let field = |name: &str, hint: &str, value: &Option<String>| {
        html! { input.grow[name == "words"] id=(name) name=(name) value=[value] aria-label=(name) placeholder=(hint); }
    };
    let content = html! {
        form.filters action=(path) {
            (field("words", "Words", &asked.words))
            (select("channel", "Any channel", Channel::WORDS, asked.channel.map(Channel::as_str)))
            (field("project", "Project", &asked.project))
            @if asked.session.is_some() { (field("session", "Session", &asked.session)) }
            (field("since", "Since: 2d, a date", &asked.since))
            (field("until", "Until", &asked.until))
            button { "Filter" }
        }
        @match read(console, asked.clone(), view) {
            Err(error) => (trouble(error)),
            Ok((page, _)) if page.entries.is_empty() => (nothing(&asked, view, path)),
            Ok((page, corrected)) => {
                (days(&page.entries, &corrected, None))
                @let oldest = page.entries.last().filter(|_| page.more).map(|oldest| oldest.id);
                (older(oldest.map(|id| with_query(path, Asked { before: Some(id), ..asked.clone() }))))
            },
        }
    };
    Ok(framed(view, &[Topic::Ledger], content))
}

fn nothing(asked: &Asked, view: &str, path: &str) -> Markup {
    if *asked != Asked::default() {
        empty("Nothing matches", html! { a href=(path) { "Clear the filters" } })
    } else if view == "Retractions" {
        empty("No retractions", html! { "When an agent takes back or amends what it said, that appears here." })
    } else {
        empty("No entries", html! { "Signatures, needs, doubts and retractions appear here as they are written." })
    }
}

#[derive(Deserialize)]
struct Numbered {
    id: i64,
}

/// An entry, between the one that it corrects and the one that corrects it.
fn one(console: &Console, Numbered { id }: Numbered) -> Result<Page> {
    let found = console.ledger.peek(|ledger| {
        let Some(entry) = recall::load(ledger, &[id], None)?.pop() else { return Ok(Vec::new()) };
        recall::load(ledger, &[entry.by, Some(id), entry.corrects_id].into_iter().flatten().collect::<Vec<_>>(), None)
    })?;
    let Some(entries) = found.filter(|entries| !entries.is_empty()) else { refuse!("There is no entry #{id}.") };
    Ok(framed("", &[Topic::Ledger], days(&entries, &[], Some(id))))
}

fn days(entries: &[Entry], corrected: &[Entry], marked: Option<i64>) -> Markup {
    let day = |entry: &Entry| Stamp::from(entry.at).local().date_naive();
    html! {
        @for entries in entries.chunk_by(|one, other| day(one) == day(other)) {
            h2.label { (day(&entries[0]).format("%A %-d %B %Y")) }
            div.panel.rows { @for entry in entries { (row(entry, corrected, marked == Some(entry.id))) } }
        }
    }
}

fn tone(channel: Channel) -> &'static str {
    match channel {
        Channel::Signature | Channel::Checklist => "",
        Channel::Need => "bad",
        Channel::Idea => "good",
        Channel::Divergence | Channel::Dissent | Channel::Conflict => "warn",
        Channel::Confidence | Channel::Unanswerable => "info",
        Channel::Pattern | Channel::Load | Channel::Taste => "plum",
    }
}

fn words(entry: &Entry) -> Markup {
    html! { @if entry.status == Status::Retracted { s { (entry.said()) } } @else { (entry.said()) } }
}

fn row(entry: &Entry, corrected: &[Entry], is_marked: bool) -> Markup {
    let (at, is_retracted) = (Stamp::from(entry.at), entry.status == Status::Retracted);
    let only = |asked: Asked| with_query("/ledger", asked);
    html! {
        article.entry.marked[is_marked] id={ "entry-" (entry.id) } {
            time datetime=(at) { (at.local().format("%H:%M")) }
            span { span.badge.(tone(entry.channel)) { (entry.label()) } }
            div {
                @if let Some(claim) = corrected.iter().find(|claim| Some(claim.id) == entry.corrects_id) {
                    p { a.claim href=(addresses::entry(claim.id)) { (words(claim)) } }
                }
                p { (words(entry)) }
                @if let Some(anchor) = entry.anchor() { p.meta { (anchor) } }
                p.meta {
                    a href=(addresses::entry(entry.id)) { "#" (entry.id) }
                    @if let Some(project) = &entry.project {
                        a href=(only(Asked { project: Some(project.clone()), ..Asked::default() })) { (project) }
                    }
                    a href=(only(Asked { session: Some(entry.session.clone()), ..Asked::default() })) {
                        @if let Some(host) = &entry.host { (host) " " }
                        (short_session(&entry.session))
                    }
                    @for qualifier in entry.qualifiers() { span { (qualifier) } }
                    @if let Some(by) = entry.by {
                        a.badge.(if is_retracted { "bad" } else { "warn" }) href=(addresses::entry(by)) {
                            (entry.status) " by #" (by)
                        }
                    }
                }
            }
        }
    }
}
