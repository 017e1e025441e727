-- Who asked each question on the desk, and what the person answered. The questions are in the desk's own files, which
-- any agent can edit, so only these rows vouch for either. `wording` is the fingerprint of a question as it was put.

CREATE TABLE desk_askers (
    wording TEXT PRIMARY KEY,
    ts_ms INTEGER NOT NULL,
    host TEXT,
    session TEXT NOT NULL,
    -- The host's process, for a client that names no session.
    pid INTEGER,
    started INTEGER,
    -- As in `entries`.
    project TEXT
) WITHOUT ROWID;

CREATE TABLE desk_answers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    wording TEXT NOT NULL UNIQUE,
    ts_ms INTEGER NOT NULL,
    question_id TEXT NOT NULL,
    question TEXT NOT NULL,
    -- 'answered' with a `text`, 'next' or 'agents' for a task, or 'dismissed'.
    verdict TEXT NOT NULL,
    text TEXT
);
CREATE INDEX desk_answers_by_question ON desk_answers (question_id);

-- Answers that the hook has yet to tell. `narrative` and `seq` name the signal that carries the same to `listen`.
CREATE TABLE desk_outbox (
    session TEXT NOT NULL,
    answer_id INTEGER NOT NULL,
    narrative TEXT,
    seq INTEGER,
    PRIMARY KEY (session, answer_id)
) WITHOUT ROWID;

CREATE TRIGGER desk_answers_no_update BEFORE UPDATE ON desk_answers WHEN NOT EXISTS (SELECT 1 FROM erasing)
BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
CREATE TRIGGER desk_answers_no_delete BEFORE DELETE ON desk_answers WHEN NOT EXISTS (SELECT 1 FROM erasing)
BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
CREATE TRIGGER desk_answers_leave_nothing AFTER DELETE ON desk_answers
BEGIN DELETE FROM desk_outbox WHERE answer_id = old.id; END;
