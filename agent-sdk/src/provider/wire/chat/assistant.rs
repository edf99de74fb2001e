//! The assistant's messages in a request, with all that the server wrote in them.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::decode::{CALL_FIELDS, FUNCTION_FIELDS, MESSAGE_FIELDS};
use crate::item::{Item, Part};
use crate::provider::wire::Dialect;
use crate::provider::wire::json::{self, Said, list};

/// Said between a tool's message and the user's, since older Mistral servers refuse the one after the other.
const BRIDGE: &str = "I have the results.";
/// The least reasoning that DeepSeek takes.
const NO_REASONING: &str = " ";
/// Google's stand-in for the signature of a call that Gemini did not make.
const NO_SIGNATURE: &str = "skip_thought_signature_validator";

#[derive(Serialize)]
pub(super) struct Assistant<'a> {
    content: Said<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<Call<'a>>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Call<'a> {
    id: &'a str,
    function: Function<'a>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    arguments: &'a str,
    #[serde(flatten)]
    others: Map<String, Value>,
}

impl<'a> Assistant<'a> {
    /// `run` is the model's items between two of anyone else's.
    pub(super) fn new(run: &'a [Item], dialect: Dialect) -> Self {
        let said: Vec<(&Item, Value)> = run
            .iter()
            .filter(|item| item.as_tool_call().is_none())
            .map(|item| (item, json::native(item)))
            .collect();
        let mut message = Self {
            content: content(&said),
            tool_calls: run.iter().filter_map(call).collect(),
            others: said.iter().flat_map(|(_, native)| json::other_fields(native, &MESSAGE_FIELDS)).collect(),
        };
        if dialect.needs_calls_alone && !message.tool_calls.is_empty() {
            message.content = Said::Text("".into());
        }
        if dialect.needs_reasoning && !message.has_reasoning() {
            message.add_stand_in_reasoning();
        }
        // Gemini signs only the first call of a reply.
        if dialect.needs_signature
            && run.iter().all(|item| item.native().is_none())
            && let Some(first) = message.tool_calls.first_mut()
        {
            let signature = json!({"google": {"thought_signature": NO_SIGNATURE}});
            first.others.insert("extra_content".to_owned(), signature);
        }
        message
    }

    /// The message that comes between the results of this one's calls and the user's next words.
    pub(super) fn bridge(&self) -> Self {
        let mut bridge =
            Self { content: Said::Text(BRIDGE.into()), tool_calls: Vec::new(), others: Map::new() };
        if self.others.contains_key("reasoning_content") {
            bridge.add_stand_in_reasoning();
        }
        bridge
    }

    /// A gateway may have its own field for the reasoning, which a stand-in would override.
    fn has_reasoning(&self) -> bool {
        self.others.keys().any(|field| field.starts_with("reasoning"))
    }

    fn add_stand_in_reasoning(&mut self) {
        self.others.insert("reasoning_content".to_owned(), NO_REASONING.into());
    }
}

/// The content of these items with their native forms: a string, unless the server wrote a list.
fn content<'a>(said: &[(&'a Item, Value)]) -> Said<'a> {
    let text_part = |part: &Part| json!({"type": "text", "text": part.as_text()});
    if said.iter().all(|(_, native)| list(&native["content"]).is_empty()) {
        return json::content(said.iter().flat_map(|&(item, _)| item.parts()), text_part);
    }
    let parts = said.iter().flat_map(|(item, native)| match list(&native["content"]) {
        [] => item.parts().iter().map(text_part).collect(),
        written => written.to_vec(),
    });
    Said::Parts(parts.collect())
}

fn call(item: &Item) -> Option<Call<'_>> {
    let (call, native) = (item.as_tool_call()?, json::native(item));
    let others = json::other_fields(&native["function"], &FUNCTION_FIELDS);
    let function = Function { name: call.name(), arguments: call.arguments(), others };
    Some(Call { id: call.id(), function, others: json::other_fields(&native, &CALL_FIELDS) })
}
