//! One search over narratives, the ledger and wikis.

use std::collections::HashSet;

use backchannel_brane_memory::search::{EventHit, Found, Request};
use backchannel_brane_memory::wiki::{Reach, SectionHit};
use backchannel_brane_server::{Nid, events};
use backchannel_html::{unmarked, unmarked_excerpt};
use backchannel_schema::standing::Status;
use backchannel_schema::{Result, Stamp};
use backchannel_text::clip;
use maud::{Markup, html};
use serde::Deserialize;

use crate::console::Console;
use crate::layout::{Page, Section};
use crate::routing::{Routes, get};
use crate::widgets::{ago, empty, heading, select, trouble, with_code};
use crate::{addresses, markdown};

const RESULTS: usize = 30;
/// The most characters of an excerpt, and the most words before the first that was asked for.
const EXCERPT: usize = 300;
const LEAD: usize = 20;

pub fn routes() -> Routes {
    Routes::new().route("/search", get(show))
}

#[derive(Deserialize)]
struct Asked {
    q: Option<String>,
    author: Option<String>,
    since: Option<String>,
}

fn search(console: &Console, query: &str, asked: &Asked, now: Stamp) -> Result<Found> {
    let request = Request {
        query,
        limit: RESULTS,
        branes: &["all".into()],
        author: asked.author.as_deref(),
        since: asked.since.as_deref().map(|text| Stamp::parse_since("since", text, now)).transpose()?,
        ..Request::default()
    };
    console.memory.search(&request, &console.config(), now)
}

fn show(console: &Console, asked: Asked) -> Result<Page> {
    let now = Stamp::now();
    let query = asked.q.as_deref().filter(|query| !query.trim().is_empty());
    if query.is_none() {
        // While the person types. If it fails, so will the search, which says why.
        let (memory, config) = (console.memory.clone(), console.config());
        std::thread::spawn(move || memory.prepare(&config));
    }
    let body = html! {
        (heading("Search", "All that your agents have told, their ledger and their wikis.", html! {}))
        form.filters role="search" action="/search" {
            input #q .grow type="search" name="q" value=[query] aria-label="Words or a question"
                placeholder="Words or a question" autofocus;
            (select("author", "Anyone", &["human", "agent"], asked.author.as_deref()))
            input #since name="since" value=[&asked.since] aria-label="Since" placeholder="Since: 2d, a date";
            button.primary { "Search" }
        }
        @match query.map(|query| search(console, query, &asked, now)) {
            None => (empty("Ask in your own words", html! { "A phrase in quotation marks must appear as written." })),
            Some(Err(error)) => (trouble(error)),
            Some(Ok(found)) => (results(console, &found, query.unwrap_or_default(), now)),
        }
    };
    Ok(Page { section: Section::Search, title: clip(query.unwrap_or("Search"), 60).into(), live: &[], body })
}

fn event_words(console: &Console, hit: &EventHit) -> String {
    let read = |nid| console.brane.store.read(|db| Ok(events::get(db, &nid, hit.seq)?)).ok()??.content;
    unmarked_excerpt(&Nid::parse(&hit.narrative_id).and_then(read).unwrap_or_default(), &hit.content)
}

fn section_words(console: &Console, hit: &SectionHit) -> String {
    let reach = Reach { source: Some(&hit.source), ..Reach::default() };
    let words = console.memory.wiki_page(reach, &hit.slug, |_, page| unmarked_excerpt(&page.body, &hit.content));
    words.unwrap_or_else(|_| unmarked(&hit.content))
}

/// An excerpt, with the words of the query picked out. A long one starts shortly before the first of them.
fn marked(text: &str, query: &str) -> Markup {
    let is_gap = |c: char| !c.is_alphanumeric();
    let query = query.to_lowercase();
    let asked: HashSet<_> = query.split(is_gap).filter(|word| word.len() > 2).collect();
    let is_asked = |word: &str| asked.contains(&*word.to_lowercase());
    let words: Vec<_> = text.split(' ').collect();
    let first = words.iter().position(|word| word.split(is_gap).any(is_asked));
    let text = match first.filter(|first| *first > LEAD && text.chars().count() > EXCERPT) {
        Some(first) => &format!("…{}", words[first - LEAD..].join(" ")),
        None => text,
    };
    html! {
        @for piece in clip(text, EXCERPT).split_inclusive(is_gap) {
            @let word = piece.trim_end_matches(is_gap);
            @if is_asked(word) { mark { (word) } (piece[word.len()..]) } @else { (piece) }
        }
    }
}

fn results(console: &Console, found: &Found, query: &str, now: Stamp) -> Markup {
    let events = found.results.iter().map(|hit| {
        html! {
            a href=(addresses::chat(&hit.narrative_id, Some(hit.seq))) {
                p { (marked(&event_words(console, hit), query)) }
                p.meta {
                    code { (hit.narrative_id) ":" (hit.seq) }
                    @for fact in [&hit.title, &hit.author, &hit.brane_id].into_iter().flatten() { span { (fact) } }
                    (ago(hit.time, now))
                }
            }
        }
    });
    let entries = found.ledger.iter().map(|hit| {
        let words = marked(&unmarked(&hit.content), query);
        html! {
            a href=(addresses::entry(hit.id)) {
                p { @if hit.status == Some(Status::Retracted) { s { (words) } } @else { (words) } }
                p.meta {
                    code { "#" (hit.id) } span { (hit.channel) }
                    @if let Some(project) = &hit.project { span { (project) } }
                    (ago(hit.time, now))
                    @if let Some(status) = hit.status { span.badge.bad { (status) } }
                }
            }
        }
    });
    let sections = found.wiki.iter().map(|hit| {
        html! {
            a href={ (addresses::wiki(&hit.source, &hit.slug)) (markdown::fragment(&hit.anchor)) } {
                p { (marked(&section_words(console, hit), query)) }
                p.meta { code { (hit.citation) } span { (hit.source) } }
            }
        }
    });
    let lists: [(_, Vec<_>); 3] =
        [("Narratives", events.collect()), ("Ledger", entries.collect()), ("Wikis", sections.collect())];
    html! {
        @if lists.iter().all(|(_, hits)| hits.is_empty()) { (empty("Nothing found", html! { "Try fewer words, or others." })) }
        @for (title, hits) in lists.iter().filter(|(_, hits)| !hits.is_empty()) {
            h2.label { (title) }
            div.panel.rows { @for hit in hits { (hit) } }
        }
        @if let Some(note) = &found.note { p.meta.more { span { (with_code(note)) } } }
    }
}
