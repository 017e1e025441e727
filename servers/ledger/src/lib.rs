//! The ledger: what an agent says beside its reply, one append-only row at a time.
//!
//! A [`draft::Draft`] is checked and appended by [`entries`], with an optional anchor from [`anchors`]. [`recall`] reads
//! back the rows that a `query` chooses, by [`word_index`] among other things, with their standing. [`retractions`] and
//! [`forecasts`] are views over the links between them, and [`needs`] knows which needs are open. The hook uses
//! [`briefing`] and [`recaps`] for what it tells the model, and [`signatures`] and [`shown`] to record what the model
//! wrote. `tools` is the MCP face of all this.

pub mod anchors;
pub mod briefing;
pub mod checklists;
pub mod draft;
pub mod entries;
mod fences;
pub mod forecasts;
pub mod history;
pub mod needs;
pub mod onboarding;
mod query;
pub mod recall;
pub mod recaps;
pub mod retractions;
pub mod sharing;
pub mod shown;
pub mod signatures;
mod telling;
mod tools;
pub mod word_index;
pub mod words;

use backchannel_conventions::{CORE, references, skills};
use backchannel_schema::{Config, Stamp, retention};
use backchannel_serve::Server;

const EXPIRED: &[&str] = &[
    "DELETE FROM entries WHERE id IN (SELECT id FROM entries WHERE ts_ms < ?1 ORDER BY ts_ms LIMIT ?2)",
    "DELETE FROM need_outbox WHERE answer_id IN (SELECT id FROM need_answers WHERE ts_ms < ?1 LIMIT ?2)",
    "DELETE FROM need_answers WHERE id IN (SELECT id FROM need_answers WHERE ts_ms < ?1 LIMIT ?2)",
    "DELETE FROM recaps WHERE session IN (SELECT session FROM recaps WHERE ts_ms < ?1 LIMIT ?2)",
    "DELETE FROM turns WHERE id IN (SELECT id FROM turns WHERE ts_ms < ?1 LIMIT ?2)",
    "DELETE FROM sessions WHERE session IN (SELECT session FROM sessions WHERE started_ms < ?1
        AND NOT EXISTS (SELECT 1 FROM turns WHERE turns.session = sessions.session) LIMIT ?2)",
];

pub fn server() -> Server {
    Server::new("backchannel-ledger", tools::all())
        .instructions(instructions)
        .skills(&[CORE, onboarding::ROSTER_SKILL])
        .documents(skills().chain(references()))
        .on_start(|context| retention::prune(&context.ledger, EXPIRED, Stamp::now()))
}

fn instructions(config: &Config) -> String {
    format!(
        "Record needs, doubts and retractions with `express`. If no skill or hook has given you the practice, read the \
         resource backchannel://conventions/{CORE}, and call `begin_turn` each turn.{}",
        onboarding::notice(config)
    )
}
