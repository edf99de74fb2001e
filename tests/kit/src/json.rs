//! Checked access to a request's JSON.

use serde_json::Value;

/// The error is the rule that a malformed request breaks.
pub(crate) type Checked<T = ()> = Result<T, String>;

pub(crate) fn string<'a>(value: &'a Value, field: &str) -> Checked<&'a str> {
    value[field].as_str().ok_or_else(|| format!("`{field}` is not a string in {value}"))
}

/// An array that may be left out.
pub(crate) fn list(value: &Value) -> Checked<&[Value]> {
    require!(value.is_array() || value.is_null(), "{value} is not an array");
    Ok(value.as_array().map_or(&[], Vec::as_slice))
}

pub(crate) fn only_fields(value: &Value, known: &str) -> Checked {
    for field in value.as_object().ok_or("not an object")?.keys() {
        require!(known.split(' ').any(|name| name == field), "the unknown field `{field}`");
    }
    Ok(())
}

pub(crate) fn check_name(name: &str, longest: usize) -> Checked<&str> {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    require!(is_plain && (1..=longest).contains(&name.len()), "the bad name or id `{name}`");
    Ok(name)
}

/// The pieces in which a text is streamed.
pub(crate) fn words(text: &Value) -> impl Iterator<Item = &str> {
    text.as_str().unwrap_or_default().split_inclusive(' ')
}
