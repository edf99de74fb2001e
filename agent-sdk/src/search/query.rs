//! A query, as the clues in it.

use regex::{Regex, RegexBuilder};

use super::dates::Period;
use super::terms::{Token, tokens, word_term};

const LONGEST_QUERY: usize = 1_000;
/// The most clues to use. Each costs a pass over the index, and a query's first ones say what it is about.
const MOST_CLUES: usize = 48;

/// Any text is a query: nothing in it is syntax.
#[derive(Debug)]
pub(crate) struct Query {
    /// Without quotes around it.
    pub(super) text: String,
    /// Matches the whole query, whatever its case and spacing.
    pub(super) exact: Regex,
    /// In the order of their kinds.
    pub(super) clues: Vec<Clue>,
    pub(super) periods: Vec<Period>,
    /// How many words and names it has, stop words included.
    pub(super) tokens: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Clue {
    pub kind: Kind,
    pub term: String,
    /// As it was written.
    pub typed: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// A name or a path, or a fragment of one.
    Literal,
    Word,
    /// One or two characters of an unspaced script.
    Characters,
    /// A word within a literal.
    Piece,
}

impl Query {
    /// An error is a sentence for whoever wrote the query.
    pub(crate) fn new(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.is_empty() || text.chars().count() > LONGEST_QUERY {
            return Err("A query must be 1 to 1,000 characters.".to_owned());
        }
        let unquoted =
            ['"', '\'', '`'].iter().find_map(|&quote| text.strip_prefix(quote)?.strip_suffix(quote));
        let text = unquoted.map(str::trim).filter(|inner| !inner.is_empty()).unwrap_or(text);

        let mut found: Vec<Clue> = tokens(text).flat_map(clues).collect();
        found.sort_by_key(|clue| clue.kind);
        let mut clues: Vec<Clue> = Vec::new();
        for clue in found {
            if clues.len() < MOST_CLUES && clues.iter().all(|earlier| earlier.term != clue.term) {
                clues.push(clue);
            }
        }
        let exact = pattern(text).ok_or("The query is too long. Use a few keywords.")?;
        Ok(Self {
            text: text.to_owned(),
            exact,
            clues,
            periods: Period::named_in(text),
            tokens: tokens(text).count(),
        })
    }
}

fn clues(token: Token<'_>) -> Vec<Clue> {
    let clue = |kind, term: String, typed: &str| Clue { kind, term, typed: typed.to_owned() };
    if token.is_unspaced() {
        let (characters, pairs) = token.characters_and_pairs();
        let terms = if pairs.is_empty() { characters } else { pairs };
        return terms.iter().map(|term| clue(Kind::Characters, term.clone(), term)).collect();
    }
    let kind = if token.is_literal() { Kind::Piece } else { Kind::Word };
    let words = token.words().filter_map(|word| Some(clue(kind, word_term(word)?, word)));
    token
        .is_literal()
        .then(|| clue(Kind::Literal, token.literal(), token.0))
        .into_iter()
        .chain(words)
        .collect()
}

/// Matches `text` whatever its case and spacing.
pub(super) fn pattern(text: &str) -> Option<Regex> {
    let words: Vec<String> = text.split_whitespace().map(regex::escape).collect();
    RegexBuilder::new(&words.join(r"(?-u:\s)+")).case_insensitive(true).build().ok()
}
