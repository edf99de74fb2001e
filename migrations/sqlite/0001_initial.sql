-- Times are milliseconds since 1970, UTC.

-- One row. The salt hashes listed ids in snapshots and user ids in events, so it never changes.
CREATE TABLE deployment (
    id   INTEGER PRIMARY KEY CHECK (id = 1),
    salt TEXT NOT NULL
) STRICT;

-- One row for each change, which is also its audit entry. A change claims the number after the one
-- that it read, so of two writers who read the same revision only one succeeds.
CREATE TABLE revisions (
    revision INTEGER PRIMARY KEY,
    made_at  INTEGER NOT NULL,
    author   TEXT NOT NULL,
    action   TEXT NOT NULL,
    subject  TEXT NOT NULL,
    detail   TEXT NOT NULL, -- a JSON object
    why      TEXT
) STRICT;

-- Each set of definitions that was applied, as checked, with ids in the clear. The newest is in force.
CREATE TABLE definitions (
    revision INTEGER PRIMARY KEY REFERENCES revisions,
    json     TEXT NOT NULL
) STRICT;

CREATE TABLE kills (
    flag TEXT PRIMARY KEY
) STRICT;

-- The progress of each rollout that has ever started. A row outlives its definition, so that a name
-- that comes back never repeats an attempt.
CREATE TABLE rollouts (
    name         TEXT PRIMARY KEY,
    state        TEXT NOT NULL,
    attempt      INTEGER NOT NULL,
    stage        INTEGER NOT NULL,
    baked_ms     INTEGER NOT NULL, -- the stage's age when its clock last stopped
    baking_since INTEGER,          -- `watched_ms` when its clock last started; NULL while it is stopped
    note         TEXT NOT NULL,    -- who or what last moved it, and why
    harm         TEXT,             -- the verdict that rolled it back, as JSON
    announced    TEXT NOT NULL     -- the holds of this stage that are in the audit log, between spaces
) STRICT;

-- Each stage that was ever served. Events for any other are not stored.
CREATE TABLE stages (
    id       INTEGER PRIMARY KEY REFERENCES revisions, -- the revision that opened it
    rollout  TEXT NOT NULL,
    attempt  INTEGER NOT NULL,
    stage    INTEGER NOT NULL,
    unit     TEXT NOT NULL,
    ended_at INTEGER, -- when it was first seen to be no longer judged
    UNIQUE (rollout, attempt, stage)
) STRICT;

CREATE TABLE tokens (
    hash       TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    role       TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER,
    revoked_at INTEGER
) STRICT;

CREATE UNIQUE INDEX tokens_by_name ON tokens (name) WHERE revoked_at IS NULL;

-- One row, which each check that succeeds rewrites. Its times are by the database's clock.
CREATE TABLE schedule (
    id           INTEGER PRIMARY KEY CHECK (id = 1),
    saved_checks INTEGER NOT NULL, -- counts the writes to `checks`
    ended_at     INTEGER NOT NULL,
    rest_ms      INTEGER NOT NULL, -- the time until the next check
    watched_ms   INTEGER NOT NULL  -- the time for which checks have run; stages age by it
) STRICT;

INSERT INTO schedule (id, saved_checks, ended_at, rest_ms, watched_ms) VALUES (1, 0, 0, 0, 0);

-- Each stage's newest sums. They become final when its units' rows are deleted.
CREATE TABLE checks (
    stage_id INTEGER PRIMARY KEY REFERENCES stages,
    is_final INTEGER NOT NULL,
    json     TEXT NOT NULL
) STRICT;

-- Which replica is doing each job that one is enough for.
CREATE TABLE leases (
    job      TEXT PRIMARY KEY,
    holder   TEXT NOT NULL,
    taken_at INTEGER NOT NULL
) STRICT;

-- One row, from the first start with a webhook: the revision of the last notice that was dealt with.
CREATE TABLE webhook_cursor (
    id       INTEGER PRIMARY KEY CHECK (id = 1),
    revision INTEGER NOT NULL
) STRICT;

-- What each agent's last batch said of it.
CREATE TABLE agents (
    id       TEXT PRIMARY KEY,
    version  TEXT,
    revision INTEGER,
    seen_at  INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- The batches already counted.
CREATE TABLE batches (
    id          TEXT PRIMARY KEY,
    received_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE INDEX batches_by_age ON batches (received_at);

-- What each user or session has reported in each stage.
CREATE TABLE unit_counters (
    stage_id             INTEGER NOT NULL,
    arm                  TEXT NOT NULL,
    unit                 TEXT NOT NULL,
    turns                INTEGER NOT NULL,
    failed_turns         INTEGER NOT NULL,
    duration_ms          INTEGER NOT NULL,
    model_calls          INTEGER NOT NULL,
    tool_calls           INTEGER NOT NULL,
    repeated_calls       INTEGER NOT NULL,
    overflows            INTEGER NOT NULL,
    input_tokens         INTEGER NOT NULL,
    cached_tokens        INTEGER NOT NULL,
    cache_write_tokens   INTEGER NOT NULL,
    output_tokens        INTEGER NOT NULL,
    compactions          INTEGER NOT NULL,
    failed_compactions   INTEGER NOT NULL,
    measured_compactions INTEGER NOT NULL,
    identifiers_lost     INTEGER NOT NULL,
    window_switches      INTEGER NOT NULL,
    retrievals           INTEGER NOT NULL,
    retrieval_misses     INTEGER NOT NULL,
    first_retrievals     INTEGER NOT NULL,
    outcomes             INTEGER NOT NULL,
    successes            INTEGER NOT NULL,
    PRIMARY KEY (stage_id, arm, unit)
) STRICT, WITHOUT ROWID;

-- The same counters for each model and each agent version: 50 values a label, and then `other`.
CREATE TABLE split_counters (
    stage_id             INTEGER NOT NULL,
    label                TEXT NOT NULL,
    value                TEXT NOT NULL,
    arm                  TEXT NOT NULL,
    turns                INTEGER NOT NULL,
    failed_turns         INTEGER NOT NULL,
    duration_ms          INTEGER NOT NULL,
    model_calls          INTEGER NOT NULL,
    tool_calls           INTEGER NOT NULL,
    repeated_calls       INTEGER NOT NULL,
    overflows            INTEGER NOT NULL,
    input_tokens         INTEGER NOT NULL,
    cached_tokens        INTEGER NOT NULL,
    cache_write_tokens   INTEGER NOT NULL,
    output_tokens        INTEGER NOT NULL,
    compactions          INTEGER NOT NULL,
    failed_compactions   INTEGER NOT NULL,
    measured_compactions INTEGER NOT NULL,
    identifiers_lost     INTEGER NOT NULL,
    window_switches      INTEGER NOT NULL,
    retrievals           INTEGER NOT NULL,
    retrieval_misses     INTEGER NOT NULL,
    first_retrievals     INTEGER NOT NULL,
    outcomes             INTEGER NOT NULL,
    successes            INTEGER NOT NULL,
    PRIMARY KEY (stage_id, label, value, arm)
) STRICT, WITHOUT ROWID;

-- The treated sessions that may be worth reading, whatever the rollout's unit. Others have no row.
CREATE TABLE session_signs (
    stage_id         INTEGER NOT NULL,
    session          TEXT NOT NULL,
    failed_turns     INTEGER NOT NULL,
    repeated_calls   INTEGER NOT NULL,
    window_switches  INTEGER NOT NULL,
    first_retrievals INTEGER NOT NULL,
    PRIMARY KEY (stage_id, session)
) STRICT, WITHOUT ROWID;

-- Each guardrail's interval at the checks of a stage. Slots grow wider with the stage's age.
CREATE TABLE looks (
    stage_id INTEGER NOT NULL REFERENCES stages,
    slot     INTEGER NOT NULL,
    json     TEXT NOT NULL,
    PRIMARY KEY (stage_id, slot)
) STRICT;

-- What the whole fleet reported in each bucket of time, at each of three resolutions.
CREATE TABLE activity (
    resolution           TEXT NOT NULL,
    starts_at            INTEGER NOT NULL,
    strategy             TEXT NOT NULL,
    model                TEXT NOT NULL,
    version              TEXT NOT NULL,
    turns                INTEGER NOT NULL,
    failed_turns         INTEGER NOT NULL,
    duration_ms          INTEGER NOT NULL,
    model_calls          INTEGER NOT NULL,
    tool_calls           INTEGER NOT NULL,
    repeated_calls       INTEGER NOT NULL,
    overflows            INTEGER NOT NULL,
    input_tokens         INTEGER NOT NULL,
    cached_tokens        INTEGER NOT NULL,
    cache_write_tokens   INTEGER NOT NULL,
    output_tokens        INTEGER NOT NULL,
    compactions          INTEGER NOT NULL,
    failed_compactions   INTEGER NOT NULL,
    measured_compactions INTEGER NOT NULL,
    identifiers_lost     INTEGER NOT NULL,
    window_switches      INTEGER NOT NULL,
    retrievals           INTEGER NOT NULL,
    retrieval_misses     INTEGER NOT NULL,
    first_retrievals     INTEGER NOT NULL,
    outcomes             INTEGER NOT NULL,
    successes            INTEGER NOT NULL,
    tokens_before        INTEGER NOT NULL,
    tokens_after         INTEGER NOT NULL,
    summary_tokens       INTEGER NOT NULL,
    PRIMARY KEY (resolution, starts_at, strategy, model, version)
) STRICT, WITHOUT ROWID;
