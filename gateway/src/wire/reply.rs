//! A provider's whole replies: read for the session, and joined into the one that the client sees.

use transom_sdk::proxy::is_built_in;
use transom_sdk::{Api, Item, ProviderError, Reply};

use super::entry::{entries, function_of, text_json, tool_name};
use super::items::items;
use crate::json::{self, Object, array, string};

/// Where servers other than OpenAI's put a model's reasoning.
const REASONING_FIELDS: [&str; 2] = ["reasoning_content", "reasoning"];

/// The reply in `json`, whose items keep what the provider wrote. `first` goes before them.
pub(crate) fn decode(api: Api, json: &str, first: Option<Item>) -> Result<Reply, ProviderError> {
    let decoded = api.decode(200, json)?;
    let messages = as_messages(api, json);
    let items = items(&entries(api, &Vec::from_iter(messages.iter().map(String::as_str))));
    let reply = Reply::new(first.into_iter().chain(items).collect());
    Ok(decoded.usage().into_iter().fold(reply.with_stop(decoded.stop()), Reply::with_usage))
}

/// The reply as a client would add it to its history.
pub(crate) fn as_messages(api: Api, json: &str) -> Vec<String> {
    let reply = Object::parse(json);
    match api {
        Api::Anthropic => {
            vec![json::object(&[("role", r#""assistant""#), ("content", reply.raw("content"))])]
        }
        Api::Responses => reply.list("output").into_iter().map(str::to_owned).collect(),
        _ => vec![choice(&reply).object("message").with(&[("role", r#""assistant""#)])],
    }
}

/// Whether a block, an item or the function of a Chat call is a call of a built-in tool.
pub(crate) fn is_ours(call: &Object<'_>) -> bool {
    matches!(call.text("type").as_str(), "tool_use" | "function_call" | "") && is_built_in(&tool_name(call))
}

/// The last of `rounds`, with all that any of them said and none of the calls of built-in tools.
pub(crate) fn join(api: Api, rounds: &[String]) -> String {
    let rounds = Vec::from_iter(rounds.iter().map(|json| Object::parse(json)));
    let Some(last) = rounds.last() else { return String::new() };
    let field = match api {
        Api::Anthropic => "content",
        Api::Responses => "output",
        _ => return last.with(&[("choices", &array(&[joined_choice(&rounds, choice(last))]))]),
    };
    let pieces = rounds.iter().flat_map(|round| round.list(field));
    let is_shown = |piece: &Object<'_>| !is_ours(piece) && !is_our_guidance(piece);
    let shown = array(&Vec::from_iter(pieces.filter(|piece| is_shown(&Object::parse(piece)))));
    last.with(&[(field, &shown), ("tools", &agents_tools(last))])
}

/// The tools that a response of the Responses API lists, without ours. It is empty if there is no such list.
pub(crate) fn agents_tools(response: &Object<'_>) -> String {
    let mut tools = response.list("tools");
    tools.retain(|tool| !is_built_in(&Object::parse(tool).text("name")));
    if response.has("tools") { array(&tools) } else { String::new() }
}

/// A provider's compaction gives back the window's user messages, and the session's own are among them.
fn is_our_guidance(item: &Object<'_>) -> bool {
    let opens_as_ours =
        |piece| text_json(piece).is_some_and(|text| json::text(text).starts_with("<context_window"));
    item.text("role") == "user" && super::entry::pieces(item.raw("content")).into_iter().any(opens_as_ours)
}

pub(crate) fn choice<'a>(reply: &Object<'a>) -> Object<'a> {
    Object::parse(reply.list("choices").first().unwrap_or(&""))
}

fn joined_choice(rounds: &[Object<'_>], last: Object<'_>) -> String {
    let (message, all) =
        (last.object("message"), Vec::from_iter(rounds.iter().map(|round| choice(round).object("message"))));
    let joined = |field: &str| {
        let pieces = all.iter().flat_map(|message| super::entry::pieces(message.raw(field)));
        let texts =
            Vec::from_iter(pieces.filter_map(text_json).map(json::text).filter(|text| !text.is_empty()));
        (all.len() > 1 && !texts.is_empty()).then(|| string(&texts.join("\n\n")))
    };
    let mut calls = message.list("tool_calls");
    let called = calls.len();
    calls.retain(|call| !is_ours(&function_of(&Object::parse(call))));

    let texts =
        ["content"].into_iter().chain(REASONING_FIELDS).filter_map(|field| Some((field, joined(field)?)));
    let mut changes = Vec::from_iter(texts);
    if calls.len() < called {
        changes.push(("tool_calls", if calls.is_empty() { String::new() } else { array(&calls) }));
    }
    let changes = Vec::from_iter(changes.iter().map(|(field, json)| (*field, json.as_str())));
    last.with(&[("message", &message.with(&changes))])
}
