-- Times are Unix milliseconds. `re`, `payloads`, `mentions` and `args` are JSON arrays; `meta` is a JSON object.

-- A namespace of narratives: the home brane, and one for each imported account.
CREATE TABLE branes (
    id         TEXT PRIMARY KEY,
    home       INTEGER NOT NULL DEFAULT 0,
    created_at INTEGER NOT NULL,
    archived   INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

INSERT INTO branes (id, home, created_at) VALUES ('brane-' || lower(hex(randomblob(3))), 1, unixepoch() * 1000);

CREATE TABLE narratives (
    id            TEXT PRIMARY KEY,
    brane         TEXT NOT NULL REFERENCES branes,
    -- The repository, which its worktrees share, and the directory that the agent ran in.
    fold          TEXT,
    cwd           TEXT,
    agent_type    TEXT NOT NULL,
    role          TEXT NOT NULL,
    title         TEXT,
    summary       TEXT,
    archived      INTEGER NOT NULL DEFAULT 0,
    created_at    INTEGER NOT NULL,
    -- Kept in step with `events`, so that listing narratives reads no history.
    last_seq      INTEGER NOT NULL DEFAULT 0,
    last_activity INTEGER NOT NULL,
    -- What an importer knows this conversation by.
    import_key    TEXT
) STRICT, WITHOUT ROWID;

CREATE INDEX narratives_by_activity ON narratives (brane, last_activity);
CREATE UNIQUE INDEX narratives_by_import_key ON narratives (import_key, brane) WHERE import_key IS NOT NULL;

-- The host sessions that speak as each narrative.
CREATE TABLE sessions (
    agent_type TEXT NOT NULL,
    session    TEXT NOT NULL,
    narrative  TEXT NOT NULL REFERENCES narratives,
    bound_at   INTEGER NOT NULL,
    PRIMARY KEY (session, agent_type)
) STRICT, WITHOUT ROWID;

CREATE INDEX sessions_by_narrative ON sessions (narrative);

CREATE TABLE events (
    -- Rises in commit order and is never reused, so one number is a cursor over all narratives.
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    narrative    TEXT NOT NULL REFERENCES narratives,
    seq          INTEGER NOT NULL,
    time         INTEGER NOT NULL,
    type         TEXT NOT NULL,
    source       TEXT,
    content_type TEXT,
    re           TEXT,
    -- Paths under the payloads directory.
    payloads     TEXT,
    mentions     TEXT,
    meta         TEXT,
    -- What an importer knows this turn by.
    import_key   TEXT,
    -- Last, so that reading the other columns never walks a long text's overflow pages.
    content      TEXT,
    UNIQUE (narrative, seq)
) STRICT;

CREATE INDEX events_by_import_key ON events (import_key) WHERE import_key IS NOT NULL;

-- The person's orders to redact or prune. An event can change only once it is named here, and the search index
-- follows this table to forget it too.
CREATE TABLE erasures (
    id    INTEGER PRIMARY KEY,
    event INTEGER NOT NULL,
    time  INTEGER NOT NULL
) STRICT;

CREATE INDEX erasures_by_event ON erasures (event);

CREATE TRIGGER events_are_not_edited BEFORE UPDATE ON events
WHEN NOT EXISTS (SELECT 1 FROM erasures WHERE event = OLD.id)
BEGIN SELECT RAISE(ABORT, 'events are append-only'); END;

CREATE TRIGGER events_are_not_deleted BEFORE DELETE ON events
WHEN NOT EXISTS (SELECT 1 FROM erasures WHERE event = OLD.id)
BEGIN SELECT RAISE(ABORT, 'events are append-only'); END;

-- The events of a narrative that its own agent has not been handed yet.
CREATE TABLE inbox (
    narrative  TEXT NOT NULL,
    seq        INTEGER NOT NULL,
    -- When a hook told the agent of it.
    noticed_at INTEGER,
    PRIMARY KEY (narrative, seq)
) STRICT, WITHOUT ROWID;

-- Relayed signals that a hook told in full, so that an agent which follows its narrative by cursor is not told again.
CREATE TABLE claimed (narrative TEXT NOT NULL, seq INTEGER NOT NULL, PRIMARY KEY (narrative, seq)) STRICT, WITHOUT ROWID;

-- `author` wrote `@mentioned` in the event `src:seq`.
CREATE TABLE mentions (
    id         INTEGER PRIMARY KEY,
    mentioned  TEXT NOT NULL,
    src        TEXT NOT NULL,
    seq        INTEGER NOT NULL,
    author     TEXT NOT NULL,
    time       INTEGER NOT NULL,
    -- When a hook told of it, when a tool's reply first listed it, and when it was read or dismissed.
    noticed_at INTEGER,
    sent_at    INTEGER,
    settled_at INTEGER
) STRICT;

CREATE INDEX mentions_by_mentioned ON mentions (mentioned, settled_at);

-- Which narrative each host process is on. `server` is empty until a brane server has taken a call for it.
CREATE TABLE seats (
    narrative TEXT NOT NULL,
    host      TEXT NOT NULL,
    server    TEXT NOT NULL,
    since     INTEGER NOT NULL,
    PRIMARY KEY (host, narrative, server)
) STRICT, WITHOUT ROWID;

-- The latest `spawn` or `revive` of a narrative, in the tmux session of that name.
CREATE TABLE launches (
    narrative TEXT PRIMARY KEY,
    -- A fingerprint of the one-time token in the first prompt, until that prompt arrives.
    token     TEXT,
    -- The host process, once it has shown itself.
    host      TEXT,
    args      TEXT NOT NULL,
    time      INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- Advisory claims. `path` is relative to a worktree's root, and a directory covers all that is under it.
CREATE TABLE reservations (
    fold       TEXT NOT NULL,
    path       TEXT NOT NULL,
    narrative  TEXT NOT NULL,
    reason     TEXT,
    expires_at INTEGER NOT NULL,
    PRIMARY KEY (fold, path, narrative)
) STRICT, WITHOUT ROWID;

-- One row: what brane itself knows of the person's presence.
CREATE TABLE operator (
    away_since  INTEGER,
    last_signal INTEGER
) STRICT;

INSERT INTO operator VALUES (NULL, NULL);
