//! The JSON bodies of the admin API. Each names its route, and its doc comments are its text in the OpenAPI
//! document. Those that are `pub` are for the `transom` command alone, and may change in any release.
//!
//! Every route needs `Authorization: Bearer TOKEN`, and every failure is an [`ErrorReply`]. The server
//! refuses a request with a field it does not know; clients should ignore unknown fields in replies.

mod audit;
mod definitions;
mod evidence;
mod flags;
mod fleet;
mod hurt;
mod metrics;
mod report;
mod rollouts;
mod series;
mod tokens;
mod users;

use serde::{Deserialize, Serialize};
use transom_flags::Diagnostic;
use utoipa::ToSchema;

pub use audit::{AuditEntry, AuditPage, AuditQuery, EntryEvidence, WrittenEntry};
pub use definitions::{Applied, Apply, Exported, Revert};
pub use evidence::{
    ArmCounts, Arms, DominantUnit, Forecast, GuardrailStatus, LimitKind, OptOuts, ScaledDown, SessionsToRead,
    WrittenFigures,
};
pub(crate) use flags::{Explain, Explanation, RefusedOverride};
pub use flags::{Flag, FlagList, FlagRule, Switched};
pub use fleet::{Fleet, FleetGroup, FleetQuery};
pub use hurt::{Fired, Hurt, HurtSession, Split, SplitArm, SplitBy};
pub use metrics::{Feedback, FeedbackTaken, GainKind, GoalStatus, LastComparison, MetricInfo, MetricList};
pub use report::{
    ComparedMetric, Dollars, Estimate, Finding, Report, ReportQuery, ReportedStage, WrittenMetric,
};
pub use rollouts::{
    Alarm, Offer, PlanOutline, Promote, RolloutList, RolloutState, RolloutStatus, StageOutline, StatusQuery,
    Step,
};
pub(crate) use series::{Activity, ActivityQuery, Interval, Look, LookList, Mark, Series, Sums};
pub use tokens::{CreateToken, CreatedToken, Role, SignInCode, Token, TokenList, UnknownRole};
pub(crate) use tokens::{Identity, SignedIn};
pub use users::{Forget, Forgotten, Removed};

/// The body of a change that takes nothing but its reason. It may be left out.
///
/// - `POST /v1/flags/{key}/kill` replies with [`Switched`].
/// - `POST /v1/tokens/{name}/revoke` replies with [`Token`].
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Why {
    /// The reason, for the audit log.
    pub why: Option<String>,
}

/// The body of a change whose effect depends on how things stand. It may be left out.
///
/// - `POST /v1/flags/{key}/revive` replies with [`Switched`].
/// - `POST /v1/rollouts/{name}/start`, `/pause`, `/resume` and `/rollback` reply with [`RolloutStatus`].
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Pinned {
    /// Refuse unless the flag or the rollout still has this `pin`.
    pub expect_pin: Option<String>,
    /// The reason, for the audit log.
    pub why: Option<String>,
}

/// The body of every reply with a 4xx or 5xx status, but for OFREP's own 400 and 404.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ErrorReply {
    /// A stable name for the kind of failure, such as `not_found`.
    pub code: String,
    /// What went wrong, and what to do about it.
    pub message: String,
    /// With the code `invalid_definitions`, every mistake and warning in the file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub diagnostics: Vec<Diagnostic>,
}
