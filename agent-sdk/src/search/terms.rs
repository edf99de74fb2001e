//! From text to tokens, and from a token to the terms that it is indexed under.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::language::{is_stop_word, stem};

/// A longer token is data, such as base64, and only its start is indexed.
const LONGEST_TERM_BYTES: usize = 256;
/// From this length a word is also indexed whole, so that a fragment of its ending finds it.
const LONG_WORD: usize = 7;
/// These join words, and at a token's end are only punctuation. An underscore is always part of a name.
const JOINERS: [char; 4] = ['-', '.', '/', ':'];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Class {
    /// Letters and digits, and the marks that join them into names and paths.
    Spaced,
    /// A script that is written without spaces, or joins its particles to its words.
    Unspaced,
    Separator,
}

#[inline]
fn class(character: char) -> Class {
    match character {
        'a'..='z' | 'A'..='Z' | '0'..='9' | '_' | '-' | '.' | '/' | ':' => Class::Spaced,
        _ if character.is_ascii() => Class::Separator,
        _ => class_beyond_ascii(character),
    }
}

fn class_beyond_ascii(character: char) -> Class {
    match character {
        '\u{0E00}'..='\u{0EFF}' // Thai and Lao
        | '\u{1100}'..='\u{11FF}' | '\u{AC00}'..='\u{D7AF}' // Hangul
        | '\u{3040}'..='\u{30FA}' | '\u{30FC}' | '\u{FF66}'..='\u{FF9F}' // Kana
        | '\u{3400}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{323AF}' // Han
        | '\u{2600}'..='\u{27BF}' | '\u{1F300}'..='\u{1FAFF}' => Class::Unspaced, // Emoji
        _ if character.is_alphanumeric() || is_combining_mark(character) => Class::Spaced,
        _ => Class::Separator,
    }
}

/// A word, a name such as `src/parse_header.rs`, or a run of an unspaced script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Token<'a>(pub &'a str);

pub(super) fn tokens(mut text: &str) -> impl Iterator<Item = Token<'_>> {
    let runs = std::iter::from_fn(move || {
        text = text.trim_start_matches(|character| class(character) == Class::Separator);
        let kind = class(text.chars().next()?);
        let run;
        (run, text) = text.split_at(text.find(|character| class(character) != kind).unwrap_or(text.len()));
        Some(run)
    });
    runs.map(|run| run.trim_end_matches(JOINERS)).filter(|run| !run.is_empty()).map(Token)
}

impl<'a> Token<'a> {
    pub(super) fn is_unspaced(self) -> bool {
        self.0.chars().next().is_some_and(|first| class(first) == Class::Unspaced)
    }

    /// Whether it is a name: several words joined, letters with digits, or such as `.env` and `--force`.
    pub(super) fn is_literal(self) -> bool {
        if ["e.g", "i.e"].iter().any(|abbreviation| self.0.eq_ignore_ascii_case(abbreviation)) {
            return false;
        }
        let has = |test: fn(char) -> bool| self.0.contains(test);
        self.0.starts_with(JOINERS)
            || has(|c| c == '_')
            || self.words().nth(1).is_some()
            || (has(char::is_alphabetic) && has(|c| c.is_ascii_digit()))
    }

    /// The token whole, as a term.
    pub(super) fn literal(self) -> String {
        fold(self.0.trim_start_matches(JOINERS))
    }

    /// `HTTPServer.read_line` is `HTTP`, `Server`, `read` and `line`.
    pub(super) fn words(self) -> impl Iterator<Item = &'a str> {
        self.0.split(['_', '-', '.', '/', ':']).flat_map(|mut rest| {
            std::iter::from_fn(move || {
                let word;
                (word, rest) = rest.split_at(next_hump(rest));
                Some(word).filter(|word| !word.is_empty())
            })
        })
    }

    /// Its characters, and each pair of neighbours, for a run of an unspaced script.
    pub(super) fn characters_and_pairs(self) -> (Vec<String>, Vec<String>) {
        let characters: Vec<char> = self.0.nfkc().collect();
        let pairs = characters.windows(2).map(String::from_iter).collect();
        (characters.iter().map(char::to_string).collect(), pairs)
    }

    /// Every term that it is indexed under, and how many words it adds to its document's length.
    pub(super) fn terms(self) -> (Vec<String>, usize) {
        if self.is_unspaced() {
            let (characters, pairs) = self.characters_and_pairs();
            let length = characters.len().div_ceil(2);
            return ([characters, pairs].concat(), length);
        }
        let mut terms: Vec<String> = self.words().filter_map(word_term).collect();
        let (length, literal) = (terms.len(), self.literal());
        let is_kept_whole = self.is_literal() || (literal.len() >= LONG_WORD && length > 0);
        if is_kept_whole && !terms.contains(&literal) {
            terms.push(literal);
        }
        (terms, length)
    }
}

/// A word's stem, unless it is a stop word.
pub(super) fn word_term(word: &str) -> Option<String> {
    let word = fold(word);
    (!word.is_empty() && !is_stop_word(&word)).then(|| stem(&word))
}

/// Lower case, without accents, and with one form for full-width and ordinary characters.
fn fold(text: &str) -> String {
    let text = &text[..text.floor_char_boundary(LONGEST_TERM_BYTES)];
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let is_accent = |character: &char| ('\u{0300}'..='\u{036F}').contains(character);
    text.nfkd().filter(|character| !is_accent(character)).flat_map(char::to_lowercase).collect()
}

/// Where the second word of a camel-case name begins, or else the name's end.
fn next_hump(name: &str) -> usize {
    let bytes = name.as_bytes();
    let is_lower = |index: usize| bytes.get(index).is_some_and(u8::is_ascii_lowercase);
    // The `s` of `URLs` is no word.
    let begins_word = |index: usize| is_lower(index - 1) || (is_lower(index + 1) && is_lower(index + 2));
    (1..bytes.len())
        .find(|&index| bytes[index].is_ascii_uppercase() && begins_word(index))
        .unwrap_or(bytes.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(text: &str) -> Vec<String> {
        tokens(text).flat_map(|token| token.terms().0).collect()
    }

    #[test]
    fn a_name_is_indexed_whole_and_by_its_words() {
        assert_eq!(
            terms("the HTTPServer.read_lines."),
            ["http", "server", "read", "line", "httpserver.read_lines"]
        );
    }

    #[test]
    fn forms_of_a_word_meet() {
        assert_eq!(terms("Ran runs Café cafe\u{301} ＡＰＩ"), ["run", "run", "cafe", "cafe", "api"]);
    }

    #[test]
    fn unspaced_text_is_indexed_by_characters_and_pairs() {
        assert_eq!(terms("数据库v2"), ["数", "据", "库", "数据", "据库", "v2"]);
    }
}
