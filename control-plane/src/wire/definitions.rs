use serde::{Deserialize, Serialize};
use transom_flags::{Diagnostic, Difference};
use utoipa::ToSchema;

/// `PUT /v1/definitions` (editor): makes a flags file the next revision. The reply is [`Applied`].
///
/// `POST /v1/definitions/preview` (viewer) says what that would do, and writes nothing.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Apply {
    /// The file's text, with each cohort's ids inline: the server reads no `users_file`.
    pub toml: String,
    /// Applies only if this is the newest revision.
    pub expect_revision: Option<u64>,
    /// The reason, for the audit log.
    pub why: Option<String>,
}

/// `POST /v1/definitions/revert` (editor): makes the definitions that were in force at an earlier revision
/// the next revision. The reply is [`Applied`].
///
/// `POST /v1/definitions/revert/preview` (viewer) says what that would do, and writes nothing.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Revert {
    /// The revision to go back to.
    pub revision: u64,
    /// Reverts only if this is the newest revision.
    pub expect_revision: Option<u64>,
    /// The reason, for the audit log.
    pub why: Option<String>,
}

/// The reply to an apply, a revert, or a preview of either.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Applied {
    /// The revision now served. After a preview, it is the one to expect.
    pub revision: u64,
    /// False if these definitions were in force already, so that there is nothing to write.
    pub changed: bool,
    /// What differs from the definitions before (`edits`), and whose values that changes (`moves`).
    #[schema(value_type = Object)]
    pub difference: Difference,
    /// What is allowed, but probably not meant.
    pub warnings: Vec<Diagnostic>,
    /// A sentence for each effect that is easy to miss, such as a flag that arrives killed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
}

/// The reply to `GET /v1/definitions` (viewer).
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Exported {
    /// The revision now served.
    pub revision: u64,
    /// A flags file, ids inline, that applies as no change.
    pub toml: String,
}
