//! Puts a streamed message together.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value};

use crate::model::ProviderError;
use crate::provider::wire::errors;
use crate::provider::wire::json::{self, count, list, text};
use crate::provider::wire::stream::{Progress, Reader};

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

    fn into_json(self) -> Option<Box<RawValue>> {
        if self.fields.is_empty() && self.input.is_empty() && self.citations.is_empty() {
            return Some(self.start);
        }
        let citations = [list(&json::parse(self.start.get())["citations"]), &self.citations].concat();
        let mut block: BTreeMap<String, Box<RawValue>> = serde_json::from_str(self.start.get()).ok()?;
        if !citations.is_empty() {
            block.insert("citations".to_owned(), to_raw_value(&citations).ok()?);
        }
        for (field, value) in self.fields {
            block.insert(field.to_owned(), to_raw_value(&value).ok()?);
        }
        if !self.input.is_empty() {
            // Input that was cut off is no JSON, so it is kept as a string.
            let input = RawValue::from_string(self.input.clone()).or_else(|_| to_raw_value(&self.input));
            block.insert("input".to_owned(), input.ok()?);
        }
        to_raw_value(&block).ok()
    }
}

#[derive(Serialize)]
struct Message {
    content: Vec<Box<RawValue>>,
    stop_reason: String,
    usage: Option<Map<String, Value>>,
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

    fn finish(self: Box<Self>) -> Option<String> {
        Some(json::write(&Message {
            stop_reason: self.stop_reason?,
            content: self.blocks.into_values().filter_map(Block::into_json).collect(),
            usage: Some(self.usage).filter(|usage| !usage.is_empty()),
        }))
    }
}
