//! Every document's score for one query.

use super::evidence::{Corpus, Evidence};
use super::query::Query;
use super::{Doc, Posting};

/// The share of a term's score that goes to the items before it, nearest first, and to those after it: an
/// answer follows its question, and a topic lasts some turns. An item gets only its best share of each term.
const LENT_BACK: [f32; 8] = [0.4, 0.4, 0.3, 0.26, 0.22, 0.19, 0.15, 0.11];
const LENT_ON: [f32; 8] = [0.7, 0.55, 0.3, 0.26, 0.22, 0.19, 0.15, 0.11];

/// Every document's standing against one query.
pub(super) struct Scores {
    pub total: Vec<f32>,
    /// How many of the clues it holds itself.
    pub held: Vec<u8>,
}

impl Scores {
    pub(super) fn new(docs: usize) -> Self {
        Self { total: vec![0.0; docs], held: vec![0; docs] }
    }

    pub(super) fn add(&mut self, evidence: &Evidence) {
        let mut best = vec![0.0_f32; self.total.len()];
        for &(doc, score) in evidence.holders.iter().chain(&evidence.related) {
            let (before, from_here) = best.split_at_mut(doc);
            let back = before.iter_mut().rev().zip(&LENT_BACK);
            let on = from_here.iter_mut().zip([1.0].iter().chain(&LENT_ON));
            back.chain(on).for_each(|(credit, share)| *credit = credit.max(score * share));
        }
        self.total.iter_mut().zip(best).for_each(|(total, credit)| *total += credit);
        evidence.holders.iter().for_each(|&(doc, _)| self.held[doc] = self.held[doc].saturating_add(1));
    }

    /// Credits the documents of each period that the query names, and says whether any period narrows the
    /// search.
    pub(super) fn add_dates(&mut self, query: &Query, docs: &[Doc], corpus: &Corpus) -> bool {
        let mut singles_out = false;
        for period in &query.periods {
            let days = docs.chunk_by(|first, second| first.day == second.day);
            let credits = days.flat_map(|day| std::iter::repeat_n(period.credit(day[0].day), day.len()));
            let credits: Vec<f32> = credits.collect();
            let holders = credits.iter().filter(|&&credit| credit > 0.0).count();
            let rarity = corpus.rarity(holders);
            self.total.iter_mut().zip(credits).for_each(|(total, credit)| *total += credit * rarity);
            singles_out |= holders > 0 && holders <= docs.len() / 2;
        }
        singles_out
    }

    /// The `most` best of `docs`; of equals, the newer first.
    pub(super) fn best(&self, docs: impl Iterator<Item = usize>, most: usize) -> Vec<usize> {
        let order = |first: &usize, second: &usize| {
            self.total[*second].total_cmp(&self.total[*first]).then(second.cmp(first))
        };
        let mut docs: Vec<usize> = docs.collect();
        if docs.len() > most {
            docs.select_nth_unstable_by(most, order);
            docs.truncate(most);
        }
        docs.sort_unstable_by(order);
        docs
    }

    /// Up to `most` documents that between them have as many of `names` as can be. A fragment may be
    /// part of many names, and its hits should not all show the same one.
    pub(super) fn covering(
        &self,
        names: &[Vec<Posting>],
        admitted: impl Fn(&usize) -> bool,
        most: usize,
    ) -> Vec<usize> {
        let mut unseen: Vec<&Vec<Posting>> = names.iter().collect();
        let mut chosen = Vec::new();
        while chosen.len() < most {
            let mut holders =
                Vec::from_iter(unseen.iter().copied().flatten().map(|posting| posting.doc as usize));
            holders.sort_unstable();
            let counted = holders.chunk_by(usize::eq).map(|same| (same[0], same.len()));
            let docs = counted.filter(|(doc, _)| *doc < self.total.len() && admitted(doc));
            let order = |first: &(usize, usize), second: &(usize, usize)| {
                first.1.cmp(&second.1).then(self.total[first.0].total_cmp(&self.total[second.0]))
            };
            let Some((best, _)) = docs.max_by(order) else { break };
            unseen.retain(|list| list.binary_search_by_key(&best, |posting| posting.doc as usize).is_err());
            chosen.push(best);
        }
        chosen
    }
}
