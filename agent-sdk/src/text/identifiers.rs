//! The paths, symbols, URLs and ids in a conversation: what a compaction can be seen to lose.

/// Shorter words are mostly abbreviations, and longer ones data.
const LENGTHS: std::ops::RangeInclusive<usize> = 4..=200;

pub(crate) fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    let mut end = 0;
    // A word is ASCII, so it begins and ends between characters.
    let words = std::iter::from_fn(move || {
        let start = end + text.as_bytes()[end..].iter().position(is_of_a_word)?;
        end = start + text.as_bytes()[start..].iter().take_while(|byte| is_of_a_word(byte)).count();
        text.get(start..end)
    });
    words
        .filter(|word| word.len() >= *LENGTHS.start() && !is_plain(word))
        .map(without_punctuation)
        .filter(|word| LENGTHS.contains(&word.len()) && is_identifier(word.as_bytes()))
}

/// A table, since this is asked of every byte of a conversation.
const IS_OF_A_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0_u8);
    while byte.is_ascii() {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'/' | b':');
        byte += 1;
    }
    table
};

fn is_of_a_word(byte: &u8) -> bool {
    IS_OF_A_WORD[usize::from(*byte)]
}

/// Most words are, and this is quicker to tell than that they are no identifiers.
fn is_plain(word: &str) -> bool {
    word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase()) && word.starts_with(char::is_alphabetic)
}

fn without_punctuation(word: &str) -> &str {
    let word = word.trim_end_matches(['-', '.', '/', ':']).trim_start_matches(['-', ':']);
    // Looking for a string has a cost for each word, and few words begin with a dot.
    if word.starts_with('.') { word.trim_start_matches("...").trim_start_matches("./") } else { word }
}

fn is_identifier(word: &[u8]) -> bool {
    let (mut letters, mut digits, mut slashes, mut is_joined, mut last) = (0, 0, 0, false, b' ');
    for &byte in word {
        letters += usize::from(byte.is_ascii_alphabetic());
        digits += usize::from(byte.is_ascii_digit());
        slashes += usize::from(byte == b'/');
        is_joined |= matches!(
            (last, byte),
            (_, b'_') | (b'a'..=b'z', b'A'..=b'Z') | (b'.', b'a'..=b'z' | b'A'..=b'Z') | (b':', b':')
        );
        last = byte;
    }
    if letters < 3 { letters > 0 && digits >= 3 } else { digits >= 2 || slashes >= 2 || is_joined }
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
