//! For `/openapi.json`, the shapes of types that other crates define. Agents link those crates, which
//! therefore know nothing of OpenAPI.
#![allow(dead_code, reason = "only their schemas are used")]

mod events;
mod snapshot;

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;
use utoipa::openapi::schema::{ObjectBuilder, SchemaType, Type};
use utoipa::openapi::{RefOr, Schema};

pub(crate) use self::events::{Arm, Assignment, Batch, OptionalAssignment, Receipt};
pub(crate) use self::snapshot::Snapshot;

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
