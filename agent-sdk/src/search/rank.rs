//! Puts documents in order: exact matches, then a holder of each name, then the rest by score.

use std::cell::OnceCell;
use std::collections::HashSet;

use regex::Regex;

use super::evidence::{Corpus, Evidence};
use super::language::is_common;
use super::query::{Clue, Kind, Query, pattern};
use super::scores::Scores;
use super::terms::tokens;
use super::{Doc, Index};
use crate::error::Result;

/// Checking for an exact match means reading the text, so it is done for the likeliest documents.
const MOST_CHECKED: usize = 300;
const READ_AT_ONCE: usize = 16;
const MOST_COVERING: usize = 10;
/// A query with no indexed term, such as `=>`, is looked for in this many of the newest documents.
const MOST_SCANNED: usize = 3_000;
/// Bytes shown before and after the start of a match.
const SNIPPET: (usize, usize) = (120, 280);

pub(crate) struct Scope<'a> {
    pub admits: &'a dyn Fn(usize, &Doc) -> bool,
    /// Whether a document can be found by its neighbours' words alone.
    pub by_context: bool,
    pub limit: usize,
}

/// What a search found. It is empty for a miss.
pub(crate) struct Ranking {
    pub docs: Vec<usize>,
    exact: Regex,
    /// Other patterns to centre a snippet on, best first. Few are ever needed, so each is compiled on first
    /// use.
    anchors: Vec<(String, OnceCell<Option<Regex>>)>,
}

pub(crate) fn rank(index: &impl Index, query: &Query, scope: &Scope<'_>) -> Result<Ranking> {
    let (docs, corpus) = (index.docs(), Corpus::of(index.docs()));
    let admitted = |doc: &usize| docs[*doc].length > 0 && (scope.admits)(*doc, &docs[*doc]);
    let evidence = gather(index, query, &corpus)?;

    let mut scores = Scores::new(docs.len());
    evidence.iter().for_each(|(_, found)| scores.add(found));
    let dated = scores.add_dates(query, docs, &corpus);

    let mut candidates = likely_matches(query, &scores, &admitted);
    if let (1, Some((_, found))) = (query.tokens, evidence.first()) {
        // A whole name's own best hits still come before those of longer names.
        let after = if found.is_whole { candidates.len().min(2) } else { 0 };
        candidates
            .splice(after..after, scores.covering(&found.names, admitted, scope.limit.min(MOST_COVERING)));
    }
    let mut ranked = exact_matches(index, query, without_repeats(candidates), scope.limit)?;
    if !ranked.is_empty() || dated || is_informative(&evidence, &corpus) {
        // Beside an exact match, or for a query of a word or two, an item that holds none of the query is
        // noise.
        let by_context = scope.by_context && ranked.is_empty() && (query.tokens > 2 || dated);
        for (clue, found) in evidence.iter().filter(|(clue, _)| clue.kind == Kind::Literal) {
            let holders =
                scores.best(found.holders.iter().map(|holder| holder.0).filter(admitted), MOST_CHECKED / 10);
            ranked.extend(first_to_hold(index, &holders, &clue.typed)?);
        }
        let is_found = |doc: &usize| scores.held[*doc] > 0 || (by_context && scores.total[*doc] > 0.0);
        ranked.extend(scores.best((0..docs.len()).filter(is_found).filter(admitted), scope.limit));
    }
    let mut ranked = without_repeats(ranked);
    ranked.truncate(scope.limit);

    let held = evidence.iter().filter(|(_, found)| !found.holders.is_empty()).take(6);
    let others =
        held.flat_map(|(clue, _)| [&clue.typed, &clue.term]).map(|text| (text.clone(), OnceCell::new()));
    Ok(Ranking { docs: ranked, exact: query.exact.clone(), anchors: others.collect() })
}

/// The evidence for each clue: names first, then the rarest.
fn gather<'a>(index: &impl Index, query: &'a Query, corpus: &Corpus) -> Result<Vec<(&'a Clue, Evidence)>> {
    let mut evidence: Vec<(&Clue, Evidence)> = Vec::new();
    let mut lacks_a_name = false;
    for clue in &query.clues {
        // The words within a name only help to find one that is misremembered.
        if clue.kind != Kind::Piece || lacks_a_name {
            let found = Evidence::of(clue, query.tokens <= 2, index, corpus)?;
            lacks_a_name |= clue.kind == Kind::Literal && found.holders.is_empty();
            evidence.push((clue, found));
        }
    }
    evidence.sort_by_key(|(clue, found)| (clue.kind != Kind::Literal, found.holders.len()));
    Ok(evidence)
}

/// Whether what matched is more than words that are common, in the language or in this session.
fn is_informative(evidence: &[(&Clue, Evidence)], corpus: &Corpus) -> bool {
    let is_found = |found: &Evidence| !found.holders.is_empty();
    let is_rare = |found: &Evidence| found.holders.len() as f32 <= (corpus.docs / 4.0).max(5.0);
    let telling = || evidence.iter().filter(|(clue, _)| clue.kind == Kind::Literal || !is_common(&clue.term));
    let has_rare_find = telling().any(|(clue, found)| match clue.kind {
        Kind::Literal => is_found(found),
        Kind::Word | Kind::Characters => is_found(found) && is_rare(found),
        Kind::Piece => false,
    });
    let mut words = telling().filter(|(clue, _)| clue.kind != Kind::Literal).peekable();
    // A name that is not there may be misremembered, if most of its words are.
    let pieces = || evidence.iter().filter(|(clue, _)| clue.kind == Kind::Piece);
    let pieces_found = pieces().filter(|(_, found)| is_found(found)).count();
    let is_near_a_name = pieces_found >= 2 && pieces_found * 3 >= pieces().count() * 2;
    has_rare_find || is_near_a_name || (words.peek().is_some() && words.all(|(_, found)| is_found(found)))
}

/// The documents that might hold the whole query, the likeliest first.
fn likely_matches(query: &Query, scores: &Scores, admitted: &impl Fn(&usize) -> bool) -> Vec<usize> {
    let docs = 0..scores.total.len();
    match query.clues.len() {
        // A query of one or two stop words would match everything, so it matches nothing.
        0 if (1..=2).contains(&query.tokens) && query.text.chars().all(|c| c.is_alphabetic() || c == ' ') => {
            Vec::new()
        }
        0 => docs.rev().filter(admitted).take(MOST_SCANNED).collect(),
        _ => {
            // The query's first and last words may be cut, so fewer clues than all may be held.
            let most = scores.held.iter().copied().max().unwrap_or(0);
            let whole = query.clues.iter().filter(|clue| clue.kind != Kind::Piece).count();
            let enough = |doc: &usize| usize::from(scores.held[*doc]) >= whole.saturating_sub(2).max(1);
            let (best, others): (Vec<_>, Vec<_>) =
                docs.filter(enough).filter(admitted).partition(|&doc| scores.held[doc] == most);
            let mut candidates = scores.best(best.into_iter(), MOST_CHECKED);
            candidates.extend(scores.best(others.into_iter(), MOST_CHECKED - candidates.len()));
            candidates
        }
    }
}

/// Those of `candidates` that hold the whole query; for a name, those with its very case first.
fn exact_matches(
    index: &impl Index,
    query: &Query,
    candidates: Vec<usize>,
    limit: usize,
) -> Result<Vec<usize>> {
    let minds_case = query.clues.iter().any(|clue| clue.kind == Kind::Literal);
    let (mut same, mut other_case) = (Vec::new(), Vec::new());
    for read in with_texts(index, &candidates) {
        let (doc, text) = read?;
        if query.exact.is_match(&text) {
            if minds_case && !text.contains(&query.text) { other_case.push(doc) } else { same.push(doc) }
        }
        if same.len() >= limit {
            break;
        }
    }
    Ok([same, other_case].concat())
}

/// The first of `holders` that has `name` in its very case, or else the first.
fn first_to_hold(index: &impl Index, holders: &[usize], name: &str) -> Result<Option<usize>> {
    for read in with_texts(index, holders) {
        let (doc, text) = read?;
        if text.contains(name) {
            return Ok(Some(doc));
        }
    }
    Ok(holders.first().copied())
}

/// Reads several at a time, since a store may be a network away.
fn with_texts(index: &impl Index, docs: &[usize]) -> impl Iterator<Item = Result<(usize, String)>> {
    docs.chunks(READ_AT_ONCE).flat_map(|docs| match index.texts(docs) {
        Ok(texts) => docs.iter().copied().zip(texts).map(Ok).collect(),
        Err(error) => vec![Err(error)],
    })
}

fn without_repeats(mut docs: Vec<usize>) -> Vec<usize> {
    let mut seen = HashSet::new();
    docs.retain(|&doc| seen.insert(doc));
    docs
}

impl Ranking {
    /// The part of `text` around its best match.
    pub(crate) fn snippet(&self, text: &str) -> String {
        let start = self.snippet_start(text).unwrap_or(0);
        let end = text.ceil_char_boundary(start + SNIPPET.0 + SNIPPET.1);
        let ellipsis = |cut: bool| if cut { "…" } else { "" };
        format!("{}{}{}", ellipsis(start > 0), &text[start..end], ellipsis(end < text.len()))
    }

    /// The byte at which that part begins, if `text` has a match.
    pub(crate) fn snippet_start(&self, text: &str) -> Option<usize> {
        let others =
            self.anchors.iter().filter_map(|(words, anchor)| anchor.get_or_init(|| pattern(words)).as_ref());
        let found = [&self.exact].into_iter().chain(others).find_map(|anchor| anchor.find(text));
        let at = found.map(|found| found.start()).or_else(|| self.other_form(text))?;
        Some(text.floor_char_boundary(at.saturating_sub(SNIPPET.0)))
    }

    /// Where `text` has a clue in a form that looks different, as `bought` is of `buy`.
    fn other_form(&self, text: &str) -> Option<usize> {
        let is_clue = |term: &String| self.anchors.iter().any(|(words, _)| words == term);
        let token = tokens(text).find(|token| token.terms().0.iter().any(is_clue))?;
        Some(token.0.as_ptr().addr() - text.as_ptr().addr())
    }
}
