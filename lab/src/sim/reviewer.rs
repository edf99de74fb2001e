//! A simulated code reviewer. What it does next follows from its prompt alone: it has no memory, and
//! knows nothing of flags or arms. So it forgets exactly what a compaction leaves out.

use serde_json::{Value, json};
use transom_sdk::{Agent, Item, Model, ToolCall, ToolSpec};

pub(super) const CONTEXT_WINDOW: u64 = 8_000;
pub(super) const CURRENT_TICKET: &str = "current_ticket";
pub(super) const SEARCH_HISTORY: &str = "history_search_contents";
const NEW_WINDOW: &str = "This is a new window.";
const READ_FILE: &str = "read_file";
const TICKET_OPENING: &str = "Please review: ";
const INSTRUCTIONS: &str =
    "You review code. Read the ticket's files in order. If you do not know your ticket, look it up.";

/// What the reviewer does first in a new window.
#[derive(Clone, Copy)]
pub(super) enum NewWindowAction {
    Continue,
    /// It looks up its earlier remarks, which say nothing of its place in a ticket.
    SearchFor(&'static str),
}

pub(super) fn agent(model_name: &str) -> Agent {
    let path = json!({ "type": "object", "properties": { "path": { "type": "string" } } });
    Agent::new(Model::new(model_name, CONTEXT_WINDOW))
        .instructions(INSTRUCTIONS)
        .tool_spec(ToolSpec::new(READ_FILE, "Reads a file", path))
        .tool_spec(ToolSpec::new(CURRENT_TICKET, "Shows your ticket", json!({ "type": "object" })))
}

/// A request to review `files`, in the words that the reviewer understands.
pub(super) fn ticket(files: &[String]) -> String {
    format!("{TICKET_OPENING}{}", files.join(" "))
}

/// Goes on after the last of the ticket's files that `prompt` shows it has read.
pub(super) fn next_step(prompt: &[Item], action: NewWindowAction) -> Item {
    let call = |name, arguments: Value| {
        Item::tool_call(ToolCall::new(format!("call-{}", prompt.len()), name, arguments.to_string()))
    };
    if let NewWindowAction::SearchFor(query) = action
        && prompt.first().is_some_and(|item| item.text().contains(NEW_WINDOW))
        && !prompt.iter().any(|item| item.tool_name() == Some(SEARCH_HISTORY))
    {
        return call(SEARCH_HISTORY, json!({ "query": query, "role": "assistant", "limit": 1 }));
    }
    let Some(files) = prompt.iter().rev().find_map(files_asked_for) else {
        return call(CURRENT_TICKET, json!({}));
    };
    let read: Vec<String> = prompt.iter().filter_map(file_read).collect();
    let finished = files.iter().rposition(|file| read.contains(file)).map_or(0, |last| last + 1);
    match files.get(finished) {
        Some(file) => call(READ_FILE, json!({ "path": file })),
        None => Item::assistant("I have read them all, and they look fine."),
    }
}

fn files_asked_for(item: &Item) -> Option<Vec<String>> {
    let text = item.text();
    let files = text.lines().rev().find_map(|line| line.strip_prefix(TICKET_OPENING))?;
    Some(files.split(' ').map(str::to_owned).collect())
}

fn file_read(item: &Item) -> Option<String> {
    let arguments: Value = item.as_tool_call()?.parse().ok()?;
    arguments["path"].as_str().map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(file: &str) -> Item {
        Item::tool_call(ToolCall::new("call", READ_FILE, json!({ "path": file }).to_string()))
    }

    #[test]
    fn it_knows_only_what_its_prompt_shows() {
        let asked = Item::user(ticket(&["a.rs", "b.rs", "c.rs"].map(str::to_owned)));
        let reads_next = |prompt: &[Item]| file_read(&next_step(prompt, NewWindowAction::Continue));

        let emptied = [Item::user(NEW_WINDOW)];
        assert_eq!(next_step(&emptied, NewWindowAction::Continue).tool_name(), Some(CURRENT_TICKET));
        assert_eq!(next_step(&emptied, NewWindowAction::SearchFor("x")).tool_name(), Some(SEARCH_HISTORY));
        assert_eq!(reads_next(std::slice::from_ref(&asked)).unwrap(), "a.rs");
        assert_eq!(reads_next(&[asked.clone(), read("b.rs")]).unwrap(), "c.rs");
        assert_eq!(next_step(&[asked, read("c.rs")], NewWindowAction::Continue).tool_name(), None);
    }
}
