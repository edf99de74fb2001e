//! Calls, results and images, from JSON of any tool's own shape.

use serde_json::Value;
use transom_sdk::{Item, Part, ToolCall, ToolOutput};

pub(super) fn call(id: &Value, name: &str, arguments: &Value) -> Item {
    let arguments = if arguments.is_null() { "{}".to_owned() } else { plain(arguments) };
    Item::tool_call(ToolCall::new(plain(id), name, arguments))
}

/// `outputs` are the pieces of one result. Each is a list of parts, or else stands as it is.
pub(super) fn result(id: &Value, name: &str, outputs: &[&Value], is_error: bool) -> Item {
    let parts = |output: &&Value| match output.as_array() {
        Some(list) if list.iter().any(|piece| part(piece).is_some()) => {
            list.iter().map(|piece| part(piece).unwrap_or_else(|| Part::Text(plain(piece)))).collect()
        }
        _ if output.is_null() => Vec::new(),
        _ => vec![Part::Text(plain(output))],
    };
    let output = ToolOutput::from(Vec::from_iter(outputs.iter().flat_map(parts)));
    let is_text = output.parts().iter().all(|part| matches!(part, Part::Text(_)));
    Item::tool_output(
        plain(id),
        name,
        if is_error && is_text { ToolOutput::error(output.text()) } else { output },
    )
}

/// A tool's own record may have a field named `text`, so a part is known by having no other.
fn part(piece: &Value) -> Option<Part> {
    let is_only =
        |key: &str| piece["type"] == key || piece.as_object().is_some_and(|fields| fields.len() == 1);
    let content = ["text", "json"].into_iter().filter(|key| is_only(key)).find_map(|key| piece.get(key));
    let content = content.or_else(|| Some(response(piece.get("functionResponse")?)));
    content.map(|content| Part::Text(plain(content))).or_else(|| image(piece))
}

/// What Gemini's `functionResponse` says: its one field, or else all of them.
pub(super) fn response(function_response: &Value) -> &Value {
    let response = &function_response["response"];
    let is_alone = response.as_object().is_some_and(|fields| fields.len() == 1);
    response.get("output").or(response.get("error")).filter(|_| is_alone).unwrap_or(response)
}

pub(super) fn image(part: &Value) -> Option<Part> {
    let encoded = |kind: &str, data: &str| Part::Image(format!("data:{kind};base64,{data}"));
    if let Some(bytes) = part["image"]["source"]["bytes"].as_str() {
        return Some(encoded(&format!("image/{}", part["image"]["format"].as_str()?), bytes));
    }
    let holder = part.get("inlineData").unwrap_or(part);
    let field = |keys: &[&str]| keys.iter().find_map(|key| holder[key].as_str());
    let kind =
        field(&["mimeType", "mediaType", "mime"]).or((part["type"] == "image").then_some("image/png"))?;
    let data = field(&["image", "data", "url"])
        .filter(|data| kind.starts_with("image/") && !data.starts_with("attachment:"))?;
    Some(if data.contains(':') { Part::Image(data.to_owned()) } else { encoded(kind, data) })
}

/// A string without its quotes, nothing for null, and else JSON.
fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
