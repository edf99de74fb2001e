//! A tool's calls and their outputs.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::memo::Memo;
use super::{Part, text_of};
use crate::text::tokens::head;

const LONGEST_COMPLAINT_TOKENS: u64 = 64;

/// The model's request to run a tool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolCall {
    id: String,
    name: String,
    arguments: String,
    /// Set on the calls that a session hands out. Servers reuse their ids, so outputs pair on this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) item: Option<u64>,
}

impl ToolCall {
    /// A call with the provider's `id`, and `arguments` as the model wrote them.
    pub fn new(id: impl Into<String>, name: impl Into<String>, arguments: impl Into<String>) -> Self {
        Self { id: id.into(), name: name.into(), arguments: arguments.into(), item: None }
    }

    /// The provider's id for it, which need not be unique in a session.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The tool's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The arguments as the model wrote them: meant as a JSON object, but not checked.
    pub fn arguments(&self) -> &str {
        &self.arguments
    }

    /// The arguments as a `T`, or else an output that tells the model what to correct.
    pub fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T, ToolOutput> {
        let json = if self.arguments.trim().is_empty() { "{}" } else { &self.arguments };
        serde_json::from_str(json).map_err(|error| {
            // Shorten the message, because serde quotes the offending value however long it is.
            let error = error.to_string();
            let error = head(&error, LONGEST_COMPLAINT_TOKENS);
            ToolOutput::error(format!(
                "Bad arguments for {}: {error}. Correct them and call again.",
                self.name
            ))
        })
    }

    /// Equal for calls that differ only in spacing or in the order of their keys.
    pub(crate) fn fingerprint(&self) -> i64 {
        let canonical = serde_json::from_str::<serde_json::Value>(&self.arguments).map(|mut arguments| {
            arguments.sort_all_objects();
            arguments.to_string()
        });
        let arguments = canonical.as_deref().unwrap_or(&self.arguments);
        let seed = xxhash_rust::xxh3::xxh3_64(self.name.as_bytes());
        xxhash_rust::xxh3::xxh3_64_with_seed(arguments.as_bytes(), seed).cast_signed()
    }
}

/// A tool's answer. Make one from text with `into()`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolOutput {
    parts: Vec<Part>,
    #[serde(default)]
    is_error: bool,
    #[serde(skip)]
    json: Memo<Option<Box<RawValue>>>,
}

impl ToolOutput {
    /// A failure, in words that the model can act on.
    pub fn error(message: impl Into<String>) -> Self {
        Self { is_error: true, ..Self::from(message.into()) }
    }

    /// Its text, images and files.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// Its text, without images and files.
    pub fn text(&self) -> Cow<'_, str> {
        text_of(&self.parts)
    }

    /// Whether the tool failed.
    pub fn is_error(&self) -> bool {
        self.is_error
    }

    /// The output as a cached JSON string, if it is a single text. Outputs are most of a window and go in
    /// each of its requests, so escaping them every time would double the cost of a call.
    pub(crate) fn as_json(&self) -> Option<&RawValue> {
        let [Part::Text(text)] = &self.parts[..] else { return None };
        self.json.get_or_init(|| to_raw_value(text).ok()).as_deref()
    }
}

impl From<Vec<Part>> for ToolOutput {
    fn from(parts: Vec<Part>) -> Self {
        Self { parts, is_error: false, json: Memo::default() }
    }
}

impl From<String> for ToolOutput {
    fn from(text: String) -> Self {
        vec![Part::Text(text)].into()
    }
}

impl From<&str> for ToolOutput {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}
