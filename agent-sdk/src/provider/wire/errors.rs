//! Sorts servers' errors into overflow, stale block, transient and fatal.

use serde_json::Value;

use super::json;
use super::wordings::{OVERFLOW, STALE_BLOCK};
use crate::model::ProviderError;
use crate::text::redact::redact;
use crate::text::tokens::head;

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
    // Gemini puts its error in a list.
    let json = json.get(0).unwrap_or(&json);
    let error = json.get("error").unwrap_or(json);
    let text = &text_of(error).unwrap_or_else(|| body.to_owned());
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

    let text = &text_of(error).unwrap_or_else(|| error.to_string());
    Err(sort(status, error, text)(format!("the server broke off: {}", excerpt(text))))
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
    } else if matches!(status, 500 | 502) && !is_rate_limit {
        // A local server that runs out of memory, or has no projector for an image, answers so.
        |message| doubted(ProviderError::transient(message))
    } else if may_pass {
        ProviderError::transient
    } else if names_a_block {
        ProviderError::stale_block
    } else if matches!(status, 400 | 403 | 413 | 422) {
        ProviderError::refused
    } else if status >= 400 {
        // OpenRouter answers 404 when none of a model's providers takes images.
        |message| doubted(ProviderError::fatal(message))
    } else {
        ProviderError::fatal
    }
}

fn doubted(mut error: ProviderError) -> ProviderError {
    error.may_hide_a_refusal = true;
    error
}

/// An error's message, followed by its cause. OpenRouter says only "Provider returned error", and quotes
/// the provider's own answer apart from that.
fn text_of(error: &Value) -> Option<String> {
    let message = error["message"].as_str().or(error.as_str())?;
    let raw = json::arguments(&error["metadata"]["raw"]);
    if raw.is_empty() {
        return Some(message.to_owned());
    }
    let answer = json::parse(&raw);
    let cause = answer.get("error").unwrap_or(&answer);
    Some(match cause["message"].as_str() {
        Some(text) => format!("{message}: {text} ({})", codes(cause).trim()),
        None => format!("{message}: {raw}"),
    })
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
