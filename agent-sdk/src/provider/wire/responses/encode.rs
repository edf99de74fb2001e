//! From a request to its body.

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::item::{Content, Item, OpaqueKind, Part};
use crate::item::{ToolCall, ToolSpec};
use crate::provider::wire::json::{self, Said};
use crate::provider::wire::{Api, Dialect, files, sendable};
use crate::request::{Purpose, Request};

/// OpenAI refuses a lower cap.
const SMALLEST_OUTPUT_CAP: u64 = 16;

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    instructions: &'a str,
    input: Vec<Input<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    prompt_cache_key: String,
    #[serde(flatten)]
    generation: Option<Generation>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Tool<'a> {
    description: &'a str,
    name: &'a str,
    parameters: Option<Box<RawValue>>,
    /// Sent even when false, or the API makes every optional parameter a required one.
    strict: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Input<'a> {
    Message {
        role: Option<&'static str>,
        content: Said<'a>,
    },
    FunctionCall {
        call_id: &'a str,
        name: &'a str,
        arguments: &'a str,
    },
    FunctionCallOutput {
        call_id: &'a str,
        output: Said<'a>,
    },
    /// Written byte for byte as it was received.
    #[serde(untagged)]
    Verbatim(&'a RawValue),
    #[serde(untagged)]
    Amended(Value),
}

/// The fields that the compact endpoint does not take.
#[derive(Serialize)]
struct Generation {
    max_output_tokens: u64,
    store: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    include: Option<[&'static str; 1]>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    stream: bool,
}

pub(in crate::provider::wire) fn encode(request: &Request, dialect: Dialect) -> String {
    let items = sendable::items(request, Api::Responses, dialect);
    // OpenAI takes neighbours of one role, but the chat templates of other servers may not.
    let runs = items.chunk_by(|first, second| {
        dialect.compatible && plain_role(first).is_some() && plain_role(first) == plain_role(second)
    });
    let generation = Generation {
        max_output_tokens: request.max_output_tokens().max(SMALLEST_OUTPUT_CAP),
        store: false,
        include: dialect.takes_include.then_some(["reasoning.encrypted_content"]),
        stream: dialect.stream,
    };
    json::write(&Body {
        model: request.model(),
        instructions: request.instructions(),
        input: runs.filter_map(input_item).collect(),
        tools: request.tools().iter().map(tool).collect(),
        prompt_cache_key: sendable::cache_key(request),
        generation: (request.purpose() != Purpose::ProviderCompaction).then_some(generation),
    })
}

fn tool(spec: &ToolSpec) -> Tool<'_> {
    let (name, description) = (spec.name(), spec.description());
    Tool { description, name, parameters: json::schema(spec), strict: spec.is_strict() }
}

/// The role of a message that has no native form.
fn plain_role(item: &Item) -> Option<&'static str> {
    let is_plain = matches!(item.content(), Content::Message { .. }) && item.native().is_none();
    is_plain.then_some(if item.is_assistants() { "assistant" } else { "user" })
}

/// `run` is one item, or several plain messages of one role.
fn input_item(run: &[Item]) -> Option<Input<'_>> {
    let item = run.first()?;
    if let Some(native) = native(item) {
        return Some(native);
    }
    match item.content() {
        Content::Message { .. } => {
            let content = json::content(run.iter().flat_map(Item::parts), part);
            Some(Input::Message { role: plain_role(item), content })
        }
        Content::ToolCall(call) => {
            Some(Input::FunctionCall { call_id: call.id(), name: call.name(), arguments: call.arguments() })
        }
        Content::ToolOutput { call_id, output, .. } => {
            let output = json::output(output, || json::content(output.parts(), part));
            Some(Input::FunctionCallOutput { call_id, output })
        }
        Content::Opaque { .. } => None,
    }
}

fn native(item: &Item) -> Option<Input<'_>> {
    let verbatim = json::verbatim(item)?;
    // A compaction item may come with this field, but is refused with it.
    if item.opaque_kind() == Some(OpaqueKind::Compaction)
        && let Value::Object(mut fields) = json::parse(verbatim.get())
        && fields.remove("created_by").is_some()
    {
        return Some(Input::Amended(fields.into()));
    }
    let amended = item.as_tool_call().and_then(|call| amended_call(call, verbatim));
    Some(amended.map_or(Input::Verbatim(verbatim), Input::Amended))
}

/// The native form of a call that had to be changed. A reasoning item is refused unless the very call that
/// it led to follows, so the call keeps its identity.
fn amended_call(call: &ToolCall, native: &RawValue) -> Option<Value> {
    let Value::Object(mut fields) = json::parse(native.get()) else { return None };
    let mut is_changed = false;
    for (field, value) in [("call_id", call.id()), ("name", call.name()), ("arguments", call.arguments())] {
        is_changed |= fields.insert(field.to_owned(), value.into()).is_none_or(|old| old != value);
    }
    is_changed.then(|| fields.into())
}

fn part(part: &Part) -> Value {
    match part {
        Part::Text(text) => json!({"type": "input_text", "text": text}),
        Part::Image(url) => files::image_for_responses(url)
            .unwrap_or_else(|| json!({"type": "input_text", "text": files::image_stand_in(url)})),
        Part::File { url, name } => files::for_responses(url, name.as_deref())
            .unwrap_or_else(|| json!({"type": "input_text", "text": files::stand_in(url, name.as_deref())})),
    }
}
