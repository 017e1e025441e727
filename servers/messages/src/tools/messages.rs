use backchannel_hosts::Evidence;
use backchannel_schema::{Config, Problems, Result, keys};
use backchannel_serve::{Call, Effect, Tool, compact};
use rusqlite::Transaction;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Rows, caller, given, limit, time};
use crate::messages::{self, Audience, Draft, Message, Posted};
use crate::receipts::{self, Reader};
use crate::require;

pub fn tools() -> [Tool; 2] {
    let post = "Leave a message beside your reply. self: for you after compaction or resume. agents: for all who read a \
                box. user: for the person to read later. record: history, for nobody.";
    let read = "Collect your unread self notes, and a box's mail if one is named, oldest first and each once. Reading \
                user mail does not mark it read.";
    [
        Tool::new("post_message", Effect::Adds, post, post_message),
        Tool::new("read_messages", Effect::Adds, read, read_messages),
    ]
    .map(|tool| tool.when(|config: &Config| config.flag(&keys::MESSAGES)))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PostArgs {
    audience: Audience,
    /// 1-2000 characters
    text: String,
    /// A name that the agents share; required for agents
    r#box: Option<String>,
    /// Id of the message answered
    reply_to: Option<i64>,
    /// ISO time, local if no offset; not delivered after it
    expires_utc: Option<String>,
    /// Only on a host without hooks
    session: Option<String>,
}

fn post_message(call: &Call, args: PostArgs) -> Result<String> {
    let config = call.config();
    require(config, &keys::MESSAGES)?;
    let mut problems = Problems::default();
    let expires = time("expiresUtc", &args.expires_utc, &mut problems);
    let PostArgs { audience, reply_to, .. } = args;
    let draft = Draft { audience, text: &args.text, box_name: given(&args.r#box), reply_to, expires };
    call.ledger.write(|ledger| {
        let caller = caller(call, ledger, &args.session)?;
        let Posted { id, uuid } = messages::post(ledger, config, &caller, draft, problems, call.now)?;
        let shared = audience == Audience::Own && caller.evidence == Evidence::Missing;
        let advice =
            "\nYour session is not known, so any unidentified client can collect this. Pass `session` to keep yours.";
        Ok(format!("posted #{id} {uuid}{}", if shared { advice } else { "" }))
    })
}

#[derive(Deserialize, JsonSchema)]
struct ReadArgs {
    audience: Option<Audience>,
    /// Required for agents
    r#box: Option<String>,
    /// Default true; false shows recent history and marks nothing
    ack: Option<bool>,
    /// 1-100 per audience, default 20
    limit: Option<i64>,
    /// History below this id; implies ack false
    before: Option<i64>,
    /// Only on a host without hooks
    session: Option<String>,
}

fn read_messages(call: &Call, args: ReadArgs) -> Result<String> {
    require(call.config(), &keys::MESSAGES)?;
    let mut problems = Problems::default();
    let (box_name, limit) = (given(&args.r#box), limit(args.limit, 100, &mut problems));
    messages::check_box(args.audience.unwrap_or(Audience::Own), box_name, &mut problems);
    problems.add_if(args.ack == Some(true) && args.before.is_some(), "`before` pages history, so it needs `ack` false");
    problems.into_result()?;
    let shelves = match args.audience {
        Some(audience) => vec![(audience, box_name)],
        None => [(Audience::Own, None)].into_iter().chain(box_name.map(|_| (Audience::Agents, box_name))).collect(),
    };
    let collects = args.ack.unwrap_or(args.before.is_none()) && args.audience != Some(Audience::Record);

    let read = |ledger: &Transaction| {
        let actor = caller(call, ledger, &args.session)?.actor;
        let (reader, mut rows, mut more) = (Reader::Model(&actor), Rows::new(), Vec::new());
        for (audience, box_name) in shelves {
            let (shelf, fits) = (reader.shelf(audience, box_name), |message: &Message| rows.add(message));
            let page = match collects {
                true => receipts::collect(ledger, reader, shelf, limit, fits, call.now)?,
                false => messages::history(ledger, shelf, args.before, limit, fits, call.now)?,
            };
            let oldest = page.rows.first().map(|oldest| oldest.id).or(args.before).filter(|_| !collects);
            more.extend(page.more.then(|| match oldest {
                Some(id) => format!("older: call with audience {audience}, before {id}"),
                None if collects && audience != Audience::User => format!("more unread for {audience}: call again"),
                None => format!("more: call with audience {audience}, ack false"),
            }));
        }
        rows.rows.sort_by_key(|row| row["id"].as_i64());
        let reader = json!({ "reader": "model", "session": actor.session, "agentId": actor.agent_id, "promptId": actor.prompt_id });
        let mut reply = json!({ "reader": reader, "messages": rows.rows });
        if !more.is_empty() {
            reply["more"] = json!(more.join("; "));
        }
        Ok(compact(&reply))
    };
    if collects { call.ledger.write(read) } else { call.ledger.read(read) }
}
