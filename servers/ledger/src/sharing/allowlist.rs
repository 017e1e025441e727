//! What an export does with each column. The query is built from this list, so no other column can be reached.

use backchannel_hosts::Host;
use backchannel_schema::vocabulary::{Channel, LinkKind, TurnKind};

use super::treatment::Treatment::{self, *};
use crate::words::*;

/// The Conventional Commits types.
const COMMIT_TYPES: &[&str] =
    &["build", "chore", "ci", "docs", "feat", "fix", "perf", "refactor", "revert", "style", "test"];

/// One field of an exported row.
pub struct Field {
    pub name: &'static str,
    /// The `table.column` that it accounts for.
    pub column: &'static str,
    /// The SQL that reads it, where that is more than the column.
    pub reading: Option<&'static str>,
    pub treatment: Treatment,
}

const fn field(name: &'static str, column: &'static str, treatment: Treatment) -> Field {
    Field { name, column, reading: None, treatment }
}

const LOCAL_TIME: Option<&str> = Some("entries.ts_ms + entries.utc_offset_minutes * 60000");
const TARGET_UUID: Option<&str> = Some("(SELECT uuid FROM entries AS target WHERE target.id = entries.corrects_id)");

pub static FIELDS: &[Field] = &[
    field("uuid", "entries.uuid", Hashed("entry")),
    field("ts_utc", "entries.ts_ms", Time),
    Field { reading: LOCAL_TIME, ..field("local_period", "entries.utc_offset_minutes", Period) },
    Field { reading: LOCAL_TIME, ..field("local_dow", "entries.utc_offset_minutes", Weekday) },
    field("source", "entries.source", Word(Door::WORDS)),
    field("session", "entries.session", Hashed("session")),
    field("prompt_id", "entries.prompt_id", Hashed("prompt")),
    field("agent_id", "entries.agent_id", Hashed("agent")),
    field("turn", "entries.turn", Word(TurnKind::WORDS)),
    field("host", "entries.host", Word(Host::WORDS)),
    field("host_version", "entries.host_version", Major),
    field("model", "entries.model", Model),
    field("effort", "entries.effort", Word(Effort::WORDS)),
    field("compactions", "turns.compactions", Capped),
    field("prompt_len", "turns.prompt_len", Magnitude),
    field("channel", "entries.channel", Word(Channel::WORDS)),
    field("visible", "entries.visible", Flag),
    field("uncertain", "entries.uncertain", Flag),
    field("modality", "entries.modality", Word(Modality::WORDS)),
    field("position", "entries.position", Word(Position::WORDS)),
    field("delta", "entries.delta", Word(Delta::WORDS)),
    field("stem", "entries.stem", Word(Stem::WORDS)),
    field("face", "entries.face", Emoji),
    field("cctype", "entries.cctype", Word(COMMIT_TYPES)),
    field("confidence", "entries.confidence", Word(Confidence::WORDS)),
    field("divergence_kind", "entries.divergence_kind", Word(DivergenceKind::WORDS)),
    field("outcome", "entries.outcome", Word(Outcome::WORDS)),
    field("silence", "entries.silence", Word(Silence::WORDS)),
    Field { reading: TARGET_UUID, ..field("corrects_uuid", "entries.corrects_id", Hashed("entry")) },
    field("corrects_kind", "entries.corrects_kind", Word(LinkKind::WORDS)),
    field("anchor_kind", "entries.anchor_kind", Word(AnchorKind::WORDS)),
    // A digest already, but with no salt it would be the same for all who quote one line.
    field("anchor_hash", "entries.anchor_hash", Hashed("quote")),
    field("series_key", "entries.series_key", Hashed("series")),
    field("succ", "entries.succ", Capped),
    field("active", "entries.active", Capped),
    field("fail", "entries.fail", Capped),
    field("percent", "entries.percent", Percent),
    field("plugin_version", "entries.plugin_version", Version),
    field("format_version", "entries.format_version", Version),
];

/// The other columns of the tables that an export reads.
#[rustfmt::skip]
pub static EXCLUDED: &[(&str, &[&str])] = &[
    ("entries", &[
        "id", "text", "title", "verbatim", "context_emoji", "cwd", "project", "repository", "git_branch", "agent_type",
        "permission_mode", "turn_index", "resolve_by", "anchor_target", "anchor_span", "anchor_quote",
        "anchor_lines_hash",
    ]),
    ("turns", &[
        "id", "ts_ms", "session", "prompt_id", "turn_index", "source", "by_person", "unattended", "turn", "host", "cwd",
        "git_branch", "permission_mode", "agent_id", "agent_type", "model", "effort", "transcript_offset",
    ]),
];

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use backchannel_schema::databases::LEDGER;
    use rusqlite::Connection;

    use super::*;

    #[test]
    fn every_column_is_either_exported_or_excluded() {
        let ledger = Connection::open_in_memory().unwrap();
        LEDGER.migrations.iter().for_each(|migration| ledger.execute_batch(migration).unwrap());
        let exported: BTreeSet<_> = FIELDS.iter().map(|field| field.column.to_owned()).collect();
        let (mut excluded, mut stored) = (BTreeSet::new(), BTreeSet::new());
        for (table, columns) in EXCLUDED {
            excluded.extend(columns.iter().map(|column| format!("{table}.{column}")));
            let mut names = ledger.prepare("SELECT ?1 || '.' || name FROM pragma_table_xinfo(?1)").unwrap();
            stored.extend(names.query_map([table], |row| row.get::<_, String>(0)).unwrap().map(Result::unwrap));
        }
        assert!(exported.is_disjoint(&excluded));
        let unaccounted = &stored ^ &(&exported | &excluded);
        assert!(unaccounted.is_empty(), "classify or remove {unaccounted:?}");
    }
}
