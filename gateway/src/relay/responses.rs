//! OpenAI's Responses.

use super::{Numbering, Relay, error_in, made_up_id};
use crate::json::{Object, object, string};
use crate::sse::Event;
use crate::wire::reply::{agents_tools, is_ours};
use crate::wire::request::Body;

pub(super) struct Items {
    model: String,
    /// The response as it was announced.
    response: Option<String>,
    is_first_round: bool,
    items: Numbering,
    /// The newest item's index, for servers whose events give none.
    newest: u64,
    sequence_number: u64,
    ending: Option<Event>,
}

impl Items {
    pub(super) fn new(body: &Body<'_>) -> Self {
        Self {
            model: body.fields.raw("model").to_owned(),
            response: None,
            is_first_round: true,
            items: Numbering::default(),
            newest: 0,
            sequence_number: 0,
            ending: None,
        }
    }

    fn numbered(&mut self, name: &str, data: &Object<'_>, change: (&str, &str)) -> Vec<Event> {
        let number = self.sequence_number.to_string();
        self.sequence_number += 1;
        vec![Event::new(name, data.with(&[("sequence_number", &number), change]))]
    }

    fn of_response(&mut self, kind: &str, response: &str) -> Vec<Event> {
        self.numbered(kind, &Object::parse(&object(&[("type", &string(kind))])), ("response", response))
    }

    /// The number of the item that an event is about, unless that item is withheld.
    fn number(&mut self, kind: &str, data: &Object<'_>) -> Option<u64> {
        let is_added = kind == "response.output_item.added";
        let index = data.number("output_index").unwrap_or(self.newest + u64::from(is_added));
        self.newest = index;
        match self.items.find(index) {
            // Without an index, an item that comes whole cannot be told from the one before.
            _ if data.has("item") && is_ours(&data.object("item")) => self.items.begin(index, false),
            Some(None) if data.has("item") => self.items.begin(index, true),
            Some(number) => number,
            None => self.items.begin(index, true),
        }
    }
}

fn without_our_tools(event: &Object<'_>) -> String {
    let response = event.object("response");
    response.with(&[("tools", &agents_tools(&response))])
}

impl Relay for Items {
    fn take(&mut self, event: &Event) -> Vec<Event> {
        let data = Object::parse(&event.data);
        let kind = data.text("type");
        match kind.as_str() {
            "" => Vec::new(),
            "response.created" | "response.queued" | "response.in_progress" => {
                if !self.is_first_round {
                    return Vec::new();
                }
                let response = without_our_tools(&data);
                self.response.get_or_insert_with(|| response.clone());
                self.numbered(&event.name, &data, ("response", &response))
            }
            "response.completed" | "response.incomplete" => {
                self.ending = Some(event.clone());
                Vec::new()
            }
            _ if ["output_index", "item", "item_id", "delta"].iter().any(|field| data.has(field)) => {
                let Some(number) = self.number(&kind, &data) else { return Vec::new() };
                self.numbered(&event.name, &data, ("output_index", &number.to_string()))
            }
            _ => self.numbered(&event.name, &data, ("type", data.raw("type"))),
        }
    }

    fn error(&self, event: &Event) -> Vec<Event> {
        let (data, number) = (Object::parse(&event.data), self.sequence_number.to_string());
        // A failed response's output may hold calls of built-in tools.
        let response = if data.has("response") {
            Object::parse(&without_our_tools(&data)).with(&[("output", "[]")])
        } else {
            String::new()
        };
        vec![event.with_data(data.with(&[("sequence_number", &number), ("response", &response)]))]
    }

    fn has_shown_part_of_round(&self) -> bool {
        self.items.has_shown_any()
    }

    fn next_round(&mut self) {
        self.items.round.clear();
        (self.is_first_round, self.newest, self.ending) = (self.response.is_none(), 0, None);
    }

    fn keep_alive(&mut self) -> Vec<Event> {
        if let Some(response) = self.response.clone() {
            return self.of_response("response.in_progress", &response);
        }
        let response = object(&[
            ("id", &made_up_id("resp_")),
            ("object", r#""response""#),
            ("created_at", "0"),
            ("model", &self.model),
            ("status", r#""in_progress""#),
            ("output", "[]"),
        ]);
        (self.response, self.is_first_round) = (Some(response.clone()), false);
        self.of_response("response.created", &response)
    }

    fn announced_id(&self) -> Option<&str> {
        Some(Object::parse(self.response.as_ref()?).raw("id")).filter(|id| !id.is_empty())
    }

    fn end(&mut self, whole: &str) -> Vec<Event> {
        let Some(ending) = self.ending.take() else { return Vec::new() };
        let (data, whole) = (Object::parse(&ending.data), Object::parse(whole));
        let response = without_our_tools(&data);
        let response =
            Object::parse(&response).with(&[("id", whole.raw("id")), ("output", whole.raw("output"))]);
        self.numbered(&ending.name, &data, ("response", &response))
    }

    fn fail(&mut self, body: &str) -> Vec<Event> {
        let (announced, error) = (self.response.clone().unwrap_or_default(), error_in(body));
        let response = Object::parse(&announced).with(&[("status", r#""failed""#), ("error", &error)]);
        self.of_response("response.failed", &response)
    }
}
