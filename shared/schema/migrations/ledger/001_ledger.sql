-- Times are milliseconds since 1970, UTC. Vocabularies are held by the code's types, not by CHECK constraints, so that
-- one can grow without a table being rebuilt.

CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO meta VALUES ('machine_id', lower(hex(randomblob(16))));

CREATE TABLE config (key TEXT PRIMARY KEY, value TEXT NOT NULL, updated_ms INTEGER NOT NULL) WITHOUT ROWID;

-- Holds a row only inside a transaction that removes history at the person's wish.
CREATE TABLE erasing (reason TEXT NOT NULL);

-- Present state, rewritten freely: what the hooks know of each session, and how a server finds its caller.

CREATE TABLE sessions (
    session TEXT PRIMARY KEY,
    host TEXT NOT NULL,
    root TEXT,
    started_ms INTEGER NOT NULL,
    replay_due INTEGER NOT NULL,
    briefing_due INTEGER NOT NULL,
    compactions INTEGER NOT NULL,
    scheduled TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE bindings (
    pid INTEGER NOT NULL,
    started INTEGER NOT NULL,
    session TEXT NOT NULL,
    source TEXT NOT NULL,
    ts_ms INTEGER NOT NULL,
    PRIMARY KEY (pid, started)
) WITHOUT ROWID;

CREATE TABLE tool_calls (
    call_id TEXT PRIMARY KEY,
    ts_ms INTEGER NOT NULL,
    session TEXT NOT NULL,
    prompt_id TEXT,
    agent_id TEXT,
    agent_type TEXT,
    model TEXT,
    effort TEXT
) WITHOUT ROWID;

-- History.

CREATE TABLE turns (
    id INTEGER PRIMARY KEY,
    ts_ms INTEGER NOT NULL,
    session TEXT NOT NULL,
    prompt_id TEXT NOT NULL,
    turn_index INTEGER NOT NULL,
    source TEXT NOT NULL,
    by_person TEXT NOT NULL,
    unattended INTEGER NOT NULL,
    turn TEXT,
    host TEXT,
    cwd TEXT,
    git_branch TEXT,
    permission_mode TEXT,
    agent_id TEXT,
    agent_type TEXT,
    model TEXT,
    effort TEXT,
    compactions INTEGER,
    prompt_len INTEGER,
    transcript_offset INTEGER
);
CREATE UNIQUE INDEX turns_by_prompt ON turns (session, prompt_id);
CREATE INDEX turns_by_index ON turns (session, turn_index);
CREATE INDEX turns_by_time ON turns (ts_ms);

-- What became known about a turn after it began.
CREATE TABLE turn_marks (
    turn_id INTEGER NOT NULL,
    mark TEXT NOT NULL,
    ts_ms INTEGER NOT NULL,
    PRIMARY KEY (turn_id, mark)
) WITHOUT ROWID;

CREATE TABLE entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid TEXT NOT NULL,
    ts_ms INTEGER NOT NULL,
    utc_offset_minutes INTEGER NOT NULL,
    source TEXT NOT NULL,
    session TEXT NOT NULL,
    channel TEXT NOT NULL,
    text TEXT NOT NULL,
    visible INTEGER NOT NULL DEFAULT 1,
    uncertain INTEGER NOT NULL DEFAULT 0,
    prompt_id TEXT,
    turn_index INTEGER,
    turn TEXT,
    host TEXT,
    host_version TEXT,
    agent_id TEXT,
    agent_type TEXT,
    model TEXT,
    effort TEXT,
    permission_mode TEXT,
    cwd TEXT,
    project TEXT,
    repository TEXT,
    git_branch TEXT,
    modality TEXT,
    position TEXT,
    delta TEXT,
    stem TEXT,
    face TEXT,
    context_emoji TEXT,
    cctype TEXT,
    confidence TEXT,
    divergence_kind TEXT,
    resolve_by TEXT,
    outcome TEXT,
    silence TEXT,
    corrects_id INTEGER CHECK (corrects_id < id),
    corrects_kind TEXT,
    verbatim TEXT,
    anchor_kind TEXT,
    anchor_target TEXT,
    anchor_span TEXT,
    anchor_quote TEXT,
    anchor_hash TEXT,
    anchor_lines_hash INTEGER,
    series_key TEXT,
    title TEXT,
    succ INTEGER,
    active INTEGER,
    fail INTEGER,
    percent INTEGER,
    plugin_version TEXT NOT NULL,
    format_version TEXT
);
CREATE INDEX entries_by_time ON entries (ts_ms);
CREATE INDEX entries_by_session ON entries (session, ts_ms);
CREATE INDEX entries_by_channel ON entries (channel, ts_ms);
CREATE INDEX entries_by_project ON entries (project COLLATE NOCASE, ts_ms);
CREATE INDEX entries_by_turn ON entries (session, prompt_id) WHERE channel = 'signature';
CREATE INDEX entries_signatures ON entries (session) WHERE channel = 'signature';
CREATE INDEX entries_by_target ON entries (corrects_id, corrects_kind) WHERE corrects_id IS NOT NULL;
CREATE INDEX entries_by_series ON entries (series_key, ts_ms) WHERE series_key IS NOT NULL;
CREATE INDEX entries_forecasts ON entries (resolve_by) WHERE confidence = 'predicted';
CREATE INDEX entries_strikes ON entries (ts_ms) WHERE corrects_kind IN ('retracts', 'amends') OR verbatim IS NOT NULL;
CREATE INDEX entries_strikes_by_repository ON entries (repository, ts_ms)
    WHERE corrects_kind IN ('retracts', 'amends') OR verbatim IS NOT NULL;

CREATE VIRTUAL TABLE entry_words USING fts5 (
    text, verbatim, anchor_quote, title, content = 'entries', content_rowid = 'id', columnsize = 0,
    tokenize = 'porter unicode61 remove_diacritics 2'
);
CREATE TRIGGER entries_indexed AFTER INSERT ON entries BEGIN
    INSERT INTO entry_words (rowid, text, verbatim, anchor_quote, title)
    VALUES (new.id, new.text, new.verbatim, new.anchor_quote, new.title);
END;
CREATE TRIGGER entries_unindexed AFTER DELETE ON entries BEGIN
    INSERT INTO entry_words (entry_words, rowid, text, verbatim, anchor_quote, title)
    VALUES ('delete', old.id, old.text, old.verbatim, old.anchor_quote, old.title);
END;

CREATE TRIGGER entries_no_update BEFORE UPDATE ON entries BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
CREATE TRIGGER turns_no_update BEFORE UPDATE ON turns BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
CREATE TRIGGER marks_no_update BEFORE UPDATE ON turn_marks BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
CREATE TRIGGER entries_no_delete BEFORE DELETE ON entries WHEN NOT EXISTS (SELECT 1 FROM erasing)
BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
CREATE TRIGGER turns_no_delete BEFORE DELETE ON turns WHEN NOT EXISTS (SELECT 1 FROM erasing)
BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
CREATE TRIGGER marks_no_delete BEFORE DELETE ON turn_marks WHEN NOT EXISTS (SELECT 1 FROM erasing)
BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
CREATE TRIGGER turns_take_marks AFTER DELETE ON turns BEGIN DELETE FROM turn_marks WHERE turn_id = old.id; END;
