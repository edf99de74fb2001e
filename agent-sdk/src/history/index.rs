//! A session's search index: its stored segments, and the items since then, which are indexed in memory.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock, PoisonError};

use super::SessionReader;
use super::indexing::Tail;
use crate::error::Result;
use crate::item::searchable;
use crate::search::{Doc, Index, Posting, Terms};

/// Document `n` is item `n + 1`.
pub(crate) struct HistoryIndex<'a> {
    reader: &'a SessionReader,
    loaded: Arc<Loaded>,
    /// How many of the documents are searched.
    end: usize,
}

/// All of an index but its stored postings.
#[derive(Clone, Debug, Default)]
pub(super) struct Loaded {
    /// The stored documents, and then the tail's.
    docs: Vec<Doc>,
    /// How many of `docs` are stored.
    stored: u32,
    /// The stored words.
    words: String,
    /// The stored names, which are read only when they are wanted.
    names: OnceLock<Vec<String>>,
    tail: Tail,
}

impl SessionReader {
    pub(crate) fn index(&self) -> Result<HistoryIndex<'_>> {
        let loaded = self.update(|loaded| {
            self.catch_up(&mut loaded.tail)?;
            self.load_segments(loaded)
        })?;
        Ok(HistoryIndex { reader: self, end: loaded.docs.len(), loaded })
    }

    /// Does the indexing that the next search would.
    pub(crate) fn catch_up_index(&self) -> Result<()> {
        self.update(|loaded| self.catch_up(&mut loaded.tail)).map(drop)
    }

    /// What was loaded is kept for the next search only if the store is in memory too. A server with a store on disk
    /// may have thousands of sessions open.
    fn update(&self, change: impl FnOnce(&mut Loaded) -> Result<()>) -> Result<Arc<Loaded>> {
        let mut kept = self.history.index.lock().unwrap_or_else(PoisonError::into_inner);
        let mut loaded = std::mem::take(&mut *kept);
        change(Arc::make_mut(&mut loaded))?;
        if self.history.store.is_in_memory() {
            kept.clone_from(&loaded);
        }
        Ok(loaded)
    }

    fn load_segments(&self, loaded: &mut Loaded) -> Result<()> {
        let stored = loaded.tail.first_doc;
        if stored != loaded.stored {
            *loaded = Loaded { stored, tail: std::mem::take(&mut loaded.tail), ..Loaded::default() };
            for segment in self.wait(|store, key| store.segments(key, stored))? {
                loaded.docs.extend(Doc::decode(&segment.docs));
                loaded.words.push_str(&segment.new_words);
            }
        }
        loaded.docs.truncate(stored as usize);
        loaded.docs.extend(&loaded.tail.segment.docs);
        Ok(())
    }
}

impl HistoryIndex<'_> {
    /// Leaves out this item and all later ones.
    pub(super) fn before(self, item: u64) -> Self {
        Self { end: self.end.min(item.saturating_sub(1) as usize), ..self }
    }
}

impl Index for HistoryIndex<'_> {
    fn docs(&self) -> &[Doc] {
        &self.loaded.docs[..self.end]
    }

    fn vocabulary(&self, wanted: Terms, visit: &mut dyn FnMut(&str)) -> Result<()> {
        let Loaded { stored, words, names, tail, .. } = &*self.loaded;
        tail.segment.vocabulary(wanted, visit);
        visit(words);
        if wanted == Terms::All {
            if names.get().is_none() {
                let _ = names.set(self.reader.wait(|store, key| store.segment_names(key, *stored))?);
            }
            names.get().into_iter().flatten().for_each(|names| visit(names));
        }
        Ok(())
    }

    fn postings(&self, terms: &[String]) -> Result<Vec<Vec<Posting>>> {
        let Tail { first_doc, segment } = &self.loaded.tail;
        let mut stored = Vec::new().into_iter();
        if *first_doc > 0 && !terms.is_empty() {
            stored =
                self.reader.wait(|store, key| store.postings(key, *first_doc, terms.to_vec()))?.into_iter();
        }
        let postings_of = |term: &String| {
            let lists = stored.next().unwrap_or_default();
            let in_store = lists.iter().flat_map(|(first_doc, list)| Posting::decode(list, *first_doc));
            let in_tail = segment.postings_of(term).iter();
            in_store
                .chain(in_tail.map(|posting| Posting { doc: posting.doc + first_doc, ..*posting }))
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
