//! A client's request to a model.

use transom_sdk::proxy::is_built_in;
use transom_sdk::{Api, estimate_tokens};

use super::entry::{Entry, Kind, entries, function_of};
use crate::json::{self, Object};

pub(crate) struct Body<'a> {
    pub api: Api,
    pub fields: Object<'a>,
    /// The instructions that lead the message list. They are taken from each request anew, like `system`.
    pub leading: Vec<Entry<'a>>,
    /// The rest of the list.
    pub history: Vec<Entry<'a>>,
}

impl<'a> Body<'a> {
    pub(crate) fn parse(api: Api, json: &'a str) -> serde_json::Result<Self> {
        let fields = Object::try_parse(json)?;
        let mut leading = entries(api, &super::entry::pieces(fields.raw(list_field(api))));
        let count =
            leading.iter().take_while(|entry| entry.kind == Kind::Instruction && !entry.is_block).count();
        let history = leading.split_off(count);
        Ok(Self { api, fields, leading, history })
    }

    pub(crate) fn model(&self) -> String {
        self.fields.text("model")
    }

    pub(crate) fn is_streamed(&self) -> bool {
        self.fields.raw("stream") == "true"
    }

    /// Whether it is a Chat stream that would end without its usage.
    pub(crate) fn omits_usage(&self) -> bool {
        let asks = self.fields.object("stream_options").raw("include_usage") == "true";
        self.api == Api::Chat && self.is_streamed() && !asks
    }

    /// Whether it asks for an answer in a form that a program will parse.
    pub(crate) fn wants_format(&self) -> bool {
        let fields = &self.fields;
        let formats = ["text", "output_config"].map(|name| fields.object(name).object("format"));
        let mut formats =
            formats.into_iter().chain(["response_format", "output_format"].map(|name| fields.object(name)));
        formats.any(|format| format.text("type").starts_with("json"))
    }

    /// Whether the provider keeps the response, so that a later request can name it in place of a history.
    pub(crate) fn is_stored(&self) -> bool {
        self.api == Api::Responses && self.fields.raw("store") != "false"
    }

    /// Codex's newer models take their tools in an item of the list.
    pub(crate) fn tools_item(&self) -> Option<&Entry<'a>> {
        self.leading.iter().find(|entry| entry.fields.text("type") == "additional_tools")
    }

    pub(crate) fn tools(&self) -> Vec<&'a str> {
        let in_item = self.tools_item().map(|item| item.fields.list("tools")).unwrap_or_default();
        [self.fields.list("tools"), in_item].concat()
    }

    /// The estimated size of all that goes with any window.
    pub(crate) fn fixed_tokens(&self) -> u64 {
        // A deferred tool is not in the prompt until the model has asked for it.
        let is_loaded = |tool: &&str| Object::parse(tool).raw("defer_loading") != "true";
        let tools = self.fields.list("tools").into_iter().filter(is_loaded);
        let instructions = ["system", "instructions"].map(|name| self.fields.raw(name));
        tools
            .chain(instructions)
            .chain(self.leading.iter().map(|entry| entry.json))
            .map(estimate_tokens)
            .sum()
    }

    /// The instructions' text, for telling what kind of request this is.
    pub(crate) fn instructions(&self) -> impl Iterator<Item = &'a str> {
        let fields = ["system", "instructions"].map(|name| self.fields.raw(name));
        fields.into_iter().chain(self.leading.iter().map(|entry| entry.json))
    }

    /// Why no window can stand in for this history, if none can.
    pub(crate) fn obstacle(&self) -> Option<&'static str> {
        let fields = &self.fields;
        let is_reference = |entry: &Entry<'_>| entry.fields.raw("type") == r#""item_reference""#;
        let has_our_name = |tool: &str| {
            let tool = Object::parse(tool);
            is_built_in(&tool.text("name")) || is_built_in(&function_of(&tool).text("name"))
        };
        if fields.has("previous_response_id")
            || fields.has("conversation")
            || self.history.iter().any(is_reference)
        {
            Some("its history is kept by the provider")
        } else if fields.raw("background") == "true" {
            Some("it runs in the background")
        } else if fields.number("n").is_some_and(|choices| choices > 1) {
            Some("it asks for several replies")
        } else if fields.has("functions") {
            Some("it uses the old `functions` field")
        } else if self.tools().into_iter().any(has_our_name) {
            Some("one of its tools has the name of a built-in tool")
        } else {
            None
        }
    }

    /// `stream_options` for a Chat stream that must give its usage. It is empty for any other request.
    pub(crate) fn stream_options(&self) -> String {
        match self.omits_usage() {
            true => self.fields.object("stream_options").with(&[("include_usage", "true")]),
            false => self.fields.raw("stream_options").to_owned(),
        }
    }

    /// The body as it came, with only those options set.
    pub(crate) fn asking_for_usage(&self, json: &str) -> String {
        if self.fields.fields().any(|(name, _)| name == "stream_options") {
            return self.fields.with(&[("stream_options", &self.stream_options())]);
        }
        let open = json.trim_end().strip_suffix('}').unwrap_or(json);
        format!("{open},{}:{}}}", json::string("stream_options"), self.stream_options())
    }
}

pub(crate) fn list_field(api: Api) -> &'static str {
    if api == Api::Responses { "input" } else { "messages" }
}
