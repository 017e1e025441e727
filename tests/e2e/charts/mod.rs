mod checklists;
mod documents;
mod gate;
mod history;
mod tools;

use backchannel_testkit::{Agent, Mcp};
use serde_json::json;

const RIGHT: &str = "**Plan**\n\n```\n- ✅ design\n- ⏳ build\n\n1/1/0 items (50%) █████░░░░░  ✅ 1  ⏳ 1\n```";

fn in_a_turn(mut agent: Agent) -> Agent {
    agent.start("startup");
    agent.prompt("go");
    agent
}

/// Logs a checklist that is `percent` done, and returns the entry's id.
fn log(ledger: &mut Mcp, key: &str, percent: u32) -> i64 {
    let block = format!("{percent}/{}/0 items ({percent}%)", 100 - percent);
    ledger.call("log_checklist", json!({ "block": block, "title": "Plan", "seriesKey": key })).id()
}

/// Retracts an entry, and returns the retraction's id.
fn retract(ledger: &mut Mcp, id: i64) -> i64 {
    let link = json!({ "channel": "divergence", "text": "not so", "correctsId": id, "correctsKind": "retracts" });
    ledger.call("express", link).id()
}
