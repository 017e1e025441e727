-- What each session is doing now, the answers to needs, and the recap that is held for a cleared session.

-- Rewritten freely by the hook. A row counts until its session ends, or its process does.
CREATE TABLE live_sessions (
    session TEXT PRIMARY KEY,
    pid INTEGER,
    started INTEGER,
    -- When a hook first saw its servers' host. Clearing a session does not restart them.
    opened_ms INTEGER NOT NULL,
    -- Absent with `privacy.store_cwd` off.
    transcript TEXT,
    ended INTEGER NOT NULL DEFAULT 0,
    working INTEGER NOT NULL,
    since_ms INTEGER NOT NULL,
    -- Set while the host asks the person's leave. `asker` is a subagent's id.
    asking_ms INTEGER,
    asker TEXT,
    tool TEXT
) WITHOUT ROWID;

CREATE INDEX entries_needs ON entries (session, ts_ms) WHERE channel = 'need';

CREATE TABLE need_answers (
    id INTEGER PRIMARY KEY,
    -- The need's id in `entries`.
    need_id INTEGER NOT NULL,
    ts_ms INTEGER NOT NULL,
    -- 'person', 'script' or 'agent'.
    author TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX need_answers_by_need ON need_answers (need_id);

-- Answers that the hook has yet to tell. `narrative` and `seq` name the signal that carries the same to `listen`.
CREATE TABLE need_outbox (
    session TEXT NOT NULL,
    answer_id INTEGER NOT NULL,
    narrative TEXT,
    seq INTEGER,
    PRIMARY KEY (session, answer_id)
) WITHOUT ROWID;

-- Copies of stored text, so any row may be deleted at any time.
CREATE TABLE recaps (session TEXT PRIMARY KEY, ts_ms INTEGER NOT NULL, text TEXT NOT NULL);

CREATE TRIGGER need_answers_no_update BEFORE UPDATE ON need_answers WHEN NOT EXISTS (SELECT 1 FROM erasing)
BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
CREATE TRIGGER need_answers_no_delete BEFORE DELETE ON need_answers WHEN NOT EXISTS (SELECT 1 FROM erasing)
BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
