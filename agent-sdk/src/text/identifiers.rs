//! The paths, symbols, URLs and ids in a conversation: what a compaction can be seen to lose.

/// Shorter words are mostly abbreviations, and longer ones data.
const LENGTHS: std::ops::RangeInclusive<usize> = 4..=200;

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
