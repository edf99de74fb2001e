//! Makes a request's items acceptable to one API, whichever model wrote them.
//!
//! What becomes of an item depends only on those before it, so a window's requests still only grow.
//! A `Cow` here is borrowed exactly when the logged value stands.

use std::borrow::Cow;

use serde_json::json;
use xxhash_rust::xxh3::xxh3_64;

use super::call_ids::{CallIds, Origin};
use super::{Api, Dialect, json};
use crate::item::ToolCall;
use crate::item::{Content, Item, Part, Role};
use crate::request::Request;

/// Stands in for a message or a result with nothing in it, which Anthropic refuses.
pub(super) const NOTHING_SAID: &str = "(empty)";
/// OpenAI's limit on tool names, cache keys and the call ids of Responses.
pub(super) const LONGEST_NAME: usize = 64;

/// The items to send. A native form that is left on one is this API's own. A call keeps it even if the call
/// had to be changed, since it may hold a signature, or tie the call to its reasoning.
pub(super) fn items<'a>(request: &'a Request, api: Api, dialect: Dialect) -> Vec<Item> {
    let mut ids = CallIds::new(api, dialect);
    let sendable = |item: &'a Item| {
        let is_own = item.native().is_some_and(|native| native.issuer() == api.issuer())
            && json::verbatim(item).is_some();
        match plain(item, is_own, &mut ids) {
            None => is_own.then(|| item.clone()),
            Some(plain) if is_own && (plain.content == item.content || plain.as_tool_call().is_some()) => {
                Some(Item { native: item.native.clone(), ..plain })
            }
            plain => plain,
        }
    };
    request.items().iter().filter_map(sendable).collect()
}

/// Whether it goes in one of the assistant's messages.
pub(super) fn is_models(item: &Item) -> bool {
    item.is_assistants() || matches!(item.content(), Content::ToolCall(_) | Content::Opaque { .. })
}

/// One key for a session's requests, so that they meet the same prompt cache.
pub(super) fn cache_key(request: &Request) -> String {
    match request.session() {
        id if id.len() <= LONGEST_NAME => id.to_owned(),
        id => format!("{:016x}", xxh3_64(id.as_bytes())),
    }
}

/// The item without its native form. Most need no other change, and share their content with the log.
fn plain<'a>(item: &'a Item, is_own: bool, ids: &mut CallIds<'a>) -> Option<Item> {
    let unchanged = || Item { native: None, ..item.clone() };
    match item.content() {
        Content::Message { role, parts } => {
            // No API takes an attachment from the assistant.
            let is_taken = |part: &&Part| *role != Role::Assistant || !part.is_attachment();
            let kept: Vec<_> = without_blanks(parts).filter(is_taken).collect();
            match kept.len() {
                0 => (*role != Role::Assistant).then(|| Item::user(NOTHING_SAID)),
                count if count == parts.len() => Some(unchanged()),
                _ => Some(Item::message(*role, kept.into_iter().cloned().collect())),
            }
        }
        Content::ToolCall(call) => {
            let origin = match (is_own, item.is_foreign) {
                (true, _) => Origin::ThisServer,
                (_, true) => Origin::AnotherServer,
                _ => Origin::Unknown,
            };
            match (ids.for_call(call.id(), origin), tool_name(call.name()), well_formed(call.arguments())) {
                (Cow::Borrowed(_), Cow::Borrowed(_), Cow::Borrowed(_)) => Some(unchanged()),
                (id, name, arguments) => Some(Item::tool_call(ToolCall::new(id, name, arguments))),
            }
        }
        Content::ToolOutput { call_id, name, output } => match ids.for_output(call_id) {
            Cow::Borrowed(_) => Some(unchanged()),
            Cow::Owned(id) => Some(Item::tool_output(id, name, output.clone())),
        },
        Content::Opaque { .. } => None,
    }
}

pub(super) fn without_blanks(parts: &[Part]) -> impl Iterator<Item = &Part> {
    parts.iter().filter(|part| !matches!(part, Part::Text(text) if text.trim().is_empty()))
}

/// Replaces malformed arguments, since servers that parse past calls would refuse every later request.
fn well_formed(arguments: &str) -> Cow<'_, str> {
    if json::parse(arguments).is_object() {
        Cow::Borrowed(arguments)
    } else if arguments.trim().is_empty() {
        Cow::Owned("{}".to_owned())
    } else {
        Cow::Owned(json!({"malformed_arguments": arguments}).to_string())
    }
}

/// A name that the API accepts. A model can make up a tool name that its own API then refuses.
fn tool_name(name: &str) -> Cow<'_, str> {
    let portable = |character| if is_portable(character) { character } else { '_' };
    match name {
        "" => Cow::Owned("unnamed".to_owned()),
        _ if name.len() <= LONGEST_NAME && name.chars().all(is_portable) => Cow::Borrowed(name),
        _ => name.chars().take(LONGEST_NAME).map(portable).collect(),
    }
}

pub(super) fn is_portable(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}
