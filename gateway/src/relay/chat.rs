//! Chat Completions.

use super::{Numbering, Relay, error_in, made_up_id};
use crate::json::{Object, array, object, string};
use crate::sse::Event;
use crate::wire::entry::function_of;
use crate::wire::reply::{choice, is_ours};
use crate::wire::request::Body;

pub(super) struct Chunks {
    model: String,
    wants_usage: bool,
    /// The first chunk's id, which every later one takes.
    id: Option<String>,
    has_role: bool,
    has_text: bool,
    /// Whether the next text follows that of an earlier round.
    needs_break: bool,
    calls: Numbering,
    /// The id of the call that began last.
    newest_call: String,
    ending: Vec<Event>,
}

impl Chunks {
    pub(super) fn new(body: &Body<'_>) -> Self {
        Self {
            model: body.fields.raw("model").to_owned(),
            wants_usage: !body.omits_usage(),
            id: None,
            has_role: false,
            has_text: false,
            needs_break: false,
            calls: Numbering::default(),
            newest_call: String::new(),
            ending: Vec::new(),
        }
    }

    /// Some servers give every call the same index, so a new id or a name also begins one.
    fn shown_call(&mut self, fragment: &str) -> Option<String> {
        let fragment = Object::parse(fragment);
        let (index, id, function) =
            (fragment.number("index").unwrap_or(0), fragment.text("id"), function_of(&fragment));
        let begins = !function.text("name").is_empty() && (id.is_empty() || id != self.newest_call);
        let number = match self.calls.find(index) {
            Some(number) if !begins => number,
            _ => {
                self.newest_call = id;
                self.calls.begin(index, !is_ours(&function))
            }
        };
        Some(fragment.with(&[("index", &number?.to_string())]))
    }

    /// `None` if nothing of it is left for the client.
    fn shown_delta(&mut self, delta: &Object<'_>) -> Option<String> {
        let mut changes = Vec::new();
        if delta.has("tool_calls") {
            let calls =
                Vec::from_iter(delta.list("tool_calls").into_iter().filter_map(|call| self.shown_call(call)));
            changes.push(("tool_calls", if calls.is_empty() { String::new() } else { array(&calls) }));
        }
        // OpenAI's client would join two roles into one word.
        if delta.has("role") && std::mem::replace(&mut self.has_role, true) {
            changes.push(("role", String::new()));
        }
        let text = delta.text("content");
        self.has_text |= !text.is_empty();
        if !text.is_empty() && std::mem::take(&mut self.needs_break) {
            changes.push(("content", string(&format!("\n\n{text}"))));
        }
        let shown = delta.with(&Vec::from_iter(changes.iter().map(|(name, json)| (*name, json.as_str()))));
        let says_something = Object::parse(&shown).fields().any(|(_, json)| json != "null");
        says_something.then_some(shown)
    }
}

impl Relay for Chunks {
    fn take(&mut self, event: &Event) -> Vec<Event> {
        let chunk = Object::parse(&event.data);
        if chunk.fields().next().is_none() {
            return Vec::new();
        }
        if chunk.has("id") && chunk.raw("id") != r#""""# {
            self.id.get_or_insert_with(|| chunk.raw("id").to_owned());
        }
        let (id, first) = (self.id.clone().unwrap_or_else(|| chunk.raw("id").to_owned()), choice(&chunk));
        let rewritten = |choice: &str, usage: &str| {
            let choices = array(&Vec::from_iter(Some(choice).filter(|choice| !choice.is_empty())));
            event.with_data(chunk.with(&[("id", &id), ("choices", &choices), ("usage", usage)]))
        };
        let usage = if self.wants_usage { chunk.raw("usage") } else { "" };
        if !first.text("finish_reason").is_empty() {
            self.ending.push(rewritten(&first.with(&[("delta", "{}")]), usage));
        } else if !usage.is_empty() {
            self.ending.push(rewritten("", usage));
        }
        let delta = self.shown_delta(&first.object("delta"));
        Vec::from_iter(
            delta.map(|delta| rewritten(&first.with(&[("delta", &delta), ("finish_reason", "null")]), "")),
        )
    }

    fn has_shown_part_of_round(&self) -> bool {
        (self.has_text && !self.needs_break) || self.calls.has_shown_any()
    }

    fn next_round(&mut self) {
        self.calls.round.clear();
        self.ending.clear();
        self.needs_break = self.has_text;
    }

    fn keep_alive(&mut self) -> Vec<Event> {
        let id = self.id.get_or_insert_with(|| made_up_id("chatcmpl-"));
        let choices = r#"[{"index":0,"delta":{},"finish_reason":null}]"#;
        let kind = r#""chat.completion.chunk""#;
        let chunk = [
            ("id", id.as_str()),
            ("object", kind),
            ("created", "0"),
            ("model", &self.model),
            ("choices", choices),
        ];
        vec![Event::new("", object(&chunk))]
    }

    fn end(&mut self, _: &str) -> Vec<Event> {
        self.ending.drain(..).chain([Event::new("", "[DONE]")]).collect()
    }

    fn fail(&mut self, body: &str) -> Vec<Event> {
        vec![Event::new("", object(&[("error", &error_in(body))]))]
    }
}
