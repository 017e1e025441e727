//! The register of claims that were taken back, and its replay to a session that may still believe them.

use backchannel_hosts::{Caller, Project};
use backchannel_schema::standing::is_retracted;
use backchannel_schema::vocabulary::{Channel, LinkKind};
use backchannel_schema::{Result, Stamp};
use backchannel_text::{clip, one_line};
use rusqlite::{Connection, OptionalExtension, ToSql};
use serde::Serialize;

use crate::recall::{Filter, Page, Query};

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
    let query = Query::new(ledger, filter)?;
    strikes(ledger, "entries_strikes", &query.condition(), &query.values(), REGISTER_LENGTH, Some)
}

/// The register as a page of whole entries.
pub fn page(ledger: &Connection, filter: &Filter, limit: usize, reader: Option<&Caller>) -> Result<Page> {
    let query = Query::new(ledger, filter)?;
    let id = |strike: Strike| Some(strike.replacement.id);
    Page::of_newest(
        ledger,
        strikes(ledger, "entries_strikes", &query.condition(), &query.values(), limit + 1, id)?,
        limit,
        reader,
    )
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
        (strike.kind == LinkKind::Retracts).then_some((strike.at, line))
    };
    let since = now.days_before(REPLAY_DAYS);
    let index = "entries_strikes_by_repository";
    let mut items = strikes(ledger, index, "repository = ? AND ts_ms >= ?", &[&repository, &since], limit, describe)?;
    // With `privacy.store_cwd` off an entry has no project, and only its own session is sure to be in the same one.
    let own = "repository IS NULL AND session = ? AND ts_ms >= ?";
    items.extend(strikes(ledger, index, own, &[&session, &since], limit, describe)?);
    items.sort_by_key(|(at, _)| std::cmp::Reverse(*at));
    Ok(items.into_iter().take(limit).map(|(_, line)| line).collect())
}

fn strikes<T>(
    ledger: &Connection,
    index: &str,
    condition: &str,
    values: &[&dyn ToSql],
    limit: usize,
    keep: impl Fn(Strike) -> Option<T>,
) -> Result<Vec<T>> {
    let mut select = ledger.prepare_cached(&format!(
        "SELECT id, channel, text, ts_ms, corrects_id, corrects_kind, verbatim FROM entries INDEXED BY {index}
         WHERE {IS_STRIKE} AND {condition} ORDER BY ts_ms DESC, id DESC"
    ))?;
    let mut rows = select.query(values)?;
    let mut kept = Vec::new();
    while kept.len() < limit
        && let Some(row) = rows.next()?
    {
        let (id, channel, text, at, target, kind, verbatim): (_, _, _, _, Option<i64>, Option<LinkKind>, _) =
            row.try_into()?;
        if !is_retracted(ledger, id)? {
            let original = target.map(|id| original(ledger, id)).transpose()?.flatten();
            let replacement = Replacement { id, channel, text };
            kept.extend(keep(Strike { kind: kind.unwrap_or(LinkKind::Retracts), at, original, verbatim, replacement }));
        }
    }
    Ok(kept)
}

fn original(ledger: &Connection, id: i64) -> Result<Option<Original>> {
    let mut select = ledger.prepare_cached("SELECT channel, ts_ms, text, repository FROM entries WHERE id = ?")?;
    let found = select.query_row([id], |row| row.try_into()).optional()?;
    Ok(found.map(|(channel, at, text, repository)| Original { id, channel, at, text, repository }))
}
