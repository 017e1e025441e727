//! The reader of wikis and protocols.

use std::path::Path;

use backchannel_brane_memory::wiki::{self, Order, PACKAGED, Reach};
use backchannel_brane_server::Nid;
use backchannel_brane_server::activity::{self, Filter};
use backchannel_brane_server::protocols::{self, Layer};
use backchannel_html::unmarked;
use backchannel_schema::Result;
use maud::{Markup, html};
use serde::Deserialize;

use crate::addresses;
use crate::console::Console;
use crate::layout::{Page, Section};
use crate::markdown::{self, Place};
use crate::routing::{Nothing, Routes, get};
use crate::widgets::{empty, heading, tabs};

pub fn routes() -> Routes {
    Routes::new()
        .route("/wiki", get(wikis))
        .route("/wiki/{source}/{*slug}", get(wiki_page))
        .route("/protocols", get(catalogue))
        .route("/protocols/{name}", get(protocol))
}

fn shelf(title: &str, content: Markup) -> Page {
    let views = [("Wikis", "/wiki"), ("Protocols", "/protocols")];
    let body = html! {
        (heading("Library", "What your agents read: each project's wiki, and the protocols.", html! {}))
        (tabs(views.map(|(name, address)| (name, address.to_owned(), name == title))))
        (content)
    };
    Page { section: Section::Library, title: title.into(), live: &[], body }
}

fn tile(address: &str, title: &str, description: &str) -> Markup {
    html! { a.panel.tile href=(address) { h3 { (title) } p { (unmarked(description)) } } }
}

fn wikis(console: &Console, _: Nothing) -> Result<Page> {
    let found = console.memory.list_wiki(Reach::default(), None, Order::Title)?;
    let content = html! {
        @if found.sources.iter().all(|source| source.source == PACKAGED) {
            (empty("No project has a wiki yet", html! { "Markdown files in a project's " code { "wiki/" } " appear here." }))
        }
        @for wiki::Source { source, .. } in &found.sources {
            h2.label { @if source == PACKAGED { "Packaged conventions" } @else { (source) } }
            div.tiles {
                @for page in found.pages.iter().filter(|page| page.source == *source) {
                    (tile(&addresses::wiki(source, &page.slug), &page.title, &page.description))
                }
            }
        }
        @for ignored in &found.ignored {
            p.callout.warn { (ignored.source) "/" (ignored.slug) " is left out: " (ignored.reason) }
        }
    };
    Ok(shelf("Wikis", content))
}

fn catalogue(console: &Console, _: Nothing) -> Result<Page> {
    let found = protocols::catalogue(&console.home);
    let content = html! {
        @for (layer, title) in [(Layer::Home, "Yours"), (Layer::Brane, "Packaged")] {
            @if found.protocols.iter().any(|protocol| protocol.from == layer) {
                h2.label { (title) }
                div.tiles {
                    @for protocol in found.protocols.iter().filter(|protocol| protocol.from == layer) {
                        (tile(&addresses::protocol(&protocol.name), &format!("/{}", protocol.name), &protocol.description))
                    }
                }
            }
        }
        @for ignored in &found.ignored { p.callout.warn { (ignored.path.display()) " is left out: " (ignored.reason) } }
    };
    Ok(shelf("Protocols", content))
}

#[derive(Deserialize)]
struct Slug {
    source: String,
    slug: String,
}

fn wiki_page(console: &Console, Slug { source, slug }: Slug) -> Result<Page> {
    console.memory.wiki_page(Reach { source: Some(&source), ..Reach::default() }, &slug, |found, page| {
        let nid = found.fold_path.as_deref().and_then(|fold| latest_in(console, fold));
        let place = Place::Wiki { source: &found.source, slug: &page.slug, nid: nid.as_ref() };
        reader(console, page, place, html! { a href="/wiki" { "Wikis" } span { "/" } (found.source) })
    })
}

/// Files are reached through a narrative, so a wiki's links to code and pictures borrow one.
fn latest_in(console: &Console, fold: &Path) -> Option<Nid> {
    let filter = Filter { folds: &[fold.to_string_lossy().into()], archived: true, limit: 1, ..Filter::default() };
    Some(console.brane.store.read(|db| activity::browse(db, &console.home, &filter, 0)).ok()?.pop()?.id)
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

fn protocol(console: &Console, Named { name }: Named) -> Result<Page> {
    let protocol = protocols::find(&console.home, &name, None)?;
    let page = wiki::Page::parse(&protocol.name, &protocol.text, None);
    Ok(reader(console, &page, Place::Protocol, html! { a href="/protocols" { "Protocols" } }))
}

fn reader(console: &Console, page: &wiki::Page, place: Place, shelf: Markup) -> Page {
    let outline: Vec<_> = page.sections.iter().filter(|section| (2..=3).contains(&section.level)).collect();
    let body = html! {
        div.crumbs { nav aria-label="Path" { (shelf) span { "/" } (page.slug) } }
        div.reader {
            article.panel.document {
                @if !page.front_matter.is_empty() {
                    p.meta { @for (key, value) in &page.front_matter { span { strong { (key) } " " (value) } } }
                }
                (markdown::render(console, place, &page.body))
            }
            @if outline.len() > 1 {
                nav.outline aria-label="On this page" {
                    h2.label { "On this page" }
                    @for section in outline {
                        a.inner[section.level == 3] href=(markdown::fragment(&section.anchor)) { (section.heading) }
                    }
                }
            }
        }
    };
    Page { section: Section::Library, title: page.title.clone(), live: &[], body }
}
