-- Units get a user and an hour, and the tripwire gets running counts. Their keys are hashes, which SQL cannot
-- compute, so the server then moves the rows of `unit_counters` and `session_signs` and drops those tables.

ALTER TABLE split_counters ADD COLUMN cancelled_turns INTEGER NOT NULL DEFAULT 0;
ALTER TABLE activity ADD COLUMN cancelled_turns INTEGER NOT NULL DEFAULT 0;

-- What tells sessions apart in the stage's attempt. Those begun before now go by the session's id alone.
ALTER TABLE stages ADD COLUMN session_key TEXT NOT NULL DEFAULT 'session';

-- When its units' rows were last deleted.
ALTER TABLE stages ADD COLUMN purged_at INTEGER;

-- The last alarm, as JSON.
ALTER TABLE rollouts ADD COLUMN alarm TEXT;

-- What each session has reported in each stage, whatever the rollout's unit. A key is the arm followed by a
-- hash of the ids, so a range of keys is a fair sample of one arm.
CREATE TABLE session_counters (
    stage_id             INTEGER NOT NULL,
    key                  INTEGER NOT NULL,
    reports              INTEGER NOT NULL DEFAULT 0, -- the writes to this row, which tells a new one
    hour                 INTEGER, -- of its first report, since 1970
    heard_at             INTEGER NOT NULL DEFAULT 0, -- `watched_ms` at its last report
    turns                INTEGER NOT NULL DEFAULT 0,
    failed_turns         INTEGER NOT NULL DEFAULT 0,
    cancelled_turns      INTEGER NOT NULL DEFAULT 0,
    duration_ms          INTEGER NOT NULL DEFAULT 0,
    model_calls          INTEGER NOT NULL DEFAULT 0,
    tool_calls           INTEGER NOT NULL DEFAULT 0,
    repeated_calls       INTEGER NOT NULL DEFAULT 0,
    overflows            INTEGER NOT NULL DEFAULT 0,
    input_tokens         INTEGER NOT NULL DEFAULT 0,
    cached_tokens        INTEGER NOT NULL DEFAULT 0,
    cache_write_tokens   INTEGER NOT NULL DEFAULT 0,
    output_tokens        INTEGER NOT NULL DEFAULT 0,
    compactions          INTEGER NOT NULL DEFAULT 0,
    failed_compactions   INTEGER NOT NULL DEFAULT 0,
    measured_compactions INTEGER NOT NULL DEFAULT 0,
    identifiers_lost     INTEGER NOT NULL DEFAULT 0,
    window_switches      INTEGER NOT NULL DEFAULT 0,
    retrievals           INTEGER NOT NULL DEFAULT 0,
    retrieval_misses     INTEGER NOT NULL DEFAULT 0,
    first_retrievals     INTEGER NOT NULL DEFAULT 0,
    outcomes             INTEGER NOT NULL DEFAULT 0,
    successes            INTEGER NOT NULL DEFAULT 0,
    turns_before         INTEGER, -- at its first compaction; NULL until then
    failed_before        INTEGER,
    since_compaction     TEXT, -- `turn_ended`, `waiting` or `silent`
    model                TEXT,
    version              TEXT,
    user_id              TEXT,
    session_id           TEXT,
    PRIMARY KEY (stage_id, key)
) STRICT, WITHOUT ROWID;

CREATE INDEX sessions_waiting ON session_counters (stage_id) WHERE since_compaction = 'waiting';

-- The same for each user, in a rollout by user.
CREATE TABLE user_counters (
    stage_id             INTEGER NOT NULL,
    key                  INTEGER NOT NULL,
    reports              INTEGER NOT NULL DEFAULT 0,
    hour                 INTEGER,
    turns                INTEGER NOT NULL DEFAULT 0,
    failed_turns         INTEGER NOT NULL DEFAULT 0,
    cancelled_turns      INTEGER NOT NULL DEFAULT 0,
    duration_ms          INTEGER NOT NULL DEFAULT 0,
    model_calls          INTEGER NOT NULL DEFAULT 0,
    tool_calls           INTEGER NOT NULL DEFAULT 0,
    repeated_calls       INTEGER NOT NULL DEFAULT 0,
    overflows            INTEGER NOT NULL DEFAULT 0,
    input_tokens         INTEGER NOT NULL DEFAULT 0,
    cached_tokens        INTEGER NOT NULL DEFAULT 0,
    cache_write_tokens   INTEGER NOT NULL DEFAULT 0,
    output_tokens        INTEGER NOT NULL DEFAULT 0,
    compactions          INTEGER NOT NULL DEFAULT 0,
    failed_compactions   INTEGER NOT NULL DEFAULT 0,
    measured_compactions INTEGER NOT NULL DEFAULT 0,
    identifiers_lost     INTEGER NOT NULL DEFAULT 0,
    window_switches      INTEGER NOT NULL DEFAULT 0,
    retrievals           INTEGER NOT NULL DEFAULT 0,
    retrieval_misses     INTEGER NOT NULL DEFAULT 0,
    first_retrievals     INTEGER NOT NULL DEFAULT 0,
    outcomes             INTEGER NOT NULL DEFAULT 0,
    successes            INTEGER NOT NULL DEFAULT 0,
    user_id              TEXT,
    PRIMARY KEY (stage_id, key)
) STRICT, WITHOUT ROWID;

-- How many rows each arm has in those two tables, and each reason for being excluded.
CREATE TABLE unit_totals (
    stage_id INTEGER NOT NULL,
    arm      TEXT NOT NULL,
    reason   TEXT NOT NULL, -- empty unless excluded
    sessions INTEGER NOT NULL,
    users    INTEGER NOT NULL,
    replayed INTEGER NOT NULL, -- the sessions that `replay` reported
    PRIMARY KEY (stage_id, arm, reason)
) STRICT, WITHOUT ROWID;

-- For the tripwire: the sessions that could show each sign, and those of them that do.
CREATE TABLE census (
    stage_id INTEGER NOT NULL,
    arm      TEXT NOT NULL,
    sign     TEXT NOT NULL,
    model    TEXT NOT NULL, -- empty, like `version`, for sessions that release 0.1 stored
    version  TEXT NOT NULL,
    sessions INTEGER NOT NULL,
    hit      INTEGER NOT NULL,
    PRIMARY KEY (stage_id, arm, sign, model, version)
) STRICT, WITHOUT ROWID;

-- The keys of the sessions that each group of batches heard from, oldest first. Each check trims it.
CREATE TABLE recent_sessions (
    id       INTEGER PRIMARY KEY,
    stage_id INTEGER NOT NULL,
    keys     TEXT NOT NULL -- between spaces
) STRICT;

CREATE INDEX recent_sessions_by_stage ON recent_sessions (stage_id, id);

-- The users who were treated in an attempt, or opted out of it.
CREATE TABLE attempt_users (
    stage_id  INTEGER NOT NULL, -- the attempt's first stage
    key       INTEGER NOT NULL,
    treated   INTEGER NOT NULL,
    opted_out INTEGER NOT NULL, -- after being treated, if `treated` is 1
    PRIMARY KEY (stage_id, key)
) STRICT, WITHOUT ROWID;

-- Every stage of an attempt is now judged until the attempt ends.
UPDATE stages SET ended_at = NULL WHERE EXISTS (
    SELECT 1 FROM rollouts
    WHERE name = stages.rollout AND attempt = stages.attempt AND state IN ('running', 'paused')
);
