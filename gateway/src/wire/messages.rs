//! From a window's items to an API's message list. What the client or the provider wrote goes as it was
//! written, and only the session's own words and cut results are encoded here.

use std::borrow::Cow;

use transom_sdk::{Api, Content, Item, Role, ToolCall};

use super::entry::{pieces, text_json};
use super::items::{AFTER_REASONING, BLOCK, MESSAGE};
use super::stored::is_id_item;
use crate::json::{self, Object, array, object, string};

pub(super) type Json<'a> = Cow<'a, str>;

pub(super) fn messages(api: Api, items: &[Item]) -> Vec<Json<'_>> {
    let runs = items.chunk_by(|first, second| is_models(first) == is_models(second));
    match api {
        Api::Anthropic => runs.flat_map(anthropic).collect(),
        Api::Responses => responses(items, runs),
        _ => runs.flat_map(chat).collect(),
    }
}

fn is_models(item: &Item) -> bool {
    !matches!(
        item.content(),
        Content::Message { role: Role::User | Role::System, .. } | Content::ToolOutput { .. }
    )
}

fn written<'a>(item: &'a Item, forms: &[&str]) -> Option<&'a str> {
    item.native().filter(|native| forms.contains(&native.issuer())).map(|native| native.json())
}

fn message(role: &str, content: &str) -> Json<'static> {
    object(&[("role", &string(role)), ("content", content)]).into()
}

pub(super) fn text_block(text: &str) -> Json<'_> {
    if json::is_string(text) { object(&[("type", r#""text""#), ("text", text)]).into() } else { text.into() }
}

/// One message, with results first as the API wants them, and then any system messages.
fn anthropic(run: &[Item]) -> Vec<Json<'_>> {
    let (system, mut said): (Vec<&Item>, Vec<&Item>) =
        run.iter().partition(|item| written(item, &[MESSAGE]).is_some());
    said.sort_by_key(|item| !matches!(item.content(), Content::ToolOutput { .. }));
    let blocks = Vec::from_iter(said.iter().filter_map(|item| anthropic_block(item)));
    let content = match &blocks[..] {
        [] => None,
        [text] if json::is_string(text) => Some(text.to_string()),
        _ => Some(array(&Vec::from_iter(blocks.iter().map(|block| text_block(block))))),
    };
    let role = if run.iter().any(is_models) { "assistant" } else { "user" };
    let system = system.into_iter().filter_map(|item| written(item, &[MESSAGE])).map(Json::from);
    content.map(|content| message(role, &content)).into_iter().chain(system).collect()
}

fn anthropic_block(item: &Item) -> Option<Json<'_>> {
    if let Some(block) = written(item, &[BLOCK]) {
        return Some(block.into());
    }
    let text = string(&item.text());
    let block = match item.content() {
        Content::Message { .. } => text_block(&text).into_owned(),
        Content::ToolCall(call) => {
            let input = if Object::try_parse(call.arguments()).is_ok() { call.arguments() } else { "{}" };
            let (id, name) = (string(call.id()), string(call.name()));
            object(&[("type", r#""tool_use""#), ("id", &id), ("name", &name), ("input", input)])
        }
        Content::ToolOutput { call_id, output, .. } => object(&[
            ("type", r#""tool_result""#),
            ("tool_use_id", &string(call_id)),
            ("content", &text),
            ("is_error", if output.is_error() { "true" } else { "" }),
        ]),
        _ => return None,
    };
    Some(block.into())
}

fn chat(run: &[Item]) -> Vec<Json<'_>> {
    if run.iter().any(is_models) {
        return run
            .split_inclusive(|item| written(item, &[MESSAGE]).is_some())
            .filter_map(chat_reply)
            .collect();
    }
    let is_part = |item: &Item| written(item, &[BLOCK]).is_some();
    let is_users = |item: &Item| match written(item, &[MESSAGE]) {
        Some(json) if matches!(item.content(), Content::Message { role: Role::System, .. }) => {
            Object::parse(json).text("role") == "user"
        }
        _ => matches!(item.content(), Content::Message { .. }),
    };
    let mut messages = Vec::new();
    for group in run.chunk_by(|first, second| is_users(first) && is_users(second)) {
        // Several chat templates want roles to alternate, so what the session has put together is one message.
        let is_put_together = |pair: &[Item]| {
            pair[0].id() + 1 != pair[1].id() || pair.iter().any(|item| written(item, &[MESSAGE]).is_none())
        };
        if group.iter().all(is_part) {
            let parts = Vec::from_iter(group.iter().filter_map(|item| written(item, &[BLOCK])));
            messages.push(message("user", &array(&parts)));
        } else if group.windows(2).any(is_put_together) {
            messages.push(joined(group));
        } else {
            messages.extend(group.iter().map(chat_message));
        }
    }
    messages
}

fn chat_message(item: &Item) -> Json<'_> {
    if let Some(part) = written(item, &[BLOCK]) {
        return message("user", &array(&[part]));
    }
    match (written(item, &[MESSAGE]), item.content()) {
        (Some(json), _) => json.into(),
        (None, Content::ToolOutput { call_id, .. }) => {
            let (id, text) = (string(call_id), string(&item.text()));
            object(&[("role", r#""tool""#), ("tool_call_id", &id), ("content", &text)]).into()
        }
        (None, _) => message("user", &string(&item.text())),
    }
}

/// The content is one string where it can be, since not every server takes a list.
fn joined(group: &[Item]) -> Json<'static> {
    let messages = Vec::from_iter(group.iter().map(chat_message));
    let parts =
        Vec::from_iter(messages.iter().flat_map(|message| pieces(Object::parse(message).raw("content"))));
    let texts: Option<Vec<String>> = parts.iter().map(|part| text_json(part).map(json::text)).collect();
    match texts {
        Some(texts) => message("user", &string(&texts.join("\n\n"))),
        None => message("user", &array(&Vec::from_iter(parts.into_iter().map(text_block)))),
    }
}

/// `items` are those of one message, whose JSON is with the last if it was kept.
fn chat_reply(items: &[Item]) -> Option<Json<'_>> {
    if let Some(json) = written(items.last()?, &[MESSAGE]) {
        return Some(json.into());
    }
    let call = |call: &ToolCall| {
        let function = object(&[("name", &string(call.name())), ("arguments", &string(call.arguments()))]);
        object(&[("id", &string(call.id())), ("type", r#""function""#), ("function", &function)])
    };
    let calls = Vec::from_iter(items.iter().filter_map(Item::as_tool_call).map(call));
    let said = items.iter().filter(|item| matches!(item.content(), Content::Message { .. }));
    let text = Vec::from_iter(said.map(Item::text)).join("\n");
    let calls = if calls.is_empty() { String::new() } else { array(&calls) };
    let reply = object(&[("role", r#""assistant""#), ("content", &string(&text)), ("tool_calls", &calls)]);
    (!text.is_empty() || !calls.is_empty()).then_some(reply.into())
}

fn responses<'a>(items: &'a [Item], runs: impl Iterator<Item = &'a [Item]>) -> Vec<Json<'a>> {
    let mut input = Vec::with_capacity(items.len());
    for run in runs {
        let is_reasoning =
            |item: &Item| matches!(item.content(), Content::Opaque { .. }) && !is_id_item(item);
        let has_reasoning = run.iter().any(is_reasoning);
        for item in run {
            input.extend(match (written(item, &[MESSAGE]), written(item, &[AFTER_REASONING])) {
                (Some(text), _) if json::is_string(text) => Some(message("user", text)),
                (None, Some(json)) if !has_reasoning => Some(Object::parse(json).with(&[("id", "")]).into()),
                (Some(json), _) | (None, Some(json)) => Some(json.into()),
                (None, None) => responses_item(item, items),
            });
        }
    }
    input
}

fn responses_item(item: &Item, window: &[Item]) -> Option<Json<'static>> {
    if let Some(part) = written(item, &[BLOCK]) {
        return Some(message("user", &array(&[part])));
    }
    let text = string(&item.text());
    let json = match item.content() {
        Content::Message { .. } => {
            let (role, kind) =
                if is_models(item) { ("assistant", "output_text") } else { ("user", "input_text") };
            let content = array(&[object(&[("type", &string(kind)), ("text", &text)])]);
            object(&[("type", r#""message""#), ("role", &string(role)), ("content", &content)])
        }
        Content::ToolCall(call) => {
            let (id, name) = (string(call.id()), string(call.name()));
            object(&[("type", r#""function_call""#), ("call_id", &id), ("name", &name), ("arguments", &text)])
        }
        Content::ToolOutput { call_id, .. } => {
            let call =
                window.iter().rfind(|other| other.as_tool_call().is_some_and(|call| call.id() == call_id));
            let kind = call.and_then(Item::native).map(|native| Object::parse(native.json()).text("type"));
            let kind = format!("{}_output", kind.as_deref().unwrap_or("function_call"));
            object(&[("type", &string(&kind)), ("call_id", &string(call_id)), ("output", &text)])
        }
        _ => return None,
    };
    Some(json.into())
}
