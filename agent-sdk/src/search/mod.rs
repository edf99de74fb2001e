//! Ranked search over history and notes. Pure: an [`Index`] supplies the postings.
//!
//! Words are stemmed and scored by BM25, and an item gets credit for terms in the items around it and
//! for its date. Identifiers, their fragments and unspaced scripts are matched literally.

mod dates;
mod evidence;
mod language;
mod query;
mod rank;
mod scores;
mod segment;
mod terms;

use std::borrow::Cow;

use crate::error::Result;
pub(crate) use language::english_grammar_percent;
pub(crate) use query::Query;
pub(crate) use rank::{Ranking, Scope, rank};
pub(crate) use segment::{Doc, Posting, Segment};

/// Names outnumber words many times over, and most searches can leave them unread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Terms {
    Words,
    All,
}

pub(crate) fn is_word(term: &str) -> bool {
    term.chars().all(char::is_alphabetic)
}

/// The stems of the words in `text` that could say what it is about, in order and with repeats.
pub(crate) fn topic_words(text: &str) -> impl Iterator<Item = String> {
    let words = terms::tokens(text).flat_map(|token| match token.is_unspaced() {
        true => token.characters_and_pairs().1,
        false => token.words().filter_map(terms::word_term).collect(),
    });
    words.filter(|word| is_word(word) && !language::is_common(word))
}

/// A run of documents, numbered from 0, and the terms in them.
pub(crate) trait Index {
    fn docs(&self) -> &[Doc];

    /// Visits lists that between them have the terms wanted, each after a line break.
    fn vocabulary(&self, wanted: Terms, visit: &mut dyn FnMut(&str)) -> Result<()>;

    /// A list for each term, in the order of the documents.
    fn postings(&self, terms: &[String]) -> Result<Vec<Vec<Posting>>>;

    /// The text of each of these documents, for checking an exact match.
    fn texts(&self, docs: &[usize]) -> Result<Vec<String>>;
}

/// A few texts, indexed in memory.
pub(crate) struct Texts<'a> {
    texts: Vec<Cow<'a, str>>,
    segment: Segment,
}

impl<'a> Texts<'a> {
    pub(crate) fn new(texts: Vec<Cow<'a, str>>) -> Self {
        let mut segment = Segment::default();
        texts.iter().for_each(|text| segment.add(text, Doc::default()));
        Self { texts, segment }
    }
}

impl Index for Texts<'_> {
    fn docs(&self) -> &[Doc] {
        &self.segment.docs
    }

    fn vocabulary(&self, wanted: Terms, visit: &mut dyn FnMut(&str)) -> Result<()> {
        self.segment.vocabulary(wanted, visit);
        Ok(())
    }

    fn postings(&self, terms: &[String]) -> Result<Vec<Vec<Posting>>> {
        Ok(terms.iter().map(|term| self.segment.postings_of(term).to_vec()).collect())
    }

    fn texts(&self, docs: &[usize]) -> Result<Vec<String>> {
        Ok(docs.iter().map(|doc| self.texts.get(*doc).map(ToString::to_string).unwrap_or_default()).collect())
    }
}
