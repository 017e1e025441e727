//! Entries, with the links between them, and turns.

use std::collections::HashMap;

use backchannel_hosts::{Client, Project};
use backchannel_ledger_server::word_index;
use backchannel_ledger_server::words::*;
use backchannel_schema::vocabulary::{self, ByPerson, Channel, LinkKind, TurnKind};
use backchannel_schema::{Config, Result, Stamp, keys};
use rusqlite::{Connection, OptionalExtension, ToSql};

use super::intake::{Count, Intake, insert};
use super::places::Places;
use super::source::{Record, Source};

/// Columns of an entry that mean here what they meant there.
#[rustfmt::skip]
const TEXTS: [&str; 19] = [
    "prompt_id", "host_version", "agent_id", "agent_type", "model", "effort", "permission_mode", "face", "context_emoji",
    "cctype", "resolve_by", "verbatim", "anchor_target", "anchor_span", "anchor_hash", "series_key", "title", "modality",
    "format_version",
];
const COUNTS: [&str; 5] = ["turn_index", "succ", "active", "fail", "percent"];
const WORDS: [(&str, &[&str]); 8] = [
    ("turn", TurnKind::WORDS),
    ("position", Position::WORDS),
    ("delta", Delta::WORDS),
    ("stem", Stem::WORDS),
    ("confidence", Confidence::WORDS),
    ("divergence_kind", DivergenceKind::WORDS),
    ("outcome", Outcome::WORDS),
    ("silence", Silence::WORDS),
];

pub fn bring_entries(source: &Source, ledger: &Connection, config: &Config, places: &mut Places) -> Result<Count> {
    let mut intake = Intake::new(ledger, "entries", "entries");
    let mut new_ids = HashMap::new();
    source.each("entries", |old| {
        let at = old.time("ts_utc")?;
        let id = intake.once(&old.required("uuid")?, Some(at), || {
            // A target that was pruned there is in no list, and its number would name another entry here.
            let target = old.integer("corrects_id").and_then(|target| new_ids.get(&target).copied());
            add_entry(ledger, config, old, at, target, places.containing(place(old, "cwd", config)).as_deref())
        })?;
        new_ids.extend(id.map(|id| (old.id(), id)));
        Ok(())
    })?;
    word_index::catch_up(ledger)?;
    Ok(intake.count)
}

fn add_entry(
    ledger: &Connection,
    config: &Config,
    old: &Record,
    at: Stamp,
    target: Option<i64>,
    project: Option<&Project>,
) -> Result<Option<i64>> {
    let anchor_kind = old.word("anchor_kind", AnchorKind::WORDS)?;
    let may_quote = anchor_kind != Some(AnchorKind::Prompt.as_str()) || config.flag(&keys::STORE_QUOTES);
    let host = old.text("host");
    let known_host = Client { name: host.clone(), ..Client::default() }.host().map(|host| host.to_string());
    let particular: &[(&str, &dyn ToSql)] = &[
        ("uuid", &old.required("uuid")?),
        ("ts_ms", &at),
        ("utc_offset_minutes", &old.utc_offset_minutes(at)),
        ("source", &Door::Import),
        ("session", &old.required("session")?),
        ("channel", &old.required_word("channel", Channel::WORDS)?),
        ("text", &old.required("text")?),
        ("visible", &(old.integer("visible") != Some(0))),
        ("uncertain", &(old.integer("uncertain") == Some(1))),
        ("host", &known_host.or(host)),
        ("cwd", &place(old, "cwd", config)),
        ("project", &place(old, "project", config).or(project.map(Project::name))),
        ("repository", &project.map(|project| project.repository.to_string_lossy())),
        ("git_branch", &place(old, "git_branch", config)),
        ("corrects_id", &target),
        ("corrects_kind", &link_kind(old)?),
        ("anchor_kind", &anchor_kind),
        ("anchor_quote", &old.text("anchor_quote").filter(|_| may_quote)),
        ("plugin_version", &old.text("plugin_version").unwrap_or_default()),
    ];
    let (texts, counts) = (TEXTS.map(|name| (name, old.text(name))), COUNTS.map(|name| (name, old.count(name))));
    let words: Vec<_> = WORDS.iter().map(|(name, words)| Ok((*name, old.word(name, words)?))).collect::<Result<_>>()?;
    let columns = particular.iter().copied().chain(bound(&texts)).chain(bound(&counts)).chain(bound(&words));
    insert(ledger, "entries", &columns.collect::<Vec<_>>())
}

/// Before schema 6 a link had no kind. It was read as a resolution if it had an outcome, and else as a retraction.
fn link_kind(old: &Record) -> Result<Option<&'static str>> {
    let implied = if old.text("outcome").is_some() { LinkKind::Resolves } else { LinkKind::Retracts };
    Ok(old.word("corrects_kind", LinkKind::WORDS)?.or(old.integer("corrects_id").map(|_| implied.as_str())))
}

pub fn bring_turns(source: &Source, ledger: &Connection, config: &Config, places: &mut Places) -> Result<Count> {
    let mut intake = Intake::new(ledger, "turns", "turns");
    let mut newest =
        ledger.prepare("SELECT ts_ms, turn_index FROM turns WHERE session = ? ORDER BY turn_index DESC LIMIT 1")?;
    source.each("turn_context", |old| {
        let (session, at) = (old.required("session")?, old.time("ts_utc")?);
        places.note_turn(&session, at, old.text("cwd"));
        let prompt_id = old.text("prompt_id").unwrap_or_else(|| format!("imported-{}-{:x}", old.id(), at.0));
        let newest: Option<(Stamp, u32)> = newest.query_row([&session], |row| row.try_into()).optional()?;
        // The highest number is taken for the turn in progress, so a session that went on here must keep it.
        let index = match (old.count("turn_index"), newest) {
            (index, Some((later, highest))) if later > at => index.filter(|index| *index < highest).unwrap_or(0),
            (index, newest) => index.unwrap_or(newest.map_or(1, |(_, highest)| highest.saturating_add(1))),
        };
        let columns: &[(&str, &dyn ToSql)] = &[
            ("ts_ms", &at),
            ("session", &session),
            ("prompt_id", &prompt_id),
            ("turn_index", &index),
            // Before schema 7, only the hook wrote turns.
            ("source", &old.word("source", vocabulary::Source::WORDS)?.unwrap_or(vocabulary::Source::Hook.as_str())),
            ("by_person", &ByPerson::Unknown),
            ("unattended", &false),
            ("turn", &old.word("turn", TurnKind::WORDS)?),
            ("cwd", &place(old, "cwd", config)),
            ("git_branch", &place(old, "git_branch", config)),
            ("permission_mode", &old.text("permission_mode")),
            ("agent_id", &old.text("agent_id")),
            ("agent_type", &old.text("agent_type")),
            ("effort", &old.text("effort")),
            ("compactions", &old.count("compactions")),
            ("prompt_len", &old.count("prompt_len").filter(|_| config.flag(&keys::STORE_PROMPT_LEN))),
        ];
        intake.row(&format!("{session}\n{prompt_id}"), Some(at), columns).map(drop)
    })?;
    Ok(intake.count)
}

fn place(old: &Record, column: &str, config: &Config) -> Option<String> {
    old.text(column).filter(|_| config.flag(&keys::STORE_CWD))
}

fn bound<'a>(columns: &'a [(&'a str, impl ToSql)]) -> impl Iterator<Item = (&'a str, &'a dyn ToSql)> {
    columns.iter().map(|(name, value)| (*name, value as &dyn ToSql))
}
