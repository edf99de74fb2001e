//! Derives a session's search index from its items, a segment at a time.

use super::SessionReader;
use crate::error::{Result, with_causes};
use crate::item::{Item, Source, searchable};
use crate::model::BuiltIn;
use crate::search::{Doc, Posting, Segment, is_word};
use crate::store::{IndexExtent, SegmentRow, Store};
use crate::text::redact::redact;

/// Less text than this is not stored as a segment. Each search indexes it again, in a few milliseconds.
const LEAST_SEGMENT_BYTES: usize = 64 << 10;
const LEAST_SEGMENT_DOCS: usize = 256;
/// The most text in a segment, which bounds the memory that indexing takes.
const MOST_SEGMENT_BYTES: usize = 8 << 20;
/// Terms are stored this many at a time, so that other sessions never wait long for the store.
const TERMS_PER_WRITE: usize = 1_000;
const DAY_MS: i64 = 86_400_000;

/// The items that follow the stored segments.
#[derive(Clone, Debug, Default)]
pub(super) struct Tail {
    pub first_doc: u32,
    pub segment: Segment,
}

impl SessionReader {
    /// Indexes and stores as many segments as the items fill, and leaves the rest in `tail`. On a full or read-only
    /// disk, that is all that was not stored before.
    pub(super) fn catch_up(&self, tail: &mut Tail) -> Result<()> {
        loop {
            let IndexExtent { docs: stored, claimed } = self.wait(Store::index_extent)?;
            let claimed = claimed.map(|size| size as usize);
            if tail.first_doc != stored || claimed.is_some_and(|size| size < tail.segment.docs.len()) {
                *tail = Tail { first_doc: stored, segment: Segment::default() };
            }
            self.fill(tail, |segment| claimed.map_or(is_full(segment), |size| segment.docs.len() >= size))?;
            if !self.is_worth_storing(&tail.segment) && claimed != Some(tail.segment.docs.len()) {
                return Ok(());
            }
            if let Err(error) = self.store_segment(stored, &tail.segment) {
                tracing::debug!("indexing in memory: {}", with_causes(&error));
                return self.fill(tail, |_| false);
            }
        }
    }

    /// A store in memory keeps its tail from search to search, so it gains nothing by small segments.
    fn is_worth_storing(&self, segment: &Segment) -> bool {
        if self.history.store.is_in_memory() {
            return is_full(segment);
        }
        segment.bytes >= LEAST_SEGMENT_BYTES || segment.docs.len() >= LEAST_SEGMENT_DOCS
    }

    fn fill(&self, tail: &mut Tail, is_enough: impl Fn(&Segment) -> bool) -> Result<()> {
        let Tail { first_doc, segment } = tail;
        let mut items = self.items(u64::from(*first_doc) + segment.docs.len() as u64 + 1..=u64::MAX);
        while !is_enough(segment)
            && let Some(item) = items.next().transpose()?
        {
            segment.add(&indexed_text(&item), doc(&item));
        }
        Ok(())
    }

    /// Does nothing if another process has claimed a different segment there.
    fn store_segment(&self, first_doc: u32, segment: &Segment) -> Result<()> {
        if !self.wait(|store, key| store.claim_segment(key, first_doc, segment.docs.len() as u32))? {
            return Ok(());
        }
        let (mut new_words, mut new_names) = (String::new(), String::new());
        for some in segment.postings().chunks(TERMS_PER_WRITE) {
            let encoded = some.iter().map(|&(term, list)| (term.to_owned(), Posting::encode(list))).collect();
            for term in self.wait(|store, key| store.add_postings(key, first_doc, encoded))? {
                let new_terms = if is_word(&term) { &mut new_words } else { &mut new_names };
                new_terms.extend(["\n", &term]);
            }
        }
        let row = SegmentRow { docs: Doc::encode(&segment.docs), new_words };
        self.wait(|store, key| store.complete_segment(key, first_doc, row, new_names))
    }
}

fn is_full(segment: &Segment) -> bool {
    segment.bytes >= MOST_SEGMENT_BYTES || segment.docs.len() >= Segment::MOST_DOCS
}

/// Empty for the SDK's own words, and for its tools' calls and results: a search that could find earlier
/// searches would rank them above the answer.
pub(super) fn indexed_text(item: &Item) -> String {
    let built_in = item.tool_name().and_then(BuiltIn::named).is_some();
    if built_in || item.source == Source::Guidance {
        String::new()
    } else {
        redact(&searchable(item)).into_owned()
    }
}

fn doc(item: &Item) -> Doc {
    Doc {
        day: item.at_ms.and_then(|at_ms| u16::try_from(at_ms / DAY_MS).ok()).unwrap_or(0),
        role: Doc::hash(item.source.role_name()),
        tool: item.tool_name().map_or(0, Doc::hash),
        ..Doc::default()
    }
}
