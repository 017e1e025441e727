//! self-expression's databases, as each of its schemas lays them out.

use std::path::Path;

use rusqlite::Connection;

const FIRST: &str = "
    CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL, updated_utc TEXT NOT NULL DEFAULT '');
    CREATE TABLE config (key TEXT PRIMARY KEY, value TEXT NOT NULL, updated_utc TEXT NOT NULL DEFAULT '');
    CREATE TABLE entries (
        id INTEGER PRIMARY KEY AUTOINCREMENT, {stamped}, elapsed_ms INTEGER, session TEXT NOT NULL DEFAULT 'old',
        prompt_id TEXT, turn_index INTEGER, turn TEXT, host TEXT, host_version TEXT, agent_id TEXT, agent_type TEXT,
        effort TEXT, permission_mode TEXT, cwd TEXT, project TEXT, git_branch TEXT, machine_id TEXT, platform TEXT,
        model TEXT, channel TEXT NOT NULL DEFAULT 'idea', text TEXT NOT NULL, modality TEXT,
        visible INTEGER NOT NULL DEFAULT 1, nudged INTEGER NOT NULL DEFAULT 0, interrupted INTEGER NOT NULL DEFAULT 0,
        tool_calls INTEGER, error_count INTEGER, compactions INTEGER, prompt_len INTEGER, response_len INTEGER,
        context_tokens INTEGER, output_tokens INTEGER, thinking_tokens INTEGER, corrects_id INTEGER, position TEXT,
        delta TEXT, uncertain INTEGER NOT NULL DEFAULT 0, face TEXT, context_emoji TEXT, stem TEXT, cctype TEXT,
        confidence TEXT, divergence_kind TEXT, series_key TEXT, title TEXT, succ INTEGER, active INTEGER, fail INTEGER,
        percent INTEGER, format_version TEXT);
    CREATE TABLE turn_context (
        id INTEGER PRIMARY KEY AUTOINCREMENT, ts_utc {time}, session TEXT NOT NULL DEFAULT 'old', prompt_id TEXT,
        turn_index INTEGER, turn TEXT, cwd TEXT, git_branch TEXT, permission_mode TEXT, agent_id TEXT, agent_type TEXT,
        effort TEXT, compactions INTEGER, prompt_len INTEGER);";

/// What schemas 2 to 9 add.
const LATER: [&str; 8] = [
    "ALTER TABLE entries ADD resolve_by TEXT; ALTER TABLE entries ADD outcome TEXT; ALTER TABLE entries ADD silence TEXT;",
    "CREATE TABLE messages (
        id INTEGER PRIMARY KEY AUTOINCREMENT, {stamped}, session TEXT NOT NULL DEFAULT 'old', prompt_id TEXT,
        agent_id TEXT, agent_type TEXT, machine_id TEXT NOT NULL DEFAULT 'm', audience TEXT NOT NULL, box TEXT,
        reply_to INTEGER, text TEXT NOT NULL, expires_utc TEXT);
     CREATE TABLE message_reads (
        id INTEGER PRIMARY KEY AUTOINCREMENT, message_id INTEGER NOT NULL, ts_utc {time}, reader TEXT NOT NULL,
        session TEXT, agent_id TEXT, prompt_id TEXT);",
    "ALTER TABLE entries ADD anchor_kind TEXT; ALTER TABLE entries ADD anchor_target TEXT;
     ALTER TABLE entries ADD anchor_span TEXT; ALTER TABLE entries ADD anchor_quote TEXT;
     ALTER TABLE entries ADD anchor_hash TEXT;",
    "CREATE TABLE notes (
        id INTEGER PRIMARY KEY AUTOINCREMENT, message_id INTEGER NOT NULL UNIQUE, reason TEXT NOT NULL, series_key TEXT,
        not_before {time});
     CREATE TABLE note_events (
        id INTEGER PRIMARY KEY AUTOINCREMENT, note_id INTEGER NOT NULL, ts_utc {time}, event TEXT NOT NULL, turn TEXT,
        prompt_id TEXT, session TEXT);",
    "ALTER TABLE entries ADD corrects_kind TEXT; ALTER TABLE entries ADD verbatim TEXT;",
    "ALTER TABLE turn_context ADD source TEXT;",
    "CREATE TABLE format_findings (
        id INTEGER PRIMARY KEY AUTOINCREMENT, ts_utc {time}, session TEXT, prompt_id TEXT, check_name TEXT NOT NULL,
        kind TEXT NOT NULL, severity TEXT NOT NULL, action TEXT NOT NULL, items INTEGER, line INTEGER, excerpt TEXT);",
    "ALTER TABLE turn_context ADD host_pid INTEGER;",
];

const STRIKES: &str = "
    CREATE TABLE strikes (
        id INTEGER PRIMARY KEY AUTOINCREMENT, {stamped}, kind TEXT NOT NULL, leitmotif TEXT, requested_volume INTEGER,
        played_volume INTEGER NOT NULL, ceiling INTEGER NOT NULL, duration_ms INTEGER, outcome TEXT NOT NULL, detail TEXT,
        text TEXT);
    ALTER TABLE strikes RENAME ts_utc TO struck_utc; ALTER TABLE strikes RENAME ts_local TO local;";

/// The original has no such defaults. They let a test give only the columns that it is about.
const STAMPED: &str = "uuid TEXT NOT NULL UNIQUE DEFAULT (lower(hex(randomblob(16)))), ts_utc {time},
    ts_local TEXT NOT NULL DEFAULT '4:04 am CET', tz TEXT NOT NULL DEFAULT 'CET', plugin_version TEXT NOT NULL DEFAULT '0.7.0'";
const TIME: &str = "TEXT NOT NULL DEFAULT '2026-01-02T03:04:05.678Z'";

/// Creates `log.sqlite3` at this schema.
pub fn log(directory: &Path, schema: usize) -> Connection {
    let version = format!("INSERT INTO meta (key, value) VALUES ('schema_version', '{schema}')");
    create(directory, "log.sqlite3", &format!("{FIRST}{}{version}", LATER[..schema - 1].concat()))
}

pub fn audio(directory: &Path) -> Connection {
    create(directory, "audio.sqlite3", STRIKES)
}

fn create(directory: &Path, file: &str, tables: &str) -> Connection {
    std::fs::create_dir_all(directory).unwrap();
    let database = Connection::open(directory.join(file)).unwrap();
    database.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF").unwrap();
    database.execute_batch(&tables.replace("{stamped}", STAMPED).replace("{time}", TIME)).unwrap();
    database
}
