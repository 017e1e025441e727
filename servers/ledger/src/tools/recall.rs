use backchannel_hosts::{Caller, Evidence};
use backchannel_schema::vocabulary::Channel;
use backchannel_schema::{Result, Stamp, refuse};
use backchannel_serve::{Call, Effect, REPLY_LIMIT, Tool, compact};
use backchannel_text::clip;
use rusqlite::Connection;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::recall::{self, Filter};
use crate::{forecasts, recaps, retractions, signatures};

/// The register and the due forecasts show this much of each text, so that they leave room for a page.
const SIDE_TEXT: usize = 240;

pub fn tools() -> Vec<Tool> {
    let about =
        "Read the newest ledger entries, with ids, standing (stands, amended, retracted) and how each anchor has aged.";
    vec![Tool::new("recall", Effect::Reads, about, recall)]
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// A channel of express
    #[schemars(with = "Option<String>")]
    channel: Option<Channel>,
    session: Option<String>,
    /// A project's name
    project: Option<String>,
    /// ISO date or time, or an age like 3d
    since: Option<String>,
    until: Option<String>,
    /// All must appear
    words: Option<String>,
    /// 1-100, default 10
    limit: Option<u32>,
    /// For the next page: `next.before` of the last reply
    before: Option<i64>,
    /// Add the register of withdrawn claims
    retractions: Option<bool>,
    /// Add the calibration and the forecasts that are due
    #[serde(alias = "calibration")]
    forecasts: Option<bool>,
    /// Only the recap of a cleared session
    recap: Option<bool>,
}

fn recall(call: &Call, args: Args) -> Result<String> {
    if args.recap == Some(true) {
        let held = call.ledger.read(|ledger| recaps::held(ledger, call.caller_in(ledger)?.session()))?;
        return Ok(held.unwrap_or_else(|| "no recap is held for this session; only /clear leaves one".into()));
    }
    let limit = args.limit.unwrap_or(10);
    if !(1..=100).contains(&limit) {
        refuse!("`limit` is {limit}; give 1 to 100, and page with `before`");
    }
    let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
    let filter = Filter {
        channel: args.channel,
        session: given(args.session),
        project: given(args.project),
        since: given(args.since).map(|text| Stamp::parse_since("since", &text, call.now)).transpose()?,
        until: given(args.until).map(|text| Stamp::parse_until("until", &text, call.now)).transpose()?,
        words: args.words,
        before: args.before,
    };
    call.ledger.read(|ledger| {
        let caller = call.caller_in(ledger)?.claiming(ledger, filter.session.as_deref(), None)?;
        let mut reply = json!({ "context": context(&caller), "previous": previous(ledger, &caller)?, "recent": [] });
        if args.retractions == Some(true) {
            reply["retractions"] = clipped(json!(retractions::register(ledger, &filter)?), SIDE_TEXT);
        }
        if args.forecasts == Some(true) {
            reply["forecasts"] = clipped(json!(forecasts::report(ledger, &filter, call.now)?), SIDE_TEXT / 2);
        }
        let page = recall::page(ledger, &filter, limit as usize, Some(&caller))?;
        let mut room = REPLY_LIMIT.saturating_sub(compact(&reply).chars().count() + 100);
        let mut rows = Vec::new();
        for entry in page.entries.iter().rev() {
            let row = clipped(json!(entry), 2000);
            let size = row.to_string().chars().count() + 1;
            if size > room && !rows.is_empty() {
                break;
            }
            room = room.saturating_sub(size);
            rows.push(row);
        }
        rows.reverse();
        if page.more || rows.len() < page.entries.len() {
            reply["next"] = json!({ "before": rows[0]["id"] });
        }
        reply["recent"] = json!(rows);
        Ok(compact(&reply))
    })
}

fn context(caller: &Caller) -> Value {
    match (&caller.turn, caller.evidence) {
        (Some(turn), _) => json!(turn),
        (None, Evidence::Missing) => {
            json!("unknown — no hook has reported a turn here, and begin_turn has not been called")
        }
        (None, _) => json!(format!(
            "unknown — this turn of session {} was not recorded by a hook or begin_turn",
            caller.session()
        )),
    }
}

fn previous(ledger: &Connection, caller: &Caller) -> Result<Value> {
    if caller.evidence == Evidence::Missing {
        return Ok(json!("unknown — with no session known, no earlier signature was looked for"));
    }
    let found = recall::load(ledger, signatures::previous(ledger, caller.session())?.as_slice(), Some(caller))?;
    Ok(json!(found.first().map(|entry| json!({
        "id": entry.id, "face": entry.face, "context_emoji": entry.context_emoji, "stem": entry.stem, "delta": entry.delta,
        "uncertain": entry.uncertain, "ts_utc": Stamp::from(entry.at),
    }))))
}

/// `value` with each text cut to `limit` characters, and no null fields.
fn clipped(value: Value, limit: usize) -> Value {
    match value {
        Value::String(text) if text.len() > limit => json!(clip(&text, limit)),
        Value::Array(items) => items.into_iter().map(|item| clipped(item, limit)).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .filter(|(_, field)| !field.is_null())
            .map(|(key, field)| (key, clipped(field, limit)))
            .collect(),
        other => other,
    }
}
