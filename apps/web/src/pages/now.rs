//! The first page: what `backchannel status` shows, with a form to answer each need.

use backchannel_brane_server::post::Author;
use backchannel_hosts::Host;
use backchannel_html::unmarked;
use backchannel_ledger_server::needs::Need;
use backchannel_messages_server::wording::counted;
use backchannel_overview::answers;
use backchannel_overview::status::{self, Question, Session, State, Status};
use backchannel_schema::{Result, Stamp};
use backchannel_text::short_session;
use maud::{Markup, html};
use serde::Deserialize;

use crate::addresses;
use crate::console::Console;
use crate::layout::{Page, Section};
use crate::live::Topic;
use crate::routing::{Done, Nothing, Routes, get, post};
use crate::widgets::{ago, avatar, empty, heading, with_code};

const MOST_RESERVATIONS: usize = 5;

pub fn routes() -> Routes {
    Routes::new().route("/", get(show)).route("/needs/{id}", post(answer))
}

fn show(console: &Console, _: Nothing) -> Result<Page> {
    let now = Stamp::now();
    let Status { sessions, left_open, questions, unread_mail, problems } =
        status::read(&console.ledger, &console.brane, now)?;
    let waiting = sessions.iter().filter(|session| session.needs_person()).count();
    let lede = match (sessions.len(), waiting) {
        (0, _) => "No session is open.".to_owned(),
        (1, 0) => "One session is open, and it needs nothing from you.".into(),
        (1, _) => "One session is open, and it needs you.".into(),
        (open, 0) => format!("{open} sessions are open, and none needs you."),
        (open, 1) => format!("{open} sessions are open, and one needs you."),
        (open, waiting) => format!("{open} sessions are open, and {waiting} need you."),
    };
    let mail = html! { @if unread_mail > 0 { a.button href="/messages" { "Mail" span.badge.accent { (counted(unread_mail)) " unread" } } } };
    let body = html! {
        (heading("Now", &lede, mail))
        @for problem in &problems { p.callout.warn { (with_code(problem)) } }
        div #sessions .stack {
            @if sessions.is_empty() {
                (empty("All is quiet", html! {
                    "A session of Claude Code, Gemini CLI or Codex appears here as it opens. If one is missing, run "
                    code { "backchannel doctor" } "."
                }))
            }
            @for session in &sessions { (card(session, now)) }
        }
        @if !left_open.is_empty() || !questions.is_empty() {
            section #left-open {
                h2.label { "Left open" }
                div.stack {
                    @for need in &left_open { (need_form(need, need.project.as_deref(), now)) }
                    @for asked in &questions { (question(asked)) }
                }
            }
        }
    };
    let title = if waiting > 0 { format!("({waiting}) Now") } else { "Now".into() };
    Ok(Page { section: Section::Now, title, live: &[Topic::Brane, Topic::Ledger, Topic::Desk], body })
}

fn card(session: &Session, now: Stamp) -> Markup {
    let host = session.host.parse::<Host>().map_or(session.host.as_str(), |host| host.title());
    let (tone, state) = match session.state {
        State::Waiting => ("bad", "Needs permission"),
        State::Working => ("good", "Working"),
        State::Idle => ("", "Idle"),
        State::Connected => ("", "Connected"),
    };
    html! {
        article.panel.session id={ "session-" (session.session) } {
            header {
                (avatar(session.narrative.as_ref().map_or(session.host.as_str(), |nid| nid.as_str())))
                div {
                    h2 {
                        (session.project.as_deref().unwrap_or(host))
                        @if let Some(branch) = &session.branch { " " code { (branch) } }
                    }
                    p.meta {
                        span { (host) }
                        @match &session.narrative {
                            Some(nid) => a.link href=(addresses::chat(nid, None)) { (nid) },
                            None => span { (short_session(&session.session)) },
                        }
                        @if session.headless { span { "headless" } }
                        (ago(session.since, now))
                    }
                }
                span.badge.state.(tone) { (state) }
            }
            @if let Some(summary) = &session.summary { p { (summary) } }
            @if let Some(signature) = &session.signature {
                a.signature href=(addresses::entry(signature.id)) { (signature.text) }
            }
            @if !session.reservations.is_empty() {
                p.meta {
                    "Has reserved"
                    @for held in session.reservations.iter().take(MOST_RESERVATIONS) {
                        code title=[&held.reason] { (held.path.as_str()) }
                    }
                    @if session.reservations.len() > MOST_RESERVATIONS {
                        "and " (session.reservations.len() - MOST_RESERVATIONS) " more"
                    }
                }
            }
            @if session.state == State::Waiting {
                p.callout.bad { "Its terminal is asking whether it may use " code { (session.tool.as_deref().unwrap_or("a tool")) } "." }
            }
            @for need in &session.needs { (need_form(need, None, now)) }
            @for asked in &session.questions { (question(asked)) }
            @for answer in &session.undelivered {
                p.meta { "The answer to #" (answer.need.id) " is on its way: " (answer.text) }
            }
        }
    }
}

fn need_form(need: &Need, project: Option<&str>, now: Stamp) -> Markup {
    html! {
        form.need id={ "need-" (need.id) } method="post" action={ "/needs/" (need.id) } {
            p.meta { strong { "Needs you" } span { "#" (need.id) } @if let Some(name) = project { span { (name) } } (ago(need.at, now)) }
            label for={ "answer-" (need.id) } { (need.text) }
            div.filters {
                input id={ "answer-" (need.id) } name="text" required autocomplete="off" placeholder="Your answer";
                button.primary { "Answer" }
            }
        }
    }
}

fn question(question: &Question) -> Markup {
    html! { a.need href="/desk" { p.meta { strong { "Asks on the desk" } } p { (unmarked(&question.text)) } } }
}

#[derive(Deserialize)]
struct Answering {
    id: i64,
    #[serde(default)]
    text: String,
}

fn answer(console: &Console, Answering { id, text }: Answering) -> Result<Done> {
    let answered = answers::answer(&console.ledger, &console.brane, Author::PersonInConsole, id, &text, Stamp::now())?;
    Ok(Done::say(answered.delivery.explain()))
}
