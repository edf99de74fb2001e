//! A tool as the model sees it.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{Error, ErrorKind, Result};

/// A tool as the model sees it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolSpec {
    name: String,
    description: String,
    parameters: Value,
    /// `parameters` as the host wrote it. A `Value` sorts its keys, unless serde_json's `preserve_order` is
    /// on, and turning that on would change every map in the host's program.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    written: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    strict: bool,
}

impl ToolSpec {
    /// `name` is 1 to 64 letters, digits, `_` or `-`. `parameters` is the JSON Schema of an object.
    pub fn new(name: impl Into<String>, description: impl Into<String>, parameters: Value) -> Self {
        Self { name: name.into(), description: description.into(), parameters, written: None, strict: false }
    }

    /// As [`new`](Self::new), from the schema's text, which is sent and stored as it is. Its keys so keep
    /// their order, which is the order that a model writes the arguments in.
    pub fn from_json(
        name: impl Into<String>,
        description: impl Into<String>,
        parameters: &str,
    ) -> Result<Self> {
        let name = name.into();
        let schema = serde_json::from_str(parameters).map_err(|error| {
            Error::new(ErrorKind::Config, format!("the schema of the tool `{name}` is not JSON"))
                .because(error)
        })?;
        Ok(Self { written: Some(parameters.trim().to_owned()), ..Self::new(name, description, schema) })
    }

    /// Asks the provider to hold the arguments to the schema, which must then be of the subset that it
    /// supports. It is off by default.
    #[must_use]
    pub fn strict(mut self, strict: bool) -> Self {
        self.strict = strict;
        self
    }

    /// What the model calls it by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it does, and when to use it.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// The JSON Schema of its arguments.
    pub fn parameters(&self) -> &Value {
        &self.parameters
    }

    /// That schema as it is sent, with its keys in order.
    pub fn parameters_json(&self) -> Cow<'_, str> {
        self.written.as_deref().map_or_else(|| self.parameters.to_string().into(), Cow::Borrowed)
    }

    /// Whether it is [`strict`](Self::strict).
    pub fn is_strict(&self) -> bool {
        self.strict
    }

    /// All that makes it this tool. How its schema is spaced and ordered does not.
    pub(crate) fn meaning(&self) -> (&str, &str, &Value, bool) {
        (&self.name, &self.description, &self.parameters, self.strict)
    }
}
