//! Delivery. A message is unread for a reader if it has no receipt of theirs and has not expired.
//!
//! Receipts are the record. So that reading need not pass over all that was read before, a message with one addressee
//! waits in a *tray* until its receipt is written, and each reader of a shared shelf keeps a *bookmark*.

use backchannel_schema::sessions::Actor;
use backchannel_schema::{Result, Stamp};
use rusqlite::{Connection, OptionalExtension};

use crate::Page;
use crate::messages::{self, Audience, Message, Query, Shelf, UNEXPIRED};

/// Counting stops here, so that a neglected tray costs each prompt no more than a full one.
pub const MOST_COUNTED: u32 = 1000;

#[derive(Clone, Copy, Debug)]
pub enum Reader<'a> {
    Person,
    /// A subagent, where the host names one, else the session.
    Model(&'a Actor),
}

impl<'a> Reader<'a> {
    /// As `message_reads` has it: the kind of reader, and which one.
    fn key(self) -> (&'static str, &'a str) {
        match self {
            Self::Person => ("user", ""),
            Self::Model(actor) => ("model", actor.agent_id.as_ref().unwrap_or(&actor.session)),
        }
    }

    /// The messages of `audience` that this reader may look at: of notes to self, a model sees only its own.
    pub fn shelf(self, audience: Audience, box_name: Option<&'a str>) -> Shelf<'a> {
        Shelf { audience, box_name, author: self.actor().filter(|_| audience == Audience::Own) }
    }

    fn actor(self) -> Option<&'a Actor> {
        if let Self::Model(actor) = self { Some(actor) } else { None }
    }
}

/// Takes the oldest unread messages, as many as `fits` accepts, and receipts those alone. It needs a write transaction.
///
/// A model is shown the person's unread mail with no receipt, since relaying is not reading. The record is never unread,
/// so its history is returned.
pub fn collect(
    ledger: &Connection,
    reader: Reader,
    shelf: Shelf,
    limit: usize,
    fits: impl FnMut(&Message) -> bool,
    now: Stamp,
) -> Result<Page<Message>> {
    let mut page = match (shelf.audience, shelf.author) {
        (Audience::Record, _) => return messages::history(ledger, shelf, None, limit, fits, now),
        (Audience::User, _) => from_tray(ledger, PERSONS_TRAY, shelf, limit, fits, now)?,
        (Audience::Own, Some(author)) => from_tray(ledger, &own_tray(author), shelf, limit, fits, now)?,
        _ => from_bookmark(ledger, reader, shelf, limit, fits, now)?,
    };
    if shelf.audience != Audience::User || reader.actor().is_none() {
        for message in &mut page.rows {
            write_receipt(ledger, reader, message.id, now)?;
            message.unread = message.unread.and(Some(false));
        }
    }
    Ok(page)
}

/// Records that the person has read this one message of theirs. Returns whether it was unread.
pub fn acknowledge(ledger: &Connection, id: i64, now: Stamp) -> Result<bool> {
    let waiting = "SELECT 1 FROM undelivered WHERE message_id = ? AND tray = ? AND expires_ms > ?";
    let unread = ledger.prepare_cached(waiting)?.exists((id, PERSONS_TRAY, now))?;
    if unread {
        write_receipt(ledger, Reader::Person, id, now)?;
    }
    Ok(unread)
}

/// Receipts those of these notes to self that `actor` had not read.
pub fn mark_told(ledger: &Connection, actor: &Actor, notes: &[i64], now: Stamp) -> Result<()> {
    let mut waiting = ledger.prepare_cached("SELECT 1 FROM undelivered WHERE message_id = ? AND tray = ?")?;
    for id in notes {
        if waiting.exists((id, own_tray(actor)))? {
            write_receipt(ledger, Reader::Model(actor), *id, now)?;
        }
    }
    Ok(())
}

/// The person's unread mail, up to [`MOST_COUNTED`]. Held notes are not mail.
pub fn unread_for_person(ledger: &Connection, now: Stamp) -> Result<u32> {
    count(ledger, PERSONS_TRAY, now)
}

/// This session's or subagent's unread notes to itself, up to [`MOST_COUNTED`].
pub fn unread_for_self(ledger: &Connection, actor: &Actor, now: Stamp) -> Result<u32> {
    count(ledger, &own_tray(actor), now)
}

/// The newest unread message for the person, if they have not been told of it.
pub fn untold(ledger: &Connection, now: Stamp) -> Result<Option<i64>> {
    let newest = "SELECT message_id FROM undelivered INDEXED BY undelivered_in_order WHERE tray = ? AND expires_ms > ?
        AND message_id > coalesce((SELECT CAST(value AS INTEGER) FROM meta WHERE key = 'mail_told'), 0)
        ORDER BY message_id DESC LIMIT 1";
    Ok(ledger.prepare_cached(newest)?.query_row((PERSONS_TRAY, now), |row| row.get(0)).optional()?)
}

/// Records that the person is being told of their mail. Returns false if another session has just done so.
pub fn tell(ledger: &Connection, now: Stamp) -> Result<bool> {
    let Some(newest) = untold(ledger, now)? else { return Ok(false) };
    ledger.execute("REPLACE INTO meta VALUES ('mail_told', ?)", [newest])?;
    Ok(true)
}

// The trigger `messages_wait` spells the trays the same way.
const PERSONS_TRAY: &str = "user";

fn own_tray(author: &Actor) -> String {
    format!("self\n{}\n{}", author.session, author.agent_id.as_deref().unwrap_or_default())
}

/// Where a message to `audience` from `author` waits.
pub(crate) fn tray(audience: Audience, author: &Actor) -> Option<String> {
    match audience {
        Audience::User => Some(PERSONS_TRAY.into()),
        Audience::Own => Some(own_tray(author)),
        Audience::Agents | Audience::Record => None,
    }
}

pub(crate) fn clear_expired(ledger: &Connection, tray: &str, now: Stamp) -> Result<()> {
    let delete = "DELETE FROM undelivered INDEXED BY undelivered_by_expiry WHERE tray = ? AND expires_ms <= ?";
    ledger.prepare_cached(delete)?.execute((tray, now))?;
    Ok(())
}

fn count(ledger: &Connection, tray: &str, now: Stamp) -> Result<u32> {
    let count = format!(
        "SELECT count(*) FROM (SELECT 1 FROM undelivered INDEXED BY undelivered_by_expiry
            WHERE tray = ? AND expires_ms > ? LIMIT {MOST_COUNTED})"
    );
    Ok(ledger.prepare_cached(&count)?.query_row((tray, now), |row| row.get(0))?)
}

fn from_tray(
    ledger: &Connection,
    tray: &str,
    shelf: Shelf,
    limit: usize,
    fits: impl FnMut(&Message) -> bool,
    now: Stamp,
) -> Result<Page<Message>> {
    clear_expired(ledger, tray, now)?;
    let waiting =
        Query::new("undelivered u INDEXED BY undelivered_in_order CROSS JOIN messages m ON m.id = u.message_id");
    shelf.narrow(waiting.and("u.tray = ?", &[&tray])).page(ledger, "u.message_id", limit, fits, now)
}

fn from_bookmark(
    ledger: &Connection,
    reader: Reader,
    shelf: Shelf,
    limit: usize,
    fits: impl FnMut(&Message) -> bool,
    now: Stamp,
) -> Result<Page<Message>> {
    let (kind, name) = reader.key();
    let place = (format!("{kind}\n{name}"), format!("{}\n{}", shelf.audience, shelf.box_name.unwrap_or_default()));
    let mut select = ledger.prepare_cached("SELECT message_id FROM bookmarks WHERE reader = ? AND shelf = ?")?;
    let bookmark: i64 = select.query_row((&place.0, &place.1), |row| row.get(0)).optional()?.unwrap_or(0);
    let no_receipt = "NOT EXISTS (SELECT 1 FROM message_reads r
        WHERE r.message_id = m.id AND r.reader = ? AND coalesce(r.agent_id, r.session, '') = ?)";
    let unread = shelf.query().and("m.id > ?", &[&bookmark]).and(UNEXPIRED, &[&now]).and(no_receipt, &[&kind, &name]);
    let page = unread.page(ledger, "m.id", limit, fits, now)?;
    // Ids are given out under the write lock, so none can turn up behind the bookmark later.
    let reached = if page.more { page.rows.last().map(|last| last.id) } else { shelf.query().newest_id(ledger)? };
    if let Some(reached) = reached.filter(|reached| *reached > bookmark) {
        ledger.prepare_cached("REPLACE INTO bookmarks VALUES (?, ?, ?)")?.execute((place.0, place.1, reached))?;
    }
    Ok(page)
}

fn write_receipt(ledger: &Connection, reader: Reader, message: i64, now: Stamp) -> Result<()> {
    let insert =
        "INSERT INTO message_reads (message_id, ts_ms, reader, session, agent_id, prompt_id) VALUES (?, ?, ?, ?, ?, ?)";
    let actor = reader.actor();
    let (agent, prompt) = actor.map(|actor| (&actor.agent_id, &actor.prompt_id)).unzip();
    let session = actor.map(|actor| &actor.session);
    ledger.prepare_cached(insert)?.execute((message, now, reader.key().0, session, agent, prompt))?;
    Ok(())
}
