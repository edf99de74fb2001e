//! OFREP's replies. The protocol makes `value`, `variant` and `errorDetails` optional, but official
//! providers fail without them, and on any reason of our own.

use std::borrow::Cow;
use std::fmt::Display;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use transom_events::{Arm, Assignment, Exclusion};
use transom_flags::{Context, Evaluation, FlagSet, Reason, Value};
use utoipa::ToSchema;

use super::schemas::OptionalAssignment;

/// Variants end up as labels in telemetry, where a whole prompt does not belong.
const MAX_VARIANT_BYTES: usize = 64;

/// Every flag, under the key that defines it.
#[derive(Serialize, ToSchema)]
pub(super) struct OfrepFlags<'a> {
    pub(super) flags: Vec<OfrepEvaluation<'a>>,
}

/// One flag's value for one context.
#[derive(Serialize, ToSchema)]
pub(super) struct OfrepEvaluation<'a> {
    /// As it was asked for.
    key: &'a str,
    #[schema(value_type = transom_flags::FlagValue)]
    value: &'a Value,
    reason: OfrepReason,
    /// The value as text; for a string that is empty or over 64 bytes, the metadata's `reason`.
    #[schema(value_type = String)]
    variant: Cow<'a, str>,
    metadata: OfrepMetadata<'a>,
}

/// What decided a value, in OpenFeature's terms.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum OfrepReason {
    Static,
    TargetingMatch,
    Split,
    Disabled,
    Unknown,
}

/// What an agent needs to report events.
#[derive(Serialize, ToSchema)]
struct OfrepMetadata<'a> {
    /// `killed`, `prerequisite`, `rule`, `rollout` or `default`.
    reason: &'static str,
    /// What to send as an event's `user`: a salted hash of the targeting key.
    user: &'a str,
    /// Present if a serving rollout sets the flag, and the user is in its audience.
    #[serde(flatten)]
    #[schema(value_type = OptionalAssignment)]
    assignment: Option<Assignment>,
    /// An excluded assignment's `reason`, under a name of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, nullable = false)]
    exclusion: Option<Exclusion>,
}

impl<'a> OfrepEvaluation<'a> {
    /// `None` for an unknown key. `user` is the context's user as events name them.
    pub(super) fn of(flags: &'a FlagSet, key: &'a str, context: &'a Context, user: &'a str) -> Option<Self> {
        let evaluation = flags.evaluate(key, context)?;
        let mut assignment = flags.assignment_for(key, context);
        let exclusion = assignment.as_mut().and_then(|assignment| assignment.reason.take());
        let is_control = assignment.as_ref().is_some_and(|assignment| assignment.arm == Arm::Control);
        let reason = match evaluation.reason() {
            Reason::Killed | Reason::Prerequisite => OfrepReason::Disabled,
            Reason::Rule | Reason::UserOverride => OfrepReason::TargetingMatch,
            Reason::Rollout => OfrepReason::Split,
            Reason::Default if is_control => OfrepReason::Split,
            Reason::Default => OfrepReason::Static,
            _ => OfrepReason::Unknown,
        };
        let metadata = OfrepMetadata { reason: evaluation.reason().as_str(), user, assignment, exclusion };
        Some(Self { key, value: evaluation.value(), reason, variant: variant(&evaluation), metadata })
    }
}

fn variant<'a>(evaluation: &Evaluation<'a>) -> Cow<'a, str> {
    match evaluation.value() {
        Value::Bool(true) => "true".into(),
        Value::Bool(false) => "false".into(),
        Value::String(text) if (1..=MAX_VARIANT_BYTES).contains(&text.len()) => text.into(),
        Value::String(_) => evaluation.reason().as_str().into(),
        number => number.to_string().into(),
    }
}

/// Why nothing was evaluated.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct OfrepFailure {
    /// The flag that was asked for; absent from a bulk reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    key: Option<String>,
    #[schema(inline)]
    error_code: ErrorCode,
    /// What went wrong, in words.
    error_details: String,
}

#[derive(Clone, Copy, Serialize, ToSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(super) enum ErrorCode {
    ParseError,
    TargetingKeyMissing,
    InvalidContext,
    FlagNotFound,
    General,
}

impl OfrepFailure {
    pub(super) fn new(error_code: ErrorCode, details: impl Display) -> Self {
        Self { key: None, error_code, error_details: details.to_string() }
    }

    pub(super) fn about(self, key: &str) -> Self {
        Self { key: Some(key.to_owned()), ..self }
    }
}

impl IntoResponse for OfrepFailure {
    fn into_response(self) -> Response {
        let status = match self.error_code {
            ErrorCode::FlagNotFound => StatusCode::NOT_FOUND,
            _ => StatusCode::BAD_REQUEST,
        };
        (status, Json(self)).into_response()
    }
}
