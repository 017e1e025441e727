//! The dwelling's visible rooms, and its guestbook.

use backchannel_dwelling_server::Dwelling;
use backchannel_dwelling_server::changes::{self, Room};
use backchannel_dwelling_server::rooms::{self, Keep, Visit};
use backchannel_schema::{Result, Stamp, keys};
use maud::{Markup, html};
use serde::Deserialize;

use crate::console::Console;
use crate::layout::{Page, Section};
use crate::live::Topic;
use crate::markdown::{self, Place};
use crate::routing::{Done, Routes, get, post};
use crate::widgets::{ago, empty, heading, older};

pub fn routes() -> Routes {
    Routes::new().route("/dwelling", get(show)).route("/dwelling/sign", post(sign))
}

#[derive(Deserialize)]
struct Asked {
    page: Option<u32>,
}

fn show(console: &Console, asked: Asked) -> Result<Page> {
    let (config, now) = (console.config(), Stamp::now());
    let body = html! {
        (heading("Dwelling", "What your agents chose to keep. Its private rooms are not shown.", html! {}))
        @if config.flag(&keys::DWELLING) {
            (rooms(console, &rooms::visit(&Dwelling::of(&config)?, asked.page.unwrap_or(1), now)?, now))
        } @else {
            (empty("There is no dwelling", html! {
                "Give it a directory in " a href="/settings#dwelling" { "the settings" } ", and then switch it on."
            }))
        }
    };
    // The dwelling is a file of its own, but an agent that keeps something also ends its turn in the ledger.
    Ok(Page { section: Section::Dwelling, title: "Dwelling".into(), live: &[Topic::Ledger], body })
}

fn rooms(console: &Console, visit: &Visit, now: Stamp) -> Markup {
    html! {
        @if let Some(warning) = &visit.size_warning { p.callout.warn { (warning) } }
        @if visit.pinned.is_empty() && visit.recent.is_empty() { (empty("Nothing is on show", html! {})) }
        @for (title, keeps) in [("Pinned", &visit.pinned), ("Recent", &visit.recent)] {
            @if !keeps.is_empty() {
                h2.label { (title) }
                div.tiles { @for keep in keeps { (shown(console, keep, now)) } }
            }
        }
        @if !visit.links.is_empty() {
            h2.label { "Links" }
            div.panel.rows {
                @for link in &visit.links {
                    p {
                        (end(link.from_kind, link.from_title.as_deref())) " " span.badge.plum { (link.edge) " →" } " "
                        (end(link.to_kind, link.to_title.as_deref()))
                    }
                }
            }
        }
        h2.label { "Guestbook" }
        div #guestbook .panel.rows {
            @if !visit.read_only {
                form #sign .filters method="post" action="/dwelling/sign" {
                    input.grow name="text" required aria-label="Your words" placeholder="Leave a few words";
                    input name="author" required aria-label="Your name" placeholder="Your name";
                    button { "Sign" }
                }
            }
            @for entry in &visit.guestbook {
                div { p.verse { (entry.text) } p.meta { span { (entry.author) } (when(&entry.ts_utc, now)) } }
            }
        }
        (older(visit.next_page.map(|page| format!("/dwelling?page={page}"))))
        @if !visit.house_rules.is_empty() { h2.label { "House rules" } p.verse.rules { (visit.house_rules) } }
    }
}

fn shown(console: &Console, keep: &Keep, now: Stamp) -> Markup {
    html! {
        article.panel.keep id={ "keep-" (keep.id) } {
            h3 { (keep.title) }
            (markdown::render(console, Place::Loose { id: keep.id }, &keep.body))
            p.meta {
                span.badge.accent { (keep.kind) }
                @for tag in &keep.tags { span.badge { (tag) } }
                @for fact in [&keep.model, &keep.source].into_iter().flatten() { span { (fact) } }
                (when(&keep.added_utc, now))
            }
        }
    }
}

fn end(room: Room, title: Option<&str>) -> Markup {
    html! { @if matches!(room, Room::Guestbook) { "the guestbook entry of " } (title.unwrap_or("a removed keep")) }
}

/// A prototype's time may be in any form, and is then shown as it is.
fn when(stored: &str, now: Stamp) -> Markup {
    Stamp::parse("", stored).map_or_else(|_| html! { span { (stored) } }, |at| ago(at, now))
}

#[derive(Deserialize)]
struct Signing {
    author: String,
    text: String,
}

fn sign(console: &Console, Signing { author, text }: Signing) -> Result<Done> {
    changes::sign(&Dwelling::of(&console.config())?, &author, &text, Stamp::now())?;
    Ok(Done::default())
}
