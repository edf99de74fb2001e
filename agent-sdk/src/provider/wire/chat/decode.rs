//! From an answer, or a recorded message, to items.

use serde_json::{Value, json};

use crate::item::{Item, OpaqueKind, Part, Role};
use crate::item::{ToolCall, ToolOutput};
use crate::model::ProviderError;
use crate::provider::wire::json::{self, count, list, text};
use crate::provider::wire::{Api, call_ids, stop};
use crate::request::{Reply, StopReason, Usage};

/// The fields of a message that go in no native form: those that the plain items hold, and the marks of a
/// stream. Groq refuses its own `channel`.
pub(super) const MESSAGE_FIELDS: [&str; 8] =
    ["role", "content", "refusal", "tool_calls", "function_call", "index", "channel", "token_id"];
/// The same for a call, and for its `function`.
pub(super) const CALL_FIELDS: [&str; 4] = ["id", "type", "function", "index"];
pub(super) const FUNCTION_FIELDS: [&str; 2] = ["name", "arguments"];

pub(in crate::provider::wire) fn decode(body: &str) -> Option<Result<Reply, ProviderError>> {
    let json = json::parse(body);
    let choice = &json["choices"][0];
    choice["message"].is_object().then(|| reply(&choice["message"], choice, &json["usage"]))
}

/// `choice` is the one that says why the message ended.
fn reply(message: &Value, choice: &Value, counts: &Value) -> Result<Reply, ProviderError> {
    let items = reply_items(message);
    let refuses = !text(&message["refusal"]).is_empty() || json::has_refusal(&message["content"]);
    let stop = if refuses { StopReason::Refusal } else { stop_reason(choice, &items)? };
    Ok(Reply { items, stop, usage: counts.is_object().then(|| usage(counts)) })
}

/// OpenRouter and LiteLLM round the provider's reason to one of OpenAI's, and give the exact one beside it.
fn stop_reason(choice: &Value, items: &[Item]) -> Result<StopReason, ProviderError> {
    let exact = choice.get("native_finish_reason");
    let exact = exact.unwrap_or(&choice["provider_specific_fields"]["native_finish_reason"]);
    match stop::reason(text(exact), items)? {
        stop @ (StopReason::Refusal | StopReason::Paused | StopReason::Length) => Ok(stop),
        _ => stop::reason(text(&choice["finish_reason"]), items),
    }
}

/// The plain items, and in native forms all else that the server wrote. The message's own fields, such as
/// its reasoning, make an item that comes first.
fn reply_items(message: &Value) -> Vec<Item> {
    let mut fields = json::other_fields(message, &MESSAGE_FIELDS);
    let mut said = said(message);
    let content = &message["content"];
    if !list(content).is_empty() {
        said = said.filter(|item| !item.text().trim().is_empty());
        said = said.map(|item| item.with_native(Api::Chat.native(json!({"content": content}).to_string())));
        if said.is_none() {
            fields.insert("content".to_owned(), content.clone());
        }
    }
    let own = (!fields.is_empty())
        .then(|| Item::opaque(OpaqueKind::Reasoning, Api::Chat.native(json::write(&fields))));
    let calls = list(&message["tool_calls"]).iter().map(reply_call);
    own.into_iter().chain(said).chain(calls).chain(legacy_call(message)).collect()
}

fn reply_call(written: &Value) -> Item {
    let id = text(&written["id"]);
    let mut fields = json::other_fields(written, &CALL_FIELDS);
    let function = json::other_fields(&written["function"], &FUNCTION_FIELDS);
    if !function.is_empty() {
        fields.insert("function".to_owned(), function.into());
    }
    let item = call(id, &written["function"]);
    if fields.is_empty() && !call_ids::is_unusual(Api::Chat, id) {
        return item;
    }
    item.with_native(Api::Chat.native(json::write(&fields)))
}

fn usage(counts: &Value) -> Usage {
    let details = &counts["prompt_tokens_details"];
    Usage::new(count(&counts["prompt_tokens"]), count(&counts["completion_tokens"]))
        .with_cache(count(&details["cached_tokens"]), count(&details["cache_write_tokens"]))
}

pub(in crate::provider::wire) fn items(message: &Value) -> Option<Vec<Item>> {
    let parts = || parts(&message["content"]);
    if matches!(text(&message["role"]).to_lowercase().as_str(), "tool" | "function") {
        let (call_id, name) = (text(&message["tool_call_id"]), text(&message["name"]));
        return Some(vec![Item::tool_output(call_id, name, ToolOutput::from(parts()))]);
    }
    Some(match json::role(&message["role"])? {
        Role::Assistant => assistant_items(message),
        role => vec![Item::message(role, parts())],
    })
}

fn assistant_items(message: &Value) -> Vec<Item> {
    let calls =
        list(&message["tool_calls"]).iter().map(|written| call(text(&written["id"]), &written["function"]));
    said(message).into_iter().chain(calls).chain(legacy_call(message)).collect()
}

fn said(message: &Value) -> Option<Item> {
    let parts = [&message["content"], &message["refusal"]].map(parts).concat();
    (!parts.is_empty()).then(|| Item::message(Role::Assistant, parts))
}

fn legacy_call(message: &Value) -> Option<Item> {
    message["function_call"].is_object().then(|| call("", &message["function_call"]))
}

fn call(id: &str, function: &Value) -> Item {
    Item::tool_call(ToolCall::new(id, text(&function["name"]), json::arguments(&function["arguments"])))
}

fn parts(content: &Value) -> Vec<Part> {
    json::parts(content, |part| part["image_url"]["url"].as_str().map(str::to_owned))
}
