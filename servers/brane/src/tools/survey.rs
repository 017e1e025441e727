//! The tools that tell of agents, narratives and protocols, and `revive`.

use backchannel_hosts::Host;
use backchannel_schema::{Result, Stamp, keys, refuse};
use backchannel_serve::Call;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::agent::Running;
use super::loose::{Loose, Several};
use super::replies::{fitting, reply};
use crate::activity::{self, Filter, MOST_ENDED_PEERS, Status};
use crate::launching::{self, Revive};
use crate::mentions::{self, Listing};
use crate::post::Author;
use crate::protocols::{self, Layer};
use crate::seats::Active;
use crate::{Nid, branes, narratives, operator};

/// More rows than this never fit one reply.
const MOST_ROWS: usize = 200;

#[derive(Deserialize, JsonSchema)]
pub struct NoArgs {}

#[derive(Deserialize, JsonSchema)]
pub struct WhoamiArgs {
    /// Launch token, if prompted
    token: Option<String>,
}

pub fn whoami(running: &Running, call: &Call, args: WhoamiArgs) -> Result<String> {
    let agent = running.agent_with(call, args.token.as_deref())?;
    let limit = call.config().number(&keys::MENTIONS_RECEIPT_LIMIT) as usize;
    let (own, receipt) = running.brane.store.read(|db| {
        let own = narratives::named(db, "self", agent.nid.as_str())?;
        Ok((own, mentions::receipt(db, &agent.nid, Listing::Recent, limit, &[])?))
    })?;
    Ok(reply(json!({
        "narrative_id": own.id,
        "brane_id": own.brane,
        "fold_dir": agent.caller.project.repository.to_string_lossy(),
        "agent_type": own.agent_type,
        "role": own.role,
        "subagent": agent.is_subagent().then_some(true),
        "now": call.now.0,
        "operator": operator::presence(&running.brane, &call.ledger, call.config(), call.now.0)?,
        "mentions": (!receipt.mentions.is_empty()).then_some(receipt.mentions),
        "mentions_pending": receipt.mentions_pending,
    })))
}

#[derive(Deserialize, JsonSchema)]
pub struct PeersArgs {
    include_inactive: Option<Loose<bool>>,
}

pub fn list_peers(running: &Running, call: &Call, args: PeersArgs) -> Result<String> {
    let nid = running.agent(call)?.nid;
    let ended = if args.include_inactive.unwrap_or_default().0 { MOST_ENDED_PEERS } else { 0 };
    let mut all = running.brane.store.read(|db| activity::peers(db, &call.home, ended))?;
    let fold = all.iter().position(|peer| peer.nid == nid).and_then(|own| all.remove(own).fold);
    let maybe_more = all.iter().filter(|peer| peer.status == Status::Ended).count() == MOST_ENDED_PEERS;
    let (all, omitted) = fitting(all);
    let (peers, other): (Vec<_>, Vec<_>) = all.into_iter().partition(|peer| peer.fold == fold);
    let more = (maybe_more || omitted.is_some()).then_some("narrative_info pages through the rest");
    Ok(reply(json!({ "fold": fold, "peers": peers, "other": other, "more": more })))
}

#[derive(Deserialize, JsonSchema)]
pub struct InfoArgs {
    #[serde(default)]
    nid: Several<String>,
    /// Like 30m, 2d; default 24h
    since: Option<String>,
    /// Text in title, summary or events
    search: Option<String>,
    status: Option<Status>,
    /// Repository path
    fold: Option<String>,
    archived: Option<Loose<bool>>,
    #[serde(default)]
    brane_ids: Several<String>,
    /// Default 20
    limit: Option<Loose<usize>>,
    offset: Option<Loose<usize>>,
}

pub fn narrative_info(running: &Running, call: &Call, args: InfoArgs) -> Result<String> {
    let agent = running.agent(call)?;
    let (store, now, offset) = (&running.brane.store, call.now.0, args.offset.unwrap_or_default().0);
    let is_browsing = args.nid.0.is_empty();
    let limit = match args.limit {
        None if is_browsing => 20,
        None => 50,
        Some(Loose(0)) => MOST_ROWS,
        Some(Loose(limit)) => limit.min(MOST_ROWS),
    };
    let since = args.since.as_deref().unwrap_or("24h");
    let search = args.search.as_deref().filter(|search| is_browsing && !search.is_empty());
    if search.is_some_and(|search| backchannel_text::exceeds(search, activity::LONGEST_SEARCH)) {
        refuse!("`search` is too long; at most {} characters are accepted", activity::LONGEST_SEARCH);
    }
    // One more than was asked for shows whether there is another page.
    let mut found = if is_browsing {
        let folds =
            args.fold.iter().flat_map(|fold| activity::fold_names(fold, &agent.caller.project.root, call.config()));
        let filter = Filter {
            since: Stamp::parse_since("since", since, call.now)?.0,
            search,
            status: args.status,
            folds: &folds.collect::<Vec<_>>(),
            // Imported narratives are archived, and naming their brane is asking for them.
            archived: args.archived.map_or(!args.brane_ids.0.is_empty(), |archived| archived.0),
            branes: &args.brane_ids.0,
            offset,
            limit: limit + 1,
        };
        store.read(|db| activity::browse(db, &call.home, &filter, now))?
    } else {
        let named =
            args.nid.0.iter().filter_map(|nid| if nid == "self" { Some(agent.nid.clone()) } else { Nid::parse(nid) });
        store.read(|db| activity::details(db, &call.home, named, now, (offset, limit + 1)))?
    };
    let beyond_limit = found.len() > limit;
    found.truncate(limit);
    let (found, omitted) = fitting(found);
    let next_offset = (beyond_limit || omitted.is_some()).then(|| offset + found.len());
    let since = is_browsing.then_some(since);
    Ok(reply(json!({ "narratives": found, "since": since, "search": search, "next_offset": next_offset })))
}

pub fn list_branes(running: &Running, call: &Call, _: NoArgs) -> Result<String> {
    running.agent(call)?;
    let tallies = running.brane.store.read(|db| Ok(branes::list(db, Active::read(db, &call.home)?.iter())?))?;
    let mut listing = json!({ "home": tallies.first().map(|home| &home.id) });
    for tally in tallies {
        listing[&tally.id] = json!(tally);
    }
    Ok(reply(listing))
}

#[derive(Deserialize, JsonSchema)]
pub struct ReviveArgs {
    /// Its nid
    session: String,
    /// Added to its first prompt
    prompt: Option<String>,
    /// Resume without starting a turn
    no_prompt: Option<Loose<bool>>,
    /// Carry on in another host
    agent: Option<Host>,
}

pub fn revive(running: &Running, call: &Call, args: ReviveArgs) -> Result<String> {
    let agent = running.agent(call)?;
    let revive = Revive {
        narrative: &running.brane.store.read(|db| narratives::named(db, "session", &args.session))?,
        host: args.agent,
        prompt: args.prompt.as_deref(),
        no_prompt: args.no_prompt.unwrap_or_default().0,
        by: Author::Agent(&agent.nid),
        fallback_folder: &agent.caller.project.root,
    };
    Ok(json!(launching::revive(&running.brane, &revive, call.config(), call.now.0)?).to_string())
}

pub fn list_protocols(_: &Running, call: &Call, _: NoArgs) -> Result<String> {
    let protocols::Catalogue { protocols, ignored } = protocols::catalogue(&call.home);
    let (protocols, omitted) = fitting(protocols);
    Ok(reply(
        json!({ "protocols": protocols, "ignored": (!ignored.is_empty()).then_some(ignored), "omitted": omitted }),
    ))
}

#[derive(Deserialize, JsonSchema)]
pub struct ProtocolArgs {
    name: String,
    no_prelude: Option<Loose<bool>>,
    /// The person's own, or the built-in
    from: Option<Layer>,
}

pub fn read_protocol(_: &Running, call: &Call, args: ProtocolArgs) -> Result<String> {
    let protocol = protocols::find(&call.home, &args.name, args.from)?;
    let content =
        if args.no_prelude.unwrap_or_default().0 { protocol.text.clone() } else { protocols::with_prelude(&protocol) };
    Ok(reply(json!({ "name": protocol.name, "from": protocol.from, "path": protocol.path, "content": content })))
}
