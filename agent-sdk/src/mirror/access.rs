//! What a tool does to the store, for a program that asks before it runs one.

use crate::model::{BuiltIn, StoredTool};

/// What a history or notes tool may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Nothing.
    Reads,
    /// It adds to a note.
    Adds,
    /// It may write over a note.
    Replaces,
}

impl Access {
    /// The access that the tool with this name needs. An unknown tool may do anything.
    pub fn of(tool: &str) -> Self {
        match BuiltIn::named(tool) {
            Some(BuiltIn::Stored(tool)) if !tool.writes() => Self::Reads,
            Some(BuiltIn::Stored(StoredTool::AppendToNote)) => Self::Adds,
            _ => Self::Replaces,
        }
    }
}
