//! OpenClaw's session files: a `session` line, then lines linked by `id` and `parentId`. What it wrote
//! for its own compactions is left out.

use serde_json::Value;
use transom_sdk::{Item, Native, OpaqueKind, Part, Role, ToolCall, ToolOutput};

use super::tree::{Link, Tree};
use super::{FormatReader, Transcript, message, text};

/// Records that repeat the conversation or describe it.
const BOOKKEEPING: [&str; 8] = [
    "session",
    "session_info",
    "model_change",
    "thinking_level_change",
    "custom",
    "label",
    "compaction",
    "branch_summary",
];
const ISSUER: &str = "openclaw";

#[derive(Default)]
pub(super) struct OpenClaw {
    tree: Tree,
    transcript: Transcript,
}

impl FormatReader for OpenClaw {
    fn take(&mut self, record: &Value) {
        // An exported `session-branch.json` holds the same records.
        if let Some(entries) = record["entries"].as_array().filter(|_| record.get("header").is_some()) {
            return entries.iter().for_each(|entry| self.take(entry));
        }
        let said = &record["message"];
        let kind = text(&record["type"]);
        if kind == "session" {
            std::mem::take(&mut self.tree).finish(&mut self.transcript);
        }
        let items = match kind {
            "message" => items(said),
            "custom_message" => Some(vec![Item::message(Role::System, parts(&record["content"]))]),
            _ => BOOKKEEPING.contains(&kind).then(Vec::new),
        };
        self.transcript.skipped += usize::from(items.is_none());
        let is_unknown = |block: &&Value| {
            block["type"].is_string() && block["type"] != "text" && assistant_item(block).is_none()
        };
        self.transcript.unread += blocks(&said["content"]).iter().filter(is_unknown).count();
        let items = message::stamp(message::stamp(items.unwrap_or_default(), said), record);
        let link = Link { id: text(&record["id"]), parent: text(&record["parentId"]), response: "" };
        self.tree.add(&link, items);
    }

    fn finish(mut self: Box<Self>) -> Transcript {
        self.tree.finish(&mut self.transcript);
        self.transcript
    }
}

/// Reads one message, or gives `None` if its role is not known.
pub(super) fn items(message: &Value) -> Option<Vec<Item>> {
    let content = &message["content"];
    let item = match text(&message["role"]) {
        "assistant" => return Some(blocks(content).iter().filter_map(assistant_item).collect()),
        "user" => Item::message(Role::User, parts(content)),
        "system" | "custom" | "hookMessage" => Item::message(Role::System, parts(content)),
        "toolResult" => result(message),
        "bashExecution" => {
            let run = format!("$ {}\n{}", text(&message["command"]), text(&message["output"]));
            Item::message(Role::System, vec![Part::Text(run)])
        }
        _ => return None,
    };
    Some(vec![item])
}

fn assistant_item(block: &Value) -> Option<Item> {
    match text(&block["type"]) {
        "thinking" => Some(Item::opaque(OpaqueKind::Reasoning, Native::new(ISSUER, block.to_string()))),
        "toolCall" => {
            let arguments = &block["arguments"];
            let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
            Some(Item::tool_call(ToolCall::new(text(&block["id"]), text(&block["name"]), arguments)))
        }
        _ => part(block).map(|part| Item::message(Role::Assistant, vec![part])),
    }
}

fn result(message: &Value) -> Item {
    let mut output = ToolOutput::from(parts(&message["content"]));
    if message["isError"] == true {
        output = ToolOutput::error(output.text().into_owned());
    }
    Item::tool_output(text(&message["toolCallId"]), text(&message["toolName"]), output)
}

/// Content is a string or a list of blocks.
fn blocks(content: &Value) -> &[Value] {
    content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice)
}

fn parts(content: &Value) -> Vec<Part> {
    blocks(content).iter().filter_map(part).collect()
}

fn part(block: &Value) -> Option<Part> {
    if block["type"] == "image" {
        let (media_type, data) = (text(&block["mimeType"]), block["data"].as_str()?);
        return Some(Part::Image(format!("data:{media_type};base64,{data}")));
    }
    let said = block.as_str().or(block["text"].as_str()).filter(|said| !said.is_empty())?;
    Some(Part::Text(said.to_owned()))
}
