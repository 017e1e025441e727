-- Schema 1 of self-expression's dwelling. Times are text, like 2027-01-02T03:04:05.678Z.

CREATE TABLE IF NOT EXISTS kept (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid TEXT NOT NULL,
    added_utc TEXT NOT NULL,
    kind TEXT NOT NULL,
    title TEXT NOT NULL,
    body TEXT NOT NULL,
    source TEXT,
    model TEXT,
    pinned INTEGER NOT NULL DEFAULT 0,
    visible INTEGER NOT NULL DEFAULT 1,
    removed_utc TEXT
);

CREATE TABLE IF NOT EXISTS guestbook (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid TEXT NOT NULL,
    ts_utc TEXT NOT NULL,
    author TEXT NOT NULL,
    text TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS tag (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE);
CREATE TABLE IF NOT EXISTS kept_tag (kept_id INTEGER NOT NULL, tag_id INTEGER NOT NULL, PRIMARY KEY (kept_id, tag_id));

CREATE TABLE IF NOT EXISTS link (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid TEXT NOT NULL,
    from_kind TEXT NOT NULL,
    from_id INTEGER NOT NULL,
    to_kind TEXT NOT NULL,
    to_id INTEGER NOT NULL,
    edge TEXT NOT NULL,
    added_utc TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value TEXT NOT NULL, updated_utc TEXT NOT NULL);

CREATE UNIQUE INDEX IF NOT EXISTS kept_by_uuid ON kept (uuid);
CREATE UNIQUE INDEX IF NOT EXISTS guestbook_by_uuid ON guestbook (uuid);
CREATE UNIQUE INDEX IF NOT EXISTS link_by_uuid ON link (uuid);
CREATE INDEX IF NOT EXISTS kept_on_show ON kept (pinned IS 1, added_utc) WHERE visible = 1 AND removed_utc IS NULL;
