use backchannel_schema::{Config, Result, refuse, series};
use backchannel_serve::{Call, Effect, REPLY_LIMIT, Tool, compact};
use backchannel_text::one_line;
use rusqlite::Transaction;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Showing, recent};
use crate::entries::{self, Recorded};
use crate::words::Door;

pub fn tools() -> Vec<Tool> {
    let log = "Record a checklist block that has an `S/A/F items (P%)` line. Returns its series' percents. Repeat the \
               same seriesKey on every update.";
    let recall = "Read the newest checklist rows (limit 1-100, default 10), and the percents of seriesKey.";
    vec![
        Tool::new("log_checklist", Effect::Adds, log, log_checklist),
        Tool::new("recall_checklists", Effect::Reads, recall, recall_checklists),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct LogArgs {
    block: String,
    title: String,
    series_key: String,
    project: Option<String>,
    session: Option<String>,
    prompt_id: Option<String>,
}

fn log_checklist(call: &Call, args: LogArgs) -> Result<String> {
    let LogArgs { block, title, series_key: key, project, session, prompt_id } = args;
    let entry = Showing { block, title, series_key: key.clone(), project }.check()?;
    let (Recorded { id, uuid }, percents) = call.ledger.write(|ledger| {
        let caller = call.caller_in(ledger)?.claiming(ledger, session.as_deref(), prompt_id.as_deref())?;
        let recorded = entries::append(ledger, &Config::read(ledger)?, &caller, &entry, Door::Tool, call.now)?;
        Ok((recorded, series::percents(ledger, &key)?))
    })?;
    let percents = percents.iter().map(u8::to_string).collect::<Vec<_>>().join(" ");
    Ok(format!("[{}] recorded #{id} {uuid}\nseries '{}': {percents}", call.now.clock(), one_line(&key)))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RecallArgs {
    series_key: Option<String>,
    limit: Option<u32>,
}

fn recall_checklists(call: &Call, args: RecallArgs) -> Result<String> {
    let limit = args.limit.unwrap_or(10);
    if !(1..=100).contains(&limit) {
        refuse!("`limit` is {limit}; give 1 to 100");
    }
    let key = args.series_key.as_deref();
    let read =
        |ledger: &Transaction| Ok((recent(ledger, limit)?, key.map(|key| series::percents(ledger, key)).transpose()?));
    let (rows, series) = call.ledger.peek(read)?.unwrap_or((Vec::new(), key.map(|_| Vec::new())));

    let mut reply = json!({ "recent": [] });
    if let Some(series) = series {
        reply["series"] = json!(series);
    }
    let mut room = REPLY_LIMIT - reply.to_string().len() - 100;
    let fits = |row: &&_| room.checked_sub(json!(row).to_string().len() + 1).map(|left| room = left).is_some();
    let left_out = rows.len() - rows.iter().rev().take_while(fits).count();
    reply["recent"] = json!(rows[left_out..]);
    if left_out > 0 {
        reply["more"] = json!(format!("{left_out} older rows did not fit; page with `recall`, channel checklist"));
    }
    Ok(compact(&reply))
}
