//! Taking an answer to the agent whose need it was.
//!
//! The answer waits in the ledger for that session's hook. If the session has a narrative, it also goes there as a
//! signal, which wakes a `listen`. Whichever comes first delivers it.

use std::time::{Duration, Instant};

use backchannel_brane_server::agents::EXTERNAL;
use backchannel_brane_server::post::Author;
use backchannel_brane_server::relay::{self, Sent};
use backchannel_brane_server::{Brane, Nid};
use backchannel_hosts::Host;
use backchannel_ledger_server::needs::{self, Answer, Answerer, Outgoing};
use backchannel_schema::{Result, Stamp, Store, refuse, vocabulary};
use rusqlite::Connection;
use serde::Serialize;

use crate::presence;

/// How long to give an agent that is listening to take the answer.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Debug, Serialize)]
pub struct Answered {
    #[serde(flatten)]
    pub answer: Answer,
    pub delivery: Delivery,
}

vocabulary! {
    /// When the agent gets an answer.
    Delivery { Delivered = "delivered", Soon = "soon", NextPrompt = "next_prompt", OnResume = "on_resume" }
}

impl Delivery {
    /// A sentence for the person.
    pub fn explain(self) -> &'static str {
        match self {
            Self::Delivered => "The agent has it.",
            Self::Soon => "The agent is working, and gets it at its next tool call or as it stops.",
            Self::NextPrompt => "The agent is idle, and gets it with the next prompt in its session.",
            Self::OnResume => "That session has ended. It gets the answer if it is resumed.",
        }
    }
}

/// Answers the open need `id`. Only an `author` that is the person is told to the agent as the person.
pub fn answer(ledger: &Store, brane: &Brane, author: Author, id: i64, text: &str, now: Stamp) -> Result<Answered> {
    let by = match author {
        _ if author.is_person() => Answerer::Person,
        Author::Script => Answerer::Script,
        _ => Answerer::Agent,
    };
    if !ledger.path().exists() {
        refuse!("`id`: there is no need #{id}; nothing has been recorded yet");
    }
    // The signal is sent under the ledger's lock, so that two answers at once cannot both go.
    let (answer, signal, seen) = ledger.write(|ledger| {
        let answer = Answer::check(ledger, id, by, text)?;
        let to = (agent_type(answer.need.host.as_deref()), answer.need.session.as_str());
        let signal = relay::send(brane, author, to, &answer.wording(), now.0)?;
        answer.record(ledger, signal.as_ref().map(|signal| (signal.nid.as_str(), signal.seq)), now)?;
        let seen = presence::live(ledger, now)?.into_iter().find(|seen| seen.session == answer.need.session);
        Ok((answer, signal, seen))
    })?;
    let delivery = match seen {
        _ if signal.map_or(Ok(false), |signal| is_taken(brane, &signal))? => Delivery::Delivered,
        Some(seen) if seen.working == Some(true) => Delivery::Soon,
        Some(_) => Delivery::NextPrompt,
        None => Delivery::OnResume,
    };
    Ok(Answered { answer, delivery })
}

fn is_taken(brane: &Brane, signal: &Sent) -> Result<bool> {
    let deadline = Instant::now() + PATIENCE;
    while !relay::has_arrived(brane, &signal.nid, signal.seq)? {
        if !signal.was_awaited || Instant::now() > deadline {
            return Ok(false);
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    Ok(true)
}

/// Whether the hook has anything to [`deliver`]. This only reads, and only the ledger.
pub fn any_waits(ledger: &Store, session: &str) -> Result<bool> {
    Ok(ledger.peek(|ledger| needs::outbox(ledger, session))?.is_some_and(|waiting| !waiting.is_empty()))
}

/// Gives `tell` each answer that waits for `session` and that `fits`, unless `listen` has delivered it.
pub fn deliver<To>(
    ledger: &Store,
    brane: &Brane,
    session: &str,
    to: &mut To,
    fits: impl Fn(&To, &str) -> bool,
    tell: impl Fn(&mut To, &str),
) -> Result<()> {
    // Hooks of parallel tool calls race here, and only the first finds anything.
    ledger.jot(|ledger| {
        for outgoing in needs::outbox(ledger, session)? {
            let line = format!("[backchannel] {}", outgoing.answer.wording());
            if !fits(to, &line) {
                break;
            }
            if signal(&outgoing).map_or(Ok(true), |(nid, seq)| relay::claim(brane, &nid, seq))? {
                tell(to, &line);
            }
            outgoing.settle(ledger)?;
        }
        Ok(())
    })
}

pub(crate) fn undelivered(ledger: &Connection, brane: &Brane, session: &str) -> Result<Vec<Answer>> {
    let mut waiting = Vec::new();
    for outgoing in needs::outbox(ledger, session)? {
        if !signal(&outgoing).map_or(Ok(false), |(nid, seq)| relay::has_arrived(brane, &nid, seq))? {
            waiting.push(outgoing.answer);
        }
    }
    Ok(waiting)
}

fn signal(outgoing: &Outgoing) -> Option<(Nid, i64)> {
    outgoing.signal.as_ref().and_then(|(nid, seq)| Some((Nid::parse(nid)?, *seq)))
}

/// What brane calls a host, or any other client.
pub(crate) fn agent_type(host: Option<&str>) -> &'static str {
    host.and_then(|host| host.parse().ok()).map_or(EXTERNAL, Host::as_str)
}
