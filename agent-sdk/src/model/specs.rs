//! The built-in tools as the model sees them. Every word here is paid for in each request.

use serde_json::{Map, Value, json};

use super::{BuiltIn, StoredTool};
use crate::item::ToolSpec;

/// Arguments as name and JSON type. A `?` ends the name of an optional one.
type Arguments = &'static [(&'static str, &'static str)];

const TEXT: &str = "string";
const NUMBER: &str = "integer";
const SWITCH: &str = "boolean";

impl BuiltIn {
    pub(crate) const fn name(self) -> &'static str {
        self.describe().0
    }

    pub(crate) fn spec(self) -> ToolSpec {
        let (name, description, arguments) = self.describe();
        let properties: Map<String, Value> = arguments
            .iter()
            .map(|(name, kind)| (name.trim_end_matches('?').to_owned(), json!({"type": kind})))
            .collect();
        let required: Vec<_> =
            arguments.iter().map(|(name, _)| name).filter(|name| !name.ends_with('?')).collect();
        let mut parameters = json!({"type": "object", "properties": properties});
        if !required.is_empty() {
            parameters["required"] = json!(required);
        }
        ToolSpec::new(name, description, parameters)
    }

    const fn describe(self) -> (&'static str, &'static str, Arguments) {
        match self {
            Self::NewContext => ("new_context", "Go on in a new, empty context window.", &[]),
            Self::GetContextRemaining => ("get_context_remaining", "Tokens left in this window.", &[]),
            Self::Stored(tool) => tool.describe(),
        }
    }
}

impl StoredTool {
    const fn describe(self) -> (&'static str, &'static str, Arguments) {
        match self {
            Self::ListWindows => (
                "history_list_windows",
                "List this conversation's windows.",
                &[("limit?", NUMBER), ("recent_first?", SWITCH)],
            ),
            Self::ListItems => (
                "history_list_items",
                "List past items. role: user, assistant or tool.",
                &[
                    ("window_id?", NUMBER),
                    ("role?", TEXT),
                    ("tool_name?", TEXT),
                    ("limit?", NUMBER),
                    ("recent_first?", SWITCH),
                    ("max_chars_per_item?", NUMBER),
                ],
            ),
            Self::ReadItem => (
                "history_read_item",
                "Read one past item.",
                &[("item_id", NUMBER), ("offset_chars?", NUMBER), ("limit_chars?", NUMBER)],
            ),
            Self::SearchHistory => (
                "history_search_contents",
                "Search all earlier windows by keywords, names or paths. Best matches first.",
                &[
                    ("query", TEXT),
                    ("window_id?", NUMBER),
                    ("role?", TEXT),
                    ("tool_name?", TEXT),
                    ("limit?", NUMBER),
                ],
            ),
            Self::ListNotes => (
                "notes_list_files_by_prefix",
                "List your notes.",
                &[("prefix?", TEXT), ("max_results?", NUMBER)],
            ),
            Self::ReadNote => (
                "notes_read_file",
                "Read a note. Lines count from 1; negative counts from the end.",
                &[("path", TEXT), ("start_line?", NUMBER), ("stop_line?", NUMBER)],
            ),
            Self::SearchNotes => (
                "notes_search_contents",
                "Search your notes by keywords.",
                &[
                    ("query", TEXT),
                    ("path_prefix?", TEXT),
                    ("max_files?", NUMBER),
                    ("max_matches_per_file?", NUMBER),
                ],
            ),
            Self::AppendToNote => {
                ("notes_append_to_file", "Add text to the end of a note.", &[("path", TEXT), ("text", TEXT)])
            }
            Self::WriteNote => {
                ("notes_write_file", "Create or replace a note.", &[("path", TEXT), ("text", TEXT)])
            }
        }
    }
}
