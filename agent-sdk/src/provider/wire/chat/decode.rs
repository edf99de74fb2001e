//! From an answer, or a recorded message, to items.

use serde_json::{Value, json};

use crate::item::{Item, Native, OpaqueKind, Part, Role};
use crate::item::{ToolCall, ToolOutput};
use crate::model::ProviderError;
use crate::provider::wire::json::{self, count, list, text};
use crate::provider::wire::{Api, errors};
use crate::request::{Reply, StopReason, Usage};

/// Where servers other than OpenAI's put a model's reasoning. Some fill both.
pub(super) const REASONING_FIELDS: [&str; 2] = ["reasoning_content", "reasoning"];

pub(in crate::provider::wire) fn decode(body: &str) -> Option<Result<Reply, ProviderError>> {
    let json = json::parse(body);
    let choice = &json["choices"][0];
    let message = &choice["message"];
    message.is_object().then(|| reply(message, text(&choice["finish_reason"]), &json["usage"]))
}

pub(super) fn reply(message: &Value, finish_reason: &str, counts: &Value) -> Result<Reply, ProviderError> {
    let items: Vec<Item> = reasoning(message).into_iter().chain(assistant_items(message)).collect();
    let stop = match finish_reason {
        "" | "stop" | "tool_calls" | "function_call" => StopReason::Finished,
        "length" => StopReason::Length,
        "model_context_window_exceeded" => errors::out_of_window(&items)?,
        "error" => return Err(ProviderError::transient("the server broke off the reply")),
        _ => StopReason::Other,
    };
    Ok(Reply { items, stop, usage: counts.is_object().then(|| usage(counts)) })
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

fn reasoning(message: &Value) -> Option<Item> {
    let field = REASONING_FIELDS.into_iter().find(|field| !text(&message[field]).is_empty())?;
    let native = Native::new(Api::Chat.issuer(), json!({field: message[field]}).to_string());
    Some(Item::opaque(OpaqueKind::Reasoning, native))
}

fn assistant_items(message: &Value) -> Vec<Item> {
    let said = [&message["content"], &message["refusal"]].map(parts).concat();
    let said = (!said.is_empty()).then(|| Item::message(Role::Assistant, said));
    let calls = list(&message["tool_calls"]).iter().map(|call| (text(&call["id"]), &call["function"]));
    let legacy_call = Some(("", &message["function_call"])).filter(|(_, function)| function.is_object());
    let calls = calls.chain(legacy_call).map(|(id, function)| {
        Item::tool_call(ToolCall::new(id, text(&function["name"]), json::arguments(&function["arguments"])))
    });
    said.into_iter().chain(calls).collect()
}

fn parts(content: &Value) -> Vec<Part> {
    json::parts(content, |part| part["image_url"]["url"].as_str().map(str::to_owned))
}
