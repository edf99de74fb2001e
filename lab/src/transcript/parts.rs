//! Messages whose calls and results are parts, in the forms that the SDK does not speak: those of Vercel's AI SDK,
//! Bedrock's Converse, Gemini's API and opencode.

use serde_json::Value;
use transom_sdk::{Item, Part, Role};

use super::tools::{call, image, response, result};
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

const BEDROCK_BLOCKS: [&str; 5] = ["image", "document", "video", "reasoningContent", "cachePoint"];

/// What one part is.
enum Read {
    Said(Part),
    /// Calls and results.
    Tool(Vec<Item>),
    Nothing,
}

/// Whether this module must read the message.
pub(super) fn has_parts(message: &Value) -> bool {
    let is_foreign = |part: &Value| {
        let is_bedrocks =
            part.get("type").is_none() && BEDROCK_BLOCKS.iter().any(|key| part.get(key).is_some());
        is_bedrocks || part["image"].is_string() || tool_items(part).is_some()
    };
    let has_only_parts = message["parts"].is_array() && message.get("content").is_none();
    has_only_parts || !list(&message["parts"]).is_empty() || list(&message["content"]).iter().any(is_foreign)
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
    let parts = message.get("parts").filter(|parts| !list(parts).is_empty()).unwrap_or(&message["content"]);
    // opencode marks what it says in the user's name.
    let is_context = !list(parts).is_empty() && list(parts).iter().all(|part| part["synthetic"] == true);
    let role =
        role(message).map(|role| if role == Role::User && is_context { Role::System } else { role })?;
    let (items, unread) = read_all(role, parts);
    Some((items, unread + list(&message["tool_calls"]).len()))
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
    if part.is_null()
        || part["thought"] == true
        || part["ignored"] == true
        || BOOKKEEPING.iter().any(is_bookkeeping)
    {
        return Some(Read::Nothing);
    }
    if let Some(items) = tool_items(part) {
        return Some(Read::Tool(items));
    }
    let Some(said) = part.as_str().or(part["text"].as_str()) else { return image(part).map(Read::Said) };
    Some(if said.is_empty() { Read::Nothing } else { Read::Said(Part::Text(said.to_owned())) })
}

fn tool_items(part: &Value) -> Option<Vec<Item>> {
    if let Some(used) = part.get("toolUse") {
        return Some(vec![call(&used["toolUseId"], text(&used["name"]), &used["input"])]);
    }
    if let Some(given) = part.get("toolResult") {
        return Some(vec![result(&given["toolUseId"], "", &[&given["content"]], given["status"] == "error")]);
    }
    if let Some(called) = part.get("functionCall") {
        return Some(vec![call(&called["id"], text(&called["name"]), &called["args"])]);
    }
    if let Some(given) = part.get("functionResponse") {
        let is_error = !given["response"]["error"].is_null();
        return Some(vec![result(
            &given["id"],
            text(&given["name"]),
            &[response(given), &given["parts"]],
            is_error,
        )]);
    }
    let either = |holder: &Value, one: &str, other: &str| holder.get(one).unwrap_or(&holder[other]).clone();
    let (id, name) = (&part["toolCallId"], text(&part["toolName"]));
    match text(&part["type"]) {
        "tool-call" => Some(vec![call(id, name, &either(part, "input", "args"))]),
        "tool-result" => {
            let is_error = part["isError"] == true || text(&part["output"]["type"]).starts_with("error");
            let output = either(part, "output", "result");
            let typed = output.get("value").filter(|_| output["type"].is_string());
            Some(vec![result(id, name, &[typed.unwrap_or(&output)], is_error)])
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
    let given = failure
        .or(state.get(output))
        .map(|given| result(id, name, &[given, &state["attachments"]], failure.is_some()));
    [call(id, name, &state[input])].into_iter().chain(given).collect()
}
