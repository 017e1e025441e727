//! Removing history, which only the person can ask for, by `retention.days`.
//!
//! Each event is first named in `erasures`. That lifts the append-only triggers for it, and tells the search index.

use std::time::Duration;

use backchannel_schema::{Config, Home, Result, Stamp, keys};
use rusqlite::{Connection, Transaction, params};

use crate::seats::Active;
use crate::{Brane, Millis, Nid, events, payloads};

/// Rows removed in one transaction: few enough that a hook waiting behind it is not kept long.
const BATCH: usize = 1000;

/// A number that rises whenever events are redacted or pruned, which is the only way that they change.
pub fn count(db: &Connection) -> Result<i64> {
    Ok(db.prepare_cached("SELECT coalesce(max(id), 0) FROM erasures")?.query_row([], |row| row.get(0))?)
}

/// Applies `retention.days`. The usual day's worth is gone when this returns. A backlog is finished in the background,
/// or by a later start.
pub fn prune(brane: &Brane, config: &Config, now: Stamp) -> Result<()> {
    let days = config.number(&keys::RETENTION_DAYS);
    let batch =
        move |brane: &Brane| brane.store.write(|tx| prune_batch(tx, brane.home(), now.days_before(days).0, now.0));
    if days > 0 && brane.store.path().exists() && batch(brane)? {
        let own = Brane::new(brane.home());
        std::thread::spawn(move || {
            while batch(&own).unwrap_or(false) {
                std::thread::sleep(Duration::from_millis(20));
            }
        });
    }
    Ok(())
}

/// Returns whether there may be more to remove.
fn prune_batch(tx: &Transaction, home: &Home, cutoff: Millis, now: Millis) -> Result<bool> {
    let active = Active::read(tx, home)?;
    let old: Vec<(Nid, Millis)> = tx
        .prepare("SELECT id, last_activity FROM narratives WHERE created_at < ?")?
        .query_map([cutoff], |row| row.try_into())?
        .collect::<rusqlite::Result<_>>()?;
    let mut room = BATCH;
    for (nid, last_activity) in old {
        let found: Vec<_> = tx
            .prepare_cached("SELECT id, payloads FROM events WHERE narrative = ? AND time < ? ORDER BY seq")?
            .query_map(params![nid, cutoff], doomed)?
            .take(room)
            .collect::<rusqlite::Result<_>>()?;
        for (id, files) in &found {
            condemn(tx, home, *id, files, now)?;
            let delete = "DELETE FROM events WHERE id = ? RETURNING seq";
            let seq: i64 = tx.prepare_cached(delete)?.query_row([id], |row| row.get(0))?;
            crate::inbox::take(tx, &nid, seq)?;
        }
        room -= found.len();
        if room == 0 {
            break;
        }
        if last_activity < cutoff && !active.contains(&nid) {
            for table in ["sessions", "launches", "reservations", "claimed"] {
                tx.prepare_cached(&format!("DELETE FROM {table} WHERE narrative = ?"))?.execute([&nid])?;
            }
            tx.prepare_cached("DELETE FROM narratives WHERE id = ?")?.execute([&nid])?;
            let _ = std::fs::remove_dir(payloads::locate(home, nid.as_str()));
        }
    }
    tx.execute("DELETE FROM mentions WHERE time < ?", [cutoff])?;
    tx.execute("DELETE FROM reservations WHERE expires_at < ?", [now])?;
    Ok(room == 0)
}

/// An event's id and payloads.
fn doomed(row: &rusqlite::Row) -> rusqlite::Result<(i64, Vec<String>)> {
    Ok((row.get(0)?, events::json(row, 1)?))
}

/// The files go before the commit, since nothing would name them after it.
fn condemn(tx: &Transaction, home: &Home, id: i64, files: &[String], now: Millis) -> Result<()> {
    // Otherwise the text would stay in the file's free pages.
    tx.prepare_cached("PRAGMA secure_delete = ON")?.query_row([], |_| Ok(()))?;
    tx.prepare_cached("INSERT INTO erasures (event, time) VALUES (?, ?)")?.execute([id, now])?;
    files.iter().try_for_each(|name| payloads::remove(home, name))
}
