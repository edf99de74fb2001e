//! Makes a request's items acceptable to one API, whichever model wrote them.
//!
//! What becomes of an item depends only on those before it, so a window's requests still only grow.
//! A `Cow` here is borrowed exactly when the logged value stands.

use std::borrow::Cow;
use std::collections::HashSet;

use serde_json::{Value, json};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Api, json};
use crate::item::ToolCall;
use crate::item::{Content, Item, Native, Part, Role};
use crate::request::Request;

/// Stands in for a message or a result with nothing in it, which Anthropic refuses.
pub(super) const NOTHING_SAID: &str = "(empty)";
/// OpenAI's limit on tool names, cache keys and the call ids of Responses.
const LONGEST_NAME: usize = 64;
const LONGEST_CHAT_CALL_ID: usize = 40;

/// The items to send. A native form that is left on one is this API's own, and can go as it is.
pub(super) fn items<'a>(request: &'a Request, api: Api) -> Vec<Item> {
    let mut ids = CallIds { api, taken: HashSet::with_capacity(request.items().len()), open: Vec::new() };
    let sendable = |item: &'a Item| {
        let is_own = item.native().is_some_and(|native| native.issuer() == api.issuer());
        let plain = plain(item, &mut ids);
        let is_unchanged = plain.as_ref().is_none_or(|plain| plain.content == item.content);
        match plain {
            _ if is_own && is_unchanged && json::verbatim(item).is_some() => Some(item.clone()),
            Some(plain) if is_own && api == Api::Responses => Some(with_amended_native(plain, item)),
            plain => plain,
        }
    };
    request.items().iter().filter_map(sendable).collect()
}

/// Responses refuses a reasoning item unless the very call that it led to follows, so a call that had to
/// be changed keeps its identity.
fn with_amended_native(plain: Item, logged: &Item) -> Item {
    let (Some(call), Some(native)) = (plain.as_tool_call(), logged.native()) else { return plain };
    let Value::Object(mut fields) = json::parse(native.json()) else { return plain };
    for (field, value) in [("call_id", call.id()), ("name", call.name()), ("arguments", call.arguments())] {
        fields.insert(field.to_owned(), value.into());
    }
    plain.with_native(Native::new(native.issuer(), json::write(&fields)))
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
fn plain<'a>(item: &'a Item, ids: &mut CallIds<'a>) -> Option<Item> {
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
            match (ids.for_call(call.id()), tool_name(call.name()), well_formed(call.arguments())) {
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

fn is_portable(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}

/// Gives each call an id that the API takes and no other call has, and each output its call's.
struct CallIds<'a> {
    api: Api,
    taken: HashSet<Cow<'a, str>>,
    /// The calls that await an output: each one's id as logged, and as sent.
    open: Vec<(&'a str, Cow<'a, str>)>,
}

impl<'a> CallIds<'a> {
    fn for_call(&mut self, logged: &'a str) -> Cow<'a, str> {
        let mut sent = Cow::Borrowed(logged);
        let mut seed = self.taken.len() as u64;
        while !self.is_acceptable(&sent) || !self.taken.insert(sent.clone()) {
            sent = Cow::Owned(format!("call_{:016x}", xxh3_64_with_seed(logged.as_bytes(), seed)));
            seed += 1;
        }
        self.open.push((logged, sent.clone()));
        sent
    }

    fn for_output(&mut self, logged: &'a str) -> Cow<'a, str> {
        match self.open.iter().position(|&(id, _)| id == logged) {
            Some(call) => self.open.remove(call).1,
            None => Cow::Borrowed(logged),
        }
    }

    fn is_acceptable(&self, id: &str) -> bool {
        match self.api {
            // Some open models read meaning into ids such as `functions.read:0`.
            Api::Chat => (1..=LONGEST_CHAT_CALL_ID).contains(&id.len()),
            Api::Responses | Api::Anthropic => {
                (1..=LONGEST_NAME).contains(&id.len()) && id.chars().all(is_portable)
            }
        }
    }
}
