//! From entries to a session's items. Each keeps the JSON that it was written in, which is what goes upstream.

use transom_sdk::{Item, Native, OpaqueKind, Part, Role, Source, ToolCall, ToolOutput};

use super::entry::{Entry, Kind, is_instruction, text_json};
use crate::json::{self, Object};

/// What a [`Native`] of the gateway's holds. These names are stored.
pub(super) const BLOCK: &str = "gateway/block";
pub(super) const MESSAGE: &str = "gateway/message";
/// An item of Responses that followed a reasoning item, and is refused under its own id without that.
pub(super) const AFTER_REASONING: &str = "gateway/after-reasoning";

const IMAGE_TYPES: [&str; 4] = ["image", "image_url", "input_image", "computer_screenshot"];
const FILE_TYPES: [&str; 4] = ["document", "file", "input_file", "input_audio"];
/// Longer JSON of an unknown kind is likely to be encoded, and not worth searching.
const LONGEST_UNKNOWN_PIECE: usize = 64 << 10;

pub(crate) fn items(entries: &[Entry<'_>]) -> Vec<Item> {
    let mut items = Vec::with_capacity(entries.len());
    let mut follows_reasoning = false;
    for entry in entries {
        follows_reasoning &= entry.kind == Kind::Reply;
        let form = match (entry.is_block, follows_reasoning) {
            (true, _) => BLOCK,
            (false, true) => AFTER_REASONING,
            (false, false) => MESSAGE,
        };
        let native = Native::new(form, without_cache_marks(entry.json));
        let plain = match entry.kind {
            Kind::Instruction => Item::message(Role::System, parts(entry)),
            Kind::Said if holds_instructions(entry) => {
                items.extend(entry.pieces().into_iter().map(piece_item));
                continue;
            }
            Kind::Said => Item::message(Role::User, parts(entry)),
            Kind::Result => Item::tool_output(entry.call_id(), "", output(entry)),
            Kind::Reply => {
                follows_reasoning |= entry.fields.text("type") == "reasoning";
                items.extend(reply_items(entry, native));
                continue;
            }
        };
        items.push(plain.with_native(native.for_every_window()));
    }
    items
}

/// The instructions among these entries, as [`items`] gives them.
pub(crate) fn instructions<'a>(entries: impl Iterator<Item = &'a Entry<'a>>) -> Vec<Item> {
    let holding = entries.filter(|entry| {
        entry.kind == Kind::Instruction || (entry.kind == Kind::Said && holds_instructions(entry))
    });
    let all = holding.flat_map(|entry| items(std::slice::from_ref(entry)));
    all.filter(|item| item.source() == Source::Instructions).collect()
}

/// Whether a user's message has project rules among its parts. Those go into every window, and the rest does not.
fn holds_instructions(entry: &Entry<'_>) -> bool {
    !entry.is_block && entry.pieces().into_iter().filter_map(text_json).any(is_instruction)
}

fn piece_item(piece: &str) -> Item {
    let role = if text_json(piece).is_some_and(is_instruction) { Role::System } else { Role::User };
    let native = Native::new(BLOCK, without_cache_marks(piece));
    Item::message(role, vec![part(piece)]).with_native(native.for_every_window())
}

/// A Chat message makes several items. Its JSON goes with the last.
fn reply_items(entry: &Entry<'_>, native: Native) -> Vec<Item> {
    let text = entry.text();
    let is_message =
        entry.fields.has("role") || json::is_string(entry.json) || entry.fields.text("type") == "text";
    let calls = entry.calls().into_iter().map(|call| ToolCall::new(call.id, call.name, call.arguments));
    let mut items = Vec::from_iter(reasoning(entry));
    items.extend((is_message && !text.trim().is_empty()).then(|| Item::assistant(text)));
    items.extend(calls.map(Item::tool_call));

    match items.pop() {
        // Input that was cut off is no object, and is refused as it stands.
        Some(last) if json::is_string(entry.fields.raw("input")) && entry.is_block => items.push(last),
        Some(last) => items.push(last.with_native(native.for_every_window())),
        // Anthropic refuses empty text, though it may write some.
        None if is_message && entry.is_block => {}
        // Its signed thinking is bound to all that comes before it.
        None if entry.is_block => items.push(Item::opaque(OpaqueKind::Reasoning, native)),
        None => items.push(Item::opaque(OpaqueKind::Reasoning, native.movable())),
    }
    items
}

/// A Chat message's reasoning goes upstream with the message. This item only lets the session count it.
fn reasoning(entry: &Entry<'_>) -> Option<Item> {
    let thought = ["reasoning_content", "reasoning"].map(|name| entry.fields.raw(name));
    let thought = thought.into_iter().find(|json| json.len() > 2)?;
    Some(Item::opaque(OpaqueKind::Reasoning, Native::new("gateway/counted", thought).movable()))
}

fn output(entry: &Entry<'_>) -> ToolOutput {
    if entry.fields.raw("is_error") == "true" { ToolOutput::error(entry.text()) } else { parts(entry).into() }
}

fn parts(entry: &Entry<'_>) -> Vec<Part> {
    entry.pieces().into_iter().map(part).collect()
}

/// An attachment's bytes are in the native form alone, so that they are stored once.
fn part(piece: &str) -> Part {
    if let Some(text) = text_json(piece) {
        return Part::Text(json::text(text));
    }
    let fields = Object::parse(piece);
    match fields.text("type").as_str() {
        kind if IMAGE_TYPES.contains(&kind) => Part::Image(String::new()),
        _ if fields.object("source").text("type") == "text" => {
            Part::Text(fields.object("source").text("data"))
        }
        kind if FILE_TYPES.contains(&kind) => Part::File { url: String::new(), name: None },
        kind if piece.len() > LONGEST_UNKNOWN_PIECE || fields.has("encrypted_content") => {
            Part::Text(format!("[{kind}]"))
        }
        _ => Part::Text(without_cache_marks(piece)),
    }
}

/// Clients move their marks with every request, so a stored one would soon be one too many.
pub(super) fn without_cache_marks(json: &str) -> String {
    let fields = Object::parse(json);
    if !json.contains(r#""cache_control""#) || json::is_string(json) {
        return json.to_owned();
    }
    let content = fields.raw("content");
    if !content.starts_with('[') {
        return fields.with(&[("cache_control", "")]);
    }
    let content = json::array(&Vec::from_iter(json::list(content).into_iter().map(without_cache_marks)));
    fields.with(&[("cache_control", ""), ("content", &content)])
}
