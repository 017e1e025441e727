//! Reading the ledger back. Retracted entries are marked, never left out.

use backchannel_hosts::Caller;
use backchannel_schema::standing::{Standings, Status};
use backchannel_schema::vocabulary::{Channel, LinkKind};
use backchannel_schema::{Result, Stamp};
use chrono::{DateTime, FixedOffset, SecondsFormat};
use rusqlite::{Connection, Row};
use serde::Serialize;

use crate::anchors::resolve::{Age, Resolver, Whence};
use crate::anchors::{Anchor, Span};
pub use crate::query::Filter;
use crate::query::Query;
use crate::words::{AnchorKind, Confidence, Delta, DivergenceKind, Outcome, Position, Silence, Stem};

#[derive(Debug, Serialize)]
pub struct Entry {
    pub id: i64,
    /// In the zone where it was written.
    #[serde(rename = "ts_local", serialize_with = "to_the_second")]
    pub at: DateTime<FixedOffset>,
    pub session: String,
    pub agent_id: Option<String>,
    pub host: Option<String>,
    pub project: Option<String>,
    pub channel: Channel,
    pub position: Option<Position>,
    pub delta: Option<Delta>,
    pub uncertain: Option<bool>,
    pub face: Option<String>,
    pub context_emoji: Option<String>,
    pub cctype: Option<String>,
    pub stem: Option<Stem>,
    pub text: String,
    pub confidence: Option<Confidence>,
    pub resolve_by: Option<String>,
    pub divergence_kind: Option<DivergenceKind>,
    pub silence: Option<Silence>,
    pub outcome: Option<Outcome>,
    pub corrects_id: Option<i64>,
    pub corrects_kind: Option<LinkKind>,
    pub verbatim: Option<String>,
    pub series_key: Option<String>,
    pub title: Option<String>,
    pub percent: Option<u32>,
    pub anchor_kind: Option<AnchorKind>,
    pub anchor_target: Option<String>,
    pub anchor_span: Option<String>,
    pub anchor_quote: Option<String>,
    pub anchor_hash: Option<String>,
    pub anchor_status: Option<Age>,
    /// Where a moved anchor is now.
    pub anchor_moved_to: Option<String>,
    pub status: Status,
    pub by: Option<i64>,
}

#[derive(Debug, Default)]
pub struct Page {
    /// Oldest first.
    pub entries: Vec<Entry>,
    /// Whether older entries match too.
    pub more: bool,
}

/// The newest `limit` entries that match. `reader` is the agent that asks, or `None` for the person.
pub fn page(ledger: &Connection, filter: &Filter, limit: usize, reader: Option<&Caller>) -> Result<Page> {
    let ids = Query::new(ledger, filter)?.newest(ledger, limit.saturating_add(1), |id| Ok(Some(id)))?;
    Page::of_newest(ledger, ids, limit, reader)
}

impl Page {
    /// The first `limit` of `ids`, which come newest first.
    pub(crate) fn of_newest(
        ledger: &Connection,
        mut ids: Vec<i64>,
        limit: usize,
        reader: Option<&Caller>,
    ) -> Result<Self> {
        let more = ids.len() > limit;
        ids.truncate(limit);
        ids.reverse();
        Ok(Self { entries: load(ledger, &ids, reader)?, more })
    }
}

/// These entries, with their standing and their anchors' ages.
pub fn load(ledger: &Connection, ids: &[i64], reader: Option<&Caller>) -> Result<Vec<Entry>> {
    let standings = Standings::of(ledger, ids.iter().copied())?;
    let mut resolver = Resolver::new(reader);
    let mut select = ledger.prepare_cached("SELECT * FROM entries WHERE id = ?")?;
    let names: Vec<String> = select.column_names().map(Into::into).collect();
    let mut entries = Vec::with_capacity(ids.len());
    for id in ids {
        if let Some(row) = select.query([id])?.next()? {
            entries.push(Entry::read(ledger, row, &names, &standings, &mut resolver)?);
        }
    }
    Ok(entries)
}

impl Entry {
    fn read(
        ledger: &Connection,
        row: &Row,
        names: &[String],
        standings: &Standings,
        resolver: &mut Resolver,
    ) -> Result<Self> {
        // rusqlite's own look-up by name asks SQLite for every name, each time.
        let at = |name: &str| names.iter().position(|known| known == name).unwrap_or(usize::MAX);
        let id = row.get(at("id"))?;
        let mut entry = Self {
            id,
            at: row.get::<_, Stamp>(at("ts_ms"))?.at_offset(row.get(at("utc_offset_minutes"))?),
            session: row.get(at("session"))?,
            agent_id: row.get(at("agent_id"))?,
            host: row.get(at("host"))?,
            project: row.get(at("project"))?,
            channel: row.get(at("channel"))?,
            position: row.get(at("position"))?,
            delta: row.get(at("delta"))?,
            uncertain: row.get::<_, bool>(at("uncertain"))?.then_some(true),
            face: row.get(at("face"))?,
            context_emoji: row.get(at("context_emoji"))?,
            cctype: row.get(at("cctype"))?,
            stem: row.get(at("stem"))?,
            text: row.get(at("text"))?,
            confidence: row.get(at("confidence"))?,
            resolve_by: row.get(at("resolve_by"))?,
            divergence_kind: row.get(at("divergence_kind"))?,
            silence: row.get(at("silence"))?,
            outcome: row.get(at("outcome"))?,
            corrects_id: row.get(at("corrects_id"))?,
            corrects_kind: row.get(at("corrects_kind"))?,
            verbatim: row.get(at("verbatim"))?,
            series_key: row.get(at("series_key"))?,
            title: row.get(at("title"))?,
            percent: row.get(at("percent"))?,
            anchor_kind: row.get(at("anchor_kind"))?,
            anchor_target: row.get(at("anchor_target"))?,
            anchor_span: row.get(at("anchor_span"))?,
            anchor_quote: row.get(at("anchor_quote"))?,
            anchor_hash: row.get(at("anchor_hash"))?,
            anchor_status: None,
            anchor_moved_to: None,
            status: standings.status(id),
            by: standings.by(id),
        };
        if let (Some(kind), Some(target)) = (entry.anchor_kind, entry.anchor_target.clone()) {
            let span = entry.anchor_span.as_deref().and_then(|span| Span::parse(kind, span));
            let anchor = Anchor {
                kind,
                target,
                span,
                quote: entry.anchor_quote.clone(),
                lines_hash: row.get(at("anchor_lines_hash"))?,
            };
            let (cwd, repository): (Option<String>, Option<String>) = (row.get(at("cwd"))?, row.get(at("repository"))?);
            let whence = Whence { session: &entry.session, cwd: cwd.as_deref(), repository: repository.as_deref() };
            let (age, moved_to) = resolver.resolve(ledger, &anchor, &whence)?;
            (entry.anchor_status, entry.anchor_moved_to) = (Some(age), moved_to.map(|span| span.to_string()));
        }
        Ok(entry)
    }
}

fn to_the_second<S: serde::Serializer>(at: &DateTime<FixedOffset>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&at.to_rfc3339_opts(SecondsFormat::Secs, false))
}
