//! Gemini CLI's session files. An older one is a document. A newer one is lines, where a message that is written
//! again replaces itself, and `$rewindTo` drops some. Gemini's own compactions, which are a `$patch` or a `$set`
//! of messages, are not applied: the original messages stay, and the summary is dropped.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use transom_sdk::{Content, Item, Role};

use super::{FormatReader, Transcript, list, message, parts, text, tools};

/// What a compaction writes: a summary, and an answer to it.
const COMPACTION_WORDS: [&str; 2] = ["<state_snapshot>", "Got it. Thanks for the additional context!"];
const NOTICES: [&str; 3] = ["info", "error", "warning"];

#[derive(Default)]
pub(super) struct Gemini {
    has_header: bool,
    /// Each message's items, and where each id is among them.
    messages: Vec<Vec<Item>>,
    positions: HashMap<String, usize>,
    transcript: Transcript,
}

impl FormatReader for Gemini {
    fn take(&mut self, record: &Value) {
        let is_header = record["sessionId"].is_string() && record["projectHash"].is_string();
        self.has_header |= is_header;
        if !self.has_header {
            return;
        }
        if let Some(id) = record["$rewindTo"].as_str() {
            let kept = self.positions.get(id).copied().unwrap_or(0);
            self.transcript.abandoned += self.messages.len() - kept;
            self.keep(kept);
        } else if let Some(messages) = record["$set"]["messages"].as_array() {
            let is_new = |message: &&Value| {
                !self.positions.contains_key(text(&message["id"]))
                    && !is_of_a_compaction(&message["content"].to_string())
            };
            Vec::from_iter(messages.iter().filter(is_new)).into_iter().for_each(|message| self.add(message));
        } else if record["$patch"]["removeIds"].is_array() {
            let is_said = |items: &Vec<Item>| {
                !items.iter().any(|item| item.tool_name().is_none() && is_of_a_compaction(&item.text()))
            };
            self.keep(self.messages.iter().rposition(is_said).map_or(0, |last| last + 1));
        } else if is_header {
            list(&record["messages"]).iter().for_each(|message| self.add(message));
        } else if record.get("$set").is_none() && record.get("$patch").is_none() {
            self.add(record);
        }
    }

    /// A result can be recorded twice: beside its call, and as the next message.
    fn finish(mut self: Box<Self>) -> Transcript {
        let mut answered = HashSet::new();
        let is_new = |item: &Item| match item.content() {
            Content::ToolOutput { call_id, .. } => call_id.is_empty() || answered.insert(call_id.clone()),
            Content::ToolCall(call) => {
                answered.remove(call.id());
                true
            }
            _ => true,
        };
        self.transcript.conversations.push(self.messages.into_iter().flatten().filter(is_new).collect());
        self.transcript
    }
}

impl Gemini {
    fn keep(&mut self, count: usize) {
        self.messages.truncate(count);
        self.positions.retain(|_, position| *position < count);
    }

    fn add(&mut self, record: &Value) {
        let role = match text(&record["type"]) {
            "user" => Role::User,
            "gemini" => Role::Assistant,
            kind => return self.transcript.skipped += usize::from(!NOTICES.contains(&kind)),
        };
        let (mut items, unread) = parts::read_all(role, &record["content"]);
        let calls = list(&record["toolCalls"]);
        if !calls.is_empty() {
            items.retain(|item| item.as_tool_call().is_none());
        }
        items.extend(calls.iter().map(|call| tools::call(&call["id"], text(&call["name"]), &call["args"])));
        items.extend(calls.iter().filter_map(result));
        self.transcript.unread += unread;

        let items = message::stamp(items, record);
        match self.positions.get(text(&record["id"])).filter(|_| record["id"].is_string()) {
            Some(&position) => self.messages[position] = items,
            None => {
                self.positions.insert(text(&record["id"]).to_owned(), self.messages.len());
                self.messages.push(items);
            }
        }
    }
}

fn is_of_a_compaction(text: &str) -> bool {
    COMPACTION_WORDS.iter().any(|words| text.contains(words))
}

fn result(call: &Value) -> Option<Item> {
    let given = call.get("result").filter(|given| !given.is_null())?;
    Some(tools::result(&call["id"], text(&call["name"]), &[given], call["status"] == "error"))
}
