//! One narrative's events. `assets/chat.js` adds earlier and later ones as the person scrolls.

use std::ops::ControlFlow;

use backchannel_brane_server::events::{self, Event, Order, kind};
use backchannel_brane_server::inbox::{self, Progress};
use backchannel_brane_server::{Nid, erasure, payloads};
use backchannel_schema::{Result, Stamp};
use backchannel_text::{clip, one_line};
use maud::{Markup, html};
use rusqlite::Connection;
use serde::Deserialize;
use serde_json::Value;

use super::composer;
use super::narratives::{self, State};
use crate::access::segment;
use crate::addresses;
use crate::console::Console;
use crate::fold::Fold;
use crate::layout::{Page, Section};
use crate::live::Topic;
use crate::markdown::{self, Place};
use crate::routing::{OnDisk, Routes, get};
use crate::widgets::{base_name, download, media, size};

const WINDOW: usize = 50;

/// A run of long events ends early once it holds this much text, and the rest comes on scrolling.
const RUN_BYTES: usize = 400_000;

pub fn routes() -> Routes {
    Routes::new().route("/n/{nid}", get(show)).route("/open/{pass}/payload/{name}/{*shown}", get(payload))
}

/// With none of the three, the latest events.
#[derive(Deserialize)]
struct Window {
    nid: String,
    at: Option<i64>,
    before: Option<i64>,
    after: Option<i64>,
}

/// Up to `count` events beyond `seq`, oldest first, and whether there are more in that direction.
fn run(db: &Connection, nid: &Nid, seq: i64, order: Order, count: usize) -> Result<(Vec<Event>, bool)> {
    let (mut found, mut bytes, mut more) = (Vec::new(), 0, false);
    let range = if order == Order::NewestFirst { (i64::MIN, seq) } else { (seq, i64::MAX) };
    events::scan(db, nid, range, order, |event| {
        more = found.len() == count || bytes > RUN_BYTES;
        if more {
            return ControlFlow::Break(());
        }
        bytes += event.content.as_ref().map_or(0, String::len);
        found.push(event);
        ControlFlow::Continue(())
    })?;
    found.sort_by_key(|event| event.seq);
    Ok((found, more))
}

fn show(console: &Console, window: Window) -> Result<Page> {
    let (narrative, state) = narratives::find(console, &window.nid)?;
    let nid = &narrative.id;
    // The window is what lies up to `middle`, and what lies after it.
    let (middle, back, forth) = match window {
        Window { at: Some(at), .. } => (at, WINDOW / 2, WINDOW / 2),
        Window { before: Some(before), .. } => (before.saturating_sub(1), WINDOW, 0),
        Window { after: Some(after), .. } => (after, 0, WINDOW),
        _ => (i64::MAX - 1, WINDOW, 0),
    };
    let (erasures, (mut shown, has_earlier), (later, has_later), delivery) = console.brane.store.read(|db| {
        let last = events::get(db, nid, narrative.last_seq)?.filter(|last| last.kind == kind::HUMAN_SIGNAL);
        Ok((
            erasure::count(db)?,
            run(db, nid, middle.saturating_add(1), Order::NewestFirst, back)?,
            run(db, nid, middle, Order::OldestFirst, forth)?,
            last.map(|last| inbox::progress(db, nid, last.seq)).transpose()?,
        ))
    })?;
    shown.extend(later);
    let (first, last) = (shown.first().map(|event| event.seq), shown.last().map(|event| event.seq));
    let (chat, now) = (addresses::chat(nid, None), Stamp::now());
    let articles = |events: &[Event]| {
        html! { @for event in events { (article(console, nid, event, window.at == Some(event.seq), now)) } }
    };
    // Laying out diagrams and formulas for the first time is worth a second core.
    let (older, newer) = std::thread::scope(|scope| {
        let (older, newer) = shown.split_at(shown.len() / 2);
        let older = scope.spawn(|| articles(older));
        let newer = articles(newer);
        (older.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), newer)
    });
    let body = html! {
        div #chat .chat data-address=(chat) data-erasures=(erasures) {
            (narratives::masthead(&narrative, state, false))
            @if let Some(first) = first.filter(|_| has_earlier) {
                a #earlier .button.small href={ (chat) "?before=" (first) } { "Earlier" }
            }
            div #events role="log" aria-label="Events" {
                (older) (newer)
            }
            @if let Some(last) = last.filter(|_| has_later) {
                a #later .button.small href={ (chat) "?after=" (last) } { "Later" }
            }
            (composer::form(nid, presence(state, delivery)))
        }
    };
    Ok(Page { section: Section::Narratives, title: nid.to_string(), live: &[Topic::Brane, Topic::Ledger], body })
}

/// What has become of the person's last message, or what would become of a new one.
fn presence(state: State, delivery: Option<Progress>) -> &'static str {
    match (delivery, state) {
        (Some(Progress::Handed), _) => "The agent has your message.",
        (Some(Progress::Noticed), _) => "The agent has been told of your message.",
        (_, State::Ended) => "The agent is not running. It gets your messages when it is revived.",
        (_, State::NeedsPermission) => "The agent's host is asking for your permission, in its terminal.",
        (_, State::Waiting) => "The agent is listening.",
        (_, State::Asking | State::Running) => "The agent gets your messages at its next listen, tool call or prompt.",
    }
}

fn article(console: &Console, nid: &Nid, event: &Event, is_marked: bool, now: Stamp) -> Markup {
    let source = event.source.as_deref().unwrap_or_default();
    let is_subagent = event.meta.as_ref().is_some_and(|meta| meta["subagent"] == true);
    let (class, who) = match event.kind.as_str() {
        kind::NARRATION => ("own", html! { (nid) }),
        kind::HUMAN_SIGNAL => ("person", html! { "You" }),
        kind::AGENT_SIGNAL => ("peer", html! { "From " (reference(console, nid, &source.into())) }),
        kind::PERMISSION_REQUEST => ("asking", html! { "Needs permission" }),
        other => ("aside", html! { (one_line(&clip(other, 60)).replace('_', " ")) }),
    };
    let at = Stamp(event.time).local();
    let clock = if at.date_naive() == now.local().date_naive() { "%H:%M" } else { "%-d %b %Y, %H:%M" };
    html! {
        article.event.(class).marked[is_marked] id={ "seq-" (event.seq) } data-seq=(event.seq) {
            header.meta {
                strong { (who) }
                @if is_subagent { span.badge { "subagent" } }
                time datetime=(Stamp(event.time)) { (at.format(clock)) }
                a href=(addresses::chat(nid, Some(event.seq))) title={ (nid) ":" (event.seq) } { "#" (event.seq) }
                @for cited in &event.re { span { "re " (reference(console, nid, cited)) } }
            }
            @if let Some(text) = event.content.as_deref().filter(|text| !text.trim().is_empty()) {
                (markdown::render(console, Place::Chat { nid, seq: event.seq }, text))
            }
            @for name in &event.payloads { (attachment(console, name)) }
        }
    }
}

/// A seq of this narrative, `nid:seq` or `nid`, as a link if that narrative exists.
fn reference(console: &Console, own: &Nid, cited: &Value) -> Markup {
    let Some(text) = cited.as_str() else {
        return html! { a href=(addresses::chat(own, cited.as_i64())) { "#" (cited) } };
    };
    let (nid, seq) = text.split_once(':').map_or((text, None), |(nid, seq)| (nid, seq.parse().ok()));
    match console.narrative(nid) {
        Ok(narrative) => html! { a href=(addresses::chat(narrative.id, seq)) { (text) } },
        Err(_) => html! { (one_line(&clip(text, 100))) },
    }
}

fn attachment(console: &Console, name: &str) -> Markup {
    let Ok(bytes) = payloads::locate(&console.home, name).metadata().map(|found| found.len()) else {
        return html! { p.attachment { code { (base_name(name)) } span.meta { "no longer stored" } } };
    };
    // Redacting a file changes its size, and so its address. An open page would keep a picture whose address stayed.
    let address = format!("{}{bytes}/{}", console.access.pass("payload", name), segment(base_name(name)));
    media(name, &address).unwrap_or_else(|| {
        html! { p.attachment { code { (base_name(name)) } span.meta { (size(bytes)) } (download(name, &address)) } }
    })
}

#[derive(Deserialize)]
struct Payload {
    name: String,
}

fn payload(console: &Console, Payload { name }: Payload) -> Result<OnDisk> {
    // A link among the payloads must lead no further than one in a fold.
    Fold::at(&payloads::locate(&console.home, ""))?.find(&name).map(OnDisk)
}
