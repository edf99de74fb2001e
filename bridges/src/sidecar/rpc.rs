//! JSON-RPC 2.0's envelopes: requests, notifications and batches in, and their answers out.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;
use transom_sdk::repair_surrogates;

use super::call::Method;
use super::error::RpcError;
use super::stdio::{Line, MAX_LINE_BYTES, Outgoing};

const MAX_BATCH: usize = 1_000;

/// JSON as it was written. Ids and providers' blocks go back unchanged.
pub(super) type Json = Box<RawValue>;

pub(super) fn json(value: &impl Serialize) -> Result<Json, RpcError> {
    Ok(serde_json::value::to_raw_value(value)?)
}

pub(super) fn null() -> Json {
    RawValue::NULL.to_owned()
}

pub(super) fn notification(method: &str, params: &serde_json::Value) -> String {
    json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string()
}

/// LineAnswers one message, once.
pub(super) struct Responder {
    /// `None` for a notification, which gets no answer.
    id: Option<Json>,
    answers: Arc<LineAnswers>,
}

impl Responder {
    pub(super) fn answer(mut self, outcome: Result<Json, RpcError>) {
        self.record(outcome);
    }

    fn record(&mut self, outcome: Result<Json, RpcError>) {
        let Some(id) = self.id.take() else { return };
        let answer = match outcome {
            Ok(result) => format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#),
            Err(error) => format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{}}}"#, json!(error)),
        };
        self.answers.given.lock().unwrap_or_else(PoisonError::into_inner).push(answer);
    }
}

impl Drop for Responder {
    /// LineAnswers with an error, so that the host is never left waiting.
    fn drop(&mut self) {
        self.record(Err(RpcError::internal("the call was dropped; see the sidecar's stderr")));
    }
}

/// The answers to one line, which are sent when its last responder is gone.
struct LineAnswers {
    is_batch: bool,
    given: Mutex<Vec<String>>,
    outgoing: Outgoing,
}

impl Drop for LineAnswers {
    fn drop(&mut self) {
        let given = self.given.get_mut().unwrap_or_else(PoisonError::into_inner).join(",");
        if !given.is_empty() {
            self.outgoing.send(if self.is_batch { format!("[{given}]") } else { given });
        }
    }
}

/// What a line asks for, in order.
pub(super) fn read(line: Line, outgoing: &Outgoing) -> Vec<(Result<Method, RpcError>, Responder)> {
    let (is_batch, requests) = match messages(line) {
        Ok((is_batch, messages)) => (is_batch, messages.iter().map(|message| request(message)).collect()),
        Err(error) => (false, vec![(Some(null()), Err(error))]),
    };
    let answers = Arc::new(LineAnswers { is_batch, given: Mutex::default(), outgoing: outgoing.clone() });
    requests.into_iter().map(|(id, method)| (method, Responder { id, answers: answers.clone() })).collect()
}

/// Whether the line is a batch, and its messages.
fn messages(line: Line) -> Result<(bool, Vec<Json>), RpcError> {
    let Line::Whole(bytes) = line else {
        return Err(RpcError::invalid_request(&format!("a line is at most {} MiB", MAX_LINE_BYTES >> 20)));
    };
    let text = str::from_utf8(&bytes).map_err(|_| RpcError::parse("the line is not UTF-8"))?;
    let (text, _) = repair_surrogates(text.trim_start_matches('\u{feff}').trim_ascii());
    let not_json = |error| RpcError::parse(&format!("the line is not JSON: {error}"));
    if text.is_empty() {
        return Ok((false, Vec::new()));
    }
    if !text.starts_with('[') {
        return Ok((false, vec![serde_json::from_str(&text).map_err(not_json)?]));
    }
    let batch: Vec<&RawValue> = serde_json::from_str(&text).map_err(not_json)?;
    if !(1..=MAX_BATCH).contains(&batch.len()) {
        return Err(RpcError::invalid_request(&format!("a batch holds 1 to {MAX_BATCH} messages")));
    }
    Ok((true, batch.into_iter().map(RawValue::to_owned).collect()))
}

/// The id to answer to, and what is asked. A malformed message is answered even if it has no id.
fn request(message: &RawValue) -> (Option<Json>, Result<Method, RpcError>) {
    let refuse = |id: Option<Json>, why| (Some(id.unwrap_or_else(null)), Err(RpcError::invalid_request(why)));
    let Ok(fields) = serde_json::from_str::<BTreeMap<String, &RawValue>>(message.get()) else {
        return refuse(None, "a message is an object");
    };
    let text = |name| serde_json::from_str::<String>(fields.get(name)?.get()).ok();
    let id = fields.get("id").map(|&id| id.to_owned());
    let params =
        fields.get("params").map(|params| params.get()).filter(|&json| json != "null").unwrap_or("{}");

    if id.as_ref().is_some_and(|id| id.get().starts_with(['{', '[', 't', 'f'])) {
        return refuse(None, "`id` is a string, a number or null");
    }
    if text("jsonrpc").as_deref() != Some("2.0") {
        return refuse(id, r#"`jsonrpc` must be "2.0""#);
    }
    if !params.starts_with(['{', '[']) {
        return refuse(id, "`params` is an object");
    }
    match text("method") {
        Some(name) => (id, Method::read(&name, params)),
        None => refuse(id, "`method` is a string"),
    }
}
