//! One recorded message, of whichever API its structure shows, and its timestamp.

use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde_json::Value;
use transom_sdk::{Api, Content, Item, Part, Role};

use super::{openclaw, text};

const ANTHROPIC_BLOCKS: [&str; 6] =
    ["tool_use", "tool_result", "thinking", "redacted_thinking", "server_tool_use", "image"];
/// A timestamp from here up is in milliseconds. As seconds it would be in the year 5138.
const MIN_MILLISECONDS: f64 = 1e11;

pub(super) fn is_message(value: &Value) -> bool {
    value["role"].is_string() && (value.get("content").is_some() || value.get("tool_calls").is_some())
}

/// A message of text alone is one item, even if it is empty, so that positions match the file's.
pub(super) fn items(message: &Value) -> Option<Vec<Item>> {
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
    if items.is_empty() {
        let is_users = text(&message["role"]).eq_ignore_ascii_case("user");
        items.push(if is_users { Item::user("") } else { Item::assistant("") });
    }
    Some(stamp(items, message))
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
