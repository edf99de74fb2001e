use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The body of `POST /v1/users/forget` (admin). The reply is [`Forgotten`].
#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Forget {
    /// The user's id in the clear. It is hashed as the SDK hashes it, and neither stored nor logged.
    pub user: String,
    /// Whether `user` is already what events carry, as for an agent that makes its own events.
    #[serde(default)]
    pub as_reported: bool,
    /// The reason, for the audit log. It may not hold the id.
    pub why: Option<String>,
}

/// What forgetting a user did, and what it could not do.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Forgotten {
    /// The revision whose audit entry records it.
    pub revision: u64,
    /// What is gone.
    pub removed: Removed,
    /// The cohorts of the present definitions that list the id.
    pub listed_in: Vec<String>,
    /// What may still hold something of the user, each in a sentence.
    pub not_removed: Vec<String>,
}

/// The rows of one user that were removed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Removed {
    /// Counters of their sessions: a row for each session in each stage and arm.
    pub session_rows: u64,
    /// Their own counters: a row for each stage and arm of a rollout by user.
    pub user_rows: u64,
    /// Marks that they were treated in an attempt, or opted out of it.
    pub attempt_rows: u64,
    /// Rows of the values that feedback gave their sessions.
    #[serde(default)]
    pub feedback_rows: u64,
    /// Stored checks that named them or their sessions, and no longer do.
    pub mentions: u64,
}
