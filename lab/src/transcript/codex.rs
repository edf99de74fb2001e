//! The Codex CLI's session files: lines of `{timestamp, type, payload}`, whose `response_item`s are the
//! conversation. What Codex wrote for its own compactions is left out, and so are turns that the user withdrew.

mod edits;

use serde_json::{Value, json};
use transom_sdk::{Api, Item, Native, OpaqueKind, Source, Strategy};

use super::{FormatReader, Transcript, message, text};
pub use edits::{Base, Edits, FileName};

/// Records that repeat the conversation or describe it.
const BOOKKEEPING: [&str; 6] =
    ["session_meta", "event_msg", "turn_context", "world_state", "token_usage_record", "compacted"];
/// How the context that Codex sends as the user begins, in versions that do not label it.
const INJECTED_OPENINGS: [&str; 6] = [
    "# AGENTS.md instructions",
    "<environment_context>",
    "<user_instructions>",
    "<turn_aborted>",
    "<skill>",
    "<subagent_notification>",
];
const ISSUER: &str = "responses";

#[derive(Default)]
pub(super) struct Codex {
    /// From the first `session_meta` that has any. A resumed session repeats them.
    instructions: Option<Item>,
    /// Each with its record's ordinal, in versions that write one.
    items: Vec<(Option<u64>, Item)>,
    skipped: usize,
    abandoned: usize,
}

impl Codex {
    /// The index of the first item that `record` withdraws.
    fn first_withdrawn_by(&self, record: &Value) -> Option<usize> {
        let payload = &record["payload"];
        if let Some(end) = payload["history_base"]["end_ordinal_exclusive"].as_u64() {
            return self.items.iter().position(|(ordinal, _)| *ordinal >= Some(end));
        }
        // Older versions note an edit in the same file.
        if payload["type"] == "thread_rolled_back" {
            let turns = usize::try_from(payload["num_turns"].as_u64()?).ok()?;
            let requests =
                self.items.iter().enumerate().filter(|(_, (_, item))| item.source() == Source::User);
            return requests.rev().take(turns).map(|(index, _)| index).min();
        }
        None
    }
}

impl FormatReader for Codex {
    fn take(&mut self, record: &Value) {
        let (kind, payload) = (text(&record["type"]), &record["payload"]);
        if kind == "session_meta" && self.instructions.is_none() {
            self.instructions = instructions(payload);
        }
        if let Some(first) = self.first_withdrawn_by(record) {
            self.abandoned += self.items.drain(first..).count();
        }
        let ordinal = record["ordinal"].as_u64();
        match record_items(record) {
            Some(items) => self.items.extend(items.into_iter().map(|item| (ordinal, item))),
            None => self.skipped += 1,
        }
    }

    fn finish(self: Box<Self>) -> Transcript {
        if self.items.is_empty() {
            return Transcript::default();
        }
        let Self { instructions, items, skipped, abandoned } = *self;
        let conversation = instructions.into_iter().chain(items.into_iter().map(|(_, item)| item)).collect();
        Transcript { conversations: vec![conversation], skipped, abandoned, ..Transcript::default() }
    }
}

/// What a record adds to the conversation, or `None` if it is of an unknown kind.
pub fn record_items(record: &Value) -> Option<Vec<Item>> {
    let kind = text(&record["type"]);
    if BOOKKEEPING.contains(&kind) || belongs_to_compaction(record) {
        return Some(Vec::new());
    }
    let items = (kind == "response_item").then(|| items(&record["payload"]))??;
    Some(message::stamp(items, record))
}

/// How the window of a `compacted` record was made.
pub fn strategy_of(compacted: &Value) -> Strategy {
    if replacements(compacted).any(introduces_a_fresh_window) {
        Strategy::FreshWindow
    } else if replacements(compacted).any(|item| text(&item["type"]).starts_with("compaction")) {
        Strategy::Provider
    } else {
        Strategy::Summary
    }
}

/// What a `compacted` record keeps of the conversation, or `None` if the provider has encrypted it.
pub fn kept_by_compaction(compacted: &Value) -> Option<String> {
    let mut kept = Vec::new();
    for payload in replacements(compacted) {
        let is_kept = |item: &Item| item.source() == Source::User || introduces_a_fresh_window(payload);
        kept.extend(
            items(payload).into_iter().flatten().filter(is_kept).map(|item| item.text().into_owned()),
        );
    }
    let summary = text(&compacted["message"]);
    kept.retain(|message| message != summary);
    kept.push(summary.to_owned());
    (strategy_of(compacted) != Strategy::Provider).then(|| kept.join("\n\n").trim().to_owned())
}

fn replacements(compacted: &Value) -> impl Iterator<Item = &Value> {
    compacted["replacement_history"].as_array().into_iter().flatten()
}

fn introduces_a_fresh_window(payload: &Value) -> bool {
    labels(payload).contains(&"token_budget.context_window")
}

fn instructions(meta: &Value) -> Option<Item> {
    let message = json!({"role": "system", "content": meta["base_instructions"]});
    Api::Responses.items(&message)?.into_iter().find(|item| !item.text().is_empty())
}

/// Codex's own kinds of tool are read as functions.
fn items(payload: &Value) -> Option<Vec<Item>> {
    let (id, output) = (&payload["call_id"], &payload["output"]);
    let call = |name: &str, arguments: &Value| {
        let call = json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments});
        Api::Responses.items(&call)
    };
    let result = |output: &Value| {
        Api::Responses.items(&json!({"type": "function_call_output", "call_id": id, "output": output}))
    };
    match text(&payload["type"]) {
        "custom_tool_call" => call(text(&payload["name"]), &payload["input"]),
        "local_shell_call" => call("local_shell", &payload["action"]),
        "tool_search_call" => call("tool_search", &payload["arguments"]),
        "function_call_output" | "custom_tool_call_output" => result(output.get("content").unwrap_or(output)),
        "tool_search_output" => result(&payload["tools"].to_string().into()),
        // A web search is run by the provider, within one reply.
        "web_search_call" => {
            Some(vec![Item::opaque(OpaqueKind::Reasoning, Native::new(ISSUER, payload.to_string()))])
        }
        _ => {
            let mark = |item| if is_injected(payload, &item) { message::as_context(item) } else { item };
            Some(Api::Responses.items(payload)?.into_iter().map(mark).collect())
        }
    }
}

fn is_injected(payload: &Value, item: &Item) -> bool {
    let labels = labels(payload);
    if labels.is_empty() {
        return message::opens_with(item, &INJECTED_OPENINGS);
    }
    !labels.iter().any(|label| label.starts_with("user."))
}

/// A summary, or a message that only tells the model about its windows.
fn belongs_to_compaction(record: &Value) -> bool {
    let labels = labels(&record["payload"]);
    let is_about_windows = |label: &&str| label.starts_with("token_budget.") || *label == "notes.thread_hint";
    record["metadata"]["compaction_output"] == true
        || (!labels.is_empty() && labels.iter().all(is_about_windows))
}

/// Where each part of a message came from, such as `user.text`.
fn labels(payload: &Value) -> Vec<&str> {
    let labels = &payload["internal_chat_message_metadata_passthrough"]["content_item_kinds"];
    labels.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}
