//! Events written by hand, as an agent without the SDK would.

use serde_json::{Value, json};

/// In the rollout's first attempt.
pub(crate) fn assignment(rollout: &str, stage: u64, arm: &str) -> Value {
    json!({ "rollout": rollout, "attempt": 1, "stage": stage, "arm": arm })
}

/// A turn of the user `u` that did not fail.
pub(crate) fn turn(session: &str, assignments: &[Value]) -> Value {
    json!({
        "type": "turn", "at": "2026-12-25T10:00:00Z", "user": "u", "session": session, "window": 1,
        "strategy": "summary", "assignments": assignments,
    })
}
