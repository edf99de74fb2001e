-- The same tables as a SQLite store's, whose schema says what each column means.
--
-- Text that is compared has the collation "C", which orders it as SQLite does. A user's id may be too long for a
-- B-tree, so it is found by hash.

CREATE TABLE sessions (
    key             BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id              TEXT COLLATE "C" NOT NULL,
    origin          TEXT COLLATE "C",
    owner           TEXT COLLATE "C",
    conversation    TEXT COLLATE "C",
    created_ms      BIGINT NOT NULL,
    updated_ms      BIGINT NOT NULL,
    position        BIGINT NOT NULL,
    last_item       BIGINT NOT NULL,
    in_a_turn       BOOLEAN NOT NULL DEFAULT FALSE,
    parked_until_ms BIGINT,
    parent          BIGINT REFERENCES sessions,
    shared_item     BIGINT NOT NULL DEFAULT 0,
    shared_position BIGINT NOT NULL DEFAULT 0,
    shared_note     BIGINT NOT NULL DEFAULT 0,
    EXCLUDE USING hash (id WITH =),
    EXCLUDE USING hash (origin WITH =)
) WITH (fillfactor = 70);

CREATE INDEX ON sessions (key) WHERE in_a_turn;
CREATE INDEX ON sessions (parent) WHERE parent IS NOT NULL;
CREATE INDEX ON sessions USING hash (owner);
CREATE INDEX ON sessions USING hash (conversation);

CREATE TABLE items (
    session     BIGINT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    id          BIGINT NOT NULL,
    window_id   BIGINT NOT NULL,
    fingerprint BIGINT,
    text_apart  BOOLEAN NOT NULL,
    role        TEXT NOT NULL,
    tool_name   TEXT,
    text        TEXT NOT NULL,
    json        TEXT NOT NULL,
    PRIMARY KEY (session, id)
);

CREATE INDEX ON items (session, fingerprint, window_id) WHERE fingerprint IS NOT NULL;

CREATE TABLE setups (
    session BIGINT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    hash    TEXT COLLATE "C" NOT NULL,
    json    TEXT NOT NULL,
    PRIMARY KEY (session, hash)
);

CREATE TABLE windows (
    session    BIGINT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    number     BIGINT NOT NULL,
    position   BIGINT NOT NULL,
    first_item BIGINT NOT NULL,
    setup      TEXT COLLATE "C" NOT NULL,
    opening    TEXT NOT NULL,
    model      TEXT NOT NULL,
    opened_by  TEXT,
    PRIMARY KEY (session, number)
);

CREATE TABLE records (
    session  BIGINT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    position BIGINT NOT NULL,
    json     TEXT NOT NULL,
    PRIMARY KEY (session, position)
);

CREATE TABLE notes (
    session     BIGINT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    recency     BIGINT NOT NULL,
    item        BIGINT NOT NULL,
    bytes       BIGINT NOT NULL,
    is_addition BOOLEAN NOT NULL,
    path        TEXT COLLATE "C" NOT NULL,
    text        TEXT NOT NULL,
    PRIMARY KEY (session, path, recency)
);

CREATE INDEX ON notes (session, recency);

CREATE TABLE marks (
    rowid   BIGINT GENERATED ALWAYS AS IDENTITY,
    key     BIGINT NOT NULL,
    session BIGINT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    item    BIGINT NOT NULL,
    PRIMARY KEY (key, session)
);

CREATE INDEX ON marks (session);

CREATE TABLE segments (
    session     BIGINT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    first_doc   BIGINT NOT NULL,
    doc_count   BIGINT NOT NULL,
    is_complete BOOLEAN NOT NULL,
    docs        BYTEA NOT NULL,
    new_words   TEXT NOT NULL,
    new_names   TEXT NOT NULL,
    PRIMARY KEY (session, first_doc)
);

-- Each search reads these whole, and unpacking them would take most of its time.
ALTER TABLE segments
    ALTER docs SET STORAGE EXTERNAL, ALTER new_words SET STORAGE EXTERNAL, ALTER new_names SET STORAGE EXTERNAL;

CREATE TABLE postings (
    session   BIGINT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    first_doc BIGINT NOT NULL,
    term      TEXT COLLATE "C" NOT NULL,
    list      BYTEA NOT NULL,
    PRIMARY KEY (session, term, first_doc)
);

CREATE TABLE leases (
    session BIGINT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    token   BIGINT NOT NULL,
    holder  TEXT NOT NULL
);

-- When each client that has had a lease last showed that it is alive.
CREATE TABLE holders (
    name    TEXT COLLATE "C" PRIMARY KEY,
    seen_at TIMESTAMPTZ NOT NULL
);

CREATE TABLE spooled_events (
    id         BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    created_ms BIGINT NOT NULL,
    bytes      BIGINT NOT NULL,
    url        TEXT NOT NULL,
    json       TEXT NOT NULL
);

CREATE TABLE sealed_batches (
    id         TEXT COLLATE "C" PRIMARY KEY,
    url        TEXT NOT NULL,
    created_ms BIGINT NOT NULL,
    events     BIGINT NOT NULL,
    bytes      BIGINT NOT NULL,
    body       TEXT NOT NULL
);

CREATE TABLE dropped_events (
    url    TEXT PRIMARY KEY,
    events BIGINT NOT NULL
);

CREATE TABLE snapshots (
    url  TEXT PRIMARY KEY,
    etag TEXT NOT NULL,
    json TEXT NOT NULL
);

CREATE TABLE id_lists (
    url  TEXT NOT NULL,
    hash TEXT NOT NULL,
    body BYTEA NOT NULL,
    PRIMARY KEY (url, hash)
);
