-- The tables of sqlite/0001_initial.sql, which says what each holds.
--
-- Keys compare as bytes, as they do in SQLite: that is faster, and no change of locale can corrupt an
-- index. Tables whose rows are rewritten leave room on each page for the new versions.

CREATE TABLE deployment (
    id   BIGINT PRIMARY KEY CHECK (id = 1),
    salt TEXT NOT NULL
);

CREATE TABLE revisions (
    revision BIGINT PRIMARY KEY,
    made_at  BIGINT NOT NULL,
    author   TEXT NOT NULL,
    action   TEXT NOT NULL,
    subject  TEXT COLLATE "C" NOT NULL,
    detail   TEXT NOT NULL,
    why      TEXT
);

CREATE TABLE definitions (
    revision BIGINT PRIMARY KEY REFERENCES revisions,
    json     TEXT NOT NULL
);

CREATE TABLE kills (
    flag TEXT COLLATE "C" PRIMARY KEY
);

CREATE TABLE rollouts (
    name         TEXT COLLATE "C" PRIMARY KEY,
    state        TEXT NOT NULL,
    attempt      BIGINT NOT NULL,
    stage        BIGINT NOT NULL,
    baked_ms     BIGINT NOT NULL,
    baking_since BIGINT,
    note         TEXT NOT NULL,
    harm         TEXT,
    announced    TEXT NOT NULL
);

CREATE TABLE stages (
    id       BIGINT PRIMARY KEY REFERENCES revisions,
    rollout  TEXT COLLATE "C" NOT NULL,
    attempt  BIGINT NOT NULL,
    stage    BIGINT NOT NULL,
    unit     TEXT COLLATE "C" NOT NULL,
    ended_at BIGINT,
    UNIQUE (rollout, attempt, stage)
);

CREATE TABLE tokens (
    hash       TEXT COLLATE "C" PRIMARY KEY,
    name       TEXT COLLATE "C" NOT NULL,
    role       TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    revoked_at BIGINT
);

CREATE UNIQUE INDEX tokens_by_name ON tokens (name) WHERE revoked_at IS NULL;

CREATE TABLE schedule (
    id           BIGINT PRIMARY KEY CHECK (id = 1),
    saved_checks BIGINT NOT NULL,
    ended_at     BIGINT NOT NULL,
    rest_ms      BIGINT NOT NULL,
    watched_ms   BIGINT NOT NULL
);

INSERT INTO schedule (id, saved_checks, ended_at, rest_ms, watched_ms) VALUES (1, 0, 0, 0, 0);

CREATE TABLE checks (
    stage_id BIGINT PRIMARY KEY REFERENCES stages,
    is_final BIGINT NOT NULL,
    json     TEXT NOT NULL
);

CREATE TABLE leases (
    job      TEXT COLLATE "C" PRIMARY KEY,
    holder   TEXT NOT NULL,
    taken_at BIGINT NOT NULL
);

CREATE TABLE webhook_cursor (
    id       BIGINT PRIMARY KEY CHECK (id = 1),
    revision BIGINT NOT NULL
);

CREATE TABLE agents (
    id       TEXT COLLATE "C" PRIMARY KEY,
    version  TEXT COLLATE "C",
    revision BIGINT,
    seen_at  BIGINT NOT NULL
) WITH (fillfactor = 80);

CREATE TABLE batches (
    id          TEXT COLLATE "C" PRIMARY KEY,
    received_at BIGINT NOT NULL
);

CREATE INDEX batches_by_age ON batches (received_at);

CREATE TABLE unit_counters (
    stage_id             BIGINT NOT NULL,
    arm                  TEXT COLLATE "C" NOT NULL,
    unit                 TEXT COLLATE "C" NOT NULL,
    turns                BIGINT NOT NULL,
    failed_turns         BIGINT NOT NULL,
    duration_ms          BIGINT NOT NULL,
    model_calls          BIGINT NOT NULL,
    tool_calls           BIGINT NOT NULL,
    repeated_calls       BIGINT NOT NULL,
    overflows            BIGINT NOT NULL,
    input_tokens         BIGINT NOT NULL,
    cached_tokens        BIGINT NOT NULL,
    cache_write_tokens   BIGINT NOT NULL,
    output_tokens        BIGINT NOT NULL,
    compactions          BIGINT NOT NULL,
    failed_compactions   BIGINT NOT NULL,
    measured_compactions BIGINT NOT NULL,
    identifiers_lost     BIGINT NOT NULL,
    window_switches      BIGINT NOT NULL,
    retrievals           BIGINT NOT NULL,
    retrieval_misses     BIGINT NOT NULL,
    first_retrievals     BIGINT NOT NULL,
    outcomes             BIGINT NOT NULL,
    successes            BIGINT NOT NULL,
    PRIMARY KEY (stage_id, arm, unit)
) WITH (fillfactor = 80);

CREATE TABLE split_counters (
    stage_id             BIGINT NOT NULL,
    label                TEXT COLLATE "C" NOT NULL,
    value                TEXT COLLATE "C" NOT NULL,
    arm                  TEXT COLLATE "C" NOT NULL,
    turns                BIGINT NOT NULL,
    failed_turns         BIGINT NOT NULL,
    duration_ms          BIGINT NOT NULL,
    model_calls          BIGINT NOT NULL,
    tool_calls           BIGINT NOT NULL,
    repeated_calls       BIGINT NOT NULL,
    overflows            BIGINT NOT NULL,
    input_tokens         BIGINT NOT NULL,
    cached_tokens        BIGINT NOT NULL,
    cache_write_tokens   BIGINT NOT NULL,
    output_tokens        BIGINT NOT NULL,
    compactions          BIGINT NOT NULL,
    failed_compactions   BIGINT NOT NULL,
    measured_compactions BIGINT NOT NULL,
    identifiers_lost     BIGINT NOT NULL,
    window_switches      BIGINT NOT NULL,
    retrievals           BIGINT NOT NULL,
    retrieval_misses     BIGINT NOT NULL,
    first_retrievals     BIGINT NOT NULL,
    outcomes             BIGINT NOT NULL,
    successes            BIGINT NOT NULL,
    PRIMARY KEY (stage_id, label, value, arm)
) WITH (fillfactor = 80);

CREATE TABLE session_signs (
    stage_id         BIGINT NOT NULL,
    session          TEXT COLLATE "C" NOT NULL,
    failed_turns     BIGINT NOT NULL,
    repeated_calls   BIGINT NOT NULL,
    window_switches  BIGINT NOT NULL,
    first_retrievals BIGINT NOT NULL,
    PRIMARY KEY (stage_id, session)
) WITH (fillfactor = 80);

CREATE TABLE looks (
    stage_id BIGINT NOT NULL REFERENCES stages,
    slot     BIGINT NOT NULL,
    json     TEXT NOT NULL,
    PRIMARY KEY (stage_id, slot)
);

CREATE TABLE activity (
    resolution           TEXT COLLATE "C" NOT NULL,
    starts_at            BIGINT NOT NULL,
    strategy             TEXT COLLATE "C" NOT NULL,
    model                TEXT COLLATE "C" NOT NULL,
    version              TEXT COLLATE "C" NOT NULL,
    turns                BIGINT NOT NULL,
    failed_turns         BIGINT NOT NULL,
    duration_ms          BIGINT NOT NULL,
    model_calls          BIGINT NOT NULL,
    tool_calls           BIGINT NOT NULL,
    repeated_calls       BIGINT NOT NULL,
    overflows            BIGINT NOT NULL,
    input_tokens         BIGINT NOT NULL,
    cached_tokens        BIGINT NOT NULL,
    cache_write_tokens   BIGINT NOT NULL,
    output_tokens        BIGINT NOT NULL,
    compactions          BIGINT NOT NULL,
    failed_compactions   BIGINT NOT NULL,
    measured_compactions BIGINT NOT NULL,
    identifiers_lost     BIGINT NOT NULL,
    window_switches      BIGINT NOT NULL,
    retrievals           BIGINT NOT NULL,
    retrieval_misses     BIGINT NOT NULL,
    first_retrievals     BIGINT NOT NULL,
    outcomes             BIGINT NOT NULL,
    successes            BIGINT NOT NULL,
    tokens_before        BIGINT NOT NULL,
    tokens_after         BIGINT NOT NULL,
    summary_tokens       BIGINT NOT NULL,
    PRIMARY KEY (resolution, starts_at, strategy, model, version)
) WITH (fillfactor = 80);
