//! Puts a streamed message together.

use serde_json::{Value, json};

use super::join::join;
use crate::model::ProviderError;
use crate::provider::wire::errors;
use crate::provider::wire::json::{self, list, text};
use crate::provider::wire::stream::{Progress, Reader};

/// What servers add to the pieces of a stream, and refuse to have back.
const STREAM_MARKS: [&str; 3] = ["index", "channel", "token_id"];

#[derive(Default)]
pub(in crate::provider::wire) struct Stream {
    /// The message so far, without its calls.
    message: Value,
    calls: Vec<Value>,
    /// The choice that gave a finish reason.
    ending: Value,
    usage: Value,
    done: bool,
}

impl Stream {
    fn take_call(&mut self, fragment: &Value) {
        match self.calls.iter_mut().rfind(|call| continues(call, fragment)) {
            Some(call) => join(call, fragment),
            None => self.calls.push(fragment.clone()),
        }
    }
}

/// Fragments join on their index. Some servers give every call the same one, and then a call is told from
/// the last by a new id, or else by coming whole.
fn continues(call: &Value, fragment: &Value) -> bool {
    let function = &fragment["function"];
    let is_whole = || {
        !text(&function["name"]).is_empty()
            && json::parse(&json::arguments(&function["arguments"])).is_object()
    };
    call["index"] == fragment["index"]
        && match text(&fragment["id"]) {
            "" => !is_whole() || json::arguments(&call["function"]["arguments"]).is_empty(),
            id => call["id"] == id,
        }
}

/// The words of a delta that are for the user.
fn said(delta: &Value) -> String {
    let parts = list(&delta["content"]).iter().map(|part| text(&part["text"]));
    parts.chain([text(&delta["content"]), text(&delta["refusal"])]).collect()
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
        if self.ending.is_null() && !text(&choice["finish_reason"]).is_empty() {
            self.ending = choice.clone();
        }

        let delta = &choice["delta"];
        for fragment in list(&delta["tool_calls"]).iter().filter(|fragment| fragment.is_object()) {
            self.take_call(fragment);
        }
        join(&mut self.message, &json::other_fields(delta, &["tool_calls"]).into());
        Ok(Progress::Text(said(delta)))
    }

    fn finish(self: Box<Self>) -> Option<String> {
        if !self.done && self.ending.is_null() {
            return None;
        }
        let mut message = json::other_fields(&self.message, &STREAM_MARKS);
        message.insert("role".to_owned(), "assistant".into());
        message.entry("content").or_insert(Value::Null);
        let whole = |call: &Value| {
            let mut call = json::other_fields(call, &STREAM_MARKS);
            call.entry("type").or_insert("function".into());
            Value::from(call)
        };
        if !self.calls.is_empty() {
            message.insert("tool_calls".to_owned(), self.calls.iter().map(whole).collect());
        }
        let mut choice = json::other_fields(&self.ending, &["delta"]);
        choice.insert("message".to_owned(), message.into());
        Some(json!({"choices": [choice], "usage": self.usage}).to_string())
    }
}
