//! Token estimates, and cuts that respect them.
//!
//! No tokenizer matches every model, so sizes are estimated by script and then corrected by what the
//! provider reports (`window::calibration`).

/// Estimates the tokens in `text`: a quarter for an ASCII character, a half for other alphabets,
/// one and a half for Chinese, Japanese and Korean, and two for an emoji.
pub fn estimate_tokens(text: &str) -> u64 {
    let quarters = if text.is_ascii() { text.len() as u64 } else { text.bytes().map(quarters).sum() };
    quarters.div_ceil(4)
}

/// A character's weight in quarter tokens, told by its first byte in UTF-8.
const fn quarters(byte: u8) -> u64 {
    match byte {
        0x00..=0x7F => 1,
        0x80..=0xBF => 0,
        0xC0..=0xDF => 2,
        0xE0..=0xEF => 6,
        0xF0..=0xFF => 8,
    }
}

/// The longest start of `text` that is at most `tokens`.
pub(crate) fn head(text: &str, tokens: u64) -> &str {
    let mut left = tokens.saturating_mul(4);
    // Only a character's first byte has weight, so the first that does not fit is on a boundary.
    let end = text.bytes().position(|byte| !spend(&mut left, byte));
    text.get(..end.unwrap_or(text.len())).unwrap_or_default()
}

/// The longest end of `text` that is at most `tokens`.
pub(crate) fn tail(text: &str, tokens: u64) -> &str {
    let mut left = tokens.saturating_mul(4);
    let too_far = text.bytes().rposition(|byte| !spend(&mut left, byte));
    let start = too_far.map_or(0, |index| text.ceil_char_boundary(index + 1));
    text.get(start..).unwrap_or_default()
}

fn spend(left: &mut u64, byte: u8) -> bool {
    left.checked_sub(quarters(byte)).map(|rest| *left = rest).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_never_splits_a_character_or_passes_its_limit() {
        let text = "aé漢🦀".repeat(5);
        for tokens in 0..30 {
            assert!(text.starts_with(head(&text, tokens)) && estimate_tokens(head(&text, tokens)) <= tokens);
            assert!(text.ends_with(tail(&text, tokens)) && estimate_tokens(tail(&text, tokens)) <= tokens);
        }
        assert_eq!((head(&text, 3), tail(&text, 4)), ("aé漢", "é漢🦀"));
    }
}
