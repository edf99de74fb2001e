//! Where one clue occurs, and what each occurrence is worth.

use std::collections::BTreeSet;

use memchr::memmem;

use super::query::{Clue, Kind};
use super::terms::Token;
use super::{Doc, Index, Posting, Terms, is_word};
use crate::error::Result;

/// BM25's constants. `B` is low because a long item here is not a wordy one, but one that says more.
const K1: f32 = 1.2;
const B: f32 = 0.3;
/// The weight of a longer term that contains the clue, and of one that only shares its prefix.
const CONTAINING: f32 = 0.7;
const RELATED: f32 = 0.5;
/// A shorter start or fragment is shared by too many words to mean anything.
const SHORTEST_PART: usize = 4;
/// The most longer terms to look up, since each costs a read of the store.
const MOST_CONTAINING: usize = 128;
const MOST_RELATED: usize = 16;

/// The sizes that BM25 compares a document with.
pub(super) struct Corpus {
    pub docs: f32,
    mean_length: f32,
}

impl Corpus {
    pub(super) fn of(docs: &[Doc]) -> Self {
        let count = docs.iter().filter(|doc| doc.length > 0).count().max(1) as f32;
        let words: u64 = docs.iter().map(|doc| u64::from(doc.length)).sum();
        Self { docs: count, mean_length: (words as f32 / count).max(1.0) }
    }

    /// The inverse document frequency of a term that `holders` documents have.
    pub(super) fn rarity(&self, holders: usize) -> f32 {
        let holders = (holders as f32).min(self.docs);
        (1.0 + (self.docs - holders + 0.5) / (holders + 0.5)).ln()
    }

    fn saturation(&self, count: u8, doc: &Doc) -> f32 {
        let count = f32::from(count);
        count * (K1 + 1.0) / (count + K1 * (1.0 - B + B * f32::from(doc.length) / self.mean_length))
    }
}

#[derive(Default)]
pub(super) struct Evidence {
    /// Documents that hold the clue, in order, with their scores.
    pub holders: Vec<(usize, f32)>,
    /// Documents that hold a similar word. They affect the ranking, but do not count as a match.
    pub related: Vec<(usize, f32)>,
    /// If the clue is a name or only a fragment, the documents of each longer term that holds it.
    pub names: Vec<Vec<Posting>>,
    /// Whether the clue is itself a term.
    pub is_whole: bool,
}

impl Evidence {
    /// `alone` says that the query is little more than this clue, which may then be part of a word.
    pub(super) fn of(clue: &Clue, alone: bool, index: &impl Index, corpus: &Corpus) -> Result<Self> {
        let own = index.postings(std::slice::from_ref(&clue.term))?.concat();
        let typed = Token(&clue.typed).literal();
        let may_be_fragment = match clue.kind {
            Kind::Literal => true,
            Kind::Word => (alone && typed.len() > 1) || (own.is_empty() && typed.len() >= SHORTEST_PART),
            Kind::Characters | Kind::Piece => false,
        };
        let mut containing = if may_be_fragment { containing(index, &typed)? } else { Vec::new() };
        containing.retain(|term| *term != clue.term);
        let mut names = index.postings(&containing)?;
        let containing = union(&names);
        if clue.kind == Kind::Word && !own.is_empty() {
            names.clear();
        }
        let related = if clue.kind == Kind::Word { related(index, &clue.term)? } else { Vec::new() };
        let related = union(&index.postings(&related)?);

        let scored = |postings: &[Posting], weight: f32| -> Vec<(usize, f32)> {
            let docs = postings.iter().map(|posting| (posting.doc as usize, posting.count));
            docs.filter_map(|(doc, count)| {
                Some((doc, weight * corpus.saturation(count, index.docs().get(doc)?)))
            })
            .collect()
        };
        let weight = match clue.kind {
            Kind::Literal => 2.0,
            Kind::Word | Kind::Characters => 1.0,
            Kind::Piece => 0.5,
        };
        let wider = |more: &[Posting]| weight * corpus.rarity(own.len() + more.len());
        let mut holders =
            [scored(&own, wider(&[])), scored(&containing, CONTAINING * wider(&containing))].concat();
        holders.sort_by(|first, second| first.0.cmp(&second.0).then(second.1.total_cmp(&first.1)));
        holders.dedup_by_key(|holder| holder.0);
        Ok(Self {
            holders,
            related: scored(&related, RELATED * wider(&related)),
            names,
            is_whole: !own.is_empty(),
        })
    }
}

/// The documents in any of `lists`, each once.
fn union(lists: &[Vec<Posting>]) -> Vec<Posting> {
    let mut all = lists.concat();
    all.sort_by_key(|posting| posting.doc);
    all.dedup_by_key(|posting| posting.doc);
    all
}

fn containing(index: &impl Index, fragment: &str) -> Result<Vec<String>> {
    shortest(index, Terms::All, fragment, MOST_CONTAINING)
}

/// Words that begin with `stem`, or that it begins with: `photo` and `photograph`.
fn related(index: &impl Index, stem: &str) -> Result<Vec<String>> {
    if stem.chars().count() < SHORTEST_PART || !is_word(stem) {
        return Ok(Vec::new());
    }
    let longer = shortest(index, Terms::Words, &format!("\n{stem}"), MOST_RELATED + 1)?;
    let shorter = stem.char_indices().skip(SHORTEST_PART).map(|(end, _)| stem[..end].to_owned());
    Ok(shorter.take(MOST_RELATED).chain(longer).filter(|term| term != stem).collect())
}

/// The term in which each occurrence of `needle` ends.
fn terms_at<'a>(vocabulary: &'a str, needle: &str) -> impl Iterator<Item = &'a str> {
    memmem::find_iter(vocabulary.as_bytes(), needle).filter_map(move |at| {
        let (before, after) = vocabulary.split_at_checked(at + needle.len())?;
        let start = before.rfind('\n').map_or(0, |line_break| line_break + 1);
        vocabulary.get(start..before.len() + after.find('\n').unwrap_or(after.len()))
    })
}

/// The `most` shortest terms that hold `needle`; of equals, the first in the alphabet.
fn shortest(index: &impl Index, wanted: Terms, needle: &str, most: usize) -> Result<Vec<String>> {
    let mut kept: BTreeSet<(usize, String)> = BTreeSet::new();
    index.vocabulary(wanted, &mut |list| {
        for term in terms_at(list, needle) {
            let is_before = |(length, last): &(usize, String)| (term.len(), term) < (*length, last);
            if kept.len() < most || kept.last().is_some_and(is_before) {
                kept.insert((term.len(), term.to_owned()));
            }
            if kept.len() > most {
                kept.pop_last();
            }
        }
    })?;
    Ok(kept.into_iter().map(|(_, term)| term).collect())
}
