//! The recap that is held for a cleared session, until its agent asks for it with `recall`.

use backchannel_schema::{Result, Stamp};
use rusqlite::{Connection, OptionalExtension};

const KEPT_DAYS: i64 = 7;

pub fn hold(ledger: &Connection, session: &str, text: &str, now: Stamp) -> Result<()> {
    ledger.execute("DELETE FROM recaps WHERE ts_ms < ?", [now.days_before(KEPT_DAYS)])?;
    Ok(ledger.execute("REPLACE INTO recaps VALUES (?, ?, ?)", (session, now, text)).map(drop)?)
}

pub fn held(ledger: &Connection, session: &str) -> Result<Option<String>> {
    Ok(ledger.query_row("SELECT text FROM recaps WHERE session = ?", [session], |row| row.get(0)).optional()?)
}
