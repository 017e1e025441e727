//! The desk: its `inbox` of questions, its `cards`, and the `frame` in which a card's own markup runs.

mod cards;
mod frame;
mod inbox;

use backchannel_desk_server::Desk;
use backchannel_schema::Result;
use maud::html;

use crate::assets::Asset;
use crate::console::Console;
use crate::layout::{Page, Section};
use crate::live::Topic;
use crate::markdown::{self, Place};
use crate::routing::{Nothing, Routes, get, post};
use crate::widgets::{empty, heading, trouble};

pub const ASSETS: &[Asset] = &[
    Asset { name: "kit.css", text: backchannel_cards::STYLE },
    Asset { name: "desk.css", text: include_str!("../../assets/desk/desk.css") },
    Asset { name: "desk.js", text: include_str!("../../assets/desk/desk.js") },
    Asset { name: "card/frame.css", text: include_str!("../../assets/desk/frame.css") },
    Asset { name: "card/frame.js", text: include_str!("../../assets/desk/frame.js") },
];

pub fn routes() -> Routes {
    Routes::new()
        .route("/desk", get(show))
        .route("/desk/questions/{wording}", post(inbox::answer))
        .route("/desk/cards/{id}", post(cards::arrange))
        .route("/open/{pass}/card/{id}/{*file}", get(frame::serve))
}

/// A number that changes whenever the desk does.
pub fn edition(console: &Console) -> u64 {
    desk_of(console).map_or(0, |desk| desk.edition())
}

fn desk_of(console: &Console) -> Result<Desk> {
    Desk::of(&console.home, &console.config())
}

fn show(console: &Console, _: Nothing) -> Result<Page> {
    let page = |body| Ok(Page { section: Section::Desk, title: "Desk".into(), live: &[Topic::Desk], body });
    let Ok(desk) = desk_of(console) else {
        let advice = html! {
            "Agents can leave you charts and questions here. Make a directory for them, and name it as "
            a href="/settings#desk" { code { "desk.path" } } "."
        };
        return page(html! { (heading("Desk", "", html! {})) (empty("There is no desk", advice)) });
    };
    let deck = backchannel_desk_server::cards::deck(&desk);
    let name = deck.as_ref().ok().and_then(|deck| deck.name.clone());
    let board = desk.board().map(|text| {
        html! { @if let Some(text) = text.filter(|text| !text.trim().is_empty()) {
            h2.label { "Board" } div.panel { (markdown::render(console, Place::Loose { id: 0 }, &text)) }
        } }
    });
    // Each part fails alone, since any of the files may be half written.
    page(html! { div.wide {
        (heading(name.as_deref().unwrap_or("Desk"), "Questions and cards from your agents.", html! {}))
        div #desk-inbox { (inbox::show(console, &desk).unwrap_or_else(trouble)) }
        div #desk-board { (board.unwrap_or_else(trouble)) }
        div #desk-deck { (deck.map_or_else(trouble, |deck| cards::show(console, &deck))) }
    } })
}
