use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{GoalStatus, GuardrailStatus};

/// The query of `GET /v1/audit` (viewer). The reply is [`AuditPage`].
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct AuditQuery {
    /// Only the entries about this rollout, flag or token, or about `definitions` or `users`.
    pub subject: Option<String>,
    /// Only this rollout's history: its own entries, and the kills of its flags.
    pub rollout: Option<String>,
    /// Only the entries older than this revision.
    pub before: Option<u64>,
    /// The most entries to return: 50 by default, and at most 500.
    pub limit: Option<u32>,
}

impl AuditQuery {
    /// The most entries that a page can hold.
    pub const MAX_LIMIT: u32 = 500;
}

/// A page of the audit log.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct AuditPage {
    /// The newest first.
    pub entries: Vec<AuditEntry>,
    /// The `before` that asks for the next page; absent on the last.
    pub next_before: Option<u64>,
}

/// One change, made by a person or decided by the server.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct AuditEntry {
    /// The revision that it made.
    pub revision: u64,
    /// When, in RFC 3339.
    pub at: String,
    /// The name of the token that made it, or the server's own.
    pub author: String,
    /// What was done, such as `flag.kill` or `rollout.advance`.
    pub action: String,
    /// The rollout, flag or token that it was done to, or `definitions` or `users`.
    pub subject: String,
    /// The reason, in its author's words.
    pub why: Option<String>,
    /// An object whose fields depend on the action. A decision has the `evidence` that it saw.
    pub detail: serde_json::Value,
    /// The entry for people. A webhook's notice has its own `text` instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub written: Option<WrittenEntry>,
}

/// An [`AuditEntry`] in words.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct WrittenEntry {
    /// Who did what, with the subject between backticks.
    pub summary: String,
    /// For an apply or a revert, lines that say what changed and for whom.
    pub changes: Option<String>,
    /// What a decision saw.
    pub evidence: Option<EntryEvidence>,
}

/// What a decision saw.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct EntryEvidence {
    /// How many units, and how far into which stage.
    pub saw: String,
    /// Each guardrail, as it stood.
    pub guardrails: Vec<GuardrailStatus>,
    /// The goal, as it stood.
    pub goal: Option<GoalStatus>,
}
