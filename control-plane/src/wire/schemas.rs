//! For `/openapi.json`, the shapes that no Rust type can derive. The snapshot's real types wrap each part so
//! that an agent can skip what it does not understand, and OFREP's context is read as borrowed text.
#![allow(dead_code, reason = "only their schemas are used")]

use std::collections::BTreeMap;

use serde::Serialize;
use transom_events::Arm;
use utoipa::ToSchema;
use utoipa::openapi::schema::{ObjectBuilder, SchemaType, Type};
use utoipa::openapi::{RefOr, Schema};

#[derive(Serialize)]
pub(crate) struct FlagValue;

impl ToSchema for FlagValue {}

impl utoipa::PartialSchema for FlagValue {
    fn schema() -> RefOr<Schema> {
        let types = SchemaType::from_iter([Type::Boolean, Type::Number, Type::String]);
        let description =
            "A boolean, an integer, a float or a string. A float is written as `2.0`, never `2`.";
        ObjectBuilder::new().schema_type(types).description(Some(description)).into()
    }
}

/// A mistake in a flags file, or a warning.
#[derive(ToSchema)]
pub(crate) struct Diagnostic {
    #[schema(inline)]
    severity: Severity,
    /// What is wrong.
    message: String,
    /// The cure, where the message does not make it plain.
    help: Option<String>,
    /// From 1.
    line: usize,
    /// In characters, from 1.
    column: usize,
    #[schema(inline)]
    span: Span,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Severity {
    Error,
    Warning,
}

/// The bytes of the text that it is about.
#[derive(ToSchema)]
struct Span {
    start: usize,
    end: usize,
}

/// The user, and attributes for conditions to test. An object, a list or null counts as missing.
#[derive(Serialize, ToSchema)]
pub(crate) struct OfrepContext {
    /// The user's id.
    #[serde(rename = "targetingKey")]
    #[schema(min_length = 1)]
    targeting_key: String,
    /// The session's id, for rollouts whose unit is the session.
    session: Option<String>,
    #[serde(flatten)]
    attributes: BTreeMap<String, serde_json::Value>,
}

/// An assignment's fields, all four or none.
#[derive(ToSchema)]
pub(crate) struct OptionalAssignment {
    #[schema(required = false)]
    rollout: String,
    #[schema(required = false)]
    attempt: u32,
    #[schema(required = false)]
    stage: u32,
    #[schema(required = false)]
    arm: Arm,
}

/// All that an agent needs to evaluate flags, but for the big lists. Ignore fields that you do not know.
#[derive(ToSchema)]
pub(crate) struct Snapshot {
    /// A restored database may count backwards, so compare ETags instead.
    revision: u64,
    /// What ids are hashed with; fixed for the deployment.
    salt: String,
    cohorts: BTreeMap<String, SnapshotCohort>,
    flags: BTreeMap<String, SnapshotFlag>,
    /// Those that serve, each at its current stage.
    rollouts: BTreeMap<String, SnapshotRollout>,
}

/// A member is listed, or meets every condition.
#[derive(Serialize, ToSchema)]
struct SnapshotCohort {
    /// Hashed ids, in hexadecimal.
    users: Option<Vec<String>>,
    /// For over 1,000 ids, the hash to ask `/v1/lists/{hash}` for.
    list: Option<String>,
    #[serde(rename = "match")]
    conditions: Option<Vec<Condition>>,
}

/// A flag. What is left out is false or empty.
#[derive(ToSchema)]
struct SnapshotFlag {
    default: FlagValue,
    killed: Option<bool>,
    user_override: Option<bool>,
    aliases: Option<Vec<String>>,
    /// The flags that must be on.
    requires: Option<Vec<String>>,
    /// The first that applies wins.
    rules: Option<Vec<Rule>>,
}

/// Gives `value` to those who meet all of its other parts.
#[derive(ToSchema)]
struct Rule {
    cohort: Option<String>,
    r#match: Option<Vec<Condition>>,
    #[schema(minimum = 0, maximum = 100)]
    percent: Option<f64>,
    value: FlagValue,
}

/// An attribute and one operator. A missing attribute, or an unknown operator, never matches.
#[derive(Serialize, ToSchema)]
struct Condition {
    attribute: String,
    r#in: Option<Vec<FlagValue>>,
    not_in: Option<Vec<FlagValue>>,
    starts_with: Option<String>,
    ends_with: Option<String>,
    at_least: Option<f64>,
    below: Option<f64>,
    version_at_least: Option<String>,
    version_below: Option<String>,
}

/// A serving rollout.
#[derive(ToSchema)]
struct SnapshotRollout {
    attempt: u32,
    stage: u32,
    /// The values of treated units.
    set: BTreeMap<String, FlagValue>,
    /// What is bucketed: `user` or `session`.
    unit: String,
    /// By session, what is hashed: `user_and_session`, joined by a NUL, or `session`, as when it is left out.
    session_key: Option<String>,
    /// The cohort that it is narrowed to.
    audience: Option<String>,
    #[schema(minimum = 0, maximum = 100)]
    percent: f64,
    /// The current stage's cohort.
    cohort: Option<String>,
    /// The cohorts of earlier stages, which keep the values.
    earlier_cohorts: Option<Vec<String>>,
}
