//! Whether the person is around.

use backchannel_schema::{Config, Store, keys, turns};
use rusqlite::{Connection, Result, Transaction};
use serde::Serialize;

use crate::{Brane, Millis};

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Presence {
    pub active: bool,
    /// The flag that `backchannel away` sets.
    pub away: bool,
    /// Since the last prompt or signal, if there has been one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idle_ms: Option<Millis>,
    pub operator_idle_ms: Millis,
    pub grace_period_ms: Millis,
}

/// From the prompts typed in any host, which `ledger` knows of, and from signals and the away flag.
pub fn presence(brane: &Brane, ledger: &Store, config: &Config, now: Millis) -> backchannel_schema::Result<Presence> {
    let last_prompt = ledger.peek(|ledger| turns::last_typed(ledger))?.flatten().map(|typed| typed.0);
    brane.store.read(|db| Ok(judge(db, last_prompt, config, now)?))
}

fn judge(db: &Connection, last_prompt: Option<Millis>, config: &Config, now: Millis) -> Result<Presence> {
    let (away_since, last_signal): (Option<Millis>, Option<Millis>) = db
        .prepare_cached("SELECT away_since, last_signal FROM operator")?
        .query_row([], |row| Ok((row.get(0)?, row.get(1)?)))?;
    let last_seen = last_prompt.max(last_signal);
    let idle_ms = last_seen.map(|seen| (now - seen).max(0));
    let operator_idle_ms = config.number(&keys::KEEPER_IDLE_MS);
    Ok(Presence {
        // Someone who types after saying that they are away is here, whatever the flag says.
        active: last_seen > away_since && idle_ms.is_some_and(|idle| idle < operator_idle_ms),
        away: away_since.is_some(),
        idle_ms,
        operator_idle_ms,
        grace_period_ms: config.number(&keys::KEEPER_GRACE_MS),
    })
}

pub(crate) fn note_signal(tx: &Transaction, now: Millis) -> Result<()> {
    tx.prepare_cached("UPDATE operator SET last_signal = ?")?.execute([now]).map(drop)
}

/// Coming back counts as a sign of presence.
pub fn set_away(tx: &Transaction, away: bool, now: Millis) -> Result<()> {
    tx.execute("UPDATE operator SET away_since = ?", [away.then_some(now)])?;
    if away { Ok(()) } else { note_signal(tx, now) }
}
