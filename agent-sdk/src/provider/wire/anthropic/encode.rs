//! From a request to its headers and body.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::compaction;
use super::decode::PLAIN_FIELDS;
use crate::item::{Content, Item, Part};
use crate::item::{ToolOutput, ToolSpec};
use crate::provider::wire::json::{self, Said};
use crate::provider::wire::{Api, Dialect, files, sendable};
use crate::request::{Purpose, Request};

const VERSION: &str = "2026-10-21";
/// A user message to end a compaction request with, because newer models refuse one that ends with the
/// assistant's.
const CLOSING_WORDS: &str = "The conversation pauses here.";

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    max_tokens: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    messages: Vec<Message<'a>>,
    /// At the top level, this marks the last cacheable block, so no message changes as the window grows.
    cache_control: Value,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    stream: bool,
    #[serde(flatten)]
    compaction: Value,
}

#[derive(Serialize)]
struct Tool<'a> {
    description: &'a str,
    input_schema: Option<Box<RawValue>>,
    name: &'a str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    strict: bool,
}

#[derive(Serialize)]
struct Message<'a> {
    role: &'static str,
    content: Vec<Block<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    /// `input` keeps the order in which the model wrote its keys.
    ToolUse {
        id: &'a str,
        name: &'a str,
        input: &'a RawValue,
        #[serde(flatten)]
        others: Map<String, Value>,
    },
    Text {
        text: Cow<'a, str>,
        #[serde(flatten)]
        others: Map<String, Value>,
    },
    ToolResult {
        tool_use_id: &'a str,
        content: Said<'a>,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        is_error: bool,
    },
    #[serde(untagged)]
    Verbatim(&'a RawValue),
    #[serde(untagged)]
    Built(Value),
}

pub(in crate::provider::wire) fn headers(request: &Request) -> Vec<(&'static str, String)> {
    let mut headers = vec![("anthropic-version", VERSION.to_owned())];
    let betas = compaction::betas(request);
    if !betas.is_empty() {
        headers.push(("anthropic-beta", betas.join(",")));
    }
    headers
}

pub(in crate::provider::wire) fn encode(request: &Request, dialect: Dialect) -> String {
    let mut items = sendable::items(request, Api::Anthropic, dialect);
    // A turn ends with the assistant's items only after `pause_turn`, and the model goes on from there.
    let needs_closing = |last: &Item| sendable::is_models(last) && request.purpose() != Purpose::Turn;
    if items.last().is_none_or(needs_closing) {
        items.push(Item::user(CLOSING_WORDS));
    }
    let runs = items.chunk_by(|first, second| sendable::is_models(first) == sendable::is_models(second));
    json::write(&Body {
        model: request.model(),
        max_tokens: request.max_output_tokens(),
        system: system(request.instructions()),
        tools: request.tools().iter().map(tool).collect(),
        messages: runs.map(message).collect(),
        cache_control: cache_mark(),
        stream: dialect.stream,
        compaction: compaction::fields(request),
    })
}

fn cache_mark() -> Value {
    json!({"type": "ephemeral"})
}

/// The system prompt has its own cache mark, so that the cached tools and instructions outlive a compaction.
fn system(instructions: &str) -> Option<Value> {
    let block = || json!([{"type": "text", "text": instructions, "cache_control": cache_mark()}]);
    (!instructions.trim().is_empty()).then(block)
}

fn tool(spec: &ToolSpec) -> Tool<'_> {
    let (name, description) = (spec.name(), spec.description());
    Tool { description, input_schema: json::schema(spec), name, strict: spec.is_strict() }
}

/// Results must come before anything else that the user says.
fn message(run: &[Item]) -> Message<'_> {
    let role = if run.iter().any(sendable::is_models) { "assistant" } else { "user" };
    let (results, rest): (Vec<&Item>, Vec<&Item>) =
        run.iter().partition(|item| matches!(item.content(), Content::ToolOutput { .. }));
    Message { role, content: results.into_iter().chain(rest).flat_map(blocks).collect() }
}

fn blocks(item: &Item) -> Vec<Block<'_>> {
    let others = || json::other_fields(&json::native(item), &PLAIN_FIELDS);
    match item.content() {
        Content::Message { .. } if item.is_assistants() && item.native().is_some() => {
            vec![Block::Text { text: item.text(), others: others() }]
        }
        Content::Message { parts, .. } => parts.iter().map(part).map(Block::Built).collect(),
        Content::ToolCall(call) => {
            let input = serde_json::from_str(call.arguments()).ok();
            input
                .map(|input| Block::ToolUse { id: call.id(), name: call.name(), input, others: others() })
                .into_iter()
                .collect()
        }
        Content::ToolOutput { call_id, output, .. } => vec![result(call_id, output)],
        Content::Opaque { .. } => json::verbatim(item).map(Block::Verbatim).into_iter().collect(),
    }
}

fn result<'a>(tool_use_id: &'a str, output: &'a ToolOutput) -> Block<'a> {
    let mut parts = sendable::without_blanks(output.parts()).peekable();
    let content = match parts.peek() {
        Some(_) => json::output(output, || json::content(parts, part)),
        None => Said::Text(sendable::NOTHING_SAID.into()),
    };
    Block::ToolResult { tool_use_id, content, is_error: output.is_error() }
}

fn part(part: &Part) -> Value {
    match part {
        Part::Text(text) => json!({"type": "text", "text": text}),
        Part::Image(url) => files::image_for_anthropic(url)
            .unwrap_or_else(|| json!({"type": "text", "text": files::image_stand_in(url)})),
        Part::File { url, name } => files::for_anthropic(url, name.as_deref())
            .unwrap_or_else(|| json!({"type": "text", "text": files::stand_in(url, name.as_deref())})),
    }
}
