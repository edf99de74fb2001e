//! Anthropic's Messages.

use super::{Numbering, Relay, error_in, made_up_id};
use crate::json::{Object, object};
use crate::sse::Event;
use crate::wire::reply::is_ours;
use crate::wire::request::Body;

pub(super) struct Blocks {
    model: String,
    has_begun: bool,
    blocks: Numbering,
    ending: Vec<Event>,
}

impl Blocks {
    pub(super) fn new(body: &Body<'_>) -> Self {
        let model = body.fields.raw("model").to_owned();
        Self { model, has_begun: false, blocks: Numbering::default(), ending: Vec::new() }
    }
}

impl Relay for Blocks {
    fn take(&mut self, event: &Event) -> Vec<Event> {
        let data = Object::parse(&event.data);
        let index = data.number("index").unwrap_or(0);
        let number = match data.text("type").as_str() {
            "message_start" if std::mem::replace(&mut self.has_begun, true) => return Vec::new(),
            "message_start" => return vec![event.with_data(without_cached_tokens(&data))],
            "message_delta" | "message_stop" => {
                self.ending.push(event.clone());
                return Vec::new();
            }
            "content_block_start" => self.blocks.begin(index, !is_ours(&data.object("content_block"))),
            "content_block_delta" | "content_block_stop" => self.blocks.find(index).flatten(),
            _ => return vec![event.clone()],
        };
        Vec::from_iter(number.map(|number| event.with_data(data.with(&[("index", &number.to_string())]))))
    }

    fn has_shown_part_of_round(&self) -> bool {
        self.blocks.has_shown_any()
    }

    fn next_round(&mut self) {
        self.blocks.round.clear();
        self.ending.clear();
    }

    fn keep_alive(&mut self) -> Vec<Event> {
        let message = object(&[
            ("id", &made_up_id("msg_")),
            ("type", r#""message""#),
            ("role", r#""assistant""#),
            ("model", &self.model),
            ("content", "[]"),
            ("stop_reason", "null"),
            ("stop_sequence", "null"),
            ("usage", r#"{"input_tokens":0,"output_tokens":0}"#),
        ]);
        let start =
            Event::new("message_start", object(&[("type", r#""message_start""#), ("message", &message)]));
        [self.take(&start), vec![Event::new("ping", r#"{"type":"ping"}"#)]].concat()
    }

    fn end(&mut self, whole: &str) -> Vec<Event> {
        let usage = Object::parse(whole).raw("usage");
        let with_usage = |event: Event| match Object::parse(&event.data) {
            data if data.has("delta") && !usage.is_empty() => event.with_data(data.with(&[("usage", usage)])),
            _ => event.clone(),
        };
        self.ending.drain(..).map(with_usage).collect()
    }

    fn fail(&mut self, body: &str) -> Vec<Event> {
        vec![Event::new("error", object(&[("type", r#""error""#), ("error", &error_in(body))]))]
    }
}

/// The ending gives the last round's counts, but Claude Code keeps a count from the start where the ending has
/// a zero. After a window switch it would so take the old window's cache for the new one's, and compact.
fn without_cached_tokens(start: &Object<'_>) -> String {
    let (message, usage) = (start.object("message"), start.object("message").object("usage"));
    let cached =
        ["cache_read_input_tokens", "cache_creation_input_tokens"].into_iter().filter(|name| usage.has(name));
    let usage = usage.with(&Vec::from_iter(cached.map(|name| (name, "0"))));
    start.with(&[("message", &message.with(&[("usage", &usage)]))])
}
