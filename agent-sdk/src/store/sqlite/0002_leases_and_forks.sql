-- The user in whose name it was first opened, if it has been opened in anyone's.
ALTER TABLE sessions ADD COLUMN owner TEXT;

CREATE INDEX sessions_by_owner ON sessions (owner) WHERE owner IS NOT NULL;

-- These repeat parts of a window's JSON, for listings.
ALTER TABLE windows ADD COLUMN model TEXT NOT NULL DEFAULT '';
ALTER TABLE windows ADD COLUMN opened_by TEXT;

UPDATE windows SET opened_by = json_extract(opening, '$.cause.compaction') WHERE json_valid(opening);
UPDATE windows SET model = coalesce((
    SELECT json_extract(json, '$.model.name') FROM setups
    WHERE setups.session = windows.session AND hash = setup AND json_valid(json)
), '');

-- While its turn is parked, when that will be ended.
ALTER TABLE sessions ADD COLUMN parked_until_ms INTEGER;

-- For a proxy's branch, the `origin` of its conversation's first branch.
ALTER TABLE sessions ADD COLUMN conversation TEXT;

CREATE INDEX sessions_by_conversation ON sessions (conversation) WHERE conversation IS NOT NULL;

-- A proxy finds a branch by the key of a history that it reached at this item. A newer row has a higher rowid.
CREATE TABLE marks (
    key     INTEGER NOT NULL,
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    item    INTEGER NOT NULL,
    UNIQUE (key, session)
);

CREATE INDEX marks_by_session ON marks (session);

-- A fork reads its parent's items, records and notes up to these, and numbers its own from there.
ALTER TABLE sessions ADD COLUMN parent INTEGER REFERENCES sessions;
ALTER TABLE sessions ADD COLUMN shared_item INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN shared_position INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN shared_note INTEGER NOT NULL DEFAULT 0;

CREATE INDEX sessions_by_parent ON sessions (parent) WHERE parent IS NOT NULL;

-- A lease counts for as long as its holder, which is a client, keeps its file locked.
CREATE TABLE leases (
    session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    holder  TEXT NOT NULL,
    token   INTEGER NOT NULL
);

-- Deleted sessions whose text may still be in the file or its write-ahead log.
CREATE TABLE erasures (
    id           TEXT PRIMARY KEY,
    needs_vacuum INTEGER NOT NULL
);

-- A row is now one edit of a note, so that a fork can read the note as it once was.
ALTER TABLE notes RENAME TO newest_notes;

CREATE TABLE notes (
    session     INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    path        TEXT NOT NULL,
    -- Higher for each later edit in the session.
    recency     INTEGER NOT NULL,
    -- The session's last item when the edit was made.
    item        INTEGER NOT NULL DEFAULT 0,
    -- Whether `text` follows what the note held, or replaces it.
    is_addition INTEGER NOT NULL DEFAULT FALSE,
    -- Of the whole note afterwards.
    bytes       INTEGER NOT NULL,
    text        TEXT NOT NULL,
    UNIQUE (session, path, recency)
);

CREATE INDEX notes_by_recency ON notes (session, recency);

-- When these were written is not known, so they are dated at their session's last edit of any note.
WITH last_edits AS MATERIALIZED (
    SELECT session, (
        SELECT coalesce(max(id), 0) FROM items
        WHERE items.session = noted.session AND tool_name IN ('notes_write_file', 'notes_append_to_file')
    ) AS item
    FROM (SELECT DISTINCT session FROM newest_notes) AS noted
)
INSERT INTO notes (session, path, recency, item, bytes, text)
SELECT session, path, recency, item, bytes, text FROM newest_notes JOIN last_edits USING (session);

DROP TABLE newest_notes;

-- A segment's postings are stored a few at a time, and count once it is complete.
ALTER TABLE segments ADD COLUMN is_complete INTEGER NOT NULL DEFAULT TRUE;
