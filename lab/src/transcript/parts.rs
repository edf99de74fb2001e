//! Messages whose calls and results are parts, in the forms that the SDK does not speak: those of Vercel's AI SDK,
//! Bedrock's Converse, Gemini's API and opencode.

use serde_json::Value;
use transom_sdk::{Item, Part, Role, ToolCall, ToolOutput};

use super::{list, text};

/// Parts that hold no conversation: thinking that cannot be sent again, and an agent's own marks.
const BOOKKEEPING: [&str; 12] = [
    "reasoning",
    "reasoningContent",
    "redacted-reasoning",
    "cachePoint",
    "step-start",
    "step-finish",
    "snapshot",
    "patch",
    "compaction",
    "agent",
    "retry",
    "source-url",
];

/// What one part is.
enum Read {
    Said(Part),
    /// Calls and results.
    Tool(Vec<Item>),
    Nothing,
}

/// Whether this module must read the message.
pub(super) fn has_parts(message: &Value) -> bool {
    message["parts"].is_array() || list(&message["content"]).iter().any(|part| tool_items(part).is_some())
}

pub(super) fn role(message: &Value) -> Option<Role> {
    let name = message["role"].as_str().or(message["info"]["role"].as_str())?;
    match name.to_lowercase().as_str() {
        "user" | "tool" | "function" => Some(Role::User),
        "assistant" | "model" => Some(Role::Assistant),
        "system" | "developer" => Some(Role::System),
        _ => None,
    }
}

/// The message's items, and how many of its parts were not understood.
pub(super) fn items(message: &Value) -> Option<(Vec<Item>, usize)> {
    // The summary of opencode's own compaction repeats what came before.
    if message["info"]["summary"] == true {
        return Some((Vec::new(), 0));
    }
    let parts = if message["parts"].is_array() { &message["parts"] } else { &message["content"] };
    Some(read_all(role(message)?, parts))
}

/// `content` is a part or a list of them. Those in a row that the speaker said make one item.
pub(super) fn read_all(role: Role, content: &Value) -> (Vec<Item>, usize) {
    let (mut items, mut said, mut unread) = (Vec::new(), Vec::new(), 0);
    let end_message =
        |said: &mut Vec<Part>| (!said.is_empty()).then(|| Item::message(role, std::mem::take(said)));
    for part in content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice) {
        match read(part) {
            Some(Read::Said(part)) => said.push(part),
            Some(Read::Tool(tools)) => items.extend(end_message(&mut said).into_iter().chain(tools)),
            Some(Read::Nothing) => {}
            None => unread += 1,
        }
    }
    items.extend(end_message(&mut said));
    (items, unread)
}

fn read(part: &Value) -> Option<Read> {
    let is_bookkeeping =
        |kind: &&str| part["type"] == *kind || part.get(kind).is_some() && part.get("type").is_none();
    if part.is_null() || part["thought"] == true || BOOKKEEPING.iter().any(is_bookkeeping) {
        return Some(Read::Nothing);
    }
    if let Some(items) = tool_items(part) {
        return Some(Read::Tool(items));
    }
    let said = part.as_str().or(part["text"].as_str())?;
    Some(if said.is_empty() { Read::Nothing } else { Read::Said(Part::Text(said.to_owned())) })
}

fn tool_items(part: &Value) -> Option<Vec<Item>> {
    if let Some(used) = part.get("toolUse") {
        return Some(vec![call(&used["toolUseId"], text(&used["name"]), &used["input"])]);
    }
    if let Some(given) = part.get("toolResult") {
        return Some(vec![result(&given["toolUseId"], "", &given["content"], given["status"] == "error")]);
    }
    if let Some(called) = part.get("functionCall") {
        return Some(vec![call(&called["id"], text(&called["name"]), &called["args"])]);
    }
    if let Some(given) = part.get("functionResponse") {
        let response = &given["response"];
        let output = response.get("output").or(response.get("error")).unwrap_or(response);
        return Some(vec![result(
            &given["id"],
            text(&given["name"]),
            output,
            response.get("error").is_some(),
        )]);
    }
    let either = |holder: &Value, one: &str, other: &str| holder.get(one).unwrap_or(&holder[other]).clone();
    let (id, name) = (&part["toolCallId"], text(&part["toolName"]));
    match text(&part["type"]) {
        "tool-call" => Some(vec![call(id, name, &either(part, "input", "args"))]),
        "tool-result" => {
            let is_error = part["isError"] == true || text(&part["output"]["type"]).starts_with("error");
            Some(vec![result(
                id,
                name,
                part["output"].get("value").unwrap_or(&either(part, "output", "result")),
                is_error,
            )])
        }
        "tool" => {
            Some(round(&part["callID"], text(&part["tool"]), &part["state"], ["input", "output", "error"]))
        }
        "tool-invocation" => {
            let invoked = &part["toolInvocation"];
            Some(round(
                &invoked["toolCallId"],
                text(&invoked["toolName"]),
                invoked,
                ["args", "result", "error"],
            ))
        }
        "dynamic-tool" => Some(round(id, name, part, ["input", "output", "errorText"])),
        kind => {
            let name =
                kind.strip_prefix("tool-").filter(|_| id.is_string() && part.get("state").is_some())?;
            Some(round(id, name, part, ["input", "output", "errorText"]))
        }
    }
}

/// A call, and its result if it has one. The keys are those under which `state` holds each.
fn round(id: &Value, name: &str, state: &Value, [input, output, error]: [&str; 3]) -> Vec<Item> {
    let failure = state.get(error).filter(|error| !error.is_null());
    let given = failure.or(state.get(output)).map(|given| result(id, name, given, failure.is_some()));
    [call(id, name, &state[input])].into_iter().chain(given).collect()
}

pub(super) fn call(id: &Value, name: &str, arguments: &Value) -> Item {
    let arguments = if arguments.is_null() { "{}".to_owned() } else { plain(arguments) };
    Item::tool_call(ToolCall::new(plain(id), name, arguments))
}

/// A list of parts is read as their texts. Any other JSON is the result as it stands.
pub(super) fn result(id: &Value, name: &str, output: &Value, is_error: bool) -> Item {
    let of_part = |part: &Value| part.get("text").or(part.get("json")).map(plain);
    let texts = output.as_array().and_then(|parts| parts.iter().map(of_part).collect::<Option<Vec<_>>>());
    let output = texts.map_or_else(|| plain(output), |texts| texts.join("\n"));
    Item::tool_output(plain(id), name, if is_error { ToolOutput::error(output) } else { output.into() })
}

/// A string without its quotes, nothing for null, and else JSON.
fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
