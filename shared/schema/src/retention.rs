//! Removing history, which only the person can ask for.

use rusqlite::Transaction;

use crate::databases::LEDGER;
use crate::{Config, Result, Stamp, Store, keys};

/// Rows removed in one transaction: few enough that a hook waiting behind it is not kept long.
const BATCH: u32 = 2000;

/// Lifts the append-only triggers while `work` runs.
pub fn erasing<T>(transaction: &Transaction, reason: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    transaction.execute("INSERT INTO erasing VALUES (?)", [reason])?;
    let value = work()?;
    transaction.execute("DELETE FROM erasing", [])?;
    Ok(value)
}

/// Applies `retention.days` to the ledger's database. Each statement deletes at most `?2` rows older than `?1`.
///
/// The usual day's worth is gone when this returns. A backlog is finished in the background, or by a later start.
pub fn prune(ledger: &Store, statements: &'static [&'static str], now: Stamp) -> Result<()> {
    if prune_batch(ledger, statements, now)? {
        let own = Store::new(ledger.home(), &LEDGER);
        std::thread::spawn(move || {
            while prune_batch(&own, statements, now).unwrap_or(false) {
                std::thread::sleep(std::time::Duration::from_millis(20));
            }
        });
    }
    Ok(())
}

/// Returns whether there may be more to remove.
fn prune_batch(ledger: &Store, statements: &[&str], now: Stamp) -> Result<bool> {
    let days = Config::load(ledger).number(&keys::RETENTION_DAYS);
    if days == 0 {
        return Ok(false);
    }
    ledger.write(|transaction| {
        erasing(transaction, "retention", || {
            statements.iter().try_fold(false, |more, statement| {
                Ok(transaction.execute(statement, (now.days_before(days), BATCH))? >= BATCH as usize || more)
            })
        })
    })
}
