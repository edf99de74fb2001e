//! Puts a streamed message together.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::decode::{REASONING_FIELDS, reply};
use crate::model::ProviderError;
use crate::provider::wire::errors;
use crate::provider::wire::json::{self, list, text};
use crate::provider::wire::stream::{Progress, Reader};
use crate::request::Reply;

#[derive(Default)]
pub(in crate::provider::wire) struct Stream {
    said: String,
    reasoning: BTreeMap<&'static str, String>,
    calls: Vec<Call>,
    finish_reason: String,
    usage: Value,
    done: bool,
}

struct Call {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
}

impl Stream {
    /// Fragments join on their index. Some servers give every call the same one, but a new id.
    fn take_call(&mut self, fragment: &Value) {
        let (index, id) = (fragment["index"].as_u64(), text(&fragment["id"]));
        let function = &fragment["function"];
        let arguments = json::arguments(&function["arguments"]);
        match self.calls.iter_mut().rfind(|call| call.index == index && (id.is_empty() || call.id == id)) {
            Some(call) => call.arguments.push_str(&arguments),
            None => {
                let name = text(&function["name"]).to_owned();
                self.calls.push(Call { index, id: id.to_owned(), name, arguments });
            }
        }
    }
}

impl Reader for Stream {
    fn take(&mut self, data: &str) -> Result<Progress, ProviderError> {
        if data.trim() == "[DONE]" {
            self.done = true;
            return Ok(Progress::Done);
        }
        let chunk = json::parse(data);
        errors::after_success(&chunk)?;
        if chunk["usage"].is_object() {
            self.usage = chunk["usage"].clone();
        }
        let choice = &chunk["choices"][0];
        if self.finish_reason.is_empty() {
            self.finish_reason = text(&choice["finish_reason"]).to_owned();
        }

        let delta = &choice["delta"];
        for fragment in list(&delta["tool_calls"]) {
            self.take_call(fragment);
        }
        for field in REASONING_FIELDS {
            self.reasoning.entry(field).or_default().push_str(text(&delta[field]));
        }
        let said = [text(&delta["content"]), text(&delta["refusal"])].concat();
        self.said.push_str(&said);
        Ok(Progress::Text(said))
    }

    fn finish(self: Box<Self>) -> Option<Result<Reply, ProviderError>> {
        if !self.done && self.finish_reason.is_empty() {
            return None;
        }
        let call = |call: &Call| json!({"id": call.id, "function": {"name": call.name, "arguments": call.arguments}});
        let mut message = json!(self.reasoning);
        message["content"] = self.said.into();
        message["tool_calls"] = self.calls.iter().map(call).collect();
        Some(reply(&message, &self.finish_reason, &self.usage))
    }
}
