//! The MCP face of memory.

use std::sync::{Arc, OnceLock};

use backchannel_brane_server::activity;
use backchannel_brane_server::tools::loose::{Loose, Several};
use backchannel_brane_server::tools::replies::{fitting, reply};
use backchannel_schema::databases::SEARCH;
use backchannel_schema::{Result, Stamp, keys, refuse};
use backchannel_serve::{Call, Context, Effect, REPLY_LIMIT, Server, Tool};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::search::Request;
use crate::wiki::{Order, Reach, Selection, Viewpoint};
use crate::{Index, Memory};

/// What the model's download heeds, for a host that passes on only the variables it is told to.
const DOWNLOAD_VARIABLES: &[&str] = &[
    "HF_ENDPOINT",
    "HF_HUB_OFFLINE",
    "HTTPS_PROXY",
    "https_proxy",
    "ALL_PROXY",
    "NO_PROXY",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
];
const MOST_IGNORED: usize = 5;

/// Brane's server, with the tools of memory.
pub fn server() -> Server {
    let memory = Arc::default();
    let mut server = backchannel_brane_server::tools::server();
    server.tools.extend([
        tool(
            &memory,
            "narrative_search",
            search,
            "Search past conversations, the ledger and the wiki. Cite narrative_id:seq; listen reads on.",
        )
        .waiting(),
        tool(&memory, "list_wiki", list_wiki, "List wiki pages: this project's wiki/, and the conventions."),
        tool(&memory, "read_wiki", read_wiki, "Read a wiki page or section."),
        tool(&memory, "search_wiki", search_wiki, "Search wiki sections.").waiting(),
    ]);
    server.variables(DOWNLOAD_VARIABLES).on_start(follow_pruning)
}

/// Brane has just applied `retention.days`, and there may never be another search to pass that on to the index.
fn follow_pruning(context: &Context) -> Result<()> {
    if context.home.join(SEARCH.file).exists() && context.load_config().number(&keys::RETENTION_DAYS) > 0 {
        let home = context.home.clone();
        std::thread::spawn(move || Index::forget(&home, &[], &[]).inspect_err(|error| eprintln!("{error}")));
    }
    Ok(())
}

fn tool<Args: DeserializeOwned + JsonSchema + 'static>(
    memory: &Arc<OnceLock<Memory>>,
    name: &'static str,
    run: fn(&Memory, &Call, Args) -> Result<String>,
    description: &'static str,
) -> Tool {
    let memory = memory.clone();
    let run = move |call: &Call, args| run(memory.get_or_init(|| Memory::new(&call.home)), call, args);
    Tool::new(name, Effect::Reads, description, run)
}

fn limit(given: Option<Loose<usize>>) -> Result<usize> {
    match given {
        Some(Loose(0)) => refuse!("`limit` is 0; give 1 to {}", crate::search::MOST_RESULTS),
        given => Ok(given.map_or(10, |limit| limit.0)),
    }
}

/// `found` as JSON. While that is too long, `shed` takes off the worst result.
fn within_limit<T: Serialize>(mut found: T, shed: impl Fn(&mut T) -> bool) -> String {
    let mut omitted = 0;
    loop {
        let mut value = json!(found);
        value["omitted"] = json!((omitted > 0).then(|| format!("{omitted} more did not fit; narrow the search")));
        let text = reply(value);
        if text.len() < REPLY_LIMIT || !shed(&mut found) {
            return text;
        }
        omitted += 1;
    }
}

#[derive(Deserialize, JsonSchema)]
struct SearchArgs {
    /// Words or a question. A "quoted phrase" is required
    query: String,
    /// Default 10
    limit: Option<Loose<usize>>,
    /// Default: home. Or all
    #[serde(default)]
    brane_ids: Several<String>,
    /// Repository path; . for yours
    fold: Option<String>,
    /// human, agent, an agent type or a narrative id
    author: Option<String>,
    /// A date, or like 2d
    since: Option<String>,
    until: Option<String>,
}

fn search(memory: &Memory, call: &Call, args: SearchArgs) -> Result<String> {
    let (project, config) = (call.caller()?.project, call.config());
    let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
    let folds = given(args.fold).map_or_else(Vec::new, |fold| activity::fold_names(&fold, &project.root, config));
    let request = Request {
        query: &args.query,
        limit: limit(args.limit)?,
        branes: &args.brane_ids.0,
        folds: &folds,
        author: args.author.as_deref(),
        since: given(args.since).map(|text| Stamp::parse_since("since", &text, call.now)).transpose()?,
        until: given(args.until).map(|text| Stamp::parse_until("until", &text, call.now)).transpose()?,
        viewpoint: Viewpoint::Project(&project),
    };
    Ok(within_limit(memory.search(&request, config, call.now)?, |found| found.results.pop().is_some()))
}

#[derive(Deserialize, JsonSchema)]
struct ListArgs {
    source: Option<String>,
    /// In slug, title, description
    filter: Option<String>,
    order: Option<Order>,
    /// Other projects too
    all: Option<Loose<bool>>,
    offset: Option<Loose<usize>>,
}

fn reach<'a>(
    project: &'a backchannel_hosts::Project,
    source: &'a Option<String>,
    all: Option<Loose<bool>>,
) -> Reach<'a> {
    Reach { viewpoint: Viewpoint::Project(project), source: source.as_deref(), all: all.unwrap_or_default().0 }
}

fn list_wiki(memory: &Memory, call: &Call, args: ListArgs) -> Result<String> {
    let (project, offset) = (call.caller()?.project, args.offset.unwrap_or_default().0);
    let order = args.order.unwrap_or(Order::Slug);
    let mut found = memory.list_wiki(reach(&project, &args.source, args.all), args.filter.as_deref(), order)?;
    let total = found.pages.len();
    let (mut pages, _) = fitting(found.pages.split_off(offset.min(total)));
    let more_ignored = found.ignored.len().checked_sub(MOST_IGNORED).filter(|more| *more > 0);
    found.ignored.truncate(MOST_IGNORED);
    loop {
        let next = offset.saturating_add(pages.len());
        let text = reply(json!({
            "sources": found.sources,
            "pages": pages,
            "next_offset": (next < total).then_some(next),
            "ignored": (!found.ignored.is_empty()).then_some(&found.ignored),
            "more_ignored": more_ignored,
        }));
        if text.len() < REPLY_LIMIT || pages.pop().is_none() {
            return Ok(text);
        }
    }
}

#[derive(Deserialize, JsonSchema)]
struct ReadArgs {
    slug: String,
    source: Option<String>,
    /// One section
    anchor: Option<String>,
    /// 0-10: sections to preview each side
    window: Option<Loose<usize>>,
    /// In chunks, as is limit
    offset: Option<Loose<usize>>,
    limit: Option<Loose<usize>>,
    all: Option<Loose<bool>>,
}

fn read_wiki(memory: &Memory, call: &Call, args: ReadArgs) -> Result<String> {
    let project = call.caller()?.project;
    let selection = Selection {
        anchor: args.anchor.as_deref(),
        window: args.window.map(|window| window.0),
        offset: args.offset.unwrap_or_default().0,
        limit: args.limit.map(|limit| limit.0),
    };
    let reading = memory.read_wiki(reach(&project, &args.source, args.all), &args.slug, selection)?;
    Ok(within_limit(reading, |reading| !std::mem::take(&mut reading.frontmatter).is_empty()))
}

#[derive(Deserialize, JsonSchema)]
struct SearchWikiArgs {
    query: String,
    limit: Option<Loose<usize>>,
    /// Other projects too
    all: Option<Loose<bool>>,
}

fn search_wiki(memory: &Memory, call: &Call, args: SearchWikiArgs) -> Result<String> {
    let project = call.caller()?.project;
    let found = memory.search_wiki(
        reach(&project, &None, args.all),
        &args.query,
        limit(args.limit)?,
        call.config(),
        call.now,
    )?;
    Ok(within_limit(found, |found| {
        let shed = found.results.last_mut().and_then(|page| page.hits.pop());
        found.results.retain(|page| !page.hits.is_empty());
        shed.is_some()
    }))
}
