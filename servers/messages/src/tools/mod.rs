//! The MCP tools.

mod messages;
mod notes;

use backchannel_hosts::Caller;
use backchannel_schema::{Problems, Result, Stamp};
use backchannel_serve::{Call, REPLY_LIMIT, Tool};
use rusqlite::Connection;
use serde::Serialize;
use serde_json::Value;

pub fn all() -> Vec<Tool> {
    messages::tools().into_iter().chain(notes::tools()).collect()
}

fn caller(call: &Call, ledger: &Connection, session: &Option<String>) -> Result<Caller> {
    call.caller_in(ledger)?.claiming(ledger, session.as_deref(), None)
}

/// Models send an empty string for "not given".
fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

fn time(argument: &str, text: &Option<String>, problems: &mut Problems) -> Option<Stamp> {
    Stamp::parse(argument, given(text)?).map_err(|why| problems.add(why.to_string())).ok()
}

fn limit(wanted: Option<i64>, most: i64, problems: &mut Problems) -> usize {
    let limit = wanted.unwrap_or(20);
    problems.add_if(!(1..=most).contains(&limit), &format!("`limit` must be from 1 to {most}"));
    limit as usize
}

/// The rows of one reply, while they fit in it.
struct Rows {
    rows: Vec<Value>,
    room: usize,
}

impl Rows {
    fn new() -> Self {
        // The rest is for what surrounds them.
        Self { rows: Vec::new(), room: REPLY_LIMIT - 3000 }
    }

    /// Adds `row` if it fits or is the first, without the fields that are of no use to a model.
    fn add(&mut self, row: &impl Serialize) -> bool {
        let Value::Object(mut fields) = serde_json::json!(row) else { unreachable!("a row is a struct") };
        fields.retain(|name, value| !value.is_null() && !["uuid", "prompt_id"].contains(&name.as_str()));
        let row = Value::Object(fields);
        let size = row.to_string().encode_utf16().count() + 1;
        let fits = size <= self.room || self.rows.is_empty();
        if fits {
            self.room = self.room.saturating_sub(size);
            self.rows.push(row);
        }
        fits
    }
}
