//! A file as its records: the lines of JSON Lines, the elements of an array, or else the one document.

use serde_json::{Deserializer, Value};

/// What was not valid JSON.
#[derive(Default)]
pub(super) struct ParseErrors {
    pub(super) records: usize,
    /// What is wrong and where, if the file does not even begin with a valid record.
    pub(super) first_error: Option<String>,
}

/// Parses one record at a time, and goes on after a broken one.
pub(super) fn for_each(text: &str, mut take: impl FnMut(&Value)) -> ParseErrors {
    let mut errors = ParseErrors::default();
    let mut start = 0;
    loop {
        let mut stream = Deserializer::from_str(&text[start..]).into_iter::<Value>();
        let Some(parsed) = stream.next() else { return errors };
        let end = start + stream.byte_offset();
        start = match parsed {
            Ok(Value::Array(elements)) if start == 0 && text[end..].trim_start().is_empty() => {
                elements.into_iter().for_each(|element| take(&element));
                end
            }
            Ok(record @ (Value::Array(_) | Value::Object(_))) => {
                take(&record);
                end
            }
            broken => {
                errors.records += 1;
                if let (Err(error), 0) = (broken, start) {
                    errors.first_error = Some(error.to_string());
                }
                next_record(text, start)
            }
        };
    }
}

/// Where the record after the broken one at `start` begins. Lines that are indented further are the
/// broken one's own, and must not be taken for records.
fn next_record(text: &str, start: usize) -> usize {
    let broken = text.len() - text[start..].trim_start().len();
    let indent = broken - text[..broken].trim_end_matches([' ', '\t']).len();
    let mut line_starts = text[broken..].match_indices(['\n', '\r']).map(|(at, _)| broken + at + 1);
    let opens_record = |&line: &usize| {
        let unindented = text[line..].trim_start_matches([' ', '\t']);
        unindented.starts_with(['{', '[']) && text.len() - unindented.len() - line <= indent
    };
    line_starts.find(opens_record).unwrap_or(text.len())
}
