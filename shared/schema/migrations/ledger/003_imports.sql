-- Each row that an import has brought. This outlives the row, so that a second import neither doubles it nor brings
-- back what was pruned or redacted. It holds no text.
CREATE TABLE imported (
    -- Of the table's name and what identifies the row at its source.
    digest INTEGER PRIMARY KEY,
    -- The row's id here.
    id INTEGER NOT NULL
);
