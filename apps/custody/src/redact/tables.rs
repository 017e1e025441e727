//! Finding and replacing a text in any of our databases.

use std::path::Path;

use backchannel_ledger_server::word_index;
use backchannel_schema::{Result, Stamp, refuse};
use rusqlite::{Connection, params_from_iter};

use super::{Finding, Redaction, files};
use crate::with_database;

/// Ids, dates and fixed words. A match in one is chance, and replacing it would break the row.
#[rustfmt::skip]
const STRUCTURE: &[&str] = &[
    "id", "uuid", "key", "session", "prompt_id", "agent_id", "call_id", "reader", "tray", "narrative", "brane", "src",
    "mentioned", "re", "mentions", "payloads", "import_key", "host", "server", "token", "scheduled", "source", "channel",
    "turn", "by_person", "mark", "effort", "modality", "position", "delta", "stem", "confidence", "divergence_kind",
    "resolve_by", "outcome", "silence", "corrects_kind", "anchor_kind", "anchor_span", "anchor_hash", "audience", "event",
    "type", "content_type", "role", "kind", "from_kind", "to_kind", "leitmotif", "plugin_version",
];

/// What is blanked in a row that was named by its id.
const PROSE: &[&str] = &["text", "verbatim", "anchor_quote", "title", "reason", "content"];

/// A table, and the SQL that picks and changes its rows. The needles are the parameters.
struct Table {
    name: String,
    columns: Vec<String>,
    /// The subject's row.
    whole: String,
    condition: String,
}

fn strings(db: &Connection, sql: &str, parameters: impl rusqlite::Params) -> Result<Vec<String>> {
    Ok(db.prepare(sql)?.query_map(parameters, |row| row.get(0))?.collect::<Result<_, _>>()?)
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn tables(redaction: &Redaction, db: &Connection, file: &Path) -> Result<Vec<Table>> {
    // In what a restore put aside, the same id is another row.
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let is_same_history = name.starts_with("format-") || file.parent() == Some(redaction.holdings.home.path());
    let subject =
        redaction.subject.as_ref().filter(|subject| is_same_history && name.ends_with(subject.database().file));
    let mut tables = Vec::new();
    let listing = "SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY name";
    for name in strings(db, listing, [])? {
        let mut columns = strings(db, "SELECT name FROM pragma_table_info(?) WHERE type IN ('TEXT', '')", [&name])?;
        // The dwelling's `kind` and `source` are free text.
        let is_free = |column: &str| name == "kept" && ["kind", "source"].contains(&column);
        columns.retain(|column| is_free(column) || !(STRUCTURE.contains(&&**column) || column.ends_with("_utc")));
        let whole = subject.and_then(|subject| subject.row_in(&name)).unwrap_or_else(|| "0".into());
        let tests = columns.iter().flat_map(|column| {
            (1..=redaction.needles.len()).map(move |needle| format!(" OR instr({}, ?{needle})", quoted(column)))
        });
        let condition = format!("({whole}){}", tests.collect::<String>());
        tables.extend((!columns.is_empty()).then_some(Table { name, columns, whole, condition }));
    }
    Ok(tables)
}

pub fn find(redaction: &Redaction, file: &Path) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    with_database(file, |db| {
        for Table { name, columns, condition, .. } in tables(redaction, db, file)? {
            let label = match &*name {
                "entries" => "'#' || id".into(),
                "events" => "narrative || ':' || seq".into(),
                "messages" | "notes" => format!("'{}:' || id", name.trim_end_matches('s')),
                _ => format!("'{}'", name.replace('\'', "''")),
            };
            let (prose, others): (Vec<_>, Vec<_>) = columns.iter().partition(|column| PROSE.contains(&column.as_str()));
            let texts: Vec<_> =
                prose.into_iter().chain(others).map(|column| format!("CAST({} AS TEXT)", quoted(column))).collect();
            let mut select =
                db.prepare(&format!("SELECT {label}, {} FROM {} WHERE {condition}", texts.join(", "), quoted(&name)))?;
            let mut rows = select.query(params_from_iter(&redaction.needles))?;
            while let Some(row) = rows.next()? {
                let values: Vec<String> = (1..=texts.len()).filter_map(|index| row.get(index).ok()).collect();
                let matching =
                    values.iter().find(|value| redaction.needles.iter().any(|needle| value.contains(needle)));
                let excerpt = redaction.excerpt(matching.or(values.first()).map_or("", |value| value));
                findings.push(Finding { file: file.into(), row: Some(row.get(0)?), excerpt });
            }
        }
        Ok(())
    })?;
    // Only now, with the connection closed: closing any handle on a file drops this process's locks on it.
    if findings.is_empty() && files::holds(redaction, file)? {
        findings.push(Finding {
            file: file.into(),
            row: None,
            excerpt: "in its free space, or by chance in an id".into(),
        });
    }
    Ok(findings)
}

/// Puts in the tombstones, and returns the ids of the ledger entries that got one.
pub fn clean(redaction: &Redaction, file: &Path, now: Stamp) -> Result<Vec<i64>> {
    with_database(file, |db| {
        let tx = db.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
        let (needles, mut entries) = (|| params_from_iter(&redaction.needles), Vec::new());
        // The triggers that keep history append-only are lifted for this transaction alone.
        let guards = "FROM sqlite_schema WHERE type = 'trigger' AND sql LIKE '%BEFORE UPDATE%'";
        let definitions = strings(&tx, &format!("SELECT sql {guards}"), [])?;
        for name in strings(&tx, &format!("SELECT name {guards}"), [])? {
            tx.execute(&format!("DROP TRIGGER {}", quoted(&name)), [])?;
        }
        for table in tables(redaction, &tx, file)? {
            let Table { name, whole, condition, .. } = &table;
            let ids = format!("FROM {} WHERE {condition}", quoted(name));
            let mut changes = replacements(redaction, &table);
            match &**name {
                "entries" => {
                    entries = tx
                        .prepare(&format!("SELECT id {ids}"))?
                        .query_map(needles(), |row| row.get(0))?
                        .collect::<Result<_, _>>()?;
                    // A short secret could be guessed from its hash.
                    changes += ", anchor_hash = NULL";
                }
                "events" => {
                    tx.execute(&format!("INSERT INTO erasures (event, time) SELECT id, {} {ids}", now.0), needles())?;
                    changes += &format!(", content_type = iif({whole}, NULL, content_type)");
                }
                // Or its tombstone would be offered.
                "notes" => drop(tx.execute(
                    &format!(
                        "INSERT INTO note_events (note_id, ts_ms, event) SELECT id, {}, 'withdrawn' FROM notes
                     WHERE {whole} AND message_id IN (SELECT message_id FROM undelivered)",
                        now.0
                    ),
                    [],
                )?),
                _ => {}
            }
            tx.execute(&format!("UPDATE OR IGNORE {} SET {changes} WHERE {condition}", quoted(name)), needles())?;
        }
        definitions.iter().try_for_each(|definition| tx.execute_batch(definition))?;
        // A rebuild takes in every entry, so none may be left waiting for its batch.
        if tx.table_exists(None, "indexed_words")? {
            word_index::catch_up(&tx)?;
        }
        // A full-text index only marks words as deleted, so it is made anew.
        for index in
            strings(&tx, "SELECT name FROM sqlite_schema WHERE sql LIKE 'CREATE VIRTUAL TABLE%USING fts5 %'", [])?
        {
            tx.execute(&format!("INSERT INTO {0} ({0}) VALUES ('rebuild')", quoted(&index)), [])?;
        }
        tx.commit()?;
        Ok(entries)
    })
}

fn replacements(redaction: &Redaction, table: &Table) -> String {
    let (tombstone, whole) = (&redaction.tombstone, &table.whole);
    let change = |column: &String| {
        let name = quoted(column);
        let replace = |inner, needle| format!("replace({inner}, ?{needle}, '{tombstone}')");
        let replaced = (1..=redaction.needles.len()).fold(name.clone(), replace);
        match &**column {
            "meta" => format!("{name} = iif({whole}, NULL, {replaced})"),
            prose if PROSE.contains(&prose) => {
                format!("{name} = iif(({whole}) AND {name} IS NOT NULL, '{tombstone}', {replaced})")
            }
            _ => format!("{name} = {replaced}"),
        }
    };
    table.columns.iter().map(change).collect::<Vec<_>>().join(", ")
}

/// Rewrites the file without its free space, and empties its log.
pub fn compact(file: &Path) -> Result<()> {
    with_database(file, |db| {
        db.execute_batch("VACUUM")?;
        if db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))? {
            refuse!("another process is still reading {}; run this again", file.display());
        }
        Ok(())
    })
}
