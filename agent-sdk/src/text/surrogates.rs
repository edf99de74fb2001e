//! Repairs JSON whose escapes no Rust string can hold.

use std::borrow::Cow;

const REPLACEMENT: &str = r"\ufffd";
const ESCAPE_LENGTH: usize = REPLACEMENT.len();

/// Replaces each escape of a lone UTF-16 surrogate in `json` with that of U+FFFD, and counts them.
///
/// A program that counts in UTF-16 writes one when it cuts an emoji in half, and `serde_json` refuses it.
pub fn repair_surrogates(json: &str) -> (Cow<'_, str>, usize) {
    let (mut repaired, mut count) = (Cow::Borrowed(json), 0);
    let mut position = 0;
    while let Some(found) = json[position..].find('\\') {
        let escape = position + found;
        let end = escape + ESCAPE_LENGTH;
        position = match code_unit(json, escape) {
            Some(0xD800..=0xDBFF) if matches!(code_unit(json, end), Some(0xDC00..=0xDFFF)) => {
                end + ESCAPE_LENGTH
            }
            Some(0xD800..=0xDFFF) => {
                repaired.to_mut().replace_range(escape..end, REPLACEMENT);
                count += 1;
                end
            }
            _ if json[escape..].starts_with(r"\\") => escape + 2,
            _ => escape + 1,
        };
    }
    (repaired, count)
}

fn code_unit(json: &str, escape: usize) -> Option<u16> {
    let digits = json.get(escape..escape + ESCAPE_LENGTH)?.strip_prefix(r"\u")?;
    u16::from_str_radix(digits, 16).ok()
}
