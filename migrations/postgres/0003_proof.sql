-- The same tables as SQLite's migration, whose comments say what they hold.

ALTER TABLE session_counters ADD COLUMN nanodollars BIGINT NOT NULL DEFAULT 0;
ALTER TABLE session_counters ADD COLUMN unpriced_turns BIGINT NOT NULL DEFAULT 0;
ALTER TABLE user_counters ADD COLUMN nanodollars BIGINT NOT NULL DEFAULT 0;
ALTER TABLE user_counters ADD COLUMN unpriced_turns BIGINT NOT NULL DEFAULT 0;
ALTER TABLE split_counters ADD COLUMN nanodollars BIGINT NOT NULL DEFAULT 0;
ALTER TABLE split_counters ADD COLUMN unpriced_turns BIGINT NOT NULL DEFAULT 0;
ALTER TABLE activity ADD COLUMN nanodollars BIGINT NOT NULL DEFAULT 0;
ALTER TABLE activity ADD COLUMN unpriced_turns BIGINT NOT NULL DEFAULT 0;

UPDATE split_counters SET unpriced_turns = turns;
UPDATE activity SET unpriced_turns = turns;

ALTER TABLE rollouts ADD COLUMN ready_at_ms BIGINT;

CREATE TABLE feedback (
    hash       BIGINT NOT NULL,
    metric     BIGINT NOT NULL,
    id         BIGINT NOT NULL,
    value      DOUBLE PRECISION NOT NULL,
    user_id    TEXT NOT NULL,
    revision   BIGINT NOT NULL,
    hour       BIGINT NOT NULL,
    kept_until BIGINT NOT NULL,
    PRIMARY KEY (hash, metric, id)
);

CREATE INDEX feedback_by_expiry ON feedback (kept_until);

CREATE TABLE feedback_version (
    version BIGINT NOT NULL
);

INSERT INTO feedback_version (version) VALUES (0);
