//! An eval's figures. Their JSON is what `transom eval --json` prints.

use std::collections::BTreeMap;

use serde::Serialize;
use transom_events::{Counters, Rates};

use super::case::Kind;
use super::grade::Miss;
use super::run::Outcome;
use super::subject::Subject;
use super::{Eval, Spent, statistics, verdict};
use crate::Price;

/// What an eval found.
#[derive(Serialize)]
pub struct Report {
    /// The model's name.
    pub model: String,
    /// What picked the cases.
    pub seed: u64,
    /// The cases that every strategy finished.
    pub cases: usize,
    /// Whether the limit on dollars stopped it short of the cases that were asked for.
    pub stopped: bool,
    /// The control that never compacts.
    pub whole: Figures,
    /// The control that has no history.
    pub nothing: Figures,
    /// Each strategy, in the order asked for.
    pub strategies: Vec<Figures>,
    /// What to conclude.
    pub verdict: String,
    /// The best strategy's rollout, as TOML. Absent unless the figures favour a change.
    pub plan: Option<String>,
    /// What the dollars go by.
    pub price: Option<Price>,
    /// What this run asked of the model.
    pub spent: Spent,
}

/// One strategy or control, over all the cases.
#[derive(Default, Serialize)]
pub struct Figures {
    /// Such as `masking+auto_recall`.
    pub strategy: String,
    /// Questions asked.
    pub probes: usize,
    /// Those that were answered rightly.
    pub right: usize,
    /// The lower end of the 95% interval for the share that is right.
    pub lower: f64,
    /// Its upper end.
    pub upper: f64,
    /// The mean cost of a case with its questions, in uncached input tokens.
    pub cost: f64,
    /// The same in dollars, if the model has a price.
    pub dollars: Option<f64>,
    /// The mean number in a case.
    pub compactions: f64,
    /// The mean number of those that asked the model for a summary.
    pub summaries: f64,
    /// The questions of each kind.
    pub by_kind: BTreeMap<Kind, Score>,
    /// The wrong answers, by their cause.
    pub misses: Misses,
    /// Each case's share of right answers.
    #[serde(skip)]
    pub(super) shares: Vec<f64>,
}

/// Some questions, and how many were answered rightly.
#[derive(Default, Serialize)]
pub struct Score {
    /// Questions asked.
    pub probes: usize,
    /// Right answers.
    pub right: usize,
}

/// A count for each kind of [`Miss`].
#[derive(Default, Serialize)]
#[allow(missing_docs)]
pub struct Misses {
    pub did_not_look: usize,
    pub did_not_find: usize,
    pub misread: usize,
    pub lost: usize,
    pub no_answer: usize,
}

impl Report {
    /// `outcomes` go case by case, with one for each of `subjects`.
    pub(super) fn new(eval: &Eval, subjects: &[Subject], outcomes: &[Outcome], spent: Spent) -> Self {
        let cases = Vec::from_iter(outcomes.chunks_exact(subjects.len()));
        let mut all = subjects.iter().enumerate().map(|(place, subject)| {
            Figures::new(
                subject.name(),
                &Vec::from_iter(cases.iter().map(|case| &case[place])),
                eval.price.as_ref(),
            )
        });
        let (whole, nothing) = (all.next().unwrap_or_default(), all.next().unwrap_or_default());
        let strategies = Vec::from_iter(all);
        let (verdict, plan) = verdict::conclude([&whole, &nothing], &strategies, &eval.strategies);
        let (model, price, stopped) =
            (eval.model.clone(), eval.price.clone(), cases.len() < eval.cases as usize);
        Self {
            model,
            seed: eval.seed,
            cases: cases.len(),
            stopped,
            whole,
            nothing,
            strategies,
            verdict,
            plan,
            price,
            spent,
        }
    }
}

impl Figures {
    fn new(strategy: String, outcomes: &[&Outcome], price: Option<&Price>) -> Self {
        let (mut figures, mut tokens) = (Self { strategy, ..Self::default() }, Counters::default());
        let cases = outcomes.len() as f64;
        for outcome in outcomes {
            let right_before = figures.right;
            outcome.answers.iter().for_each(|answer| figures.count(answer.kind, answer.miss));
            figures.shares.push((figures.right - right_before) as f64 / outcome.answers.len() as f64);
            figures.compactions += f64::from(outcome.compactions) / cases;
            figures.summaries += f64::from(outcome.summaries) / cases;
            tokens += &outcome.tokens;
        }
        [figures.lower, figures.upper] = statistics::interval(&figures.shares, figures.probes);
        figures.cost = (Rates::IN_INPUT_TOKENS.cost(&tokens) / cases).round();
        figures.dollars = price.map(|price| price.rates.dollars(&tokens) / cases);
        figures
    }

    fn count(&mut self, kind: Kind, miss: Option<Miss>) {
        let score = self.by_kind.entry(kind).or_default();
        score.probes += 1;
        score.right += usize::from(miss.is_none());
        self.probes += 1;
        *match miss {
            None => &mut self.right,
            Some(Miss::DidNotLook) => &mut self.misses.did_not_look,
            Some(Miss::DidNotFind) => &mut self.misses.did_not_find,
            Some(Miss::Misread) => &mut self.misses.misread,
            Some(Miss::Lost) => &mut self.misses.lost,
            Some(Miss::NoAnswer) => &mut self.misses.no_answer,
        } += 1;
    }

    /// The share of answers that are right, as a whole percentage.
    pub fn percent(&self) -> f64 {
        (100.0 * self.right as f64 / self.probes.max(1) as f64).round()
    }
}
