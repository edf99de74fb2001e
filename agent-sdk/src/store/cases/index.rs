//! The rows of a session's search index.
//!
//! A segment is stored in steps, so that no write is long. Claiming it fixes which documents it has, so any
//! process that finds it unfinished can do the same work and finish it.

use std::collections::{HashMap, HashSet};

use super::{Lock, Pending, SessionKey, Store, values};
use crate::store::{IndexExtent, SegmentRow, deleted};

impl Store {
    pub(crate) fn index_extent(&self, key: SessionKey) -> Pending<IndexExtent> {
        self.read(key, move |database| {
            let select = "
                SELECT coalesce(max(first_doc + doc_count) FILTER (WHERE is_complete), 0),
                    max(doc_count) FILTER (WHERE NOT is_complete)
                FROM segments WHERE session = ?1";
            let (docs, claimed) = database.row(select, &values![key])?.ok_or_else(deleted)?;
            Ok(IndexExtent { docs, claimed })
        })
    }

    /// False if the segment that begins there is complete, or was claimed with another size.
    pub(crate) fn claim_segment(&self, key: SessionKey, first_doc: u32, doc_count: u32) -> Pending<bool> {
        self.write(Lock::Session(key), move |database| {
            let upsert = "
                INSERT INTO segments (session, first_doc, doc_count, docs, new_words, new_names, is_complete)
                VALUES (?1, ?2, ?3, ?4, '', '', FALSE)
                ON CONFLICT (session, first_doc) DO UPDATE SET doc_count = ?3
                WHERE segments.doc_count = ?3 AND NOT segments.is_complete";
            Ok(database.execute(upsert, &values![key, first_doc, doc_count, Vec::<u8>::new()])? > 0)
        })
    }

    /// Stores some terms of a claimed segment, and returns those that no earlier segment has.
    pub(crate) fn add_postings(
        &self,
        key: SessionKey,
        first_doc: u32,
        postings: Vec<(String, Vec<u8>)>,
    ) -> Pending<Vec<String>> {
        self.write(Lock::Session(key), move |database| {
            let rows = postings.iter().map(|(term, list)| values![key, *term, first_doc, *list].to_vec());
            let replacing = "ON CONFLICT (session, term, first_doc) DO UPDATE SET list = excluded.list";
            database.insert("postings (session, term, first_doc, list)", &Vec::from_iter(rows), replacing)?;

            let mut terms = Vec::from_iter(postings.into_iter().map(|(term, _)| term));
            let select = "
                SELECT term FROM postings added WHERE session = ?1 AND term IN (list ?2) AND first_doc = ?3 AND (
                    SELECT min(first_doc) FROM postings WHERE session = ?1 AND term = added.term
                ) = ?3";
            let new = HashSet::<String>::from_iter(database.rows(select, &values![key, terms, first_doc])?);
            terms.retain(|term| new.contains(term));
            Ok(terms)
        })
    }

    pub(crate) fn complete_segment(
        &self,
        key: SessionKey,
        first_doc: u32,
        segment: SegmentRow,
        new_names: String,
    ) -> Pending<()> {
        self.write(Lock::Session(key), move |database| {
            let update = "
                UPDATE segments SET docs = ?3, new_words = ?4, new_names = ?5, is_complete = TRUE
                WHERE session = ?1 AND first_doc = ?2";
            database
                .execute(update, &values![key, first_doc, segment.docs, segment.new_words, new_names])
                .map(drop)
        })
    }

    /// Those that hold the first `docs` documents, in order.
    pub(crate) fn segments(&self, key: SessionKey, docs: u32) -> Pending<Vec<SegmentRow>> {
        self.read(key, move |database| {
            let select =
                "SELECT docs, new_words FROM segments WHERE session = ?1 AND first_doc < ?2 ORDER BY first_doc";
            let rows = database.rows(select, &values![key, docs])?;
            Ok(rows.into_iter().map(|(docs, new_words)| SegmentRow { docs, new_words }).collect())
        })
    }

    /// For each of those segments, the names that no earlier one has, each after a line break.
    pub(crate) fn segment_names(&self, key: SessionKey, docs: u32) -> Pending<Vec<String>> {
        let select =
            "SELECT new_names FROM segments WHERE session = ?1 AND first_doc < ?2 ORDER BY first_doc";
        self.read(key, move |database| database.rows(select, &values![key, docs]))
    }

    /// For each term, its list in each of those segments, with the segment's first document.
    pub(crate) fn postings(
        &self,
        key: SessionKey,
        docs: u32,
        terms: Vec<String>,
    ) -> Pending<Vec<PostingLists>> {
        self.read(key, move |database| {
            let select = "
                SELECT term, first_doc, list FROM postings
                WHERE session = ?1 AND term IN (list ?2) AND first_doc < ?3 ORDER BY term, first_doc";
            let mut lists = HashMap::<String, PostingLists>::new();
            for (term, first_doc, list) in database.rows(select, &values![key, terms, docs])? {
                lists.entry(term).or_default().push((first_doc, list));
            }
            Ok(terms.iter().map(|term| lists.get(term).cloned().unwrap_or_default()).collect())
        })
    }
}

type PostingLists = Vec<(u32, Vec<u8>)>;
