//! The list of narratives, and the heading that one narrative's pages share.

use backchannel_brane_server::activity::{self, Filter, Status};
use backchannel_brane_server::events::{self, kind};
use backchannel_brane_server::narratives::{self, Narrative};
use backchannel_brane_server::seats::Active;
use backchannel_brane_server::{Brane, branes};
use backchannel_overview::status;
use backchannel_schema::{Result, Stamp};
use backchannel_text::{clip, one_line};
use maud::{Markup, Render, html};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::launch;
use crate::addresses::{self, with_query};
use crate::console::Console;
use crate::layout::{Page, Section};
use crate::live::Topic;
use crate::routing::{Done, Routes, get, post};
use crate::widgets::{ago, avatar, base_name, chips, empty, heading, older, tabs};

const PAGE: usize = 40;

pub fn routes() -> Routes {
    Routes::new().route("/narratives", get(list)).route("/n/{nid}/archive", post(archive))
}

/// What an agent is doing. The first is the most pressing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    NeedsPermission,
    /// It has an open need or question.
    Asking,
    /// It had the last word, and is listening.
    Waiting,
    Running,
    Ended,
}

/// All that a [`State`] is judged from.
struct Signs {
    sessions: Vec<status::Session>,
    active: Active,
}

impl Signs {
    fn read(console: &Console) -> Result<Self> {
        // Narratives can be read without the ledger.
        let sessions = status::read(&console.ledger, &console.brane, Stamp::now()).unwrap_or_default().sessions;
        let active = console.brane.store.peek(|db| Ok(Active::read(db, &console.home)?))?.unwrap_or_default();
        Ok(Self { sessions, active })
    }

    fn state(&self, db: &Connection, brane: &Brane, narrative: &Narrative) -> Result<State> {
        let nid = &narrative.id;
        let had_last_word = || {
            events::get(db, nid, narrative.last_seq).map(|last| last.is_some_and(|last| last.kind == kind::NARRATION))
        };
        Ok(match self.sessions.iter().find(|session| session.narrative.as_ref() == Some(nid)) {
            _ if !self.active.contains(nid) => State::Ended,
            Some(session) if session.state == status::State::Waiting => State::NeedsPermission,
            Some(session) if session.needs_person() => State::Asking,
            _ if brane.bells.is_watched(nid) && had_last_word()? => State::Waiting,
            _ => State::Running,
        })
    }
}

impl Render for State {
    fn render(&self) -> Markup {
        let (tone, words) = match self {
            Self::NeedsPermission => ("bad", "Needs permission"),
            Self::Asking => ("warn", "Needs you"),
            Self::Waiting => ("warn", "Waiting for you"),
            Self::Running => ("good", "Running"),
            Self::Ended => ("", "Ended"),
        };
        html! { span.badge.state.(tone) { (words) } }
    }
}

#[derive(Clone, Default, Deserialize, Serialize)]
struct Listing {
    brane: Option<String>,
    archived: Option<bool>,
    offset: Option<u32>,
}

#[derive(Default)]
struct Listed {
    running: Vec<(State, Narrative)>,
    ended: Vec<(State, Narrative)>,
    /// The branes of imported accounts.
    imported: Vec<String>,
}

fn read(db: &Connection, console: &Console, signs: &Signs, listing: &Listing) -> Result<Listed> {
    let with_status = |status, offset, limit| -> Result<Vec<_>> {
        let (branes, archived) = (listing.brane.as_slice(), listing.archived == Some(true));
        let filter = Filter { status: Some(status), branes, archived, offset, limit, ..Filter::default() };
        let mut found = Vec::new();
        for info in activity::browse(db, &console.home, &filter, 0)? {
            let narrative = narratives::named(db, "nid", info.id.as_str())?;
            found.push((signs.state(db, &console.brane, &narrative)?, narrative));
        }
        found.sort_by_key(|(state, _)| *state);
        Ok(found)
    };
    Ok(Listed {
        running: with_status(Status::Active, 0, if listing.offset.is_none() { usize::MAX } else { 0 })?,
        ended: with_status(Status::Ended, listing.offset.unwrap_or(0) as usize, PAGE + 1)?,
        imported: branes::ids(db)?.into_iter().skip(1).collect(),
    })
}

fn list(console: &Console, listing: Listing) -> Result<Page> {
    let signs = Signs::read(console)?;
    let Listed { running, mut ended, imported } =
        console.brane.store.peek(|db| read(db, console, &signs, &listing))?.unwrap_or_default();
    let address = |listing: Listing| with_query("/narratives", listing);
    let offset = Some(listing.offset.unwrap_or(0).saturating_add(PAGE as u32));
    let next = (ended.len() > PAGE).then(|| address(Listing { offset, ..listing.clone() }));
    ended.truncate(PAGE);
    let own = [("Recent".to_owned(), None, None), ("With archived".into(), None, Some(true))];
    let views = own.into_iter().chain(imported.into_iter().map(|brane| (brane.clone(), Some(brane), Some(true))));
    let views = views.map(|(name, brane, archived)| {
        let is_current = (&brane, archived) == (&listing.brane, listing.archived);
        (name, address(Listing { brane, archived, offset: None }), is_current)
    });
    let folds = running.iter().chain(&ended).filter_map(|(_, narrative)| narrative.fold.as_deref());
    let now = Stamp::now();
    let body = html! {
        (heading("Narratives", "Each session of an agent, and all that it has told.", launch::form(folds)))
        (chips("Which narratives", views))
        @if running.is_empty() && ended.is_empty() {
            (empty("No narratives yet", html! { "Open Claude Code, Gemini CLI or Codex, or start an agent here." }))
        }
        @for (title, rows) in [("Running", &running), ("Ended", &ended)] {
            @if !rows.is_empty() {
                section id=(title) {
                    h2.label { (title) }
                    div.panel.rows { @for (state, narrative) in rows { (row(narrative, *state, now)) } }
                }
            }
        }
        (older(next))
    };
    Ok(Page { section: Section::Narratives, title: "Narratives".into(), live: &[Topic::Brane, Topic::Ledger], body })
}

/// Imported titles and summaries have passed no check.
fn summary(narrative: &Narrative) -> Option<String> {
    narrative.summary.as_ref().or(narrative.title.as_ref()).map(|text| one_line(&clip(text, 500)))
}

fn row(narrative: &Narrative, state: State, now: Stamp) -> Markup {
    html! {
        a.narrative id=(narrative.id) href=(addresses::chat(&narrative.id, None)) {
            (avatar(narrative.id.as_str()))
            div {
                p { (summary(narrative).unwrap_or_else(|| "No summary yet".into())) }
                p.meta { code { (narrative.id) } (facts(narrative)) (ago(Stamp(narrative.last_activity), now)) }
            }
            @if state < State::Running { (state) }
        }
    }
}

fn facts(narrative: &Narrative) -> Markup {
    html! {
        @if let Some(fold) = &narrative.fold { span title=(fold) { (base_name(fold)) } }
        span { (narrative.role) }
        span { (narrative.last_seq) @if narrative.last_seq == 1 { " event" } @else { " events" } }
        @if narrative.archived { span { "archived" } }
    }
}

/// The top of the chat, or of the files.
pub fn masthead(narrative: &Narrative, state: State, in_files: bool) -> Markup {
    let chat = addresses::chat(&narrative.id, None);
    html! {
        header #masthead .masthead {
            div.who {
                (avatar(narrative.id.as_str()))
                div {
                    h1 { (narrative.id) }
                    p.meta {
                        @if state == State::Asking { a href="/" title="See what it asks" { (state) } } @else { (state) }
                        (facts(narrative))
                    }
                }
                @if state == State::Ended {
                    form.actions method="post" action={ (chat) "/revive" } {
                        button.quiet formaction={ (chat) "/archive" } name="archived" value=(!narrative.archived) {
                            @if narrative.archived { "Unarchive" } @else { "Archive" }
                        }
                        button { "Revive" }
                    }
                }
            }
            @if let Some(summary) = summary(narrative) { p.summary title=(summary) { (summary) } }
            (tabs([("Chat", chat.clone(), !in_files), ("Files", addresses::file(&narrative.id, ""), in_files)]))
        }
    }
}

/// The narrative that an address names, and what its agent is doing.
pub fn find(console: &Console, nid: &str) -> Result<(Narrative, State)> {
    let (narrative, signs) = (console.narrative(nid)?, Signs::read(console)?);
    let state = console.brane.store.read(|db| signs.state(db, &console.brane, &narrative))?;
    Ok((narrative, state))
}

#[derive(Deserialize)]
struct Archiving {
    nid: String,
    archived: bool,
}

fn archive(console: &Console, Archiving { nid, archived }: Archiving) -> Result<Done> {
    let nid = console.narrative(&nid)?.id;
    console.brane.store.write(|tx| Ok(narratives::set_archived(tx, &nid, archived)?))?;
    Ok(Done::default())
}
