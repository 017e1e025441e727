//! The cards on view, and the tray of those that are put away.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use backchannel_desk_server::cards::{self, Card, Deck};
use backchannel_schema::{Result, Stamp, vocabulary};
use maud::{Markup, PreEscaped, html};
use serde::Deserialize;

use super::{desk_of, frame};
use crate::console::Console;
use crate::routing::Done;
use crate::widgets::{ago, empty, icon, trouble};

vocabulary! {
    Act {
        Earlier = "earlier", Later = "later", Pin = "pin", Unpin = "unpin", PutAway = "put-away",
        BringBack = "bring-back", Forget = "forget",
    }
}

/// The inside of each card that was last on view, by its edition. A click would otherwise draw every chart again.
static FACES: Mutex<BTreeMap<u64, Markup>> = Mutex::new(BTreeMap::new());

pub fn show(console: &Console, deck: &Deck) -> Markup {
    let (away, shown): (Vec<_>, Vec<_>) = deck.cards.iter().partition(|card| card.is_put_away);
    let mut faces = FACES.lock().unwrap_or_else(PoisonError::into_inner);
    let mut before = std::mem::take(&mut *faces);
    let mut face_of = |card: &Card| {
        let edition = card.edition();
        faces.entry(edition).or_insert(before.remove(&edition).unwrap_or_else(|| face(console, card))).clone()
    };
    let now = Stamp::now();
    html! {
        h2.label { "Cards" }
        @if shown.is_empty() {
            (empty("No cards", html! { "Ask an agent to draw something here, such as where the build is slow." }))
        }
        div #desk-cards .desk-cards {
            @for (at, card) in shown.iter().enumerate() {
                article.panel.desk-card id={ "card-" (card.id) } aria-label=(card.title()) {
                    h3 { (card.title()) }
                    div.desk-face { (face_of(card)) }
                    (tools(card, at == 0, at + 1 == shown.len(), now))
                }
            }
        }
        @if !away.is_empty() {
            details #desk-tray .desk-fold {
                summary { "Put away (" (away.len()) ")" }
                div.panel.rows {
                    @for card in away {
                        form.desk-line id={ "away-" (card.id) } method="post" action={ "/desk/cards/" (card.id) } {
                            span { (card.title()) }
                            button.small name="act" value=(Act::BringBack) { "Bring back" }
                            (forget(card))
                        }
                    }
                }
            }
        }
    }
}

fn face(console: &Console, card: &Card) -> Markup {
    match (&card.damage, card.drawing()) {
        (Some(damage), _) => trouble(damage),
        (None, Ok(Some(drawing))) => PreEscaped(drawing),
        (None, Ok(None)) => frame::embed(console, card),
        (None, Err(error)) => trouble(error),
    }
}

fn tools(card: &Card, is_first: bool, is_last: bool, now: Stamp) -> Markup {
    let button = |act: Act, name: &str, shape: &str, is_off: bool| {
        html! {
            button.quiet.small name="act" value=(act) title=(name) aria-label=(name) disabled[is_off] { (icon(shape)) }
        }
    };
    let (pin, name) = if card.is_pinned() { (Act::Unpin, "Unpin") } else { (Act::Pin, "Pin") };
    html! {
        form.desk-tools method="post" action={ "/desk/cards/" (card.id) } {
            span.meta {
                @if card.is_pinned() { span.badge.accent { "pinned" } }
                @if let Some(project) = card.project() { span { (backchannel_text::clip(project, 24)) } }
                @if let Some(at) = card.answered() { (ago(at, now)) }
            }
            (button(Act::Earlier, "Move earlier", "M14 6l-6 6 6 6", is_first))
            (button(Act::Later, "Move later", "M10 6l6 6-6 6", is_last))
            (button(pin, name, "M9 4h6l-1 6 4 4H6l4-4zM12 14v7", false))
            (button(Act::PutAway, "Put away", "M4 5h16v4H4zM6 9v10h12V9M10 13h4", false))
            (forget(card))
        }
    }
}

fn forget(card: &Card) -> Markup {
    html! {
        button.quiet.small name="act" value=(Act::Forget) aria-label="Forget" disabled[card.is_pinned()]
            title=(if card.is_pinned() { "A pinned card cannot be forgotten" } else { "Forget" })
            data-confirm={ "Delete “" (card.title()) "” for good?" } { (icon("M5 7h14M10 7V4h4v3M7 7l1 13h8l1-13")) }
    }
}

#[derive(Deserialize)]
pub struct Arrangement {
    id: String,
    act: Act,
}

pub fn arrange(console: &Console, Arrangement { id, act }: Arrangement) -> Result<Done> {
    let desk = &desk_of(console)?;
    match act {
        Act::Earlier | Act::Later => cards::shift(desk, &id, act == Act::Earlier),
        Act::Pin | Act::Unpin => cards::pin(desk, &id, act == Act::Pin),
        Act::PutAway | Act::BringBack => cards::put_away(desk, &id, act == Act::PutAway),
        Act::Forget => cards::forget(desk, &id),
    }?;
    Ok(Done::default())
}
