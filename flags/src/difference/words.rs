//! Values and counts as a difference shows them: short, and with no control character.

use crate::value::Value;

const MAX_TEXT_CHARS: usize = 60;
const MAX_LINE_CHARS: usize = 400;
/// How much of what two long texts share is shown before the place where they part.
const LEAD_CHARS: usize = 20;

pub(super) fn value(value: &Value) -> String {
    match value {
        Value::String(text) => quoted(text),
        Value::Float(float) => format!("{float:?}"),
        other => other.to_string(),
    }
}

pub(super) fn value_change(old: &Value, new: &Value) -> String {
    match (old, new) {
        (Value::String(old), Value::String(new)) => text_change(old, new),
        _ => format!("{} -> {}", value(old), value(new)),
    }
}

pub(super) fn text_change(old: &str, new: &str) -> String {
    let [old_excerpt, new_excerpt] = excerpts(old, new);
    let change = format!("{old_excerpt:?} -> {new_excerpt:?}");
    let (first, length) = (shared(old.chars(), new.chars()), old.chars().count().max(new.chars().count()));
    let last = length - shared(old.chars().rev(), new.chars().rev());
    let first_shown = if first + LEAD_CHARS <= MAX_TEXT_CHARS { 0 } else { first - LEAD_CHARS };
    if last > first_shown + MAX_TEXT_CHARS {
        format!("{change}, and more as far as character {last}")
    } else {
        change
    }
}

fn shared(old: impl Iterator<Item = char>, new: impl Iterator<Item = char>) -> usize {
    old.zip(new).take_while(|(old, new)| old == new).count()
}

/// The part of each text around the place where they part.
pub(super) fn excerpts(old: &str, new: &str) -> [String; 2] {
    let shared = shared(old.chars(), new.chars());
    [old, new].map(|text| {
        if shared + LEAD_CHARS <= MAX_TEXT_CHARS {
            return excerpt(text);
        }
        let rest: String = text.chars().skip(shared - LEAD_CHARS).collect();
        excerpt(&format!("…{rest}"))
    })
}

pub(super) fn excerpt(text: &str) -> String {
    clipped(text, MAX_TEXT_CHARS)
}

pub(super) fn quoted(text: &str) -> String {
    format!("{:?}", excerpt(text))
}

pub(super) fn line(text: &str) -> String {
    clipped(text, MAX_LINE_CHARS)
}

fn clipped(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// `1 user`, `2 users`.
pub(super) fn counted(count: usize, noun: &str) -> String {
    let ending = if count == 1 { "" } else { "s" };
    format!("{count} {noun}{ending}")
}
