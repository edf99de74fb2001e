//! Puts a streamed response together.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::model::ProviderError;
use crate::provider::wire::errors;
use crate::provider::wire::json::{self, text};
use crate::provider::wire::stream::{Progress, Reader};

type Response = BTreeMap<String, Box<RawValue>>;

#[derive(Default)]
pub(in crate::provider::wire) struct Stream {
    /// Finished items only: one that has just been added may hold a part of its encrypted content.
    items: Vec<Box<RawValue>>,
    response: Option<Response>,
}

/// The fields of an event that hold items, whose bytes must be kept.
#[derive(Default, Deserialize)]
struct Payload {
    item: Option<Box<RawValue>>,
    response: Option<Response>,
}

impl Reader for Stream {
    fn take(&mut self, data: &str) -> Result<Progress, ProviderError> {
        let event = json::parse(data);
        errors::after_success(&event)?;
        errors::after_success(&event["response"])?;
        let payload = || serde_json::from_str::<Payload>(data).unwrap_or_default();
        match text(&event["type"]) {
            "response.output_text.delta" | "response.refusal.delta" => {
                Ok(Progress::Text(text(&event["delta"]).to_owned()))
            }
            "response.output_item.done" => {
                self.items.extend(payload().item);
                Ok(Progress::Quiet)
            }
            "response.completed" | "response.incomplete" => {
                self.response = payload().response;
                Ok(Progress::Done)
            }
            "response.failed" => Err(ProviderError::transient("the response failed, with no reason given")),
            _ => Ok(Progress::Quiet),
        }
    }

    fn finish(self: Box<Self>) -> Option<String> {
        let mut response = self.response?;
        // The last event may omit the items, or may be the only event with an item that was cut off.
        let listed = response.get("output").map_or(0, |output| json::list(&json::parse(output.get())).len());
        if self.items.len() >= listed {
            response.insert("output".to_owned(), to_raw_value(&self.items).ok()?);
        }
        Some(json::write(&response))
    }
}
