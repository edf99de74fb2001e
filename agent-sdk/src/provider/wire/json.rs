//! Lenient reading and exact writing of JSON, for all three APIs.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::files;
use crate::item::{Item, Part, Role};
use crate::item::{ToolOutput, ToolSpec};
use crate::text::surrogates::repair_surrogates;

/// What a message or a tool's result says, in a request's body.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Said<'a> {
    Text(Cow<'a, str>),
    /// Text that is a JSON string already.
    Escaped(Cow<'a, RawValue>),
    Parts(Vec<Value>),
}

impl Said<'_> {
    pub(super) fn into_owned(self) -> Said<'static> {
        match self {
            Self::Text(text) => Said::Text(text.into_owned().into()),
            Self::Escaped(json) => Said::Escaped(Cow::Owned(json.into_owned())),
            Self::Parts(parts) => Said::Parts(parts),
        }
    }
}

/// A tool's output. Each API has its own way to say one that is not a single text.
pub(super) fn output<'a>(output: &'a ToolOutput, otherwise: impl FnOnce() -> Said<'a>) -> Said<'a> {
    output.as_json().map_or_else(otherwise, |json| Said::Escaped(Cow::Borrowed(json)))
}

/// The item as its provider wrote it, if that was kept and is JSON.
pub(super) fn verbatim(item: &Item) -> Option<&RawValue> {
    serde_json::from_str(item.native()?.json()).ok()
}

/// The fields of `object` besides the `known` ones. A null or an empty list says nothing, and some servers
/// refuse their own.
pub(super) fn other_fields(object: &Value, known: &[&str]) -> Map<String, Value> {
    let is_empty = |value: &Value| value.is_null() || value.as_array().is_some_and(Vec::is_empty);
    let fields = object.as_object().into_iter().flatten();
    let others = fields.filter(|(name, value)| !known.contains(&name.as_str()) && !is_empty(value));
    others.map(|(name, value)| (name.clone(), value.clone())).collect()
}

/// The item's native form, or `Null`.
pub(super) fn native(item: &Item) -> Value {
    item.native().map_or(Value::Null, |native| parse(native.json()))
}

/// Whether content that is a list has a part in which the model refuses.
pub(super) fn has_refusal(content: &Value) -> bool {
    list(content).iter().any(|part| part["type"] == "refusal")
}

/// A tool's schema, with its keys in order.
pub(super) fn schema(spec: &ToolSpec) -> Option<Box<RawValue>> {
    RawValue::from_string(spec.parameters_json().into_owned()).ok()
}

/// Serialising fails only on a map whose keys are not strings, and no body has one.
pub(super) fn write(body: &impl Serialize) -> String {
    serde_json::to_string(body).unwrap_or_default()
}

/// `Null` if it is not JSON.
pub(super) fn parse(text: &str) -> Value {
    serde_json::from_str(text)
        .or_else(|_| serde_json::from_str(&repair_surrogates(text).0))
        .unwrap_or_default()
}

/// Servers differ in which fields they leave out or set to null, so both read as empty.
pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A call's arguments, which come as a string of JSON or as an object.
pub(super) fn arguments(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

pub(super) fn role(value: &Value) -> Option<Role> {
    match text(value).to_lowercase().as_str() {
        "system" | "developer" => Some(Role::System),
        "user" => Some(Role::User),
        "assistant" => Some(Role::Assistant),
        _ => None,
    }
}

/// Content that is a string or a list of parts. `image` gives the URL of a part that is an image.
pub(super) fn parts(content: &Value, image: fn(&Value) -> Option<String>) -> Vec<Part> {
    let part = |part: &Value| {
        let said =
            [part, &part["text"], &part["refusal"]].into_iter().map(text).find(|text| !text.is_empty());
        said.map(|text| Part::Text(text.to_owned()))
            .or_else(|| image(part).map(Part::Image))
            .or_else(|| other_text(part).map(Part::Text))
            .or_else(|| files::read(part))
    };
    match content {
        Value::Array(parts) => parts.iter().filter_map(part).collect(),
        other => part(other).into_iter().collect(),
    }
}

/// A text document's text, or else the JSON of anything that is neither blank nor a provider's own block.
/// Recorded tool results are often bare objects.
fn other_text(part: &Value) -> Option<String> {
    match part {
        Value::Null | Value::String(_) => None,
        _ if part["source"]["type"] == "text" => Some(text(&part["source"]["data"]).to_owned()),
        _ => part.get("type").is_none().then(|| part.to_string()),
    }
}

/// Content as a plain string unless there are attachments, since not every server takes a list.
pub(super) fn content<'a>(parts: impl IntoIterator<Item = &'a Part>, encode: fn(&Part) -> Value) -> Said<'a> {
    let parts = Vec::from_iter(parts);
    match parts.iter().copied().map(Part::as_text).collect::<Option<Vec<_>>>().as_deref() {
        Some(&[text]) => Said::Text(text.into()),
        Some(texts) => Said::Text(texts.join("\n\n").into()),
        None => Said::Parts(parts.into_iter().map(encode).collect()),
    }
}
