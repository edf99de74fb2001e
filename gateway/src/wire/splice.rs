//! Puts a session's window into a client's request. For a turn, only the message list and the tools change.

use transom_sdk::{Api, Item, Purpose, Request, ToolSpec};

use super::edits::Echoes;
use super::entry::pieces;
use super::items::without_cache_marks;
use super::messages::{Json, messages, text_block};
use super::request::{Body, list_field};
use crate::json::{Object, array, object, string};
use crate::trail::key_of;

/// The tool whose description carries the session's guidance, so that the client's instructions stay as they are.
const GUIDED_TOOL: &str = "new_context";
/// Fields that would keep a model from answering with a summary in plain words.
const FORMATTING_FIELDS: [&str; 5] =
    ["tool_choice", "response_format", "stop", "stop_sequences", "prediction"];
const CAP_FIELDS: [&str; 3] = ["max_tokens", "max_completion_tokens", "max_output_tokens"];

pub(crate) fn splice(body: &Body<'_>, echoes: &Echoes<'_>, request: &Request) -> String {
    let mut changes = vec![("stream_options", body.stream_options())];
    if request.purpose() != Purpose::Turn {
        changes.extend(for_a_summary(body, request));
    }
    // A summary that is made in parts is asked for with none of the window's own items.
    if request.items().iter().all(|item| item.id() == 0) && request.purpose() != Purpose::Turn {
        changes.extend(standing_alone(body, request));
    } else {
        changes.extend(window(body, request, &echoes.applied_to(body.api, request.items())));
    }
    changes.retain(|(name, json)| !json.is_empty() || body.fields.has(name));
    body.fields.with(&Vec::from_iter(changes.iter().map(|(name, json)| (*name, json.as_str()))))
}

/// A key for what Anthropic binds its signed thinking to, besides the messages.
pub(crate) fn signed_prefix(body: &Body<'_>) -> u64 {
    if body.api != Api::Anthropic {
        return 0;
    }
    let pieces = [pieces(body.fields.raw("system")), body.fields.list("tools")].concat().into_iter();
    let in_prompt =
        pieces.filter(|piece| !is_billing_line(piece) && !piece.contains(r#""defer_loading":true"#));
    key_of(&[&String::from_iter(in_prompt.map(without_cache_marks))])
}

/// Claude Code's first block of instructions says whose account the call is on.
fn is_billing_line(block: &str) -> bool {
    block.contains("x-anthropic-billing-header")
}

fn window(body: &Body<'_>, request: &Request, items: &[Item]) -> Vec<(&'static str, String)> {
    let ours =
        Vec::from_iter(request.tools().iter().map(|spec| tool(body.api, spec, request.instructions())));
    let with_ours = |theirs: Vec<&str>| array(&[theirs, ours.iter().map(String::as_str).collect()].concat());
    let tools_item = body.tools_item().filter(|_| !body.fields.has("tools") && !ours.is_empty());

    let leading = body.leading.iter().map(|entry| match tools_item {
        Some(item) if item.json == entry.json => {
            item.fields.with(&[("tools", &with_ours(item.fields.list("tools")))]).into()
        }
        _ => Json::from(entry.json),
    });
    let mut list = Vec::from_iter(leading.chain(messages(body.api, items)));
    mark_for_the_cache(&mut list, body);
    // The API refuses this item anywhere but last, and a reminder may have followed it.
    if body.history.last().is_some_and(|last| last.fields.text("type") == "compaction_trigger") {
        let is_trigger = |json: &Json<'_>| Object::parse(json).text("type") == "compaction_trigger";
        list.retain(|json| !is_trigger(json) || request.purpose() == Purpose::Turn);
        list.sort_by_cached_key(is_trigger);
    }

    let mut changes = vec![(list_field(body.api), array(&list))];
    if tools_item.is_none() && !ours.is_empty() {
        changes.push(("tools", with_ours(body.fields.list("tools"))));
    }
    changes
}

fn tool(api: Api, spec: &ToolSpec, guidance: &str) -> String {
    let description = match spec.name() {
        GUIDED_TOOL => string(format!("{}\n\n{guidance}", spec.description()).trim_end()),
        _ => string(spec.description()),
    };
    let (name, schema) = (string(spec.name()), spec.parameters_json());
    let (kind, named) = (("type", r#""function""#), [("name", name.as_str()), ("description", &description)]);
    match api {
        Api::Anthropic => object(&[named[0], named[1], ("input_schema", &schema)]),
        Api::Responses => object(&[kind, named[0], named[1], ("parameters", &schema), ("strict", "false")]),
        _ => object(&[kind, ("function", &object(&[named[0], named[1], ("parameters", &schema)]))]),
    }
}

/// The client marks the end of its history, so as many marks go at the end of the window.
fn mark_for_the_cache(list: &mut [Json<'_>], body: &Body<'_>) {
    let mut marks = Vec::new();
    for entry in &body.history {
        let parts = if entry.is_block { vec![entry.json] } else { Vec::new() };
        let marked =
            entry.fields.has("cache_control") || (!entry.is_block && entry.json.contains("cache_control"));
        for part in parts.into_iter().chain(pieces(entry.fields.raw("content"))).filter(|_| marked) {
            marks.extend(Some(Object::parse(part).raw("cache_control")).filter(|mark| !mark.is_empty()));
        }
    }
    let window = list.iter_mut().skip(body.leading.len()).rev();
    let mut marks = marks.into_iter().rev().peekable();
    for message in window {
        let Some(mark) = marks.peek() else { return };
        if let Some(marked) = with_mark(message, mark) {
            *message = marked.into();
            marks.next();
        }
    }
}

/// The model's messages are passed over, since they may end in thinking, which cannot be marked.
fn with_mark(message: &str, mark: &str) -> Option<String> {
    let fields = Object::parse(message);
    let mut blocks = Vec::from_iter(pieces(fields.raw("content")).into_iter().map(text_block));
    let last = blocks.last_mut().filter(|_| fields.text("role") != "assistant")?;
    *last = Object::parse(last).with(&[("cache_control", mark)]).into();
    Some(fields.with(&[("content", &array(&blocks))]))
}

fn for_a_summary(body: &Body<'_>, request: &Request) -> Vec<(&'static str, String)> {
    let fields = &body.fields;
    let is_automatic =
        fields.text("tool_choice") == "auto" || fields.object("tool_choice").text("type") == "auto";
    let dropped = FORMATTING_FIELDS.into_iter().filter(|name| *name != "tool_choice" || !is_automatic);
    let mut changes = Vec::from_iter(dropped.map(|name| (name, String::new())));
    for name in ["text", "output_config"].into_iter().filter(|name| fields.object(name).has("format")) {
        changes.push((name, fields.object(name).with(&[("format", "")])));
    }
    // Anthropic wants the cap above the budget for thinking, and Chat servers may count it against the window.
    let thinking = fields.object("thinking").number("budget_tokens").unwrap_or(0);
    let cap = (request.max_output_tokens() + thinking).to_string();
    changes.extend(CAP_FIELDS.into_iter().filter(|name| fields.has(name)).map(|name| (name, cap.clone())));
    changes
}

fn standing_alone(body: &Body<'_>, request: &Request) -> Vec<(&'static str, String)> {
    let (instructions, mut list) = (string(request.instructions()), messages(body.api, request.items()));
    let mut changes =
        Vec::from(["tools", "tool_choice", "parallel_tool_calls"].map(|name| (name, String::new())));
    match body.api {
        Api::Anthropic => {
            let system = body.fields.list("system");
            let billing = system.first().filter(|block| is_billing_line(block));
            let blocks =
                billing.map(|block| Json::from(*block)).into_iter().chain([text_block(&instructions)]);
            changes.push(("system", array(&Vec::from_iter(blocks))));
        }
        Api::Responses => changes.push(("instructions", instructions)),
        _ => list.insert(0, object(&[("role", r#""system""#), ("content", &instructions)]).into()),
    }
    changes.push((list_field(body.api), array(&list)));
    changes
}
