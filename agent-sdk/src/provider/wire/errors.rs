//! Sorts servers' errors into overflow, stale block, transient and fatal.

use serde_json::Value;

use super::json;
use crate::item::Item;
use crate::model::ProviderError;
use crate::request::StopReason;
use crate::text::redact::redact;
use crate::text::tokens::head;

/// Each server's way of saying "too long", in its code or its message.
const OVERFLOW: [&str; 14] = [
    "context_length_exceeded",              // OpenAI
    "exceeds the context window",           // OpenAI, through gateways that drop the code
    "prompt is too long",                   // Anthropic
    "exceed context limit",                 // Anthropic's older models
    "model_context_window_exceeded",        // Anthropic's stop reason, as gateways report it
    "input is too long",                    // Bedrock
    "exceeds the maximum number of tokens", // Gemini
    "maximum context length",               // vLLM, OpenRouter
    "longer than the maximum model length", // vLLM
    "exceed_context_size_error",            // llama.cpp
    "exceeds the available context",        // llama.cpp
    "context size has been exceeded",       // llama.cpp, while it writes
    "longer than the context length",       // Ollama
    "exceeds the context length",           // Ollama
];
/// A provider's refusal of one of its own blocks has all the words of one of these.
const STALE_BLOCK: [&[&str]; 9] = [
    &["invalid_encrypted_content"],
    &["encrypted content", "could not be"],
    &["reasoning", "provided without its required"],
    &["items are not persisted"],
    &["thinking", "signature"],
    &["thinking", "block", "cannot be modified"],
    &["thinking", "block", "bound to"],
    &["redacted_thinking", "invalid"],
    &["compaction", "block"],
];
/// Error codes for limits that waiting will not lift.
const OUT_OF_CREDIT: [&str; 3] = ["insufficient_quota", "spend_limit_reached", "billing_hard_limit_reached"];
/// The HTTP status for an error that arrives after a 200, by a word in its type or code.
const STATUSES: [(&str, u16); 9] = [
    ("rate_limit", 429),
    ("overloaded", 529),
    ("authentication", 401),
    ("billing", 402),
    ("permission", 403),
    ("not_found", 404),
    ("too_large", 413),
    ("invalid", 400),
    ("policy", 400),
];
/// An error page can be long, and its start says enough.
const LONGEST_MESSAGE_TOKENS: u64 = 100;

pub(super) fn from_response(status: u16, body: &str) -> ProviderError {
    let json = json::parse(body);
    let error = json.get("error").unwrap_or(&json);
    let text = text_of(error).unwrap_or(body);
    let cure = if status == 404 { "; check the model's name, and that the base URL ends in /v1" } else { "" };
    sort(status, error, text)(format!("HTTP {status}: {}{cure}", excerpt(text)))
}

/// Fails if the body of a 200, or an event of its stream, is an error.
pub(super) fn after_success(json: &Value) -> Result<(), ProviderError> {
    let error = match &json["error"] {
        Value::Null if json["type"] == "error" || json["object"] == "error" => json,
        Value::Null => return Ok(()),
        nested => nested,
    };
    let codes = codes(error);
    let numeric = error["code"].as_u64().and_then(|code| u16::try_from(code).ok());
    let named = || STATUSES.iter().find(|(word, _)| codes.contains(word)).map(|(_, status)| *status);
    let status = numeric.or_else(named).unwrap_or(500);

    let whole = error.to_string();
    let text = text_of(error).unwrap_or(&whole);
    Err(sort(status, error, text)(format!("the server broke off: {}", excerpt(text))))
}

/// The stop reason when the window ran out while the model wrote `items`. If it wrote nothing, the prompt was
/// too long.
pub(super) fn out_of_window(items: &[Item]) -> Result<StopReason, ProviderError> {
    if items.iter().all(|item| item.opaque_kind().is_some()) {
        return Err(ProviderError::overflow("the prompt left no room in the model's window for a reply"));
    }
    Ok(StopReason::Length)
}

fn sort(status: u16, error: &Value, text: &str) -> fn(String) -> ProviderError {
    let codes = codes(error);
    let said = format!("{codes} {}", text.to_lowercase());
    let says = |phrase: &&str| said.contains(phrase);
    let is_rate_limit = status == 429 || codes.contains("rate_limit");
    let may_pass = matches!(status, 408 | 409 | 429 | 500..);
    let names_a_block = json::text(&error["details"]["error_code"]).starts_with("compaction_")
        || STALE_BLOCK.iter().any(|words| words.iter().all(says));

    if OUT_OF_CREDIT.iter().any(says) || matches!(status, 401 | 402) {
        |message| ProviderError::fatal(message).for_every_request()
    } else if OVERFLOW.iter().any(says) && !is_rate_limit {
        ProviderError::overflow
    } else if may_pass {
        ProviderError::transient
    } else if names_a_block {
        ProviderError::stale_block
    } else if matches!(status, 400 | 403 | 413 | 422) {
        ProviderError::refused
    } else {
        ProviderError::fatal
    }
}

fn text_of(error: &Value) -> Option<&str> {
    error["message"].as_str().or(error.as_str())
}

fn codes(error: &Value) -> String {
    [&error["code"], &error["type"], &error["details"]["error_code"]].map(json::text).join(" ").to_lowercase()
}

/// Shortens a message. It cuts between words, since half of a key could no longer be found and redacted.
fn excerpt(text: &str) -> String {
    let text = redact(text.trim());
    let start = head(&text, LONGEST_MESSAGE_TOKENS);
    if start.len() == text.len() {
        return start.to_owned();
    }
    let is_of_a_word = |character: char| character.is_ascii_alphanumeric() || "-_.+/=".contains(character);
    format!("{}…", start.trim_end_matches(is_of_a_word))
}
