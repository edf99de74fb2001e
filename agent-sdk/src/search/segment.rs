//! An inverted index of a run of documents, and the bytes that it is stored as.

use foldhash::HashMap;

use super::terms::tokens;
use super::{Terms, is_word};

/// Longer tokens are not cached, since they are unlikely to recur.
const LONGEST_REMEMBERED: usize = 64;

/// What ranking and filtering need to know of a document.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Doc {
    /// In words. It is 0 for a document that is not to be found.
    pub length: u16,
    /// Days since 1970 in UTC, or 0 if unknown.
    pub day: u16,
    /// Hashes of its role and its tool's name.
    pub role: u16,
    pub tool: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Posting {
    pub doc: u32,
    pub count: u8,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Segment {
    pub docs: Vec<Doc>,
    /// The text that it indexes.
    pub bytes: usize,
    lists: Lists,
    /// The lists and the length of each token already met, since stemming is most of the cost.
    known: HashMap<String, (Vec<usize>, usize)>,
}

/// A list of postings for each term, in the order of the documents.
#[derive(Clone, Debug, Default)]
struct Lists {
    /// Each term's place in `postings`.
    places: HashMap<String, usize>,
    postings: Vec<Vec<Posting>>,
    /// The terms that are words, each after a line break.
    words: String,
    /// The other terms, likewise.
    names: String,
}

impl Segment {
    /// The most documents that a stored posting can number.
    pub(crate) const MOST_DOCS: usize = 1 << 24;

    /// Adds the next document, and works out its length.
    pub(crate) fn add(&mut self, text: &str, doc: Doc) {
        let (number, mut length) = (self.docs.len() as u32, 0);
        for token in tokens(text) {
            let mut new = None;
            let (lists, words) = match self.known.get(token.0) {
                Some(known) => known,
                None => {
                    let (terms, words) = token.terms();
                    let lists = terms.into_iter().map(|term| self.lists.place(term));
                    &*new.insert((lists.collect(), words))
                }
            };
            length += words;
            lists.iter().for_each(|&list| post(&mut self.lists.postings[list], number));
            if let Some(new) = new.filter(|_| token.0.len() <= LONGEST_REMEMBERED) {
                self.known.insert(token.0.to_owned(), new);
            }
        }
        let length = u16::try_from(length).unwrap_or(u16::MAX).max(u16::from(!text.is_empty()));
        self.docs.push(Doc { length, ..doc });
        self.bytes += text.len();
    }

    pub(crate) fn postings_of(&self, term: &str) -> &[Posting] {
        self.lists.places.get(term).map_or(&[], |&list| &self.lists.postings[list])
    }

    /// In the order of their terms.
    pub(crate) fn postings(&self) -> Vec<(&str, &[Posting])> {
        let Lists { places, postings, .. } = &self.lists;
        let mut all = Vec::from_iter(places.iter().map(|(term, &list)| (term.as_str(), &*postings[list])));
        all.sort_unstable_by_key(|(term, _)| *term);
        all
    }

    /// As [`Index::vocabulary`](super::Index::vocabulary).
    pub(crate) fn vocabulary(&self, wanted: Terms, visit: &mut dyn FnMut(&str)) {
        visit(&self.lists.words);
        if wanted == Terms::All {
            visit(&self.lists.names);
        }
    }
}

impl Lists {
    /// Gives a new term an empty list.
    fn place(&mut self, term: String) -> usize {
        *self.places.entry(term).or_insert_with_key(|term| {
            let vocabulary = if is_word(term) { &mut self.words } else { &mut self.names };
            vocabulary.extend(["\n", term]);
            self.postings.push(Vec::new());
            self.postings.len() - 1
        })
    }
}

fn post(list: &mut Vec<Posting>, doc: u32) {
    match list.last_mut() {
        Some(last) if last.doc == doc => last.count = last.count.saturating_add(1),
        _ => list.push(Posting { doc, count: 1 }),
    }
}

impl Doc {
    /// For comparing a role or a tool's name. Never 0, which stands for none.
    pub(crate) fn hash(name: &str) -> u16 {
        (xxhash_rust::xxh3::xxh3_64(name.as_bytes()) as u16).max(1)
    }

    pub(crate) fn encode(docs: &[Self]) -> Vec<u8> {
        docs.iter()
            .flat_map(|doc| [doc.length, doc.day, doc.role, doc.tool])
            .flat_map(u16::to_le_bytes)
            .collect()
    }

    pub(crate) fn decode(bytes: &[u8]) -> impl Iterator<Item = Self> {
        bytes.as_chunks::<8>().0.iter().map(|record| {
            let field = |index: usize| u16::from_le_bytes([record[index * 2], record[index * 2 + 1]]);
            Self { length: field(0), day: field(1), role: field(2), tool: field(3) }
        })
    }
}

impl Posting {
    /// Four bytes each: the count, then the document's number in its segment.
    pub(crate) fn encode(postings: &[Self]) -> Vec<u8> {
        postings
            .iter()
            .flat_map(|posting| (posting.doc << 8 | u32::from(posting.count)).to_le_bytes())
            .collect()
    }

    /// `first_doc` is the number of the segment's first document.
    pub(crate) fn decode(bytes: &[u8], first_doc: u32) -> impl Iterator<Item = Self> {
        let postings = bytes.as_chunks::<4>().0.iter();
        postings.map(move |&bytes| Self {
            doc: first_doc.saturating_add(u32::from_le_bytes(bytes) >> 8),
            count: bytes[0],
        })
    }
}
