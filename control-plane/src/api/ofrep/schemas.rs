//! For `/openapi.json`, the shapes of OFREP that no Rust type can derive. Its context is read as borrowed
//! text, and its metadata flattens an optional assignment.
#![allow(dead_code, reason = "only their schemas are used")]

use std::collections::BTreeMap;

use serde::Serialize;
use transom_events::Arm;
use utoipa::ToSchema;

/// The user, and attributes for conditions to test. An object, a list or null counts as missing.
#[derive(Serialize, ToSchema)]
pub(super) struct OfrepContext {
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
pub(super) struct OptionalAssignment {
    #[schema(required = false)]
    rollout: String,
    #[schema(required = false)]
    attempt: u32,
    #[schema(required = false)]
    stage: u32,
    #[schema(required = false)]
    arm: Arm,
}
