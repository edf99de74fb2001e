//! For the control plane's OpenAPI document, the shapes that this crate's types cannot derive.
#![allow(dead_code, reason = "only their schemas are used")]

use utoipa::ToSchema;
use utoipa::openapi::schema::{ObjectBuilder, SchemaType, Type};
use utoipa::openapi::{RefOr, Schema};

/// Stands for [`Value`](crate::Value), since utoipa takes any type of that name for arbitrary JSON.
pub struct FlagValue;

impl ToSchema for FlagValue {}

impl utoipa::PartialSchema for FlagValue {
    fn schema() -> RefOr<Schema> {
        let types = SchemaType::from_iter([Type::Boolean, Type::Number, Type::String]);
        let description =
            "A boolean, an integer, a float or a string. A float is written as `2.0`, never `2`.";
        ObjectBuilder::new().schema_type(types).description(Some(description)).into()
    }
}

/// The bytes of the text that it is about.
#[derive(ToSchema)]
pub(crate) struct Span {
    start: usize,
    end: usize,
}

// A derived schema would be a closed choice of operators, and a newer server may send others.
/// An attribute and one operator. A missing attribute, or an unknown operator, never matches.
#[derive(ToSchema)]
pub(crate) struct Condition {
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
