//! Appending to the ledger.

use backchannel_hosts::Caller;
use backchannel_schema::vocabulary::Source;
use backchannel_schema::{Config, Result, Stamp, VERSION, fingerprint, keys};
use rusqlite::{Connection, ToSql};

use crate::draft::Checked;
use crate::word_index;
use crate::words::{AnchorKind, Door};

#[derive(Debug)]
pub struct Recorded {
    pub id: i64,
    pub uuid: String,
}

/// Writes one entry under `caller`. What the privacy keys forbid is dropped here, before it reaches the file.
pub fn append(
    ledger: &Connection,
    config: &Config,
    caller: &Caller,
    entry: &Checked,
    door: Door,
    now: Stamp,
) -> Result<Recorded> {
    let d = &entry.draft;
    let (actor, turn, anchor) = (&caller.actor, caller.turn.as_ref(), entry.anchor.as_ref());
    let known = turn.map(|turn| &turn.circumstances);
    let uuid = uuid::Uuid::new_v4().to_string();

    // The host's word beats an argument, and an argument beats what `begin_turn` was told.
    let observed = caller.turn_is_observed();
    let prefer = |host: Option<&str>, argument: Option<&str>| {
        if observed { host.or(argument).map(str::to_owned) } else { argument.or(host).map(str::to_owned) }
    };
    let place = |value: Option<String>| value.filter(|_| config.flag(&keys::STORE_CWD));
    let volunteered = turn.filter(|turn| turn.source == Source::Tool).map(|turn| &turn.circumstances);
    let root = caller.project.root.to_string_lossy();
    let quote = anchor.and_then(|anchor| anchor.quote.as_deref());
    let quotes_person = anchor.is_some_and(|anchor| anchor.kind == AnchorKind::Prompt);

    let columns: &[(&str, &dyn ToSql)] = &[
        ("uuid", &uuid),
        ("ts_ms", &now),
        ("utc_offset_minutes", &now.utc_offset_minutes()),
        ("source", &door),
        ("session", &actor.session),
        ("channel", &d.channel),
        ("text", &d.text),
        ("visible", &d.visible.unwrap_or(true)),
        ("uncertain", &d.uncertain.unwrap_or(false)),
        ("prompt_id", &actor.prompt_id),
        ("turn_index", &turn.map(|turn| turn.index)),
        ("turn", &prefer(known.and_then(|known| Some(known.turn?.as_str())), d.turn.map(|kind| kind.as_str()))),
        ("host", &caller.host),
        ("host_version", &caller.host_version),
        ("agent_id", &actor.agent_id),
        ("agent_type", &actor.agent_type),
        ("model", &prefer(actor.model.as_deref(), d.model.as_deref())),
        ("effort", &prefer(actor.effort.as_deref(), d.effort.map(|effort| effort.as_str()))),
        ("permission_mode", &known.and_then(|known| known.permission_mode.as_ref())),
        ("cwd", &place(known.and_then(|known| known.cwd.clone()).or_else(|| Some(root.into())))),
        ("project", &place(d.project.clone().or_else(|| Some(caller.project.name())))),
        ("repository", &place(Some(caller.project.repository.to_string_lossy().into()))),
        (
            "git_branch",
            &place(volunteered.and_then(|said| said.git_branch.clone()).or_else(|| caller.project.branch.clone())),
        ),
        ("modality", &d.modality),
        ("position", &d.position),
        ("delta", &d.delta),
        ("stem", &d.stem),
        ("face", &d.face),
        ("context_emoji", &d.context_emoji),
        ("cctype", &d.cctype),
        ("confidence", &d.confidence),
        ("divergence_kind", &d.divergence_kind),
        ("resolve_by", &d.resolve_by),
        ("outcome", &d.outcome),
        ("silence", &d.silence),
        ("corrects_id", &d.corrects_id),
        ("corrects_kind", &d.corrects_kind),
        ("verbatim", &d.verbatim),
        ("anchor_kind", &anchor.map(|anchor| anchor.kind)),
        ("anchor_target", &anchor.map(|anchor| &anchor.target)),
        ("anchor_span", &anchor.and_then(|anchor| anchor.span).map(|span| span.to_string())),
        ("anchor_quote", &quote.filter(|_| !quotes_person || config.flag(&keys::STORE_QUOTES))),
        ("anchor_hash", &quote.map(fingerprint)),
        ("anchor_lines_hash", &anchor.and_then(|anchor| anchor.lines_hash)),
        ("series_key", &d.series_key),
        ("title", &d.title),
        ("succ", &d.succ),
        ("active", &d.active),
        ("fail", &d.fail),
        ("percent", &d.percent),
        ("plugin_version", &VERSION),
        ("format_version", &config.text(&keys::FORMAT_VERSION)),
    ];
    let (names, values): (Vec<&str>, Vec<&dyn ToSql>) = columns.iter().copied().unzip();
    let insert = format!("INSERT INTO entries ({}) VALUES (?{})", names.join(","), ",?".repeat(names.len() - 1));
    let id = ledger.prepare_cached(&insert)?.insert(&values[..])?;
    word_index::note(ledger, id)?;
    Ok(Recorded { id, uuid })
}
