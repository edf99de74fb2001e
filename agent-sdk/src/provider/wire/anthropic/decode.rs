//! From an answer, or a recorded message, to items.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::item::{Item, Native, OpaqueKind, Part, Role, text_of};
use crate::item::{ToolCall, ToolOutput};
use crate::model::ProviderError;
use crate::provider::wire::json::{self, count, list, text};
use crate::provider::wire::{Api, call_ids, files, stop};
use crate::request::{Reply, StopReason, Usage};

/// What the plain form holds of a text or a call. Its native form holds the other fields, such as citations.
pub(super) const PLAIN_FIELDS: [&str; 5] = ["type", "text", "id", "name", "input"];

#[derive(Deserialize)]
struct Message {
    content: Vec<Box<RawValue>>,
    #[serde(default)]
    stop_reason: Value,
    #[serde(default)]
    usage: Value,
}

/// A call's input, as the model wrote it.
#[derive(Deserialize)]
struct ToolUse {
    input: Box<RawValue>,
}

pub(in crate::provider::wire) fn decode(body: &str) -> Option<Result<Reply, ProviderError>> {
    let message: Message = serde_json::from_str(body).ok()?;
    let items = message.content.iter().filter_map(|block| reply_item(block.get())).collect();
    Some(reply(items, text(&message.stop_reason), &message.usage))
}

fn reply(items: Vec<Item>, stop_reason: &str, counts: &Value) -> Result<Reply, ProviderError> {
    let stop = stop::reason(stop_reason, &items)?;
    Ok(Reply { items, stop, usage: counts.is_object().then(|| usage(counts, stop)) })
}

/// The top-level counts leave out a compaction pass. An answer's usage must give the prompt's size, so the
/// passes are summed only when there is no answer.
fn usage(counts: &Value, stop: StopReason) -> Usage {
    let passes = list(&counts["iterations"]);
    let answer = passes.iter().rfind(|pass| pass["type"] == "message");
    let counted = match answer {
        _ if passes.is_empty() => std::slice::from_ref(counts),
        Some(answer) if stop != StopReason::Compaction => std::slice::from_ref(answer),
        _ => passes,
    };
    let sum = |field: &str| counted.iter().map(|pass| count(&pass[field])).fold(0, u64::saturating_add);
    let (read, written) = (sum("cache_read_input_tokens"), sum("cache_creation_input_tokens"));
    let input = sum("input_tokens").saturating_add(read).saturating_add(written);
    Usage::new(input, sum("output_tokens")).with_cache(read, written)
}

/// A block of a reply, with whatever else must go back with it.
fn reply_item(raw: &str) -> Option<Item> {
    Some(with_native(assistant_item(raw)?, &json::parse(raw)))
}

fn with_native(item: Item, block: &Value) -> Item {
    let api = Api::Anthropic;
    if let Some(native) = item.native() {
        // Signed thinking is bound to all that precedes it.
        let is_bound = block["type"] == "redacted_thinking" || !text(&block["signature"]).is_empty();
        let native = native.clone();
        return if is_bound { item } else { item.with_native(native.movable()) };
    }
    let fields = json::other_fields(block, &PLAIN_FIELDS);
    if fields.is_empty() && !call_ids::is_unusual(api, text(&block["id"])) {
        return item;
    }
    item.with_native(api.native(json::write(&fields)))
}

/// A block of a kind that is not known here goes back with the reply that it came in, as thinking does.
fn assistant_item(raw: &str) -> Option<Item> {
    let block = json::parse(raw);
    let opaque = |kind| Item::opaque(kind, Native::new(Api::Anthropic.issuer(), raw));
    match block["type"].as_str()? {
        "text" => Some(text(&block["text"])).filter(|text| !text.is_empty()).map(Item::assistant),
        "tool_use" => {
            let input = serde_json::from_str(raw).map(|call: ToolUse| call.input.get().to_owned());
            Some(call(&block, block["input"].as_str().map(str::to_owned).or(input.ok()).unwrap_or_default()))
        }
        "compaction" if text(&block["content"]).trim().is_empty() => None,
        "compaction" => Some(opaque(OpaqueKind::Compaction)),
        _ => Some(opaque(OpaqueKind::Reasoning)),
    }
}

fn call(block: &Value, arguments: String) -> Item {
    Item::tool_call(ToolCall::new(text(&block["id"]), text(&block["name"]), arguments))
}

pub(in crate::provider::wire) fn items(message: &Value) -> Option<Vec<Item>> {
    let (role, content) = (json::role(&message["role"])?, message.get("content")?);
    let blocks = list(content).iter();
    if role == Role::Assistant && content.is_array() {
        return Some(blocks.filter_map(|block| assistant_item(&block.to_string())).collect());
    }
    let results = blocks.filter(|block| block["type"] == "tool_result").map(result);
    let said = Some(parts(content)).filter(|parts| !parts.is_empty());
    Some(results.chain(said.map(|parts| Item::message(role, parts))).collect())
}

/// The block does not name its tool.
fn result(block: &Value) -> Item {
    let parts = parts(&block["content"]);
    let output = if block["is_error"] == true { ToolOutput::error(text_of(&parts)) } else { parts.into() };
    Item::tool_output(text(&block["tool_use_id"]), "", output)
}

fn parts(content: &Value) -> Vec<Part> {
    json::parts(content, |block| {
        files::anthropic_url(block.get("source").filter(|_| block["type"] == "image")?)
    })
}
