//! The messagebox and the held notes. Looking marks nothing as read.

use backchannel_messages_server::messages::{self, Audience, Message};
use backchannel_messages_server::notes::{Budgets, Mailbox, State};
use backchannel_messages_server::receipts::{self, Reader};
use backchannel_messages_server::{require, wording};
use backchannel_schema::{Result, Stamp, keys};
use backchannel_text::short_session;
use maud::{Markup, html};
use serde::{Deserialize, Serialize};

use crate::addresses::with_query;
use crate::console::Console;
use crate::layout::{Page, Section};
use crate::live::Topic;
use crate::markdown::{self, Place};
use crate::routing::{Done, Routes, get, post};
use crate::widgets::{ago, empty, heading, older, tabs};

const PAGE: usize = 30;

const SHELVES: [(&str, Audience); 4] = [
    ("For you", Audience::User),
    ("Agents", Audience::Agents),
    ("To self", Audience::Own),
    ("Record", Audience::Record),
];

pub fn routes() -> Routes {
    Routes::new().route("/messages", get(mail)).route("/messages/read", post(mark_read)).route("/notes", get(notes))
}

#[derive(Clone, Default, Deserialize, Serialize)]
struct Asked {
    audience: Option<Audience>,
    #[serde(rename = "box")]
    box_name: Option<String>,
    before: Option<i64>,
}

/// With no `shelf`, the view is the held notes.
fn framed(shelf: Option<Audience>, actions: Markup, content: Markup) -> Page {
    let view = |(name, audience)| (name, with_query("/messages", [("audience", audience)]), Some(audience) == shelf);
    let body = html! {
        (heading("Messages", "What your agents left for you, for each other and for themselves.", actions))
        (tabs(SHELVES.map(view).into_iter().chain([("Held notes", "/notes".to_owned(), shelf.is_none())])))
        (content)
    };
    Page { section: Section::Messages, title: "Messages".into(), live: &[Topic::Ledger], body }
}

fn mail(console: &Console, asked: Asked) -> Result<Page> {
    let (audience, now) = (asked.audience.unwrap_or(Audience::User), Stamp::now());
    if require(&console.config(), &keys::MESSAGES).is_err() {
        let advice = html! { "Switch on " a href="/settings#messages.enabled" { "messages.enabled" } " to use it." };
        return Ok(framed(Some(audience), html! {}, empty("The messagebox is off", advice)));
    }
    let shelf = Reader::Person.shelf(audience, asked.box_name.as_deref());
    let page = console.ledger.peek(|ledger| messages::history(ledger, shelf, asked.before, PAGE, |_| true, now))?;
    let page = page.unwrap_or_default();
    let unread: Vec<_> =
        page.rows.iter().filter(|row| row.unread == Some(true)).map(|row| row.id.to_string()).collect();
    let actions = html! { @if unread.len() > 1 { (reading(&unread.join(","), "", &format!("Mark these {} read", unread.len()))) } };
    let oldest = page.rows.first().filter(|_| page.more).map(|oldest| oldest.id);
    let content = html! {
        @if page.rows.is_empty() { (empty("No messages", html! { "An agent leaves one with " code { "post_message" } "." })) }
        div.stack { @for message in page.rows.iter().rev() { (letter(console, message, now)) } }
        (older(oldest.map(|id| with_query("/messages", Asked { before: Some(id), ..asked.clone() }))))
    };
    Ok(framed(Some(audience), actions, content))
}

fn reading(ids: &str, class: &str, label: &str) -> Markup {
    html! { form method="post" action="/messages/read" { button class=(class) name="ids" value=(ids) { (label) } } }
}

fn letter(console: &Console, message: &Message, now: Stamp) -> Markup {
    let is_unread = message.unread == Some(true);
    html! {
        article.panel.letter.unread[is_unread] id={ "message-" (message.id) } {
            header.meta {
                @if let Some(project) = &message.project { strong { (project) } }
                span { "#" (message.id) }
                span { "from " (short_session(&message.session)) }
                @if let Some(agent) = &message.agent_id { span { "subagent " (short_session(agent)) } }
                (ago(message.at, now))
                @if let Some(id) = message.reply_to { a href={ "#message-" (id) } { "re #" (id) } }
                @if let Some(name) = &message.box_name {
                    @let boxed = Asked { audience: Some(message.audience), box_name: Some(name.clone()), before: None };
                    a.badge.info href=(with_query("/messages", boxed)) { (name) }
                }
                @if let Some(id) = message.note_id { a.badge.plum href="/notes" { "held note #" (id) } }
                @if message.expires.is_some_and(|expires| expires <= now) { span.badge { "expired" } }
            }
            @if is_unread { (reading(&message.id.to_string(), "small", "Mark read")) }
            (markdown::render(console, Place::Loose { id: message.id }, &message.text))
        }
    }
}

#[derive(Deserialize)]
struct Read {
    /// Those that were on the page, so that mail which has come since stays unread.
    ids: String,
}

fn mark_read(console: &Console, Read { ids }: Read) -> Result<Done> {
    console.ledger.write(|ledger| {
        let mut ids = ids.split(',').take(PAGE).flat_map(str::parse);
        ids.try_for_each(|id| receipts::acknowledge(ledger, id, Stamp::now()).map(drop))
    })?;
    Ok(Done::default())
}

fn notes(console: &Console, asked: Asked) -> Result<Page> {
    let (config, now) = (&console.config(), Stamp::now());
    let page =
        console.ledger.peek(|ledger| Mailbox { ledger, config, now }.list(None, asked.before, PAGE, |_| true))?;
    let page = page.unwrap_or_default();
    let tone = |state| match state {
        State::Queued => "info",
        State::Offered => "warn",
        State::Surfaced => "good",
        State::Expired | State::Withdrawn => "",
    };
    let content = html! {
        @if !config.flag(&keys::MAILBOX) {
            p.callout { "Held notes are off. " a href="/settings#mailbox.enabled" { "mailbox.enabled" } " switches them on." }
        }
        @if page.rows.is_empty() { (empty("No held notes", html! { "A held note waits for a good moment to be said." })) }
        div.stack {
            @for note in &page.rows {
                article.panel.letter id={ "note-" (note.id) } {
                    header.meta {
                        span.badge.(tone(note.state)) { (note.state) }
                        span { "#" (note.id) }
                        span { (wording::story(note, Budgets::of(config), now, |at| at.local().format("%-d %b, %H:%M").to_string())) }
                    }
                    (markdown::render(console, Place::Loose { id: note.id }, &note.text))
                    p.meta { "Held because: " (note.reason) }
                }
            }
        }
        (older(page.rows.last().filter(|_| page.more).map(|oldest| format!("/notes?before={}", oldest.id))))
    };
    Ok(framed(None, html! {}, content))
}
