//! The desk: cards and questions that agents leave for the person, in a directory that the person offers.
//!
//! A [`Desk`] comes from the configuration, and reads and writes the directory's files in self-expression's format. A
//! card is a folder: [`cards`] lists and arranges them, and [`answer_cards`] makes them from the kit and ages them out.
//! The [`inbox`] is the rows of `questions.json`.
//!
//! Any agent can edit those files, so they prove nothing. Who asked a question and what the person said are kept in the
//! ledger's database by [`answers`], which also holds them for the hook. `tools` is the MCP face. No tool answers,
//! pins or forgets: only the console calls those functions.

pub mod answer_cards;
pub mod answers;
pub mod cards;
mod directory;
pub mod inbox;
mod tools;

use backchannel_schema::{Result, Stamp, keys, retention};
use backchannel_serve::{Context, Server};
pub use directory::Desk;

pub fn server() -> Server {
    Server::new("backchannel-desk", tools::all())
        .documents(backchannel_conventions::references().filter(|document| document.id == "answer-cards"))
        .on_start(prune)
}

/// Applies `retention.days`. The files go first: without its record, an answered question would be open again.
fn prune(context: &Context) -> Result<()> {
    let (config, now) = (context.load_config(), Stamp::now());
    let days = config.number(&keys::RETENTION_DAYS);
    if days == 0 {
        return Ok(());
    }
    if let Ok(desk) = Desk::of(&context.home, &config) {
        answer_cards::prune(&desk, now.days_before(days))?;
        inbox::prune(&desk, now.days_before(days))?;
    }
    retention::prune(&context.ledger, answers::EXPIRED, now)
}
