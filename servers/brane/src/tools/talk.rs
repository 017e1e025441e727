//! `narrate` and `listen`.

use std::path::PathBuf;
use std::time::Duration;

use backchannel_hosts::launch::longest_wait;
use backchannel_markdown::Warning;
use backchannel_schema::{Result, keys};
use backchannel_serve::Call;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::agent::{Agent, Running};
use super::loose::{self, Bound, Loose, Several};
use crate::cursors::{self, Cursor, Range, Span};
use crate::listening::{self, Waited};
use crate::mentions::{self, Listing};
use crate::post::{self, Author, Message};
use crate::reading::{self, MOST_EVENTS, Page, ROOM, Request, USUAL_LIMIT};
use crate::{Nid, narratives, payloads};

#[derive(Deserialize, JsonSchema)]
pub struct NarrateArgs {
    /// Up to 100,000 characters
    say: String,
    /// Narrative to signal; default your own
    nid: Option<String>,
    /// Cites: seq or "nid:seq"
    #[serde(default)]
    #[schemars(schema_with = "loose::references")]
    re: Several<Value>,
    meta: Option<Loose<Meta>>,
    /// Files to attach, in the project or temp dir
    #[serde(default)]
    payloads: Several<PathBuf>,
    /// Post nothing if it would not render
    strict: Option<Loose<bool>>,
    /// Then wait as listen does
    wait: Option<Loose<bool>>,
    /// With before, tail and limit: which events to return, as in listen
    #[serde(default, alias = "heard")]
    after: Bound,
    #[serde(default)]
    before: Bound,
    #[serde(default)]
    tail: Bound,
    limit: Option<Loose<usize>>,
}

#[derive(Deserialize, JsonSchema)]
struct Meta {
    /// Your task and its state
    summary: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct ListenArgs {
    /// Your seq, or {"self"|nid: seq}; pass the last reply's next
    #[serde(default, alias = "heard")]
    after: Bound,
    /// Only seqs below it
    #[serde(default)]
    before: Bound,
    /// Only the last n
    #[serde(default)]
    tail: Bound,
    /// Default 100
    limit: Option<Loose<usize>>,
    /// Default true
    wait: Option<Loose<bool>>,
    /// Wait at most this long
    timeout_ms: Option<Loose<u64>>,
    /// Replay recent ones, or drop unread ones
    mentions: Option<MentionsMode>,
    /// From a cut event's rest
    offset: Option<Loose<usize>>,
}

backchannel_schema::vocabulary! {
    MentionsMode { All = "all", Dismiss = "dismiss" }
}

#[derive(Serialize)]
struct Narrated {
    nid: Nid,
    seq: i64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    payloads: Vec<PathBuf>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<Warning>,
    #[serde(skip_serializing_if = "Option::is_none")]
    wait_ignored: Option<&'static str>,
}

#[derive(Serialize)]
struct Reply<Head> {
    #[serde(flatten)]
    head: Head,
    #[serde(flatten)]
    page: Page,
    #[serde(flatten)]
    waited: Option<Waited>,
}

fn request(call: &Call, agent: &Agent, bounds: [&Bound; 3], limit: Option<Loose<usize>>) -> Result<Request> {
    let [after, before, tail] = bounds.map(|bound| &bound.0);
    Ok(Request {
        reader: agent.nid.clone(),
        cursors: cursors::parse(&agent.nid, after, before, tail)?,
        limit: match limit {
            None => USUAL_LIMIT,
            Some(Loose(0)) => MOST_EVENTS,
            Some(Loose(limit)) => limit.min(MOST_EVENTS),
        },
        room: ROOM,
        offset: 0,
        posted: None,
        listing: (!agent.is_subagent()).then_some(Listing::Unsettled),
        receipt_limit: call.config().number(&keys::MENTIONS_RECEIPT_LIMIT) as usize,
    })
}

/// Reads, waiting up to `wait` if there is one.
fn hand(running: &Running, call: &Call, request: &Request, wait: Option<Duration>) -> Result<(Page, Option<Waited>)> {
    let brane = &running.brane;
    let (page, waited) = match wait {
        Some(wait) => listening::wait(brane, request, wait, &call.cancel).map(|(page, waited)| (page, Some(waited)))?,
        None => (brane.store.read(|db| reading::read(db, brane.home(), request))?, None),
    };
    running.deliver(call, &page.delivery);
    Ok((page, waited))
}

pub fn narrate(running: &Running, call: &Call, args: NarrateArgs) -> Result<String> {
    let agent = running.agent(call)?;
    let mut request = request(call, &agent, [&args.after, &args.before, &args.tail], args.limit)?;
    let to = match args.nid.as_deref().filter(|nid| !nid.is_empty()) {
        None => None,
        Some(cursors::SELF) => Some(agent.nid.clone()),
        Some(nid) => Some(running.brane.store.read(|db| narratives::named(db, "nid", nid))?.id),
    };
    let message = Message {
        to: to.as_ref(),
        text: &args.say,
        re: &args.re.0,
        summary: args.meta.as_ref().and_then(|meta| meta.0.summary.as_deref()),
        payloads: payloads::open(&args.payloads.0, |path| agent.caller.project.reach("payloads", path))?,
        strict: args.strict.unwrap_or_default().0,
        ignore_mentions: !call.config().flag(&keys::MENTIONS),
        relayed: false,
    };
    let author = if agent.is_subagent() { Author::Subagent(&agent.nid) } else { Author::Agent(&agent.nid) };
    let post::Posted { nid, seq, warnings, payloads } = post::post(&running.brane, author, message, call.now.0)?;

    let asked_to_wait = args.wait.unwrap_or_default().0;
    let is_history =
        |cursor: &Cursor| matches!(cursor.span, Span::Range(Range { tail: Some(_), .. })) || cursor.is_closed();
    let wait_ignored = (asked_to_wait && request.cursors.iter().any(is_history))
        .then_some("`before` and `tail` read history, so there was no wait");
    let wait = (asked_to_wait && wait_ignored.is_none()).then(|| longest_wait(agent.caller.known_host()));
    if wait.is_some() && nid != agent.nid && request.cursors[0].span == Span::Unread {
        // The answer to a signal may be narrated where the signal is.
        request.cursors.push(Cursor::after(&nid, seq));
    }
    request.posted = Some((nid.clone(), seq));
    let head = Narrated { nid, seq, payloads, warnings, wait_ignored };
    request.room = ROOM.saturating_sub(json!(head).to_string().len());
    Ok(match hand(running, call, &request, wait) {
        Ok((page, waited)) => json!(Reply { head, page, waited }),
        // An error would have the agent post it again.
        Err(error) => json!({ "nid": head.nid, "seq": seq, "listen_failed": error.to_string() }),
    }
    .to_string())
}

pub fn listen(running: &Running, call: &Call, args: ListenArgs) -> Result<String> {
    let agent = running.agent(call)?;
    let mut request = request(call, &agent, [&args.after, &args.before, &args.tail], args.limit)?;
    request.offset = args.offset.unwrap_or_default().0;
    let mut head = serde_json::Map::new();
    match args.mentions.filter(|_| !agent.is_subagent()) {
        Some(MentionsMode::All) => request.listing = Some(Listing::Recent),
        Some(MentionsMode::Dismiss) => {
            let dismissed = running.brane.store.write(|tx| Ok(mentions::dismiss(tx, &agent.nid, call.now.0)?))?;
            head.insert("dismissed".to_owned(), dismissed.into());
        }
        None => {}
    }
    let waits = args.wait.is_none_or(|wait| wait.0)
        && args.mentions.is_none()
        && !request.cursors.iter().any(Cursor::is_closed);
    let asked = args.timeout_ms.map_or(Duration::MAX, |millis| Duration::from_millis(millis.0));
    let wait = waits.then(|| asked.min(longest_wait(agent.caller.known_host())));
    let (page, waited) = hand(running, call, &request, wait)?;
    let waited = waited.or(Some(Waited { waited_ms: 0, timed_out: false }));
    Ok(json!(Reply { head, page, waited }).to_string())
}
