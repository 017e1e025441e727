//! The questions, and the one way by which an answer counts as the person's.

use std::cmp::Reverse;

use backchannel_brane_server::agents::EXTERNAL;
use backchannel_brane_server::post::{self, Author, Message};
use backchannel_brane_server::seats::{self, HostKey};
use backchannel_brane_server::{Brane, relay};
use backchannel_desk_server::Desk;
use backchannel_desk_server::answers::{Answer, Asker, LONGEST_ANSWER, Verdict};
use backchannel_desk_server::inbox::{self, Row, State};
use backchannel_hosts::Host;
use backchannel_html::unmarked;
use backchannel_schema::{Result, Stamp, digest};
use backchannel_text::{clip, short_session};
use maud::{Markup, html};
use serde::Deserialize;

use super::desk_of;
use crate::console::Console;
use crate::markdown::{self, Place};
use crate::routing::Done;
use crate::widgets::ago;

const MOST_SETTLED: usize = 20;

pub fn show(console: &Console, desk: &Desk) -> Result<Markup> {
    let rows = console.ledger.read(|db| inbox::rows(desk, db))?;
    let (open, mut settled): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row.is_open());
    settled
        .sort_by_key(|row| Reverse(if let State::Answered(answer) = &row.state { Some(answer.at) } else { row.asked }));
    let now = Stamp::now();
    Ok(html! {
        @if !open.is_empty() {
            section #desk-open {
                h2.label { "Waiting for you" }
                div.panel.rows { @for row in open { (question(console, row, now)) } }
            }
        }
        @if !settled.is_empty() {
            details #desk-settled .desk-fold {
                summary { "Settled lately" }
                div.panel.rows { @for row in settled.iter().take(MOST_SETTLED) { (outcome(row, now)) } }
            }
        }
    })
}

fn question(console: &Console, row: &Row, now: Stamp) -> Markup {
    let action = format!("/desk/questions/{}", row.wording);
    let has_buttons = row.is_task || !row.options.is_empty();
    let place = Place::Loose { id: (digest(&row.wording) >> 1) as i64 };
    html! {
        div.desk-question.desk-stuck[row.is_stuck] id={ "question-" (row.wording) } {
            div {
                (markdown::render(console, place, &row.text))
                p.meta {
                    @if row.is_stuck { span.badge.bad { "stuck" } }
                    @if row.is_task { span.badge.info { "task" } }
                    @match &row.asker {
                        Some(asker) => {
                            @if let Some(project) = &asker.project { strong { (project) } }
                            span { (asker.host.as_deref().unwrap_or("an agent")) }
                            @if asker.has_session() { span { (short_session(&asker.session)) } }
                        }
                        None => span { "written in questions.json" },
                    }
                    @if let Some(asked) = row.asked { (ago(asked, now)) }
                }
            }
            div.desk-replies {
                @if has_buttons {
                    form.actions method="post" action=(action) {
                        @if row.is_task {
                            button name="verdict" value=(Verdict::Next) { "Do it next" }
                            button name="verdict" value=(Verdict::Agents) { "Hand to agents" }
                        }
                        @for option in &row.options { button name="text" value=(option) { (option) } }
                    }
                }
                // A form of its own, or Enter would press the first option.
                form.desk-words method="post" action=(action) {
                    input name="text" required maxlength=(LONGEST_ANSWER) autocomplete="off" aria-label="Your answer"
                        placeholder=(if has_buttons { "Or in your own words" } else { "Your answer" });
                    button { "Send" }
                    button.quiet name="verdict" value=(Verdict::Dismissed) formnovalidate { "Dismiss" }
                }
            }
        }
    }
}

fn outcome(row: &Row, now: Stamp) -> Markup {
    html! {
        div id={ "settled-" (row.wording) } {
            p { (clip(&unmarked(&row.text), 200)) }
            p.meta {
                @match &row.state {
                    State::Answered(answer) => {
                        span.badge.good { "you" }
                        strong { @match answer.verdict {
                            Verdict::Answered => (answer.text.as_deref().unwrap_or_default()),
                            Verdict::Next => "Do it next",
                            Verdict::Agents => "Hand to agents",
                            Verdict::Dismissed => "Dismissed",
                        } }
                        (ago(answer.at, now))
                    }
                    State::Marked(words) => { span.badge.warn { "only the file says so" } span { (words) } }
                    State::Open => {}
                }
            }
        }
    }
}

#[derive(Deserialize)]
pub struct Reply {
    wording: String,
    verdict: Option<Verdict>,
    text: Option<String>,
}

pub fn answer(console: &Console, reply: Reply) -> Result<Done> {
    let (now, mut is_listening) = (Stamp::now(), false);
    let said = (&*reply.wording, reply.verdict.unwrap_or(Verdict::Answered), reply.text.as_deref());
    let pass_on = |asker: &Asker, answer: &Answer| {
        // The hook and `ask` have the answer even if brane's file cannot be written.
        let sent = signal(&console.brane, asker, &answer.wording(), now).ok().flatten();
        is_listening = sent.as_ref().is_some_and(|sent| sent.was_awaited);
        sent.map(|sent| (sent.nid.to_string(), sent.seq))
    };
    let row = inbox::answer(&desk_of(console)?, &console.ledger, said, pass_on, now)?;
    Ok(Done::say(match row.asker {
        _ if is_listening => "Sent. The agent is listening.",
        Some(asker) if asker.has_session() => "Sent. The agent gets it at its next tool call or prompt.",
        Some(_) => "Saved. The agent gets it when it next listens or asks.",
        None => "Saved in questions.json. No session is known to have asked, so none is told.",
    }))
}

/// Writes in the asker's narrative, if it has one, which wakes its `listen`.
fn signal(brane: &Brane, asker: &Asker, text: &str, now: Stamp) -> Result<Option<relay::Sent>> {
    let Some(process) = asker.process else {
        let agent_type = asker.host.as_deref().and_then(|host| host.parse().ok()).map_or(EXTERNAL, Host::as_str);
        return relay::send(brane, Author::PersonInConsole, (agent_type, &asker.session), text, now.0);
    };
    let seated = brane.store.peek(|db| Ok(seats::narrative_on(db, &HostKey::new(Some(process)))?))?;
    let Some(nid) = seated.flatten() else { return Ok(None) };
    let was_awaited = brane.bells.is_watched(&nid);
    let message = Message { to: Some(&nid), text, ignore_mentions: true, ..Message::default() };
    let seq = post::post(brane, Author::PersonInConsole, message, now.0)?.seq;
    Ok(Some(relay::Sent { nid, seq, was_awaited }))
}
