//! From an answer, or a recorded item, to items.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::item::{Item, Native, OpaqueKind, Part};
use crate::item::{ToolCall, ToolOutput};
use crate::model::ProviderError;
use crate::provider::wire::json::{self, count, text};
use crate::provider::wire::{Api, stop};
use crate::request::{Reply, StopReason, Usage};

/// The answer of either endpoint.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Response {
    output: Option<Vec<Box<RawValue>>>,
    object: Value,
    status: Value,
    incomplete_details: Value,
    usage: Value,
}

pub(in crate::provider::wire) fn decode(body: &str) -> Option<Result<Reply, ProviderError>> {
    let response: Response = serde_json::from_str(body).ok()?;
    response.output.is_some().then(|| response.into_reply())
}

impl Response {
    fn into_reply(self) -> Result<Reply, ProviderError> {
        let items: Vec<Item> = self.output.iter().flatten().map(|raw| output_item(raw.get())).collect();
        let stop = match (text(&self.status), text(&self.incomplete_details["reason"])) {
            _ if self.object == "response.compaction" => StopReason::Compaction,
            ("" | "completed", _) if items.iter().any(is_refusal) => StopReason::Refusal,
            ("" | "completed", _) => StopReason::Finished,
            ("incomplete", "") => StopReason::Other,
            ("incomplete", word) => stop::reason(word, &items)?,
            (status, _) => return Err(ProviderError::transient(format!("the response ended as `{status}`"))),
        };
        Ok(Reply { items, stop, usage: self.usage.is_object().then(|| usage(&self.usage)) })
    }
}

fn is_refusal(item: &Item) -> bool {
    item.is_assistants() && json::has_refusal(&json::native(item)["content"])
}

fn usage(counts: &Value) -> Usage {
    let details = &counts["input_tokens_details"];
    Usage::new(count(&counts["input_tokens"]), count(&counts["output_tokens"]))
        .with_cache(count(&details["cached_tokens"]), count(&details["cache_write_tokens"]))
}

/// An item of a kind that is not known here still goes back with the reply that it came in.
fn output_item(raw: &str) -> Item {
    let native = Api::Responses.native(raw);
    match known(&json::parse(raw), &native) {
        Some(item) => item.with_native(native),
        None => Item::opaque(OpaqueKind::Reasoning, native),
    }
}

pub(in crate::provider::wire) fn items(item: &Value) -> Option<Vec<Item>> {
    known(item, &Native::new(Api::Responses.issuer(), item.to_string())).map(|item| vec![item])
}

fn known(item: &Value, native: &Native) -> Option<Item> {
    let (call_id, name) = (text(&item["call_id"]), text(&item["name"]));
    Some(match text(&item["type"]) {
        "message" | "" => Item::message(json::role(&item["role"])?, parts(&item["content"])),
        "function_call" => Item::tool_call(ToolCall::new(call_id, name, json::arguments(&item["arguments"]))),
        "function_call_output" => Item::tool_output(call_id, name, ToolOutput::from(parts(&item["output"]))),
        "reasoning" => Item::opaque(OpaqueKind::Reasoning, native.clone()),
        "compaction" | "compaction_summary" => Item::opaque(OpaqueKind::Compaction, native.clone()),
        _ => return None,
    })
}

fn parts(content: &Value) -> Vec<Part> {
    json::parts(content, |part| {
        let upload = part["file_id"].as_str().filter(|_| part["type"] == "input_image");
        part["image_url"].as_str().or(upload).map(str::to_owned)
    })
}
