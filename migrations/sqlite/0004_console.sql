-- Reports name their kind of agent, and a link to the console holds a code in place of a token.

ALTER TABLE session_counters ADD COLUMN agent TEXT;
ALTER TABLE session_counters ADD COLUMN agent_id TEXT;

-- The kind of agent joins the key of `activity`, and SQLite can change a key only by copying the table.
CREATE TABLE activity_by_agent (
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
    cancelled_turns      INTEGER NOT NULL,
    nanodollars          INTEGER NOT NULL,
    unpriced_turns       INTEGER NOT NULL,
    agent                TEXT NOT NULL,
    PRIMARY KEY (resolution, starts_at, strategy, model, version, agent)
) STRICT, WITHOUT ROWID;

INSERT INTO activity_by_agent SELECT *, 'unknown' FROM activity;
DROP TABLE activity;
ALTER TABLE activity_by_agent RENAME TO activity;

CREATE INDEX revisions_by_subject ON revisions (subject, revision);

-- The codes that have not been used. Only its code can unmask a token.
CREATE TABLE sign_in_codes (
    hash         TEXT PRIMARY KEY,
    masked_token TEXT NOT NULL,
    expires_at   INTEGER NOT NULL
) STRICT;
