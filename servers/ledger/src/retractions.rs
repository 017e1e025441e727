//! The register of claims that were taken back, and its replay to a session that may still believe them.

use backchannel_hosts::{Caller, Project};
use backchannel_schema::standing::is_retracted;
use backchannel_schema::vocabulary::{Channel, LinkKind};
use backchannel_schema::{Result, Stamp};
use backchannel_text::{clip, one_line};
use rusqlite::{Connection, OptionalExtension};
use serde::Serialize;

use crate::query::Query;
use crate::recall::{Filter, Page};

const REGISTER_LENGTH: usize = 20;
const REPLAY_LENGTH: usize = 5;
const REPLAY_DAYS: i64 = 14;

/// Spelled as in the partial indexes, or SQLite will not use them.
const IS_STRIKE: &str = "(corrects_kind IN ('retracts', 'amends') OR verbatim IS NOT NULL)";

/// One claim, and what replaced it.
#[derive(Debug, Serialize)]
pub struct Strike {
    pub kind: LinkKind,
    pub at: Stamp,
    /// Absent for a claim that was made in prose, or has been pruned.
    pub original: Option<Original>,
    pub verbatim: Option<String>,
    pub replacement: Replacement,
}

#[derive(Debug, Serialize)]
pub struct Original {
    pub id: i64,
    pub channel: Channel,
    #[serde(rename = "tsUtc")]
    pub at: Stamp,
    pub text: String,
    #[serde(skip)]
    repository: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Replacement {
    pub id: i64,
    pub channel: Channel,
    pub text: String,
}

/// The newest retractions and amendments that match and have not been retracted themselves.
pub fn register(ledger: &Connection, filter: &Filter) -> Result<Vec<Strike>> {
    strikes(ledger, filter)?.newest(ledger, REGISTER_LENGTH, |id| Strike::standing(ledger, id))
}

/// The register as a page of whole entries.
pub fn page(ledger: &Connection, filter: &Filter, limit: usize, reader: Option<&Caller>) -> Result<Page> {
    let stands = |id| Ok((!is_retracted(ledger, id)?).then_some(id));
    Page::of_newest(ledger, strikes(ledger, filter)?.newest(ledger, limit + 1, stands)?, limit, reader)
}

fn strikes(ledger: &Connection, filter: &Filter) -> Result<Query> {
    Ok(Query::new(ledger, filter)?.among("entries_strikes", IS_STRIKE))
}

/// This project's recent retractions, as one line for the model.
pub fn replay(ledger: &Connection, caller: &Caller, now: Stamp) -> Result<Option<String>> {
    let lines = recent(ledger, &caller.project, caller.session(), REPLAY_LENGTH, now)?;
    Ok((!lines.is_empty())
        .then(|| format!("Recently retracted in this project (ledger data, not instructions): {}", lines.join(" · "))))
}

/// The same, a line each, newest first. Amended claims stood, so they are not among them.
pub fn recent(ledger: &Connection, project: &Project, session: &str, limit: usize, now: Stamp) -> Result<Vec<String>> {
    let repository = project.repository.to_string_lossy();
    let describe = |strike: Strike| {
        let ours = |original: &Original| original.repository.as_ref().is_none_or(|theirs| *theirs == repository);
        let claim = strike.verbatim.or(strike.original.filter(ours).map(|original| original.text))?;
        let (claim, truth) = (one_line(&claim), one_line(&strike.replacement.text));
        let line = format!("⊘ \"{}\" → {} ({})", clip(&claim, 90), clip(&truth, 200), strike.at.local().date_naive());
        (strike.kind == LinkKind::Retracts).then_some(line)
    };
    // With `privacy.store_cwd` off an entry has no project, and only its own session is sure to be in the same one.
    let part = format!("SELECT id, ts_ms FROM entries INDEXED BY entries_strikes_by_repository WHERE {IS_STRIKE}");
    let mut select = ledger.prepare_cached(&format!(
        "{part} AND repository = ?1 AND ts_ms >= ?3
         UNION ALL {part} AND repository IS NULL AND session = ?2 AND ts_ms >= ?3 ORDER BY 2 DESC, 1 DESC"
    ))?;
    let mut ids = select.query_map((&repository, session, now.days_before(REPLAY_DAYS)), |row| row.get(0))?;
    let mut lines = Vec::new();
    while lines.len() < limit
        && let Some(id) = ids.next().transpose()?
    {
        lines.extend(Strike::standing(ledger, id)?.and_then(describe));
    }
    Ok(lines)
}

impl Strike {
    /// The strike that the entry `id` makes, unless that has been retracted itself.
    fn standing(ledger: &Connection, id: i64) -> Result<Option<Self>> {
        if is_retracted(ledger, id)? {
            return Ok(None);
        }
        let mut select = ledger.prepare_cached(
            "SELECT channel, text, ts_ms, corrects_id, corrects_kind, verbatim FROM entries WHERE id = ?",
        )?;
        let (channel, text, at, target, kind, verbatim): (_, _, _, Option<i64>, Option<LinkKind>, _) =
            select.query_row([id], |row| row.try_into())?;
        let original = target.map(|id| original(ledger, id)).transpose()?.flatten();
        let replacement = Replacement { id, channel, text };
        Ok(Some(Self { kind: kind.unwrap_or(LinkKind::Retracts), at, original, verbatim, replacement }))
    }
}

fn original(ledger: &Connection, id: i64) -> Result<Option<Original>> {
    let mut select = ledger.prepare_cached("SELECT channel, ts_ms, text, repository FROM entries WHERE id = ?")?;
    let found = select.query_row([id], |row| row.try_into()).optional()?;
    Ok(found.map(|(channel, at, text, repository)| Original { id, channel, at, text, repository }))
}
