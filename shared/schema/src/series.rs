//! The percents logged under a `seriesKey`.

use rusqlite::Connection;

use crate::Result;
use crate::standing::is_retracted;

/// A longer series is read as its newest points, so that it always fits in a reply.
pub const MOST_POINTS: usize = 1000;

/// Oldest first, without the retracted ones. An unknown key has none.
///
/// The order is that of writing, since a clock can step back, but for imported points, which come before the others.
pub fn percents(connection: &Connection, key: &str) -> Result<Vec<u8>> {
    let mut select = connection.prepare_cached(
        "SELECT id, percent, EXISTS (SELECT 1 FROM entries AS link WHERE link.corrects_id = entries.id) FROM entries
         WHERE series_key = ? AND percent BETWEEN 0 AND 100 ORDER BY source = 'import', id DESC",
    )?;
    let (mut rows, mut percents) = (select.query([key])?, Vec::new());
    while percents.len() < MOST_POINTS
        && let Some(row) = rows.next()?
    {
        let (id, percent, is_linked): (i64, u8, bool) = row.try_into()?;
        if !(is_linked && is_retracted(connection, id)?) {
            percents.push(percent);
        }
    }
    percents.reverse();
    Ok(percents)
}
