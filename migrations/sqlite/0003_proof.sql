-- Turns get a price, sessions get feedback, and a gate can wait for it.

ALTER TABLE session_counters ADD COLUMN nanodollars INTEGER NOT NULL DEFAULT 0;
ALTER TABLE session_counters ADD COLUMN unpriced_turns INTEGER NOT NULL DEFAULT 0;
ALTER TABLE user_counters ADD COLUMN nanodollars INTEGER NOT NULL DEFAULT 0;
ALTER TABLE user_counters ADD COLUMN unpriced_turns INTEGER NOT NULL DEFAULT 0;
ALTER TABLE split_counters ADD COLUMN nanodollars INTEGER NOT NULL DEFAULT 0;
ALTER TABLE split_counters ADD COLUMN unpriced_turns INTEGER NOT NULL DEFAULT 0;
ALTER TABLE activity ADD COLUMN nanodollars INTEGER NOT NULL DEFAULT 0;
ALTER TABLE activity ADD COLUMN unpriced_turns INTEGER NOT NULL DEFAULT 0;

-- No turn so far was priced, and none may pass as free.
UPDATE split_counters SET unpriced_turns = turns;
UPDATE activity SET unpriced_turns = turns;

-- The stage's age when its gate was first ready, if that then had to wait.
ALTER TABLE rollouts ADD COLUMN ready_at_ms INTEGER;

-- Each value that feedback has given. It names no stage or arm: a look finds those by the session's rows.
CREATE TABLE feedback (
    hash       INTEGER NOT NULL, -- of the ids, as in the key of a session's row
    metric     INTEGER NOT NULL, -- a hash of its name and range
    id         INTEGER NOT NULL, -- a hash
    value      REAL NOT NULL,
    user_id    TEXT NOT NULL, -- as events have it
    revision   INTEGER NOT NULL, -- no stage that opened after this can be what it is about
    hour       INTEGER NOT NULL, -- of its arrival, since 1970
    kept_until INTEGER NOT NULL, -- when to see again whether its session has a row; -1 if it has none
    PRIMARY KEY (hash, metric, id)
) STRICT, WITHOUT ROWID;

CREATE INDEX feedback_by_expiry ON feedback (kept_until);

-- It grows whenever `feedback` changes, so that a check can tell cheaply.
CREATE TABLE feedback_version (
    version INTEGER NOT NULL
) STRICT;

INSERT INTO feedback_version (version) VALUES (0);
