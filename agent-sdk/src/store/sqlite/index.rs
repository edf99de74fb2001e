//! The rows of a session's search index.
//!
//! A segment is stored in steps, so that no write is long. Claiming it fixes which documents it has, so any
//! process that finds it unfinished can do the same work and finish it.

use rusqlite::params;

use super::{Pending, Store};
use crate::store::{IndexExtent, SegmentRow, SessionKey};

impl Store {
    pub(crate) fn index_extent(&self, key: SessionKey) -> Pending<IndexExtent> {
        self.read(move |connection| {
            let select = "
                SELECT coalesce(max(first_doc + doc_count) FILTER (WHERE is_complete), 0),
                    max(doc_count) FILTER (WHERE NOT is_complete)
                FROM segments WHERE session = ?1";
            let (docs, claimed) =
                connection.prepare_cached(select)?.query_row([key.0], |row| row.try_into())?;
            Ok(IndexExtent { docs, claimed })
        })
    }

    /// False if the segment that begins there is complete, or was claimed with another size.
    pub(crate) fn claim_segment(&self, key: SessionKey, first_doc: u32, doc_count: u32) -> Pending<bool> {
        self.write(move |connection| {
            let upsert = "
                INSERT INTO segments (session, first_doc, doc_count, docs, new_words, new_names, is_complete)
                VALUES (?1, ?2, ?3, x'', '', '', FALSE)
                ON CONFLICT DO UPDATE SET doc_count = ?3 WHERE doc_count = ?3 AND NOT is_complete";
            Ok(connection.prepare_cached(upsert)?.execute(params![key.0, first_doc, doc_count])? > 0)
        })
    }

    /// Stores some terms of a claimed segment, and returns those that no earlier segment has.
    pub(crate) fn add_postings(
        &self,
        key: SessionKey,
        first_doc: u32,
        postings: Vec<(String, Vec<u8>)>,
    ) -> Pending<Vec<String>> {
        self.write(move |connection| {
            let known = "SELECT 1 FROM postings WHERE session = ?1 AND term = ?2 AND first_doc < ?3";
            let insert = "REPLACE INTO postings (session, term, first_doc, list) VALUES (?1, ?2, ?3, ?4)";
            let (mut known, mut insert) =
                (connection.prepare_cached(known)?, connection.prepare_cached(insert)?);
            let mut new_terms = Vec::new();
            for (term, list) in postings {
                insert.execute(params![key.0, term, first_doc, list])?;
                if !known.exists(params![key.0, term, first_doc])? {
                    new_terms.push(term);
                }
            }
            Ok(new_terms)
        })
    }

    pub(crate) fn complete_segment(
        &self,
        key: SessionKey,
        first_doc: u32,
        segment: SegmentRow,
        new_names: String,
    ) -> Pending<()> {
        self.write(move |connection| {
            let update = "
                UPDATE segments SET docs = ?3, new_words = ?4, new_names = ?5, is_complete = TRUE
                WHERE session = ?1 AND first_doc = ?2";
            connection
                .execute(update, params![key.0, first_doc, segment.docs, segment.new_words, new_names])?;
            Ok(())
        })
    }

    /// Those that hold the first `docs` documents, in order.
    pub(crate) fn segments(&self, key: SessionKey, docs: u32) -> Pending<Vec<SegmentRow>> {
        self.read(move |connection| {
            let select =
                "SELECT docs, new_words FROM segments WHERE session = ?1 AND first_doc < ?2 ORDER BY first_doc";
            let mut select = connection.prepare_cached(select)?;
            let rows = select.query_map(params![key.0, docs], |row| {
                Ok(SegmentRow { docs: row.get(0)?, new_words: row.get(1)? })
            })?;
            Ok(rows.collect::<Result<_, _>>()?)
        })
    }

    /// For each of those segments, the names that no earlier one has, each after a line break.
    pub(crate) fn segment_names(&self, key: SessionKey, docs: u32) -> Pending<Vec<String>> {
        self.read(move |connection| {
            let select = "SELECT new_names FROM segments WHERE session = ?1 AND first_doc < ?2";
            let mut select = connection.prepare_cached(select)?;
            Ok(select.query_map(params![key.0, docs], |row| row.get(0))?.collect::<Result<_, _>>()?)
        })
    }

    /// For each term, its list in each of those segments, with the segment's first document.
    pub(crate) fn postings(
        &self,
        key: SessionKey,
        docs: u32,
        terms: Vec<String>,
    ) -> Pending<Vec<PostingLists>> {
        self.read(move |connection| {
            let select = "
                SELECT first_doc, list FROM postings
                WHERE session = ?1 AND term = ?2 AND first_doc < ?3 ORDER BY first_doc";
            let mut select = connection.prepare_cached(select)?;
            let lists_of =
                |term| select.query_map(params![key.0, term, docs], |row| row.try_into())?.collect();
            Ok(terms.iter().map(lists_of).collect::<rusqlite::Result<_>>()?)
        })
    }
}

type PostingLists = Vec<(u32, Vec<u8>)>;
