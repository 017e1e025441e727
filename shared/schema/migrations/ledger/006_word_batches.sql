-- Indexing one entry's words cost a hook more than storing it, so they are now indexed in batches.

-- One row: `entry_words` holds the entries up to this one.
CREATE TABLE indexed_words (entry INTEGER NOT NULL);
INSERT INTO indexed_words SELECT coalesce(max(id), 0) FROM entries;

DROP TRIGGER entries_indexed;
DROP TRIGGER entries_unindexed;
CREATE TRIGGER entries_unindexed AFTER DELETE ON entries WHEN old.id <= (SELECT entry FROM indexed_words) BEGIN
    INSERT INTO entry_words (entry_words, rowid, text, verbatim, anchor_quote, title)
    VALUES ('delete', old.id, old.text, old.verbatim, old.anchor_quote, old.title);
END;

-- With these columns, a calibration reads no row of the table.
DROP INDEX entries_by_target;
CREATE INDEX entries_by_target ON entries (corrects_id, corrects_kind, outcome) WHERE corrects_id IS NOT NULL;
DROP INDEX entries_forecasts;
CREATE INDEX entries_forecasts ON entries (id, resolve_by) WHERE confidence = 'predicted';
