-- The same tables as SQLite's migration, whose comments say what they hold.

ALTER TABLE split_counters ADD COLUMN cancelled_turns BIGINT NOT NULL DEFAULT 0;
ALTER TABLE activity ADD COLUMN cancelled_turns BIGINT NOT NULL DEFAULT 0;

ALTER TABLE stages ADD COLUMN session_key TEXT NOT NULL DEFAULT 'session';

ALTER TABLE stages ADD COLUMN purged_at BIGINT;

ALTER TABLE rollouts ADD COLUMN alarm TEXT;

CREATE TABLE session_counters (
    stage_id             BIGINT NOT NULL,
    key                  BIGINT NOT NULL,
    reports              BIGINT NOT NULL DEFAULT 0,
    hour                 BIGINT,
    heard_at             BIGINT NOT NULL DEFAULT 0,
    turns                BIGINT NOT NULL DEFAULT 0,
    failed_turns         BIGINT NOT NULL DEFAULT 0,
    cancelled_turns      BIGINT NOT NULL DEFAULT 0,
    duration_ms          BIGINT NOT NULL DEFAULT 0,
    model_calls          BIGINT NOT NULL DEFAULT 0,
    tool_calls           BIGINT NOT NULL DEFAULT 0,
    repeated_calls       BIGINT NOT NULL DEFAULT 0,
    overflows            BIGINT NOT NULL DEFAULT 0,
    input_tokens         BIGINT NOT NULL DEFAULT 0,
    cached_tokens        BIGINT NOT NULL DEFAULT 0,
    cache_write_tokens   BIGINT NOT NULL DEFAULT 0,
    output_tokens        BIGINT NOT NULL DEFAULT 0,
    compactions          BIGINT NOT NULL DEFAULT 0,
    failed_compactions   BIGINT NOT NULL DEFAULT 0,
    measured_compactions BIGINT NOT NULL DEFAULT 0,
    identifiers_lost     BIGINT NOT NULL DEFAULT 0,
    window_switches      BIGINT NOT NULL DEFAULT 0,
    retrievals           BIGINT NOT NULL DEFAULT 0,
    retrieval_misses     BIGINT NOT NULL DEFAULT 0,
    first_retrievals     BIGINT NOT NULL DEFAULT 0,
    outcomes             BIGINT NOT NULL DEFAULT 0,
    successes            BIGINT NOT NULL DEFAULT 0,
    turns_before         BIGINT,
    failed_before        BIGINT,
    since_compaction     TEXT,
    model                TEXT COLLATE "C",
    version              TEXT COLLATE "C",
    user_id              TEXT,
    session_id           TEXT COLLATE "C",
    PRIMARY KEY (stage_id, key)
) WITH (fillfactor = 80);

CREATE INDEX sessions_waiting ON session_counters (stage_id) WHERE since_compaction = 'waiting';

CREATE TABLE user_counters (
    stage_id             BIGINT NOT NULL,
    key                  BIGINT NOT NULL,
    reports              BIGINT NOT NULL DEFAULT 0,
    hour                 BIGINT,
    turns                BIGINT NOT NULL DEFAULT 0,
    failed_turns         BIGINT NOT NULL DEFAULT 0,
    cancelled_turns      BIGINT NOT NULL DEFAULT 0,
    duration_ms          BIGINT NOT NULL DEFAULT 0,
    model_calls          BIGINT NOT NULL DEFAULT 0,
    tool_calls           BIGINT NOT NULL DEFAULT 0,
    repeated_calls       BIGINT NOT NULL DEFAULT 0,
    overflows            BIGINT NOT NULL DEFAULT 0,
    input_tokens         BIGINT NOT NULL DEFAULT 0,
    cached_tokens        BIGINT NOT NULL DEFAULT 0,
    cache_write_tokens   BIGINT NOT NULL DEFAULT 0,
    output_tokens        BIGINT NOT NULL DEFAULT 0,
    compactions          BIGINT NOT NULL DEFAULT 0,
    failed_compactions   BIGINT NOT NULL DEFAULT 0,
    measured_compactions BIGINT NOT NULL DEFAULT 0,
    identifiers_lost     BIGINT NOT NULL DEFAULT 0,
    window_switches      BIGINT NOT NULL DEFAULT 0,
    retrievals           BIGINT NOT NULL DEFAULT 0,
    retrieval_misses     BIGINT NOT NULL DEFAULT 0,
    first_retrievals     BIGINT NOT NULL DEFAULT 0,
    outcomes             BIGINT NOT NULL DEFAULT 0,
    successes            BIGINT NOT NULL DEFAULT 0,
    user_id              TEXT,
    PRIMARY KEY (stage_id, key)
) WITH (fillfactor = 80);

CREATE TABLE unit_totals (
    stage_id BIGINT NOT NULL,
    arm      TEXT COLLATE "C" NOT NULL,
    reason   TEXT COLLATE "C" NOT NULL,
    sessions BIGINT NOT NULL,
    users    BIGINT NOT NULL,
    replayed BIGINT NOT NULL,
    PRIMARY KEY (stage_id, arm, reason)
);

CREATE TABLE census (
    stage_id BIGINT NOT NULL,
    arm      TEXT COLLATE "C" NOT NULL,
    sign     TEXT COLLATE "C" NOT NULL,
    model    TEXT COLLATE "C" NOT NULL,
    version  TEXT COLLATE "C" NOT NULL,
    sessions BIGINT NOT NULL,
    hit      BIGINT NOT NULL,
    PRIMARY KEY (stage_id, arm, sign, model, version)
);

CREATE TABLE recent_sessions (
    id       BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    stage_id BIGINT NOT NULL,
    keys     TEXT NOT NULL
);

CREATE INDEX recent_sessions_by_stage ON recent_sessions (stage_id, id);

CREATE TABLE attempt_users (
    stage_id  BIGINT NOT NULL,
    key       BIGINT NOT NULL,
    treated   BIGINT NOT NULL,
    opted_out BIGINT NOT NULL,
    PRIMARY KEY (stage_id, key)
);

UPDATE stages SET ended_at = NULL WHERE EXISTS (
    SELECT 1 FROM rollouts
    WHERE name = stages.rollout AND attempt = stages.attempt AND state IN ('running', 'paused')
);
