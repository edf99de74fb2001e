//! From a request to its body.

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::assistant::Assistant;
use crate::item::{Content, Item, Part, ToolSpec};
use crate::provider::wire::json::{self, Said};
use crate::provider::wire::{Api, Dialect, files, sendable};
use crate::request::Request;

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    messages: Vec<Message<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    #[serde(flatten)]
    options: Value,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Tool<'a> {
    function: Definition<'a>,
}

#[derive(Serialize)]
struct Definition<'a> {
    description: &'a str,
    name: &'a str,
    parameters: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    strict: bool,
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "snake_case")]
enum Message<'a> {
    System { content: &'a str },
    User { content: Said<'a> },
    Assistant(Assistant<'a>),
    Tool { tool_call_id: &'a str, content: Said<'a> },
}

pub(in crate::provider::wire) fn encode(request: &Request, dialect: Dialect) -> String {
    let items = sendable::items(request, Api::Chat, dialect);
    json::write(&Body {
        model: request.model(),
        messages: messages(request.instructions(), &items, dialect),
        tools: request.tools().iter().map(tool).collect(),
        options: options(request, dialect),
    })
}

fn options(request: &Request, dialect: Dialect) -> Value {
    let cap = request.max_output_tokens();
    // Ollama ignores the output cap's new field name, and OpenAI's reasoning models refuse the old one.
    let mut options = if dialect.compatible {
        json!({"max_tokens": cap})
    } else {
        json!({"max_completion_tokens": cap, "prompt_cache_key": sendable::cache_key(request), "store": false})
    };
    if dialect.stream {
        options["stream"] = true.into();
        options["stream_options"] = json!({"include_usage": true});
    }
    options
}

fn tool(spec: &ToolSpec) -> Tool<'_> {
    let (name, description) = (spec.name(), spec.description());
    Tool {
        function: Definition { description, name, parameters: json::schema(spec), strict: spec.is_strict() },
    }
}

/// Neighbours of one role are merged, since several chat templates insist that roles alternate.
fn messages<'a>(instructions: &'a str, items: &'a [Item], dialect: Dialect) -> Vec<Message<'a>> {
    let mut messages = Vec::new();
    if !instructions.is_empty() {
        messages.push(Message::System { content: instructions });
    }
    for run in items.chunk_by(|first, second| sendable::is_models(first) == sendable::is_models(second)) {
        if run.iter().any(sendable::is_models) {
            messages.push(Message::Assistant(Assistant::new(run, dialect)));
            continue;
        }
        let results: Vec<Message<'a>> = run.iter().filter_map(tool_message).collect();
        let user = user_message(run);
        let bridge = match messages.last() {
            Some(Message::Assistant(calls))
                if dialect.compatible && !results.is_empty() && user.is_some() =>
            {
                Some(Message::Assistant(calls.bridge()))
            }
            _ => None,
        };
        messages.extend(results.into_iter().chain(bridge).chain(user));
    }
    messages
}

fn tool_message(item: &Item) -> Option<Message<'_>> {
    let Content::ToolOutput { call_id, output, .. } = item.content() else { return None };
    Some(Message::Tool { tool_call_id: call_id, content: json::output(output, || Said::Text(output.text())) })
}

/// A tool's message holds only text, so its attachments come here, after the last of the results.
fn user_message(run: &[Item]) -> Option<Message<'_>> {
    let mut parts = Vec::new();
    for item in run {
        let Content::ToolOutput { call_id, output, .. } = item.content() else {
            parts.extend_from_slice(item.parts());
            continue;
        };
        for attachment in output.parts().iter().filter(|part| part.is_attachment()) {
            let kind = if matches!(attachment, Part::Image(_)) { "image" } else { "file" };
            parts.push(Part::Text(format!("This {kind} is output of the tool call {call_id}:")));
            parts.push(attachment.clone());
        }
    }
    (!parts.is_empty()).then(|| Message::User { content: json::content(&parts, part).into_owned() })
}

fn part(part: &Part) -> Value {
    match part {
        Part::Text(text) => json!({"type": "text", "text": text}),
        Part::Image(url) => files::image_for_chat(url)
            .unwrap_or_else(|| json!({"type": "text", "text": files::image_stand_in(url)})),
        Part::File { url, name } => files::for_chat(url, name.as_deref())
            .unwrap_or_else(|| json!({"type": "text", "text": files::stand_in(url, name.as_deref())})),
    }
}
