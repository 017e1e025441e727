//! Who is running, and what has been worked on.

use std::path::Path;

use backchannel_hosts::Project;
use backchannel_schema::{Config, Home, Result};
use rusqlite::{Connection, OptionalExtension, params};
use serde::Serialize;

use crate::agents::Place;
use crate::narratives::{self, COLUMNS, Narrative};
use crate::seats::Active;
use crate::{Millis, Nid};

pub const MOST_ENDED_PEERS: usize = 50;
pub const LONGEST_SEARCH: usize = 200;

backchannel_schema::vocabulary! {
    Status { Active = "active", Ended = "ended" }
}

impl Status {
    pub fn of(nid: &Nid, active: &Active) -> Self {
        if active.contains(nid) { Self::Active } else { Self::Ended }
    }
}

#[derive(Debug, Serialize)]
pub struct Peer {
    pub nid: Nid,
    pub agent_type: String,
    pub role: String,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fold: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    pub last_seq: i64,
    /// The tmux session to watch it in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pane: Option<Nid>,
    #[serde(skip)]
    pub last_activity: Millis,
}

/// The active narratives, newest first, and then up to `ended` others of the home brane, latest activity first.
pub fn peers(db: &Connection, home: &Home, ended: usize) -> Result<Vec<Peer>> {
    let active = Active::read(db, home)?;
    let mut found = running(db, &active)?;
    found.sort_by_key(|narrative| std::cmp::Reverse(narrative.created_at));
    if ended > 0 {
        let filter = Filter { status: Some(Status::Ended), limit: ended, ..Filter::default() };
        found.extend(matching(db, &active, &filter)?);
    }
    let mut panes = active.panes(db)?;
    let peer = |Narrative { id, agent_type, role, fold, summary, last_seq, last_activity, .. }| {
        let (status, pane) = (Status::of(&id, &active), panes.remove(&id));
        Peer { nid: id, agent_type, role, status, fold, summary: summary.map(shown), last_seq, pane, last_activity }
    };
    Ok(found.into_iter().map(peer).collect())
}

fn running(db: &Connection, active: &Active) -> rusqlite::Result<Vec<Narrative>> {
    active.iter().filter_map(|nid| narratives::get(db, nid).transpose()).collect()
}

/// Imported titles and summaries have passed no check.
fn shown(text: String) -> String {
    backchannel_text::one_line(&backchannel_text::clip(&text, crate::post::LONGEST_SUMMARY))
}

#[derive(Debug, Default)]
pub struct Filter<'a> {
    /// Active at or after this time.
    pub since: Millis,
    /// Found, in any letter case, in the id, title or summary, or in an event since `since`.
    pub search: Option<&'a str>,
    pub status: Option<Status>,
    /// Any of these.
    pub folds: &'a [String],
    /// Archived narratives as well.
    pub archived: bool,
    /// With none, the home brane.
    pub branes: &'a [String],
    pub offset: usize,
    pub limit: usize,
}

/// The names under which the fold that someone wrote as `text`, seen from `cwd`, may be stored.
pub fn fold_names(text: &str, cwd: &Path, config: &Config) -> Vec<String> {
    let under_home = text.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
    let path = under_home.unwrap_or_else(|| cwd.join(text));
    // A mistyped path would otherwise be taken for the repository above it.
    let found = path.exists().then(|| Place::new(&Project::containing(&path), None, config).fold);
    [text.to_owned(), path.to_string_lossy().into_owned()].into_iter().chain(found).collect()
}

#[derive(Debug, Serialize)]
pub struct Info {
    pub id: Nid,
    pub agent_type: String,
    pub role: String,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    pub last_activity: Millis,
    pub last_activity_ago: String,
    /// Within the period asked about.
    pub event_count: i64,
    #[serde(flatten)]
    pub detail: Option<Detail>,
}

#[derive(Debug, Serialize)]
pub struct Detail {
    pub brane_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fold_path: Option<String>,
    pub created_at: Millis,
    pub archived: bool,
    pub mcp_connected: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_activity: Option<Millis>,
}

/// Latest activity first.
pub fn browse(db: &Connection, home: &Home, filter: &Filter, now: Millis) -> Result<Vec<Info>> {
    let active = Active::read(db, home)?;
    matching(db, &active, filter)?
        .into_iter()
        .map(|narrative| info(db, narrative, &active, filter.since, now))
        .collect()
}

/// Ids that name no narrative are left out.
pub fn details(
    db: &Connection,
    home: &Home,
    nids: impl Iterator<Item = Nid>,
    now: Millis,
    (offset, limit): (usize, usize),
) -> Result<Vec<Info>> {
    let active = Active::read(db, home)?;
    let mut found = Vec::new();
    for narrative in nids.filter_map(|nid| narratives::get(db, &nid).transpose()).skip(offset).take(limit) {
        let narrative = narrative?;
        let detail = Detail {
            brane_id: narrative.brane.clone(),
            fold_path: narrative.fold.clone(),
            created_at: narrative.created_at,
            archived: narrative.archived,
            mcp_connected: active.contains(&narrative.id),
            first_activity: first_from(db, &narrative.id, 0)?.map(|(_, time)| time),
        };
        found.push(Info { detail: Some(detail), ..info(db, narrative, &active, Millis::MIN, now)? });
    }
    Ok(found)
}

fn matching(db: &Connection, active: &Active, filter: &Filter) -> Result<Vec<Narrative>> {
    let mut branes = if filter.branes.is_empty() { vec![crate::branes::home(db)?] } else { filter.branes.to_vec() };
    branes.sort();
    branes.dedup();
    let search = filter.search.map(str::to_lowercase);
    let wanted = |narrative: &Narrative| -> Result<bool> {
        Ok(narrative.last_activity >= filter.since
            && (filter.archived || !narrative.archived)
            && (filter.folds.is_empty() || narrative.fold.as_ref().is_some_and(|fold| filter.folds.contains(fold)))
            && filter.status.is_none_or(|status| status == Status::of(&narrative.id, active))
            && search.as_deref().map_or(Ok(true), |search| tells_of(db, narrative, search, filter.since))?)
    };
    let mut found = Vec::new();
    if filter.status == Some(Status::Active) {
        for narrative in running(db, active)? {
            if branes.contains(&narrative.brane) && wanted(&narrative)? {
                found.push(narrative);
            }
        }
    } else {
        // Archived rows, and those of other folds, are passed over in SQL, where that is cheapest.
        let mut select = db.prepare_cached(&format!(
            "SELECT {COLUMNS} FROM narratives WHERE brane = ?1 AND last_activity >= ?2
             AND (?4 OR NOT archived) AND (?3 = '[]' OR fold IN (SELECT value FROM json_each(?3))) ORDER BY last_activity DESC"
        ))?;
        let folds = serde_json::json!(filter.folds).to_string();
        for brane in &branes {
            let enough = found.len().saturating_add(filter.offset).saturating_add(filter.limit);
            let mut rows =
                select.query_map(params![brane, filter.since, folds, filter.archived], narratives::from_row)?;
            while found.len() < enough
                && let Some(narrative) = rows.next().transpose()?
            {
                if wanted(&narrative)? {
                    found.push(narrative);
                }
            }
        }
    }
    found.sort_by_key(|narrative| std::cmp::Reverse(narrative.last_activity));
    Ok(found.into_iter().skip(filter.offset).take(filter.limit).collect())
}

/// `search` is in lower case.
fn tells_of(db: &Connection, narrative: &Narrative, search: &str, since: Millis) -> Result<bool> {
    let holds = |text: &str| text.to_lowercase().contains(search);
    if holds(narrative.id.as_str())
        || [&narrative.title, &narrative.summary].into_iter().flatten().any(|text| holds(text))
    {
        return Ok(true);
    }
    let mut select =
        db.prepare_cached("SELECT content FROM events WHERE narrative = ? AND seq >= ? ORDER BY seq DESC")?;
    let mut rows = select.query(params![narrative.id, first_seq_since(db, narrative, since)?])?;
    while let Some(row) = rows.next()? {
        if row.get_ref(0)?.as_str().is_ok_and(holds) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn info(db: &Connection, narrative: Narrative, active: &Active, since: Millis, now: Millis) -> Result<Info> {
    Ok(Info {
        event_count: narrative.last_seq + 1 - first_seq_since(db, &narrative, since)?,
        status: Status::of(&narrative.id, active),
        id: narrative.id,
        agent_type: narrative.agent_type,
        role: narrative.role,
        title: narrative.title.map(shown),
        summary: narrative.summary.map(shown),
        last_activity: narrative.last_activity,
        last_activity_ago: ago(now - narrative.last_activity),
        detail: None,
    })
}

/// The seq and time of the first event from `seq` on.
fn first_from(db: &Connection, nid: &Nid, seq: i64) -> rusqlite::Result<Option<(i64, Millis)>> {
    db.prepare_cached("SELECT seq, time FROM events WHERE narrative = ? AND seq >= ? ORDER BY seq LIMIT 1")?
        .query_row(params![nid, seq], |row| Ok((row.get(0)?, row.get(1)?)))
        .optional()
}

/// Times rise with seqs, so bisection does the work of an index on time, which every write would pay for.
fn first_seq_since(db: &Connection, narrative: &Narrative, since: Millis) -> rusqlite::Result<i64> {
    let mut high = narrative.last_seq + 1;
    let mut low = match first_from(db, &narrative.id, 0)? {
        Some((seq, time)) if time >= since => return Ok(seq),
        Some((seq, _)) => seq + 1,
        None => high,
    };
    while low < high {
        let middle = low + (high - low) / 2;
        match first_from(db, &narrative.id, middle)? {
            Some((_, time)) if time < since => low = middle + 1,
            _ => high = middle,
        }
    }
    Ok(low)
}

/// Like `3m ago`.
pub fn ago(elapsed: Millis) -> String {
    let seconds = elapsed.max(0) / 1000;
    let (size, unit) =
        [(86_400, 'd'), (3600, 'h'), (60, 'm')].into_iter().find(|(size, _)| seconds >= *size).unwrap_or((1, 's'));
    format!("{}{unit} ago", seconds / size)
}
