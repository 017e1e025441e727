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
use backchannel_ledger_server::needs::{self, Answer, Answerer};
use backchannel_schema::{Result, Stamp, Store, refuse, vocabulary};
use rusqlite::Connection;
use serde::Serialize;

use crate::presence::{self, State};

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
    Delivery {
        Delivered = "delivered", Soon = "soon", NextPrompt = "next_prompt", NextListen = "next_listen",
        OnResume = "on_resume",
    }
}

impl Delivery {
    /// A sentence for the person.
    pub fn explain(self) -> &'static str {
        match self {
            Self::Delivered => "The agent has it.",
            Self::Soon => "The agent is working, and gets it at its next tool call or as it stops.",
            Self::NextPrompt => "The agent is idle, and gets it with the next prompt in its session.",
            Self::NextListen => "That client has no hooks, so its agent gets the answer only by calling `listen`.",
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
    let (answer, signal, state) = ledger.write(|ledger| {
        let answer = Answer::check(ledger, id, by, text)?;
        let to = (agent_type(answer.need.host.as_deref()), answer.need.session.as_str());
        // If brane is unusable, the hook still delivers it.
        let signal = relay::send(brane, author, to, &answer.wording(), now.0).unwrap_or_default();
        answer.record(ledger, signal.as_ref().map(|signal| (signal.nid.as_str(), signal.seq)), now)?;
        let seen = presence::live(ledger, now)?.into_iter().find(|seen| seen.session == answer.need.session);
        Ok((answer, signal, seen.map(|seen| seen.state(ledger)).transpose()?))
    })?;
    let delivery = match state {
        _ if signal.map_or(Ok(false), |signal| is_taken(brane, &signal))? => Delivery::Delivered,
        Some((State::Working | State::Waiting, _)) => Delivery::Soon,
        Some((State::Idle, _)) => Delivery::NextPrompt,
        Some((State::Connected, _)) => Delivery::NextListen,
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

/// Takes an answer's signal for the hook. Returns false if `listen` has delivered it. If brane can't say, twice is better
/// than never.
pub fn claim(brane: &Brane, signal: &Option<(String, i64)>) -> bool {
    parsed(signal).is_none_or(|(nid, seq)| relay::claim(brane, &nid, seq).unwrap_or(true))
}

pub(crate) fn undelivered(ledger: &Connection, brane: &Brane, session: &str) -> Result<Vec<Answer>> {
    let was_heard = |(nid, seq)| relay::has_arrived(brane, &nid, seq).unwrap_or(false);
    let waiting = needs::outbox(ledger, session)?.into_iter().filter(|out| !parsed(&out.signal).is_some_and(was_heard));
    Ok(waiting.map(|outgoing| outgoing.answer).collect())
}

fn parsed(signal: &Option<(String, i64)>) -> Option<(Nid, i64)> {
    signal.as_ref().and_then(|(nid, seq)| Some((Nid::parse(nid)?, *seq)))
}

/// What brane calls a host, or any other client.
pub(crate) fn agent_type(host: Option<&str>) -> &'static str {
    host.and_then(|host| host.parse().ok()).map_or(EXTERNAL, Host::as_str)
}
