use serde::{Deserialize, Serialize};
use transom_flags::Diagnostic;
use utoipa::ToSchema;

/// `PUT /v1/definitions` (editor): makes a flags file the next revision. The reply is [`Applied`].
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Apply {
    /// The file's text, with each cohort's ids inline: the server reads no `users_file`.
    pub toml: String,
    /// Applies only if this is the newest revision.
    pub expect_revision: Option<u64>,
    /// The reason, for the audit log.
    pub why: Option<String>,
}

impl Apply {
    /// Applies this text, for this reason.
    pub fn new(toml: impl Into<String>, why: Option<String>) -> Self {
        Self { toml: toml.into(), expect_revision: None, why }
    }
}

/// The reply to `PUT /v1/definitions`.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct Applied {
    /// The revision now served.
    pub revision: u64,
    /// False if these definitions were in force already, so that nothing was written.
    pub changed: bool,
    /// What is allowed, but probably not meant.
    #[schema(value_type = Vec<Object>)]
    pub warnings: Vec<Diagnostic>,
    /// A sentence for each rollout that was deleted, and each flag that arrived killed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
}

/// The reply to `GET /v1/definitions` (viewer).
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct Exported {
    /// The revision now served.
    pub revision: u64,
    /// A flags file, ids inline, that applies as no change.
    pub toml: String,
}
