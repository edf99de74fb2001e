//! Puts a streamed message together.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::decode::{call, reply, reply_item, with_native};
use crate::item::Item;
use crate::model::ProviderError;
use crate::provider::wire::errors;
use crate::provider::wire::json::{self, count, list, text};
use crate::provider::wire::stream::{Progress, Reader};
use crate::request::Reply;

#[derive(Default)]
pub(in crate::provider::wire) struct Stream {
    blocks: BTreeMap<u64, Block>,
    stop_reason: Option<String>,
    usage: Map<String, Value>,
}

#[derive(Deserialize)]
struct Block {
    /// The block as it began. One that gets no deltas is kept byte for byte.
    #[serde(rename = "content_block")]
    start: Box<RawValue>,
    /// What the deltas have made of its fields.
    #[serde(skip)]
    fields: BTreeMap<&'static str, String>,
    #[serde(skip)]
    input: String,
    #[serde(skip)]
    citations: Vec<Value>,
}

impl Block {
    fn take(&mut self, delta: &Value) -> Progress {
        match text(&delta["type"]) {
            "text_delta" => {
                self.append("text", delta);
                return Progress::Text(text(&delta["text"]).to_owned());
            }
            "thinking_delta" => self.append("thinking", delta),
            "signature_delta" => self.assign("signature", delta),
            "input_json_delta" => self.input.push_str(text(&delta["partial_json"])),
            "citations_delta" => self.citations.extend(delta.get("citation").cloned()),
            "compaction_delta" => {
                self.assign("content", delta);
                self.assign("encrypted_content", delta);
            }
            _ => {}
        }
        Progress::Quiet
    }

    fn append(&mut self, field: &'static str, delta: &Value) {
        let at_start = || text(&json::parse(self.start.get())[field]).to_owned();
        self.fields.entry(field).or_insert_with(at_start).push_str(text(&delta[field]));
    }

    /// Sets a field from a delta. A null is skipped, since the API refuses a block that comes back with a
    /// field added.
    fn assign(&mut self, field: &'static str, delta: &Value) {
        if let Some(value) = delta[field].as_str() {
            self.fields.insert(field, value.to_owned());
        }
    }

    fn into_item(self) -> Option<Item> {
        if self.fields.is_empty() && self.input.is_empty() && self.citations.is_empty() {
            return reply_item(self.start.get());
        }
        let mut block = json::parse(self.start.get());
        if block["type"] == "tool_use" {
            return Some(with_native(call(&block, self.input), &block));
        }
        let citations = [list(&block["citations"]), &self.citations].concat();
        let fields = block.as_object_mut()?;
        if !citations.is_empty() {
            fields.insert("citations".to_owned(), citations.into());
        }
        fields.extend(self.fields.into_iter().map(|(field, value)| (field.to_owned(), value.into())));
        if !self.input.is_empty() {
            fields.insert("input".to_owned(), json::parse(&self.input));
        }
        reply_item(&block.to_string())
    }
}

impl Stream {
    /// Counts are totals so far, and a later event may leave one out.
    fn take_usage(&mut self, counts: &Value) {
        let known = counts.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        self.usage.extend(known.map(|(field, value)| (field.clone(), value.clone())));
    }
}

impl Reader for Stream {
    fn take(&mut self, data: &str) -> Result<Progress, ProviderError> {
        let event = json::parse(data);
        errors::after_success(&event)?;
        let index = count(&event["index"]);
        match text(&event["type"]) {
            "message_start" => self.take_usage(&event["message"]["usage"]),
            "content_block_start" => {
                self.blocks.extend(serde_json::from_str(data).ok().map(|block| (index, block)));
                return Ok(Progress::Text(text(&event["content_block"]["text"]).to_owned()));
            }
            "content_block_delta" => {
                let block = self.blocks.get_mut(&index).ok_or_else(|| {
                    ProviderError::transient("the stream added to a block that it had not begun")
                })?;
                return Ok(block.take(&event["delta"]));
            }
            "message_delta" => {
                self.take_usage(&event["usage"]);
                if let Some(reason) = event["delta"]["stop_reason"].as_str() {
                    self.stop_reason = Some(reason.to_owned());
                }
            }
            "message_stop" => {
                self.stop_reason.get_or_insert_default();
                return Ok(Progress::Done);
            }
            _ => {}
        }
        Ok(Progress::Quiet)
    }

    fn finish(self: Box<Self>) -> Option<Result<Reply, ProviderError>> {
        let stop_reason = self.stop_reason?;
        let items = self.blocks.into_values().filter_map(Block::into_item).collect();
        let usage = if self.usage.is_empty() { Value::Null } else { self.usage.into() };
        Some(reply(items, &stop_reason, &usage))
    }
}
