//! An item's text without its JSON, for finding names in it and for searching it.

use std::borrow::Cow;

use serde_json::Value;

use super::Item;
use crate::text::identifiers::identifiers;

impl Item {
    /// The paths, symbols, URLs and ids in its text, in order and with repeats. These are what
    /// `identifiers_lost` counts.
    pub fn identifiers(&self) -> Vec<String> {
        identifiers(&readable(self)).map(str::to_owned).collect()
    }
}

/// An item's text as a person would read it: a call's arguments without their JSON keys and escapes.
pub(crate) fn readable(item: &Item) -> Cow<'_, str> {
    let arguments = item.as_tool_call().and_then(|call| unescaped(call.arguments(), false));
    arguments.map_or_else(|| item.text(), Cow::Owned)
}

/// The same with a call's name and keys, and with escaped characters in a JSON result spelled out.
pub(crate) fn searchable(item: &Item) -> Cow<'_, str> {
    let text = item.text();
    match item.as_tool_call() {
        Some(call) => {
            format!("{}\n{}", call.name(), unescaped(&text, true).as_deref().unwrap_or(&text)).into()
        }
        None if item.tool_name().is_some() && text.contains("\\u") => {
            unescaped(&text, true).map_or(text, Cow::Owned)
        }
        None => text,
    }
}

/// The values in `json`, one to a line.
fn unescaped(json: &str, with_keys: bool) -> Option<String> {
    let mut text = String::new();
    push_values(&serde_json::from_str(json).ok()?, with_keys, &mut text);
    Some(text)
}

fn push_values(json: &Value, with_keys: bool, text: &mut String) {
    match json {
        Value::Array(values) => values.iter().for_each(|value| push_values(value, with_keys, text)),
        Value::Object(fields) => {
            for (key, value) in fields {
                if with_keys {
                    text.extend([key, ": "]);
                }
                push_values(value, with_keys, text);
            }
        }
        Value::String(value) => text.extend([value, "\n"]),
        other => text.extend([&other.to_string(), "\n"]),
    }
}
