//! How `show` and `search` introduce an item.

use serde::Serialize;
use transom_sdk::Item;

use super::rfc3339;

/// What is said of an item besides its text.
#[derive(Serialize)]
pub(super) struct Heading {
    pub(super) item: u64,
    pub(super) window: u32,
    role: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    timestamp: Option<String>,
}

impl Heading {
    pub(super) fn of(item: &Item, window: u32) -> Self {
        let (tool_name, timestamp) = (item.tool_name().map(str::to_owned), item.timestamp().map(rfc3339));
        Self { item: item.id(), window, role: item.source().role_name(), tool_name, timestamp }
    }

    pub(super) fn speaker(&self) -> String {
        match &self.tool_name {
            Some(tool) => format!("{} {}", self.role, one_line(tool)),
            None => self.role.to_owned(),
        }
    }
}

pub(super) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
