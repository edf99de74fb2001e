//! Searches one session's items.

use super::SessionReader;
use super::indexing::indexed_text;
use crate::error::Result;
use crate::item::Item;
use crate::search::{Doc, Query, Ranking, Scope, rank};
use crate::store::{Filter, ItemRow};
use crate::text::redact::redact;

/// An item that a search found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hit {
    /// The whole item.
    pub item: Item,
    /// The window that it was logged in.
    pub window: u32,
    /// Its text around the match, with key-shaped strings redacted.
    pub snippet: String,
    /// Where the snippet begins, as `history_read_item` counts.
    pub offset_chars: usize,
}

impl SessionReader {
    pub(crate) fn search(&self, query: &Query, filter: &Filter, limit: usize) -> Result<Vec<Hit>> {
        let mut ids = 1..=u64::MAX;
        if let Some(number) = filter.window {
            let window = self.windows()?.into_iter().find(|window| i64::from(window.number) == number);
            let Some(window) = window else { return Ok(Vec::new()) };
            ids = window.items;
        }
        let [role, tool] = [&filter.role, &filter.tool_name].map(|name| name.as_deref().map(Doc::hash));
        let admits = |number: usize, doc: &Doc| {
            ids.contains(&(number as u64 + 1))
                && role.is_none_or(|role| role == doc.role)
                && tool.is_none_or(|tool| tool == doc.tool)
        };
        let ranking = rank(&self.index()?, query, &Scope { admits: &admits, by_context: true, limit })?;
        self.hits(&ranking.docs, &ranking, filter)
    }

    pub(super) fn hits(&self, docs: &[usize], ranking: &Ranking, filter: &Filter) -> Result<Vec<Hit>> {
        let mut hits = Vec::new();
        for row in self.rows(&Vec::from_iter(docs.iter().map(|&doc| doc as u64 + 1))) {
            let ItemRow { window, item } = row?;
            // Two tools' names can share a hash.
            if filter.tool_name.as_deref().is_none_or(|name| item.tool_name() == Some(name)) {
                let (indexed, read) = (indexed_text(&item), item.text());
                let offset_chars = offset_chars(ranking, &indexed, &redact(&read));
                hits.push(Hit { snippet: ranking.snippet(&indexed), offset_chars, window, item });
            }
        }
        Ok(hits)
    }
}

/// JSON is indexed with its escapes spelled out, and read with them as they are. A match that they hide is
/// placed in proportion.
fn offset_chars(ranking: &Ranking, indexed: &str, read: &str) -> usize {
    let in_proportion = || Some(ranking.snippet_start(indexed)? * read.len() / indexed.len().max(1));
    let start = ranking.snippet_start(read).or_else(in_proportion).unwrap_or(0);
    read[..read.floor_char_boundary(start)].chars().count()
}
