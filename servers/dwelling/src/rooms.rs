//! What a visitor sees, whether agent or person. A private keep leaves no trace here: not its words, tags or links.

use backchannel_schema::{Result, Stamp, refuse};
use backchannel_text::plain;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Params, Row};
use serde::Serialize;

use crate::changes::{Handle, Room};
use crate::format::{self, HOUSE_RULES};
use crate::{Dwelling, Found};

/// How many of each list are on a page.
pub const PAGE: usize = 20;

const KEEPS: &str = "SELECT id, uuid, added_utc, kind, title, body, source, model, pinned IS 1 FROM kept
    WHERE visible = 1 AND removed_utc IS NULL";
const ENTRIES: &str = "SELECT id, uuid, ts_utc, author, text FROM guestbook";

/// Links with neither end private, and at least one still on show.
const LINKS: &str = "
    SELECT link.id, link.uuid, link.added_utc, edge,
        from_kind, from_id, iif(a.removed_utc IS NULL, coalesce(a.title, a_signed.author), NULL),
        to_kind, to_id, iif(b.removed_utc IS NULL, coalesce(b.title, b_signed.author), NULL)
    FROM link
    LEFT JOIN kept a ON from_kind = 'kept' AND a.id = from_id
    LEFT JOIN kept b ON to_kind = 'kept' AND b.id = to_id
    LEFT JOIN guestbook a_signed ON from_kind = 'guestbook' AND a_signed.id = from_id
    LEFT JOIN guestbook b_signed ON to_kind = 'guestbook' AND b_signed.id = to_id
    WHERE (a.visible = 1 OR a_signed.id IS NOT NULL) AND (b.visible = 1 OR b_signed.id IS NOT NULL)
        AND (a.removed_utc IS NULL OR b.removed_utc IS NULL)";

/// One page of each list, newest first.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Visit {
    pub house_rules: String,
    pub pinned: Vec<Keep>,
    /// The keeps that are not pinned.
    pub recent: Vec<Keep>,
    pub guestbook: Vec<Entry>,
    pub links: Vec<Link>,
    pub file_size_bytes: u64,
    pub size_warning: Option<String>,
    pub read_only: bool,
    /// Present if any list goes on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_page: Option<u32>,
}

#[derive(Debug, Serialize)]
pub struct Keep {
    pub id: i64,
    pub uuid: String,
    pub added_utc: String,
    pub kind: String,
    pub title: String,
    pub body: String,
    pub source: Option<String>,
    pub model: Option<String>,
    pub pinned: bool,
    pub tags: Vec<String>,
}

/// Something written in the guestbook.
#[derive(Debug, Serialize)]
pub struct Entry {
    pub id: i64,
    pub uuid: String,
    pub ts_utc: String,
    pub author: String,
    pub text: String,
}

#[derive(Debug, Serialize)]
pub struct Link {
    pub id: i64,
    pub uuid: String,
    pub added_utc: String,
    pub edge: String,
    pub from_kind: Room,
    pub from_id: i64,
    /// A keep's title or an entry's author. A keep that was removed has none.
    pub from_title: Option<String>,
    pub to_kind: Room,
    pub to_id: i64,
    pub to_title: Option<String>,
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Thing {
    Keep(Keep),
    Entry(Entry),
}

/// A page of the visible rooms. The first is 1.
pub fn visit(dwelling: &Dwelling, page: u32, now: Stamp) -> Result<Visit> {
    if page == 0 {
        refuse!("`page` starts at 1");
    }
    let window = format!("LIMIT {} OFFSET {}", PAGE + 1, u64::from(page - 1) * PAGE as u64);
    let found = dwelling.read(now, |file, found| {
        let keeps = |pinned: bool| {
            let select = format!("{KEEPS} AND (pinned IS 1) = ? ORDER BY added_utc DESC, id DESC {window}");
            rows(file, &select, [pinned], keep)
        };
        let mut more = false;
        Ok(Visit {
            house_rules: plain(&format::meta(file, "house_rules")?.unwrap_or_default()).into(),
            pinned: one_page(keeps(true)?, &mut more),
            recent: one_page(keeps(false)?, &mut more),
            guestbook: one_page(rows(file, &format!("{ENTRIES} ORDER BY id DESC {window}"), [], entry)?, &mut more),
            links: one_page(rows(file, &format!("{LINKS} ORDER BY link.id DESC {window}"), [], link)?, &mut more),
            next_page: more.then(|| page + 1),
            read_only: found == Found::Newer,
            ..Visit::default()
        })
    })?;
    let visit = found.unwrap_or_else(|| Visit { house_rules: HOUSE_RULES.into(), ..Visit::default() });
    let (bytes, limit) = (dwelling.bytes(), dwelling.size_warn_gb);
    let size_warning = (bytes > limit.saturating_mul(1 << 30))
        .then(|| format!("The dwelling's file has passed {limit} GB (dwelling.size_warn_gb)."));
    Ok(Visit { file_size_bytes: bytes, size_warning, ..visit })
}

/// One keep, or by its uuid one guestbook entry. A private keep gets the same refusal as one that never was.
pub fn look(dwelling: &Dwelling, handle: &Handle, now: Stamp) -> Result<Thing> {
    let found = dwelling.read(now, |file, _| {
        let kept = rows(file, &format!("{KEEPS} AND {} = ?", handle.column()), [handle.value()], keep)?.pop();
        Ok(match (kept, handle) {
            (None, Handle::Uuid(uuid)) => {
                rows(file, &format!("{ENTRIES} WHERE uuid = ?"), [uuid], entry)?.pop().map(Thing::Entry)
            }
            (kept, _) => kept.map(Thing::Keep),
        })
    })?;
    match found.flatten() {
        Some(thing) => Ok(thing),
        None => refuse!("`{}`: no keep {handle} is on show", handle.column()),
    }
}

fn one_page<T>(mut list: Vec<T>, more: &mut bool) -> Vec<T> {
    *more |= list.len() > PAGE;
    list.truncate(PAGE);
    list
}

type Reader<T> = fn(&Connection, &Row) -> rusqlite::Result<T>;

fn rows<T>(file: &Connection, select: &str, values: impl Params, read: Reader<T>) -> rusqlite::Result<Vec<T>> {
    file.prepare_cached(select)?.query_map(values, |row| read(file, row))?.collect()
}

fn keep(file: &Connection, row: &Row) -> rusqlite::Result<Keep> {
    let id = row.get(0)?;
    let tags = "SELECT DISTINCT name FROM kept_tag JOIN tag ON tag.id = tag_id WHERE kept_id = ? ORDER BY name";
    Ok(Keep {
        id,
        uuid: text(row, 1),
        added_utc: text(row, 2),
        kind: text(row, 3),
        title: text(row, 4),
        body: text(row, 5),
        source: optional(row, 6),
        model: optional(row, 7),
        pinned: row.get(8)?,
        tags: rows(file, tags, [id], |_, row| Ok(text(row, 0)))?,
    })
}

fn entry(_: &Connection, row: &Row) -> rusqlite::Result<Entry> {
    Ok(Entry { id: row.get(0)?, uuid: text(row, 1), ts_utc: text(row, 2), author: text(row, 3), text: text(row, 4) })
}

fn link(_: &Connection, row: &Row) -> rusqlite::Result<Link> {
    Ok(Link {
        id: row.get(0)?,
        uuid: text(row, 1),
        added_utc: text(row, 2),
        edge: text(row, 3),
        from_kind: row.get(4)?,
        from_id: row.get(5)?,
        from_title: optional(row, 6),
        to_kind: row.get(7)?,
        to_id: row.get(8)?,
        to_title: optional(row, 9),
    })
}

fn text(row: &Row, column: usize) -> String {
    optional(row, column).unwrap_or_default()
}

/// A prototype was filled in by hand, so a column may hold any type.
fn optional(row: &Row, column: usize) -> Option<String> {
    match row.get_ref_unwrap(column) {
        ValueRef::Null => None,
        ValueRef::Integer(number) => Some(number.to_string()),
        ValueRef::Real(number) => Some(number.to_string()),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Some(plain(&String::from_utf8_lossy(bytes)).into()),
    }
}
