//! JavaScript agents cut text between the halves of an emoji, and write an escape that no Rust string
//! can hold.

use std::borrow::Cow;

const REPLACEMENT: &str = r"\ufffd";
const ESCAPE_LENGTH: usize = REPLACEMENT.len();

/// Replaces each lone surrogate in `json`, and counts them.
pub(crate) fn mend(json: &str) -> (Cow<'_, str>, usize) {
    let (mut mended, mut count) = (Cow::Borrowed(json), 0);
    let mut position = 0;
    while let Some(found) = json[position..].find('\\') {
        let escape = position + found;
        let end = escape + ESCAPE_LENGTH;
        position = match code_unit(json, escape) {
            Some(0xD800..=0xDBFF) if matches!(code_unit(json, end), Some(0xDC00..=0xDFFF)) => {
                end + ESCAPE_LENGTH
            }
            Some(0xD800..=0xDFFF) => {
                mended.to_mut().replace_range(escape..end, REPLACEMENT);
                count += 1;
                end
            }
            _ if json[escape..].starts_with(r"\\") => escape + 2,
            _ => escape + 1,
        };
    }
    (mended, count)
}

fn code_unit(json: &str, escape: usize) -> Option<u16> {
    let digits = json.get(escape..escape + ESCAPE_LENGTH)?.strip_prefix(r"\u")?;
    u16::from_str_radix(digits, 16).ok()
}
