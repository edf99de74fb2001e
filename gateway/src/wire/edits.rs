//! What an agent has changed in the model's own replies, as when a person corrects a call before approving it. The
//! match overlooks such changes, so that they cost a conversation nothing. The provider must still get them.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use transom_sdk::{Api, Item, Native, Source, ToolCall};

use super::entry::{Call, Entry, Kind, function_of};
use super::items::{MESSAGE, without_cache_marks};
use super::request::Body;
use crate::json::{Object, array, string};

/// The replies in an agent's history.
#[derive(Default)]
pub(crate) struct Echoes<'a> {
    /// By id, which some models use again.
    calls: HashMap<String, Vec<(Call, &'a Entry<'a>)>>,
    texts: HashSet<String>,
    /// By their text without its spacing.
    respaced: HashMap<String, &'a Entry<'a>>,
}

/// The agent's version of an item, and the entry that holds it.
struct Edit<'a>(Item, &'a Entry<'a>);

impl<'a> Echoes<'a> {
    pub(crate) fn of(body: &'a Body<'a>) -> Self {
        let mut echoes = Self::default();
        for entry in body.history.iter().filter(|entry| entry.kind == Kind::Reply) {
            for call in entry.calls() {
                echoes.calls.entry(call.id.clone()).or_default().push((call, entry));
            }
            let text = entry.text();
            echoes.respaced.insert(without_spacing(&text), entry);
            echoes.texts.insert(text.trim().to_owned());
        }
        echoes
    }

    /// A window's items, as the agent now has them.
    pub(crate) fn applied_to(&self, api: Api, items: &[Item]) -> Vec<Item> {
        let mut of_message = Vec::new();
        let edited = |item: &Item| {
            let edit = self.edit_of(item);
            let mut plain = edit.as_ref().map_or(item, |Edit(new, _)| new).clone();
            if api != Api::Chat {
                if let Some((Edit(_, entry), native)) = edit.zip(item.native()) {
                    plain = plain.with_native(Native::new(native.issuer(), without_cache_marks(entry.json)));
                }
                return plain;
            }
            // A Chat message's JSON is with its last item, and may also hold calls that the agent never saw.
            of_message.extend(edit);
            if item.source() != Source::Model {
                of_message.clear();
            } else if let Some(native) = item.native().filter(|native| native.issuer() == MESSAGE)
                && !of_message.is_empty()
            {
                let json = of_message.drain(..).fold(native.json().to_owned(), edited_message);
                plain = plain.with_native(Native::new(MESSAGE, json));
            }
            plain
        };
        items.iter().map(edited).collect()
    }

    fn edit_of(&self, item: &Item) -> Option<Edit<'a>> {
        if let Some(logged) = item.as_tool_call() {
            let echoed = self.calls.get(logged.id())?;
            let is_unchanged = |(call, _): &(Call, _)| mean_the_same(&call.arguments, logged.arguments());
            let (call, entry) = echoed.last().filter(|_| !echoed.iter().any(is_unchanged))?;
            let new = Item::tool_call(ToolCall::new(&call.id, logged.name(), &call.arguments));
            return (call.name == logged.name()).then_some(Edit(new, entry));
        }
        let text = (item.source() == Source::Model).then(|| item.text())?;
        if text.trim().is_empty() || self.texts.contains(text.trim()) {
            return None;
        }
        let entry = self.respaced.get(&without_spacing(&text))?;
        Some(Edit(Item::assistant(entry.text()), entry))
    }
}

pub(crate) fn without_spacing(text: &str) -> String {
    text.split_whitespace().collect()
}

/// Most agents write arguments out again in their own way, and some write none as `{}`.
fn mean_the_same(one: &str, other: &str) -> bool {
    let read =
        |json: &str| serde_json::from_str::<Value>(if json.trim().is_empty() { "{}" } else { json }).ok();
    one == other || read(one).is_some_and(|one| Some(one) == read(other))
}

fn edited_message(message: String, Edit(item, _): Edit<'_>) -> String {
    let message = Object::parse(&message);
    let Some(edited) = item.as_tool_call() else {
        return message.with(&[("content", &string(&item.text()))]);
    };
    let with_arguments = |json: &str| {
        let call = Object::parse(json);
        if call.text("id") != edited.id() {
            return json.to_owned();
        }
        let (part, field) = if call.has("custom") { ("custom", "input") } else { ("function", "arguments") };
        call.with(&[(part, &function_of(&call).with(&[(field, &string(edited.arguments()))]))])
    };
    let calls = Vec::from_iter(message.list("tool_calls").into_iter().map(with_arguments));
    message.with(&[("tool_calls", &array(&calls))])
}
