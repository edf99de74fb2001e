-- The same tables as SQLite's migration, whose comments say what they hold.

ALTER TABLE session_counters ADD COLUMN agent TEXT;
ALTER TABLE session_counters ADD COLUMN agent_id TEXT;

CREATE TABLE activity_by_agent (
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
    cancelled_turns      BIGINT NOT NULL,
    nanodollars          BIGINT NOT NULL,
    unpriced_turns       BIGINT NOT NULL,
    agent                TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (resolution, starts_at, strategy, model, version, agent)
) WITH (fillfactor = 80);

INSERT INTO activity_by_agent SELECT *, 'unknown' FROM activity;
DROP TABLE activity;
ALTER TABLE activity_by_agent RENAME TO activity;

CREATE INDEX revisions_by_subject ON revisions (subject, revision);

CREATE TABLE sign_in_codes (
    hash         TEXT PRIMARY KEY,
    masked_token TEXT NOT NULL,
    expires_at   BIGINT NOT NULL
);
