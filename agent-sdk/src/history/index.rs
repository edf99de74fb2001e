//! A session's search index: its stored segments, and the items since then, which are indexed in memory.

use std::cell::OnceCell;
use std::collections::HashMap;

use super::SessionReader;
use crate::error::Result;
use crate::item::searchable;
use crate::search::{Doc, Index, Posting, Segment, Terms};

/// Document `n` is item `n + 1`.
pub(crate) struct HistoryIndex<'a> {
    reader: &'a SessionReader,
    docs: Vec<Doc>,
    /// The stored words, and all the tail's terms.
    vocabulary: String,
    /// The stored names, which are read only when they are wanted.
    names: OnceCell<Vec<String>>,
    /// How many documents the stored segments hold.
    stored: u32,
    tail: Segment,
}

impl SessionReader {
    pub(crate) fn index(&self) -> Result<HistoryIndex<'_>> {
        let (stored, tail) = self.catch_up_index()?;
        let (mut docs, mut vocabulary) = (Vec::new(), tail.vocabulary());
        for segment in self.wait(|store, key| store.segments(key, stored))? {
            docs.extend(Doc::decode(&segment.docs));
            vocabulary.push_str(&segment.new_words);
        }
        docs.extend(&tail.docs);
        Ok(HistoryIndex { reader: self, docs, vocabulary, names: OnceCell::new(), stored, tail })
    }
}

impl HistoryIndex<'_> {
    /// Leaves out this item and all later ones.
    pub(super) fn before(mut self, item: u64) -> Self {
        self.docs.truncate(item.saturating_sub(1) as usize);
        self
    }
}

impl Index for HistoryIndex<'_> {
    fn docs(&self) -> &[Doc] {
        &self.docs
    }

    fn vocabulary(&self, wanted: Terms, visit: &mut dyn FnMut(&str)) -> Result<()> {
        visit(&self.vocabulary);
        if wanted == Terms::All {
            if self.names.get().is_none() {
                let _ = self.names.set(self.reader.wait(|store, key| store.segment_names(key, self.stored))?);
            }
            self.names.get().into_iter().flatten().for_each(|names| visit(names));
        }
        Ok(())
    }

    fn postings(&self, terms: &[String]) -> Result<Vec<Vec<Posting>>> {
        let mut stored = Vec::new().into_iter();
        if self.stored > 0 && !terms.is_empty() {
            stored =
                self.reader.wait(|store, key| store.postings(key, self.stored, terms.to_vec()))?.into_iter();
        }
        let postings_of = |term: &String| {
            let lists = stored.next().unwrap_or_default();
            let in_store = lists.iter().flat_map(|(first_doc, list)| Posting::decode(list, *first_doc));
            let in_tail = self.tail.postings_of(term).iter();
            in_store
                .chain(in_tail.map(|posting| Posting { doc: posting.doc + self.stored, ..*posting }))
                .collect()
        };
        Ok(terms.iter().map(postings_of).collect())
    }

    fn texts(&self, docs: &[usize]) -> Result<Vec<String>> {
        let id = |doc: &usize| *doc as u64 + 1;
        let (mut unread, mut texts) = (Vec::from_iter(docs.iter().map(id)), HashMap::new());
        while !unread.is_empty() {
            let page = self.reader.wait(|store, key| store.items_among(key, unread.clone()))?;
            let last = page.last().map_or(u64::MAX, |row| row.item.id);
            unread.retain(|id| *id > last);
            texts.extend(page.iter().map(|row| (row.item.id, searchable(&row.item).into_owned())));
        }
        Ok(docs.iter().map(|doc| texts.remove(&id(doc)).unwrap_or_default()).collect())
    }
}
