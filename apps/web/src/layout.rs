//! The frame around every page.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use backchannel_schema::Error;
use maud::{Markup, html};

use crate::console::Console;
use crate::guard::WATCHING_ONLY;
use crate::live::{self, Editions, Topic};
use crate::routing::Answer;
use crate::widgets::{empty, icon, with_code};

/// An entry of the navigation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Now,
    Narratives,
    Desk,
    Search,
    Ledger,
    Messages,
    Library,
    Dwelling,
    Settings,
}

/// Each section's name, its address, the key that goes there after `g`, and the path of its icon.
#[rustfmt::skip]
const NAVIGATION: [(Section, &str, &str, char, &str); 9] = [
    (Section::Now, "Now", "/", 'h', "M3 12h4l3-7 4 14 3-7h4"),
    (Section::Narratives, "Narratives", "/narratives", 'n', "M4 5h16v11h-9l-4 4v-4H4zM8 9h8M8 12h5"),
    (Section::Desk, "Desk", "/desk", 'd', "M4 4h7v9H4zM15 4h5v5h-5zM15 13h5v7h-5zM4 17h7v3H4z"),
    (Section::Search, "Search", "/search", 's', "M4 10.5a6.5 6.5 0 1 0 13 0a6.5 6.5 0 1 0-13 0M15.5 15.5 20 20"),
    (Section::Ledger, "Ledger", "/ledger", 'l', "M6 3h13v18H6zM3 8h3M3 12h3M3 16h3M10 8h5M10 12h5"),
    (Section::Messages, "Messages", "/messages", 'm', "M3 6h18v13H3zM3 7l9 7 9-7"),
    (Section::Library, "Library", "/wiki", 'w', "M12 7c-2-2-5-2-9-2v13c4 0 7 0 9 2 2-2 5-2 9-2V5c-4 0-7 0-9 2v13"),
    (Section::Dwelling, "Dwelling", "/dwelling", 'e', "M4 11l8-7 8 7v9H4zM10 20v-6h4v6"),
    (Section::Settings, "Settings", "/settings", ',', "M4 7h9M17 7h3M4 17h3M11 17h9M13 4h4v6h-4zM7 14h4v6H7z"),
];

pub struct Page {
    pub section: Section,
    /// For the browser's tab.
    pub title: String,
    /// The page is drawn again whenever one of these changes.
    pub live: &'static [Topic],
    pub body: Markup,
}

impl Answer for Page {
    fn respond(self, console: &Console, begun: Editions) -> Response {
        let live = (!self.live.is_empty()).then(|| live::query(self.live, begun));
        frame(console, Some(self.section), &self.title, live, self.body)
    }

    fn failure(error: &Error, console: &Console) -> Response {
        // What was locked or switched off may come right.
        let live = live::query(&[Topic::Ledger], console.live.editions());
        frame(console, None, "Not shown", Some(live), empty("This cannot be shown", with_code(error)))
    }
}

pub(crate) async fn no_such_page(State(console): State<Arc<Console>>) -> impl IntoResponse {
    let body = empty("There is no such page", html! { "Check the address, or " a href="/" { "see your agents" } "." });
    (StatusCode::NOT_FOUND, frame(&console, None, "Not found", None, body))
}

fn frame(console: &Console, current: Option<Section>, title: &str, live: Option<String>, body: Markup) -> Response {
    let page = html! {
        a.skip href="#main" { "Skip to the page" }
        nav.rail aria-label="Sections" {
            a.brand href="/" { img src="/assets/icon.svg" alt=""; span { "Backchannel" } }
            @for (section, name, address, key, shape) in NAVIGATION {
                a href=(address) data-key=(key) title={ (name) " (g then " (key) ")" }
                    aria-current=[(Some(section) == current).then_some("page")] { (icon(shape)) span { (name) } }
            }
        }
        main #main tabindex="-1" data-title={ (title) " · Backchannel" } data-live=[live] {
            @if !console.access.is_person { p.callout.warn { (with_code(WATCHING_ONLY)) } }
            (body)
        }
    };
    Html(page.into_string()).into_response()
}
