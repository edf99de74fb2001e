//! One recorded message, of whichever API its structure shows, and its timestamp.

use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde_json::Value;
use transom_sdk::{Api, Content, Item, Part, Role};

use super::{list, openclaw, parts, text, tools};

const ANTHROPIC_BLOCKS: [&str; 6] =
    ["tool_use", "tool_result", "thinking", "redacted_thinking", "server_tool_use", "image"];
/// A timestamp from here up is in milliseconds. As seconds it would be in the year 5138.
const MIN_MILLISECONDS: f64 = 1e11;

/// The kinds of block that the SDK reads although they have no `text`.
const KNOWN_BLOCKS: [&str; 11] = [
    "toolCall",
    "image_url",
    "input_image",
    "input_file",
    "input_audio",
    "file",
    "document",
    "refusal",
    "reasoning",
    "compaction",
    "text",
];

pub(super) fn is_message(value: &Value) -> bool {
    let has_content = ["content", "tool_calls"].iter().any(|key| value.get(key).is_some());
    (value["role"].is_string() && has_content) || (value["parts"].is_array() && parts::role(value).is_some())
}

/// Adds the parts and calls that it does not understand to `unread`.
pub(super) fn items(message: &Value, unread: &mut usize) -> Option<Vec<Item>> {
    let (items, missed) = match parts::has_parts(message) {
        true => parts::items(message)?,
        false => (in_a_known_api(message)?, unknown_blocks(message)),
    };
    let (items, nameless): (Vec<Item>, Vec<Item>) =
        items.into_iter().partition(|item| item.as_tool_call().is_none_or(|call| !call.name().is_empty()));
    *unread += missed + nameless.len();
    Some(stamp(items, message))
}

/// Counts the blocks of a kind that nothing here reads, and the calls that are under another key than the APIs'.
pub(super) fn unknown_blocks(message: &Value) -> usize {
    let is_unknown = |block: &&Value| {
        let Some(kind) = block["type"].as_str() else { return false };
        let is_known = ANTHROPIC_BLOCKS.contains(&kind)
            || KNOWN_BLOCKS.contains(&kind)
            || kind.ends_with("_tool_result");
        !is_known && !block["text"].is_string()
    };
    let calls_elsewhere = ["toolCalls", "toolInvocations"].iter().map(|key| list(&message[key]).len());
    list(&message["content"]).iter().filter(is_unknown).count() + calls_elsewhere.sum::<usize>()
}

/// Inspect and LangChain write a call's name and arguments beside its id, and not in a `function`.
fn flat_call(call: &Value) -> Option<Item> {
    let name =
        call["function"].as_str().or(call["name"].as_str()).filter(|_| !call["function"].is_object())?;
    Some(tools::call(&call["id"], name, call.get("arguments").unwrap_or(&call["args"])))
}

/// A message of text alone is one item, even if it is empty, so that positions match the file's.
fn in_a_known_api(message: &Value) -> Option<Vec<Item>> {
    if let Some(failure) = message["error"].get("message").filter(|_| message["role"] == "tool") {
        return Some(vec![tools::result(
            &message["tool_call_id"],
            "",
            &[&message["content"], failure],
            true,
        )]);
    }
    let has_block = |kinds: &[&str]| {
        let mut blocks = message["content"].as_array().into_iter().flatten();
        blocks.any(|block| kinds.contains(&text(&block["type"])))
    };
    let mut items = if message["role"] == "toolResult" || has_block(&["toolCall"]) {
        openclaw::items(message)?
    } else if has_block(&ANTHROPIC_BLOCKS) && message["tool_calls"].is_null() && message["role"] != "tool" {
        Api::Anthropic.items(message)?
    } else if message["role"].is_null() || has_block(&["input_image"]) {
        Api::Responses.items(message)?
    } else {
        Api::Chat.items(message)?
    };
    let calls = items.iter_mut().filter(|item| item.as_tool_call().is_some());
    for (item, written) in calls.zip(list(&message["tool_calls"])) {
        if let Some(call) = flat_call(written) {
            *item = call;
        }
    }
    if items.is_empty() {
        let is_users = text(&message["role"]).eq_ignore_ascii_case("user");
        items.push(if is_users { Item::user("") } else { Item::assistant("") });
    }
    Some(items)
}

/// Whether it is a message of which every part begins with one of `openings`.
pub(super) fn opens_with(item: &Item, openings: &[&str]) -> bool {
    let Content::Message { parts, .. } = item.content() else { return false };
    let is_marked = |text: &str| openings.iter().any(|opening| text.trim_start().starts_with(opening));
    parts.iter().all(|part| matches!(part, Part::Text(text) if is_marked(text)))
}

/// Makes a message that an agent sent in the user's name into the agent's own, so that it begins no turn.
pub(super) fn as_context(item: Item) -> Item {
    match item.content() {
        Content::Message { role: Role::User, parts, .. } => Item::message(Role::System, parts.clone()),
        _ => item,
    }
}

/// Gives the record's `timestamp` to each of its items that has none.
pub(super) fn stamp(items: Vec<Item>, record: &Value) -> Vec<Item> {
    let at = parse_time(&record["timestamp"]);
    items.into_iter().map(|item| dated(item, at)).collect()
}

pub(super) fn dated(item: Item, at: Option<SystemTime>) -> Item {
    match item.timestamp().or(at) {
        Some(at) => item.with_timestamp(at),
        None => item,
    }
}

fn parse_time(value: &Value) -> Option<SystemTime> {
    let Some(text) = value.as_str().map(str::trim) else { return since_epoch(value.as_f64()?) };
    if let Ok(number) = text.parse() {
        return since_epoch(number);
    }
    let without_offset = || TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    text.parse::<Timestamp>().ok().or_else(without_offset)?.try_into().ok()
}

fn since_epoch(number: f64) -> Option<SystemTime> {
    let milliseconds = if number < MIN_MILLISECONDS { number * 1000.0 } else { number };
    let elapsed = (milliseconds >= 0.0).then(|| Duration::from_millis(milliseconds.round() as u64))?;
    SystemTime::UNIX_EPOCH.checked_add(elapsed)
}
