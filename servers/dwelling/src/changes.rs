//! Keeping, arranging, letting go and signing. A keep is never deleted.

use backchannel_schema::{Problems, Result, Stamp, refuse, vocabulary};
use backchannel_text::clip;
use rusqlite::{Connection, OptionalExtension};
use uuid::Uuid;

use crate::Dwelling;

/// The most characters in a keep's body or a guestbook entry.
const LONG: usize = 100_000;
/// In a title, a source or an edge.
const MEDIUM: usize = 2000;
/// In a kind, a tag, a model or an author.
const SHORT: usize = 200;

vocabulary! {
    /// The tables that a link can join.
    Room { Kept = "kept", Guestbook = "guestbook" }
}

/// How a caller names a keep.
#[derive(Clone, Debug)]
pub enum Handle {
    Id(i64),
    Uuid(String),
}

/// A row that was added.
#[derive(Debug, serde::Serialize)]
pub struct Added {
    pub id: i64,
    pub uuid: String,
}

#[derive(Debug, Default)]
pub struct NewKeep {
    pub kind: String,
    pub title: String,
    pub body: String,
    pub source: Option<String>,
    pub model: Option<String>,
    pub private: bool,
    pub pinned: bool,
}

/// When a keep was removed.
#[derive(Debug)]
pub struct Removal {
    pub id: i64,
    pub at: String,
    pub already: bool,
}

pub fn keep(dwelling: &Dwelling, new: &NewKeep, now: Stamp) -> Result<Added> {
    let NewKeep { kind, title, body, source, model, private, pinned } = new;
    let given = [("source", source, MEDIUM), ("model", model, SHORT)];
    let given = given.into_iter().filter_map(|(name, text, limit)| Some((name, text.as_deref()?, limit)));
    check([("kind", &**kind, SHORT), ("title", title, MEDIUM), ("body", body, LONG)].into_iter().chain(given))?;
    let insert = "INSERT INTO kept (uuid, added_utc, kind, title, body, source, model, visible, pinned)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id";
    dwelling.create()?;
    add(dwelling, now, |file, uuid| {
        let values = (uuid, now.to_string(), kind, title, body, source, model, !private, pinned);
        Ok(file.query_row(insert, values, |row| row.get(0))?)
    })
}

/// Marks a keep as removed. Its words, tags and links stay in the file.
pub fn unkeep(dwelling: &Dwelling, keep: &Handle, now: Stamp) -> Result<Removal> {
    dwelling.write(now, |file| {
        let (id, removed) = find(file, keep)?;
        file.execute("UPDATE kept SET removed_utc = ? WHERE id = ? AND removed_utc IS NULL", (now.to_string(), id))?;
        Ok(Removal { id, already: removed.is_some(), at: removed.unwrap_or_else(|| now.to_string()) })
    })
}

/// Sets a keep's pin, or with `None` toggles it. Returns the keep's id and how it now is.
pub fn pin(dwelling: &Dwelling, keep: &Handle, pinned: Option<bool>, now: Stamp) -> Result<(i64, bool)> {
    dwelling.write(now, |file| {
        let (id, removed) = find(file, keep)?;
        if removed.is_some() {
            refuse!("keep #{id} has been removed, so a pin would not show; `keep` it afresh");
        }
        let update = "UPDATE kept SET pinned = coalesce(?, pinned IS NOT 1) WHERE id = ? RETURNING pinned IS 1";
        Ok((id, file.query_row(update, (pinned, id), |row| row.get(0))?))
    })
}

/// Attaches or detaches a tag, and returns the keep's id. Doing either twice is doing it once.
pub fn tag(dwelling: &Dwelling, keep: &Handle, name: &str, detach: bool, now: Stamp) -> Result<i64> {
    check([("tag", name, SHORT)])?;
    dwelling.write(now, |file| {
        let (id, _) = find(file, keep)?;
        // A prototype's tables may have no unique keys to lean on.
        let attached = "FROM kept_tag WHERE kept_id = ?1 AND tag_id IN (SELECT id FROM tag WHERE name = ?2)";
        if detach {
            file.execute(&format!("DELETE {attached}"), (id, name))?;
        } else {
            let create = "INSERT INTO tag (name) SELECT ?1 WHERE NOT EXISTS (SELECT 1 FROM tag WHERE name = ?1)";
            let attach = format!(
                "INSERT INTO kept_tag (kept_id, tag_id) SELECT ?1, id FROM tag
                WHERE name = ?2 AND NOT EXISTS (SELECT 1 {attached}) LIMIT 1"
            );
            file.execute(create, [name])?;
            file.execute(&attach, (id, name))?;
        }
        Ok(id)
    })
}

pub fn link(dwelling: &Dwelling, from: (Room, i64), to: (Room, i64), edge: &str, now: Stamp) -> Result<Added> {
    check([("edge", edge, MEDIUM)])?;
    let insert = "INSERT INTO link (uuid, from_kind, from_id, to_kind, to_id, edge, added_utc)
        VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id";
    add(dwelling, now, |file, uuid| {
        for (argument, (room, id)) in [("fromId", from), ("toId", to)] {
            if !file.prepare(&format!("SELECT 1 FROM {room} WHERE id = ?"))?.exists([id])? {
                refuse!("`{argument}`: there is no {room} #{id}; `visit` shows the ids");
            }
        }
        Ok(file.query_row(insert, (uuid, from.0, from.1, to.0, to.1, edge, now.to_string()), |row| row.get(0))?)
    })
}

/// Writes the person's words in the guestbook.
pub fn sign(dwelling: &Dwelling, author: &str, text: &str, now: Stamp) -> Result<Added> {
    check([("author", author, SHORT), ("text", text, LONG)])?;
    let insert = "INSERT INTO guestbook (uuid, ts_utc, author, text) VALUES (?, ?, ?, ?) RETURNING id";
    dwelling.create()?;
    add(
        dwelling,
        now,
        |file, uuid| Ok(file.query_row(insert, (uuid, now.to_string(), author, text), |row| row.get(0))?),
    )
}

fn check<'a>(texts: impl IntoIterator<Item = (&'a str, &'a str, usize)>) -> Result<()> {
    let mut problems = Problems::default();
    texts.into_iter().for_each(|(argument, text, limit)| problems.check_text(argument, text, limit));
    problems.into_result()
}

fn add(dwelling: &Dwelling, now: Stamp, insert: impl FnOnce(&Connection, &str) -> Result<i64>) -> Result<Added> {
    let uuid = Uuid::new_v4().to_string();
    Ok(Added { id: dwelling.write(now, |file| insert(file, &uuid))?, uuid })
}

/// A keep's id, and when it was removed.
fn find(file: &Connection, keep: &Handle) -> Result<(i64, Option<String>)> {
    let select = format!("SELECT id, CAST(removed_utc AS TEXT) FROM kept WHERE {} = ?", keep.column());
    match file.query_row(&select, [keep.value()], |row| row.try_into()).optional()? {
        Some(found) => Ok(found),
        None => refuse!("`{}`: there is no keep {keep}; `visit` shows them", keep.column()),
    }
}

impl Handle {
    pub(crate) fn column(&self) -> &'static str {
        match self {
            Self::Id(_) => "id",
            Self::Uuid(_) => "uuid",
        }
    }

    pub(crate) fn value(&self) -> &dyn rusqlite::ToSql {
        match self {
            Self::Id(id) => id,
            Self::Uuid(uuid) => uuid,
        }
    }
}

impl std::fmt::Display for Handle {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Id(id) => write!(f, "#{id}"),
            Self::Uuid(uuid) => write!(f, "{:?}", clip(uuid, 40)),
        }
    }
}
