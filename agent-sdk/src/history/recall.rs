//! The search behind `auto_recall`.

use std::collections::HashSet;

use super::indexing::indexed_text;
use super::{Hit, SessionReader};
use crate::error::Result;
use crate::item::Source;
use crate::search::{Doc, Index, Query, Scope, rank};
use crate::store::Filter;

/// How much of an answer's end is quoted.
const ENDING_BYTES: usize = 200;

impl SessionReader {
    /// Searches the items before `request`, which would otherwise match its own words. A hit that is an earlier
    /// request comes with its answer, which often holds the fact in other words. A hit is left out if it is `in_view`,
    /// unless its answer is not.
    pub(crate) fn search_before(
        &self,
        request: u64,
        query: &Query,
        in_view: &HashSet<u64>,
        limit: usize,
    ) -> Result<Vec<(Hit, Option<Hit>)>> {
        let (index, roles) = (self.index()?.before(request), Roles::new());
        let is_lost = |doc: &usize| !in_view.contains(&(*doc as u64 + 1));
        let lost_answer = |doc: usize| roles.answer_to(doc, index.docs()).filter(is_lost);
        let admits =
            |number: usize, doc: &Doc| roles.has(doc) && (is_lost(&number) || lost_answer(number).is_some());
        let ranking = rank(&index, query, &Scope { admits: &admits, by_context: false, limit })?;

        let answer_of = |hit: &Hit| lost_answer(hit.item.id as usize - 1);
        let hits = self.hits(&ranking.docs, &ranking, &Filter::default())?;
        let answers =
            self.hits(&Vec::from_iter(hits.iter().filter_map(answer_of)), &ranking, &Filter::default())?;
        let with_answer = |hit: Hit| {
            let id = answer_of(&hit).map(|doc| doc as u64 + 1);
            (hit, answers.iter().find(|answer| Some(answer.item.id) == id).map(with_its_ending))
        };
        Ok(hits.into_iter().map(with_answer).collect())
    }
}

/// An answer often ends with its conclusion, in words that the request did not have.
fn with_its_ending(answer: &Hit) -> Hit {
    let (text, quoted) = (indexed_text(&answer.item), answer.snippet.trim_matches('…'));
    let rest = text.rfind(quoted).map_or("", |start| &text[start + quoted.len()..]);
    let (left_out, ending) = rest.split_at(rest.ceil_char_boundary(rest.len().saturating_sub(ENDING_BYTES)));
    let start = if left_out.is_empty() && !rest.is_empty() {
        answer.snippet.trim_end_matches('…')
    } else {
        &answer.snippet
    };
    Hit { snippet: [start, ending].concat(), ..answer.clone() }
}

/// The roles of the conversation itself, as documents have them.
struct Roles {
    user: u16,
    model: u16,
    tool: u16,
}

impl Roles {
    fn new() -> Self {
        let [user, model, tool] =
            [Source::User, Source::Model, Source::Tool].map(|source| Doc::hash(source.role_name()));
        Self { user, model, tool }
    }

    fn has(&self, doc: &Doc) -> bool {
        [self.user, self.model, self.tool].contains(&doc.role)
    }

    /// The model's last words before the next request, if `request` is one.
    fn answer_to(&self, request: usize, docs: &[Doc]) -> Option<usize> {
        docs.get(request).filter(|doc| doc.role == self.user)?;
        let later = (request..docs.len()).skip_while(|&doc| docs[doc].role == self.user);
        let turn = later.take_while(|&doc| docs[doc].role != self.user);
        turn.filter(|&doc| docs[doc].role == self.model && docs[doc].tool == 0 && docs[doc].length > 0).last()
    }
}
