-- All of this follows from brane.sqlite3, the ledger and the wikis. Times are Unix milliseconds.

-- One row.
CREATE TABLE state (
    -- Changes whenever something is taken out, so that what a process holds in memory is read again.
    generation   INTEGER NOT NULL,
    -- Which model made the vectors.
    model        TEXT,
    -- The last event and entry that were read. Their times tell whether the file is still the same one.
    event        INTEGER NOT NULL DEFAULT 0,
    event_time   INTEGER NOT NULL DEFAULT 0,
    entry        INTEGER NOT NULL DEFAULT 0,
    entry_time   INTEGER NOT NULL DEFAULT 0,
    -- The last of brane's erasures that was followed, and the time of the ledger's oldest entry, which pruning moves.
    erasure      INTEGER NOT NULL DEFAULT 0,
    oldest_entry INTEGER NOT NULL DEFAULT 0,
    -- Whether removed words still lie in the segments of `words`.
    stale_words  INTEGER NOT NULL DEFAULT 0
) STRICT;

INSERT INTO state (generation) VALUES (random());

-- One author in one narrative: all that a filter asks about, apart from time. The ledger's have no narrative or brane.
CREATE TABLE voices (
    id        INTEGER PRIMARY KEY,
    narrative TEXT NOT NULL,
    brane     TEXT NOT NULL,
    fold      TEXT NOT NULL,
    author    TEXT NOT NULL,
    human     INTEGER NOT NULL,
    UNIQUE (narrative, brane, fold, author, human)
) STRICT;

CREATE TABLE documents (
    id     INTEGER PRIMARY KEY,
    -- An event's id, or an entry's id negated.
    origin INTEGER NOT NULL UNIQUE,
    voice  INTEGER NOT NULL,
    time   INTEGER NOT NULL,
    -- In words.
    length INTEGER NOT NULL,
    asks   INTEGER NOT NULL
) STRICT;

-- The words arrive already cut and folded, with a space after each.
CREATE VIRTUAL TABLE words USING fts5 (text, content = '', contentless_delete = 1, tokenize = 'ascii');
INSERT INTO words (words, rank) VALUES ('hashsize', 8000000), ('automerge', 8);
CREATE VIRTUAL TABLE occurrences USING fts5vocab (words, instance);

CREATE TABLE unembedded (document INTEGER PRIMARY KEY) STRICT;

-- 384 signed bytes for each passage of the document.
CREATE TABLE vectors (id INTEGER PRIMARY KEY, document INTEGER NOT NULL UNIQUE, bytes BLOB NOT NULL) STRICT;

-- One bit of each of those bytes, under the same id. A process that searches holds them all, so they are kept apart.
CREATE TABLE signs (id INTEGER PRIMARY KEY, document INTEGER NOT NULL, bits BLOB NOT NULL) STRICT;

-- The vectors of wiki sections, by the digests of the wiki's path and of the section's text.
CREATE TABLE sections (wiki INTEGER NOT NULL, digest INTEGER NOT NULL, bytes BLOB NOT NULL, UNIQUE (wiki, digest)) STRICT;
