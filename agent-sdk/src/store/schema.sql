-- Times are milliseconds since 1970.

CREATE TABLE sessions (
    -- Never reused, so that a handle on a deleted session cannot reach a new one.
    key        INTEGER PRIMARY KEY AUTOINCREMENT,
    id         TEXT NOT NULL UNIQUE,
    -- For a mirror of a conversation that another program holds, that program's name for it.
    origin     TEXT UNIQUE,
    created_ms INTEGER NOT NULL,
    updated_ms INTEGER NOT NULL,
    -- Openings and records share one sequence. This is the last position in it.
    position   INTEGER NOT NULL,
    last_item  INTEGER NOT NULL,
    in_a_turn  INTEGER NOT NULL DEFAULT FALSE
);

CREATE INDEX sessions_in_a_turn ON sessions (key) WHERE in_a_turn;

CREATE TABLE items (
    session     INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    id          INTEGER NOT NULL,
    window_id   INTEGER NOT NULL,
    role        TEXT NOT NULL,
    tool_name   TEXT,
    -- Of a tool call's name and arguments.
    fingerprint INTEGER,
    -- The item as JSON. Where `text` is all of its text, that is left out here.
    text_apart  INTEGER NOT NULL,
    text        TEXT NOT NULL,
    json        TEXT NOT NULL,
    UNIQUE (session, id)
);

CREATE INDEX items_by_fingerprint ON items (session, fingerprint, window_id) WHERE fingerprint IS NOT NULL;

-- Instructions, tools and settings, stored once however many windows open with them.
CREATE TABLE setups (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    hash    TEXT NOT NULL,
    json    TEXT NOT NULL,
    UNIQUE (session, hash)
);

CREATE TABLE windows (
    session    INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    number     INTEGER NOT NULL,
    position   INTEGER NOT NULL,
    first_item INTEGER NOT NULL,
    setup      TEXT NOT NULL,
    opening    TEXT NOT NULL,
    UNIQUE (session, number)
);

CREATE TABLE records (
    session  INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    position INTEGER NOT NULL,
    json     TEXT NOT NULL,
    PRIMARY KEY (session, position)
) WITHOUT ROWID;

CREATE TABLE notes (
    session  INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    path     TEXT NOT NULL,
    -- Higher for each later write in the session.
    recency  INTEGER NOT NULL,
    bytes    INTEGER NOT NULL,
    text     TEXT NOT NULL,
    UNIQUE (session, path)
);

-- The search index. It is derived from the items, and is built again if it is emptied. Item n is
-- document n - 1.
CREATE TABLE segments (
    session   INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    first_doc INTEGER NOT NULL,
    doc_count INTEGER NOT NULL,
    docs      BLOB NOT NULL,
    -- The terms that no earlier segment has, each after a line break.
    new_words TEXT NOT NULL,
    new_names TEXT NOT NULL,
    UNIQUE (session, first_doc)
);

CREATE TABLE postings (
    session   INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    term      TEXT NOT NULL,
    first_doc INTEGER NOT NULL,
    list      BLOB NOT NULL,
    PRIMARY KEY (session, term, first_doc)
) WITHOUT ROWID;

-- What follows is kept apart for each control plane, by its URL.

CREATE TABLE spooled_events (
    id         INTEGER PRIMARY KEY,
    url        TEXT NOT NULL,
    created_ms INTEGER NOT NULL,
    bytes      INTEGER NOT NULL,
    json       TEXT NOT NULL
);

CREATE TABLE sealed_batches (
    id         TEXT PRIMARY KEY,
    url        TEXT NOT NULL,
    created_ms INTEGER NOT NULL,
    events     INTEGER NOT NULL,
    bytes      INTEGER NOT NULL,
    body       TEXT NOT NULL
);

CREATE TABLE dropped_events (
    url    TEXT PRIMARY KEY,
    events INTEGER NOT NULL
);

CREATE TABLE snapshots (
    url  TEXT PRIMARY KEY,
    etag TEXT NOT NULL,
    json TEXT NOT NULL
);

CREATE TABLE id_lists (
    url  TEXT NOT NULL,
    hash TEXT NOT NULL,
    body BLOB NOT NULL,
    UNIQUE (url, hash)
);
