//! A flag: its default, prerequisites and rules.

use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::Rule;
use crate::value::Value;

/// One flag as the file defines it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Flag {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) description: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) aliases: Vec<String>,
    pub(crate) default: Value,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) user_override: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) requires: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) rules: Vec<Rule>,
}

impl Flag {
    /// What it is for; may be empty.
    pub fn description(&self) -> &str {
        &self.description
    }

    pub(crate) fn aliases(&self) -> impl Iterator<Item = &str> {
        self.aliases.iter().map(String::as_str)
    }

    /// The value where nothing else decides. Its type is the flag's type.
    pub fn default_value(&self) -> &Value {
        &self.default
    }

    /// The value while it is killed or a prerequisite is unmet.
    pub fn off_value(&self) -> &Value {
        self.default.off()
    }

    /// Whether a user's config may set it.
    pub fn user_override(&self) -> bool {
        self.user_override
    }

    /// The keys of its direct prerequisites.
    pub fn requires(&self) -> impl Iterator<Item = &str> {
        self.requires.iter().map(String::as_str)
    }

    /// Its rules, of which the first that applies wins.
    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }
}
