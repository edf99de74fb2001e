//! A history as a flat list of entries: Anthropic's blocks, Chat's messages or the items of Responses.

use transom_sdk::Api;

use crate::json::{self, Object};

/// How clients begin text that they send in the user's name, but that is their own instructions.
const INSTRUCTION_OPENINGS: [&str; 6] = [
    "<system-reminder>",
    "# AGENTS.md instructions",
    "<environment_context>",
    "<user_instructions>",
    "<skill>",
    "<turn_aborted>",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A system or developer message, project rules, or Codex's tools and settings.
    Instruction,
    /// What the user says, or anything else from the client's side.
    Said,
    /// A tool's result.
    Result,
    /// A part of one of the model's replies.
    Reply,
}

#[derive(Debug)]
pub(crate) struct Entry<'a> {
    pub kind: Kind,
    /// As it was written. A bare string is text from the user, or on Anthropic from the model.
    pub json: &'a str,
    pub fields: Object<'a>,
    /// Whether it is a block of one of Anthropic's messages, and not a whole message or item.
    pub is_block: bool,
}

/// A call that the client or the gateway must answer.
pub(crate) struct Call {
    pub id: String,
    pub name: String,
    pub arguments: String,
}

/// The entries of a request's message list, or of a reply in that form.
pub(crate) fn entries<'a>(api: Api, messages: &[&'a str]) -> Vec<Entry<'a>> {
    let mut entries = Vec::with_capacity(messages.len());
    for &json in messages {
        let fields = Object::parse(json);
        let role = fields.text("role");
        if api != Api::Anthropic || !matches!(role.as_str(), "user" | "assistant") {
            entries.push(Entry::new(json, fields, &role, false));
            continue;
        }
        for block in pieces(fields.raw("content")) {
            entries.push(Entry::new(block, Object::parse(block), &role, true));
        }
    }
    entries
}

/// The parts of content that is a list, or else the content itself.
pub(crate) fn pieces(content: &str) -> Vec<&str> {
    if content.starts_with('[') {
        json::list(content)
    } else {
        Vec::from_iter(Some(content).filter(|json| !json.is_empty()))
    }
}

/// The JSON string that holds a piece's text, if it is text.
pub(crate) fn text_json(piece: &str) -> Option<&str> {
    let text = if json::is_string(piece) { piece } else { Object::parse(piece).raw("text") };
    json::is_string(text).then_some(text)
}

/// `text` is a JSON string, in which some encoders escape `<`.
pub(crate) fn is_instruction(text: &str) -> bool {
    let opening = text.get(1..text.floor_char_boundary(64)).unwrap_or_default().replace("\\u003c", "<");
    let opening = opening.replace("\\u003e", ">").replace("\\n", "");
    INSTRUCTION_OPENINGS.iter().any(|known| opening.trim_start().starts_with(known))
}

impl<'a> Entry<'a> {
    fn new(json: &'a str, fields: Object<'a>, role: &str, is_block: bool) -> Self {
        let mut entry = Self { kind: Kind::Said, json, fields, is_block };
        let kind = entry.fields.text("type");
        let is_models_item = kind == "reasoning" || kind.ends_with("_call") || kind.starts_with("mcp_");
        entry.kind = match role {
            "assistant" => Kind::Reply,
            "system" | "developer" => Kind::Instruction,
            "tool" | "function" => Kind::Result,
            _ if matches!(kind.as_str(), "additional_tools" | "configuration_update") => Kind::Instruction,
            _ if kind == "tool_result" || (kind.ends_with("_output") && entry.fields.has("call_id")) => {
                Kind::Result
            }
            "" if is_models_item && kind != "mcp_approval_response" => Kind::Reply,
            _ if entry.is_all_instructions() => Kind::Instruction,
            _ => Kind::Said,
        };
        entry
    }

    fn is_all_instructions(&self) -> bool {
        let pieces = self.pieces();
        !pieces.is_empty() && pieces.into_iter().all(|piece| text_json(piece).is_some_and(is_instruction))
    }

    /// What it says: strings, text parts, images and whatever else. An entry with no content is its own piece.
    pub(crate) fn pieces(&self) -> Vec<&'a str> {
        let fields = &self.fields;
        match ["content", "output"].map(|name| fields.raw(name)).into_iter().find(|json| !json.is_empty()) {
            _ if self.is_block && self.kind != Kind::Result => vec![self.json],
            Some(content) => pieces(content),
            None if fields.has("role") || self.is_block => Vec::new(),
            None => vec![self.json],
        }
    }

    pub(crate) fn text(&self) -> String {
        if self.fields.raw("type") == r#""reasoning""# {
            return String::new();
        }
        Vec::from_iter(self.pieces().into_iter().filter_map(text_json).map(json::text)).join("\n")
    }

    /// The call that a result answers.
    pub(crate) fn call_id(&self) -> String {
        let ids = ["tool_use_id", "tool_call_id", "call_id"].map(|name| self.fields.raw(name));
        json::text(ids.into_iter().find(|id| !id.is_empty()).unwrap_or_default())
    }

    /// The calls in a part of a reply. Those that the provider runs itself are left out.
    pub(crate) fn calls(&self) -> Vec<Call> {
        let fields = &self.fields;
        if self.is_block {
            let call = || Call::new(fields.text("id"), fields, fields.raw("input"));
            return Vec::from_iter((fields.text("type") == "tool_use").then(call));
        }
        if fields.has("call_id") && fields.text("execution") != "server" {
            return vec![Call::of_item(fields.text("call_id"), fields)];
        }
        let calls = fields.list("tool_calls").into_iter().map(Object::parse);
        calls.map(|call| Call::of_item(call.text("id"), &function_of(&call))).collect()
    }
}

/// The part of a Chat call that has its name and arguments.
pub(crate) fn function_of<'a>(call: &Object<'a>) -> Object<'a> {
    call.object(if call.has("custom") { "custom" } else { "function" })
}

/// The name that a session knows a call by. Only a function of our own can have the name of a built-in tool.
pub(crate) fn tool_name(call: &Object<'_>) -> String {
    match (call.text("namespace").as_str(), call.text("name")) {
        (_, name) if name.is_empty() => call.text("type"),
        ("" | "functions", name) => name,
        (namespace, name) => format!("{namespace}.{name}"),
    }
}

impl Call {
    fn of_item(id: String, fields: &Object<'_>) -> Self {
        let arguments = ["arguments", "input", "action", "operation"].map(|name| fields.raw(name));
        Self::new(id, fields, arguments.into_iter().find(|json| !json.is_empty()).unwrap_or_default())
    }

    fn new(id: String, fields: &Object<'_>, arguments: &str) -> Self {
        let arguments = if json::is_string(arguments) { json::text(arguments) } else { arguments.to_owned() };
        Self { id, name: tool_name(fields), arguments }
    }
}
