//! The paths, symbols, URLs and ids in a conversation: what a compaction can be seen to lose.

use std::borrow::Cow;

use serde_json::Value;

use crate::item::Item;

/// Shorter words are mostly abbreviations, and longer ones data.
const LENGTHS: std::ops::RangeInclusive<usize> = 4..=200;

impl Item {
    /// The paths, symbols, URLs and ids in its text, in order and with repeats. These are what
    /// `identifiers_lost` counts.
    #[doc(hidden)]
    pub fn identifiers(&self) -> Vec<String> {
        identifiers(&readable(self)).map(str::to_owned).collect()
    }
}

/// An item's text as a person would read it: a call's arguments without their JSON keys and escapes.
pub(crate) fn readable(item: &Item) -> Cow<'_, str> {
    let arguments = item.as_tool_call().and_then(|call| unescaped(call.arguments(), false));
    arguments.map_or_else(|| item.text(), Cow::Owned)
}

/// The same with a call's name and keys, and with escaped characters in a JSON result spelled out.
pub(crate) fn searchable(item: &Item) -> Cow<'_, str> {
    let text = item.text();
    match item.as_tool_call() {
        Some(call) => {
            format!("{}\n{}", call.name(), unescaped(&text, true).as_deref().unwrap_or(&text)).into()
        }
        None if item.tool_name().is_some() && text.contains("\\u") => {
            unescaped(&text, true).map_or(text, Cow::Owned)
        }
        None => text,
    }
}

/// The values in `json`, one to a line.
fn unescaped(json: &str, with_keys: bool) -> Option<String> {
    let mut text = String::new();
    push_values(&serde_json::from_str(json).ok()?, with_keys, &mut text);
    Some(text)
}

fn push_values(json: &Value, with_keys: bool, text: &mut String) {
    match json {
        Value::Array(values) => values.iter().for_each(|value| push_values(value, with_keys, text)),
        Value::Object(fields) => {
            for (key, value) in fields {
                if with_keys {
                    text.extend([key, ": "]);
                }
                push_values(value, with_keys, text);
            }
        }
        Value::String(value) => text.extend([value, "\n"]),
        other => text.extend([&other.to_string(), "\n"]),
    }
}

pub(crate) fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '-' | '.' | '/' | ':'))
        .map(|word| word.trim_end_matches(['-', '.', '/', ':']).trim_start_matches(['-', ':']))
        .map(|word| word.trim_start_matches("...").trim_start_matches("./"))
        .filter(|word| LENGTHS.contains(&word.len()) && is_identifier(word.as_bytes()))
}

fn is_identifier(word: &[u8]) -> bool {
    let count = |test: fn(&u8) -> bool| word.iter().filter(|byte| test(byte)).count();
    let has_pair = |test: fn(u8, u8) -> bool| word.windows(2).any(|pair| test(pair[0], pair[1]));
    let (letters, digits) = (count(u8::is_ascii_alphabetic), count(u8::is_ascii_digit));
    if letters < 3 {
        return letters > 0 && digits >= 3;
    }
    digits >= 2
        || word.contains(&b'_')
        || count(|&byte| byte == b'/') >= 2
        || has_pair(|first, second| first.is_ascii_lowercase() && second.is_ascii_uppercase())
        || has_pair(|first, second| first == b'.' && second.is_ascii_alphabetic())
        || has_pair(|first, second| first == b':' && second == b':')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_told_from_prose() {
        let text = "Fix parse_header and HttpClient in ./src/main.rs (see https://example.com/a, ticket \
                    OPS-4417, error E0502), e.g. by 2026 and/or well-known means.";

        let expected =
            ["parse_header", "HttpClient", "src/main.rs", "https://example.com/a", "OPS-4417", "E0502"];
        assert_eq!(identifiers(text).collect::<Vec<_>>(), expected);
    }
}
