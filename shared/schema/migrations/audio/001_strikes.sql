-- Each attempt to make a sound. Times are milliseconds since 1970, UTC.

-- Holds a row only inside a transaction that removes history at the person's wish.
CREATE TABLE erasing (reason TEXT NOT NULL);

CREATE TABLE strikes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid TEXT NOT NULL UNIQUE,
    ts_ms INTEGER NOT NULL,
    session TEXT,
    kind TEXT NOT NULL, -- strike, audition or say
    leitmotif TEXT,
    requested_volume INTEGER,
    played_volume INTEGER NOT NULL,
    ceiling INTEGER NOT NULL,
    duration_ms INTEGER,
    -- played, refused or error. While it sounds it is 'playing', which is how other processes know to keep quiet.
    outcome TEXT NOT NULL,
    detail TEXT,
    text TEXT,
    plugin_version TEXT NOT NULL
);

CREATE INDEX strikes_by_time ON strikes (ts_ms);
-- The limits read only these two, so that no number of refusals slows them.
CREATE INDEX strikes_heard ON strikes (ts_ms) WHERE outcome IN ('playing', 'played');
CREATE INDEX strikes_opening ON strikes (session)
WHERE outcome IN ('playing', 'played') AND kind = 'strike' AND leitmotif = 'session-open';

CREATE TRIGGER strikes_settle_once BEFORE UPDATE ON strikes WHEN old.outcome <> 'playing'
BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
CREATE TRIGGER strikes_no_delete BEFORE DELETE ON strikes WHEN NOT EXISTS (SELECT 1 FROM erasing)
BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
