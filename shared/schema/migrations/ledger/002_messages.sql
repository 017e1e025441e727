-- The messagebox and held notes. The first four tables are history. The last two only make reading quick: triggers and
-- readers keep them, so whoever adds history need not know of them.

CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid TEXT NOT NULL,
    ts_ms INTEGER NOT NULL,
    utc_offset_minutes INTEGER NOT NULL,
    session TEXT NOT NULL,
    prompt_id TEXT,
    agent_id TEXT,
    agent_type TEXT,
    -- As in `entries`.
    project TEXT,
    repository TEXT,
    audience TEXT NOT NULL,
    box TEXT,
    reply_to INTEGER,
    text TEXT NOT NULL,
    expires_ms INTEGER,
    plugin_version TEXT NOT NULL
);
CREATE INDEX messages_by_time ON messages (ts_ms);
CREATE INDEX messages_by_audience ON messages (audience);
CREATE INDEX messages_by_box ON messages (audience, box) WHERE box IS NOT NULL;
CREATE INDEX messages_to_self ON messages (session, agent_id) WHERE audience = 'self';
CREATE INDEX messages_to_self_by_repository ON messages (repository) WHERE audience = 'self';

-- Receipts. `reader` is 'model' or 'user'; a model is known by its `agent_id`, else by its `session`.
CREATE TABLE message_reads (
    id INTEGER PRIMARY KEY,
    message_id INTEGER NOT NULL,
    ts_ms INTEGER NOT NULL,
    reader TEXT NOT NULL,
    session TEXT,
    agent_id TEXT,
    prompt_id TEXT
);
CREATE INDEX reads_by_message ON message_reads (message_id, reader, coalesce(agent_id, session, ''));

-- What makes a 'user' message a held note. Its text and expiry are the message's.
CREATE TABLE notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    message_id INTEGER NOT NULL UNIQUE,
    reason TEXT NOT NULL,
    series_key TEXT,
    not_before_ms INTEGER NOT NULL
);

-- In the order of `id`: composed, offered, claimed, declined, voided, and the final surfaced, expired and withdrawn.
CREATE TABLE note_events (
    id INTEGER PRIMARY KEY,
    note_id INTEGER NOT NULL,
    ts_ms INTEGER NOT NULL,
    event TEXT NOT NULL,
    session TEXT,
    prompt_id TEXT
);
CREATE INDEX note_events_by_note ON note_events (note_id);
CREATE INDEX note_events_surfaced ON note_events (ts_ms) WHERE event = 'surfaced';

-- What has not reached its one addressee. `tray` is 'user', 'held', or 'self', a session and an agent on three lines.
CREATE TABLE undelivered (
    message_id INTEGER PRIMARY KEY,
    tray TEXT NOT NULL,
    expires_ms INTEGER NOT NULL
);
CREATE INDEX undelivered_in_order ON undelivered (tray, message_id, expires_ms);
CREATE INDEX undelivered_by_expiry ON undelivered (tray, expires_ms);

-- Nothing on this shelf up to `message_id` is news to this reader.
CREATE TABLE bookmarks (
    reader TEXT NOT NULL,
    shelf TEXT NOT NULL,
    message_id INTEGER NOT NULL,
    PRIMARY KEY (reader, shelf)
) WITHOUT ROWID;

CREATE TRIGGER messages_wait AFTER INSERT ON messages WHEN new.audience IN ('self', 'user') BEGIN
    INSERT INTO undelivered VALUES (
        new.id,
        iif(new.audience = 'user', 'user', concat_ws(char(10), 'self', new.session, coalesce(new.agent_id, ''))),
        coalesce(new.expires_ms, 9223372036854775807)
    );
END;
CREATE TRIGGER reads_deliver AFTER INSERT ON message_reads BEGIN
    DELETE FROM undelivered
    WHERE message_id = new.message_id AND tray != 'held' AND (tray = 'user') = (new.reader = 'user');
END;
CREATE TRIGGER notes_are_held AFTER INSERT ON notes BEGIN
    REPLACE INTO undelivered SELECT id, 'held', coalesce(expires_ms, 0) FROM messages WHERE id = new.message_id;
END;
CREATE TRIGGER notes_end AFTER INSERT ON note_events WHEN new.event IN ('surfaced', 'expired', 'withdrawn') BEGIN
    DELETE FROM undelivered WHERE message_id = (SELECT message_id FROM notes WHERE id = new.note_id);
END;
CREATE TRIGGER messages_take_all AFTER DELETE ON messages BEGIN
    DELETE FROM undelivered WHERE message_id = old.id;
    DELETE FROM message_reads WHERE message_id = old.id;
    DELETE FROM note_events WHERE note_id = (SELECT id FROM notes WHERE message_id = old.id);
    DELETE FROM notes WHERE message_id = old.id;
END;

CREATE TRIGGER messages_no_update BEFORE UPDATE ON messages WHEN NOT EXISTS (SELECT 1 FROM erasing)
BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
CREATE TRIGGER notes_no_update BEFORE UPDATE ON notes WHEN NOT EXISTS (SELECT 1 FROM erasing)
BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
CREATE TRIGGER reads_no_update BEFORE UPDATE ON message_reads BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
CREATE TRIGGER note_events_no_update BEFORE UPDATE ON note_events
BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
CREATE TRIGGER messages_no_delete BEFORE DELETE ON messages WHEN NOT EXISTS (SELECT 1 FROM erasing)
BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
CREATE TRIGGER reads_no_delete BEFORE DELETE ON message_reads WHEN NOT EXISTS (SELECT 1 FROM erasing)
BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
CREATE TRIGGER notes_no_delete BEFORE DELETE ON notes WHEN NOT EXISTS (SELECT 1 FROM erasing)
BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
CREATE TRIGGER note_events_no_delete BEFORE DELETE ON note_events WHEN NOT EXISTS (SELECT 1 FROM erasing)
BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
