//! Posting a message, and reading history. Nothing here counts as delivery.

use backchannel_hosts::Caller;
use backchannel_schema::sessions::Actor;
use backchannel_schema::{Config, Problems, Result, Stamp, VERSION, keys, vocabulary};
use backchannel_text::{one_line, plain};
use rusqlite::{Connection, Row, ToSql, params};
use serde::Serialize;

use crate::{Page, receipts, require};

pub const TEXT_LIMIT: usize = 2000;
/// Of a box's name, a series' key and a note's reason.
pub const NAME_LIMIT: usize = 200;
/// A text within [`TEXT_LIMIT`] can be piled with combining marks until it fits in no reply.
const CODE_POINT_LIMIT: usize = 20_000;

vocabulary! {
    /// Who a message is for.
    Audience { Own = "self", Agents = "agents", User = "user", Record = "record" }
}

#[derive(Clone, Debug, Serialize)]
pub struct Message {
    pub id: i64,
    pub uuid: String,
    #[serde(rename = "ts_utc")]
    pub at: Stamp,
    pub session: String,
    pub prompt_id: Option<String>,
    pub agent_id: Option<String>,
    pub project: Option<String>,
    pub audience: Audience,
    #[serde(rename = "box")]
    pub box_name: Option<String>,
    pub reply_to: Option<i64>,
    /// Without terminal escapes.
    pub text: String,
    #[serde(rename = "expires_utc")]
    pub expires: Option<Stamp>,
    /// The held note whose text this is.
    pub note_id: Option<i64>,
    /// Of mail for the person: whether they have yet to collect it.
    pub unread: Option<bool>,
}

/// A message to post.
#[derive(Clone, Copy, Debug)]
pub struct Draft<'a> {
    pub audience: Audience,
    pub text: &'a str,
    pub box_name: Option<&'a str>,
    pub reply_to: Option<i64>,
    pub expires: Option<Stamp>,
}

#[derive(Debug)]
pub struct Posted {
    pub id: i64,
    pub uuid: String,
}

/// The messages of one audience, or a part of them.
#[derive(Clone, Copy, Debug)]
pub struct Shelf<'a> {
    pub audience: Audience,
    pub box_name: Option<&'a str>,
    /// Only what this session or subagent wrote.
    pub author: Option<&'a Actor>,
}

/// Whose notes to self are wanted. Subagents' are left out.
#[derive(Clone, Copy, Debug)]
pub enum Whose<'a> {
    Session(&'a str),
    /// A project's `repository`.
    Repository(&'a str),
}

/// Posts a message, unless it has problems or `problems` already holds some.
pub fn post(
    ledger: &Connection,
    config: &Config,
    caller: &Caller,
    draft: Draft,
    mut problems: Problems,
    now: Stamp,
) -> Result<Posted> {
    require(config, &keys::MESSAGES)?;
    draft.check(ledger, &mut problems, now)?;
    problems.into_result()?;
    let repository = config.flag(&keys::STORE_CWD).then(|| caller.project.repository.to_string_lossy());
    if let Some(tray) = receipts::tray(draft.audience, &caller.actor) {
        receipts::clear_expired(ledger, &tray, now)?;
    }
    append(ledger, config, caller, draft, repository.as_deref(), now)
}

impl Draft<'_> {
    pub(crate) fn check(&self, ledger: &Connection, problems: &mut Problems, now: Stamp) -> Result<()> {
        problems.check_text("text", self.text, TEXT_LIMIT);
        if self.text.chars().nth(CODE_POINT_LIMIT).is_some() && !backchannel_text::exceeds(self.text, TEXT_LIMIT) {
            problems.add(format!("`text` is too long; at most {CODE_POINT_LIMIT} code points are accepted"));
        }
        check_box(self.audience, self.box_name, problems);
        if let Some(expires) = self.expires.filter(|expires| *expires <= now) {
            problems.add(format!("`expiresUtc`: {expires} is in the past; give a time after {now}"));
        }
        if let Some(id) = self.reply_to
            && !ledger.prepare_cached("SELECT 1 FROM messages WHERE id = ?")?.exists([id])?
        {
            problems.add(format!("`replyTo`: there is no message #{id}; give the id of one that was posted"));
        }
        Ok(())
    }
}

pub(crate) fn check_box(audience: Audience, box_name: Option<&str>, problems: &mut Problems) {
    match box_name {
        Some(name) => check_name("box", name, problems),
        None => problems
            .add_if(audience == Audience::Agents, "`box` is required for audience agents: name the one you share"),
    }
}

pub(crate) fn check_name(argument: &str, name: &str, problems: &mut Problems) {
    if name.len() > 4 * NAME_LIMIT {
        problems.add(format!("`{argument}` is too long; at most {NAME_LIMIT} characters are accepted"));
    } else {
        problems.check_text(argument, name, NAME_LIMIT);
    }
}

pub(crate) fn append(
    ledger: &Connection,
    config: &Config,
    caller: &Caller,
    draft: Draft,
    repository: Option<&str>,
    now: Stamp,
) -> Result<Posted> {
    let insert =
        "INSERT INTO messages (uuid, ts_ms, utc_offset_minutes, session, prompt_id, agent_id, agent_type, project,
        repository, audience, box, reply_to, text, expires_ms, plugin_version) VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)";
    let (uuid, from) = (uuid::Uuid::new_v4().to_string(), &caller.actor);
    let project = config.flag(&keys::STORE_CWD).then(|| caller.project.name());
    #[rustfmt::skip]
    let id = ledger.prepare_cached(insert)?.insert(params![
        uuid, now, now.utc_offset_minutes(), from.session, from.prompt_id, from.agent_id, from.agent_type, project,
        repository, draft.audience, draft.box_name, draft.reply_to, draft.text, draft.expires, VERSION,
    ])?;
    Ok(Posted { id, uuid })
}

/// The newest messages with an id below `before`, oldest first, whether read, expired or held.
pub fn history(
    ledger: &Connection,
    shelf: Shelf,
    before: Option<i64>,
    limit: usize,
    fits: impl FnMut(&Message) -> bool,
    now: Stamp,
) -> Result<Page<Message>> {
    let before = before.unwrap_or(i64::MAX);
    let mut page = shelf.query().and("m.id < ?", &[&before]).page(ledger, "m.id DESC", limit, fits, now)?;
    page.rows.reverse();
    Ok(page)
}

/// What has been posted since the message `seen`, oldest first. A held note is not yet mail.
pub fn after(ledger: &Connection, shelf: Shelf, seen: i64, limit: usize, now: Stamp) -> Result<Page<Message>> {
    shelf.query().and("m.id > ? AND notes.id IS NULL", &[&seen]).page(ledger, "m.id", limit, |_| true, now)
}

/// The newest notes to self that have not expired, delivered or not, oldest first.
pub fn self_notes(ledger: &Connection, whose: Whose, limit: usize, now: Stamp) -> Result<Vec<Message>> {
    let (index, condition, name) = match whose {
        Whose::Session(session) => ("messages_to_self", "m.session = ?", session),
        Whose::Repository(repository) => ("messages_to_self_by_repository", "m.repository = ?", repository),
    };
    let query = Query::over(index, Audience::Own).and(condition, &[&name]).and("m.agent_id IS NULL", &[]);
    let page = query.and(UNEXPIRED, &[&now]).page(ledger, "m.id DESC", limit, |_| true, now)?;
    Ok(page.rows.into_iter().rev().collect())
}

pub(crate) const UNEXPIRED: &str = "(m.expires_ms IS NULL OR m.expires_ms > ?)";

/// A selection of messages, called `m`. Each names its index: with no statistics, SQLite's own choice may scan an audience.
pub(crate) struct Query<'a> {
    source: String,
    conditions: Vec<String>,
    values: Vec<&'a dyn ToSql>,
}

impl Shelf<'_> {
    pub(crate) fn query(&self) -> Query<'_> {
        let query = match self.author {
            Some(author) if self.audience == Audience::Own => Query::over("messages_to_self", self.audience)
                .and("m.session = ? AND m.agent_id IS ?", &[&author.session, &author.agent_id]),
            _ if self.box_name.is_some() => Query::over("messages_by_box", self.audience),
            _ => Query::over("messages_by_audience", self.audience),
        };
        self.narrow(query)
    }

    pub(crate) fn narrow<'a>(&'a self, query: Query<'a>) -> Query<'a> {
        if self.box_name.is_some() { query.and("m.box = ?", &[&self.box_name]) } else { query }
    }
}

impl<'a> Query<'a> {
    pub(crate) fn new(source: &str) -> Self {
        Self { source: source.into(), conditions: Vec::new(), values: Vec::new() }
    }

    fn over(index: &str, audience: Audience) -> Self {
        Self::new(&format!("messages m INDEXED BY {index}")).and(&format!("m.audience = '{audience}'"), &[])
    }

    pub(crate) fn and(mut self, condition: &str, values: &[&'a dyn ToSql]) -> Self {
        self.conditions.push(condition.into());
        self.values.extend(values);
        self
    }

    pub(crate) fn newest_id(&self, ledger: &Connection) -> Result<Option<i64>> {
        let sql = format!("SELECT max(m.id) FROM {} WHERE {}", self.source, self.conditions.join(" AND "));
        Ok(ledger.prepare_cached(&sql)?.query_row(&self.values[..], |row| row.get(0))?)
    }

    pub(crate) fn page(
        &self,
        ledger: &Connection,
        order: &str,
        limit: usize,
        fits: impl FnMut(&Message) -> bool,
        now: Stamp,
    ) -> Result<Page<Message>> {
        let sql = format!(
            "SELECT m.id, uuid, ts_ms, session, prompt_id, agent_id, project, audience, box, reply_to, text, m.expires_ms,
                notes.id, audience = 'user' AND EXISTS (SELECT 1 FROM undelivered WHERE message_id = m.id)
            FROM {} LEFT JOIN notes ON notes.message_id = m.id WHERE {} ORDER BY {order}",
            self.source,
            self.conditions.join(" AND ")
        );
        Page::fill(ledger.prepare_cached(&sql)?.query_map(&self.values[..], |row| read(row, now))?, limit, fits)
    }
}

fn read(row: &Row, now: Stamp) -> rusqlite::Result<Message> {
    let name = |column| row.get(column).map(|name: Option<String>| name.as_deref().map(one_line));
    let (audience, expires, note_id): (_, Option<Stamp>, Option<i64>) = (row.get(7)?, row.get(11)?, row.get(12)?);
    let waiting = row.get(13)? && expires.is_none_or(|expires| expires > now);
    Ok(Message {
        id: row.get(0)?,
        uuid: row.get(1)?,
        at: row.get(2)?,
        session: name(3)?.unwrap_or_default(),
        prompt_id: name(4)?,
        agent_id: name(5)?,
        project: name(6)?,
        audience,
        box_name: name(8)?,
        reply_to: row.get(9)?,
        text: plain(&row.get::<_, String>(10)?).into_owned(),
        expires,
        note_id,
        unread: (audience == Audience::User && note_id.is_none()).then_some(waiting),
    })
}
