//! Each metric, defined once as a ratio of two sums.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::labels::labels;
use crate::price::{DOLLARS_PER_NANODOLLAR, weighted_sum};
use crate::{Counter, Counters, Rates};

labels! {
    /// Which way a metric should move.
    #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(rename_all = "snake_case"))]
    Better {
        /// A fall is the harm.
        Higher = "higher",
        /// A rise is the harm.
        Lower = "lower",
    }
}

labels! {
    /// What a metric is measured in.
    #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(rename_all = "snake_case"))]
    Scale {
        /// From 0 to 1.
        Share = "share",
        /// Occurrences of something.
        Count = "count",
        /// Uncached input tokens, or what costs as much.
        Tokens = "tokens",
        /// Time.
        Milliseconds = "milliseconds",
        /// US dollars.
        Dollars = "dollars",
        /// A number within a range of the metric's own.
        Score = "score",
    }
}

/// What a metric's numerator is divided by, besides the number of values that feedback has given it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Per {
    /// A counter.
    Each(Counter),
    /// The users or sessions that a rollout counts.
    Unit,
    /// Nothing else.
    Value,
}

/// Something that a rollout can guard, aim at and report.
#[derive(Clone, Debug, PartialEq)]
pub struct Metric {
    /// As files and JSON spell it.
    pub name: Cow<'static, str>,
    /// What it measures, in a few words.
    pub meaning: Cow<'static, str>,
    /// Which way it should move.
    pub better: Better,
    /// What it is measured in.
    pub scale: Scale,
    /// Counters and their weights. Where a total comes out below zero, as when only half of a pair of events has
    /// arrived, it counts as zero.
    pub numerator: &'static [(Counter, f64)],
    /// The denominator.
    pub per: Per,
    /// The least and the most that feedback may give it. Without a range it takes no feedback.
    pub range: Option<[f64; 2]>,
    /// Whether only fresh windows produce it, so that there is no control to compare with.
    pub lacks_control: bool,
}

/// The values that feedback has given one metric.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scores {
    /// How many there are.
    pub count: u64,
    /// Their sum.
    pub total: f64,
}

impl std::ops::AddAssign for Scores {
    fn add_assign(&mut self, other: Self) {
        *self = Self { count: self.count + other.count, total: self.total + other.total };
    }
}

/// Defines a constant for each row, and the list of them all.
macro_rules! shipped {
    ($($constant:ident = $name:literal, $scale:ident, $numerator:expr, $per:expr, $meaning:literal $(, $quality:ident)*;)+) => {
        impl Metric {
            $(#[doc = $meaning]
            pub const $constant: Self = Self::counted($name, $meaning, Scale::$scale, $numerator, $per)$(.$quality())*;)+

            /// The metrics that need no definition.
            pub const SHIPPED: &[Self] = &[$(Self::$constant),+];
        }
    };
}

const TURN: Per = Per::Each(Counter::Turns);
const COST: &[(Counter, f64)] = &Rates::IN_INPUT_TOKENS.terms();
const PRICE: &[(Counter, f64)] = &[(Counter::Nanodollars, DOLLARS_PER_NANODOLLAR)];

shipped! {
    FAILED_TURNS = "failed_turns", Share, &[(Counter::FailedTurns, 1.0)], TURN,
        "Turns that ended in an error or a crash";
    CANCELLED_TURNS = "cancelled_turns", Share, &[(Counter::CancelledTurns, 1.0)], TURN,
        "Turns that were stopped before they had an answer";
    TASK_SUCCESS = "task_success", Share, &[(Counter::Successes, 1.0)], Per::Each(Counter::Outcomes),
        "Tasks that were judged done, of those that were judged", higher_is_better, taking_yes_or_no;
    DOLLARS = "dollars", Dollars, PRICE, Per::Unit,
        "The model's bill for each session, or for each user in a rollout by user";
    DOLLARS_PER_TURN = "dollars_per_turn", Dollars, PRICE, TURN,
        "The model's bill for each turn";
    SPEND = "spend", Tokens, COST, Per::Unit,
        "Tokens for each session or user, weighed by their usual prices";
    COST = "cost", Tokens, COST, TURN,
        "Tokens for each turn, weighed by their usual prices";
    CACHE_HITS = "cache_hits", Share, &[(Counter::CachedTokens, 1.0)], Per::Each(Counter::InputTokens),
        "Input tokens that came from the prompt cache", higher_is_better;
    LATENCY = "latency", Milliseconds, &[(Counter::DurationMs, 1.0)], TURN,
        "The time that a turn takes";
    OVERFLOWS = "overflows", Count, &[(Counter::Overflows, 1.0)], TURN,
        "Requests that were refused as too long, for each turn";
    COMPACTIONS = "compactions", Count, &[(Counter::Compactions, 1.0)], TURN,
        "Compactions for each turn";
    FAILED_COMPACTIONS = "failed_compactions", Share, &[(Counter::FailedCompactions, 1.0)],
        Per::Each(Counter::Compactions), "Compactions that failed, or fell back to a simpler strategy";
    IDENTIFIERS_LOST = "identifiers_lost", Count, &[(Counter::IdentifiersLost, 1.0)],
        Per::Each(Counter::MeasuredCompactions), "Paths, symbols and ids that a compaction loses";
    REPEATED_CALLS = "repeated_calls", Share, &[(Counter::RepeatedCalls, 1.0)], Per::Each(Counter::ToolCalls),
        "Tool calls that repeat one of an earlier window";
    RETRIEVAL_MISSES = "retrieval_misses", Share, &[(Counter::RetrievalMisses, 1.0)], Per::Each(Counter::Retrievals),
        "Searches and reads of history or notes that found nothing", without_control;
    BLIND_WINDOWS = "blind_windows", Share, &[(Counter::WindowSwitches, 1.0), (Counter::FirstRetrievals, -1.0)],
        Per::Each(Counter::WindowSwitches), "Fresh windows in which the model looked nothing up", without_control;
}

impl Metric {
    const fn counted(
        name: &'static str,
        meaning: &'static str,
        scale: Scale,
        numerator: &'static [(Counter, f64)],
        per: Per,
    ) -> Self {
        let (name, meaning) = (Cow::Borrowed(name), Cow::Borrowed(meaning));
        Self {
            name,
            meaning,
            better: Better::Lower,
            scale,
            numerator,
            per,
            range: None,
            lacks_control: false,
        }
    }

    const fn higher_is_better(mut self) -> Self {
        self.better = Better::Higher;
        self
    }

    const fn taking_yes_or_no(mut self) -> Self {
        self.range = Some([0.0, 1.0]);
        self
    }

    const fn without_control(mut self) -> Self {
        self.lacks_control = true;
        self
    }

    /// The mean of the values that feedback gives it.
    pub fn mean(name: String, meaning: String, better: Better, range: [f64; 2]) -> Self {
        let scale = if range == [0.0, 1.0] { Scale::Share } else { Scale::Score };
        let (name, meaning, range) = (name.into(), meaning.into(), Some(range));
        Self { name, meaning, better, scale, numerator: &[], per: Per::Value, range, lacks_control: false }
    }

    /// The metric over the summed `counters` and `scores` of so many `units`. `None` if there is nothing to divide by.
    pub fn value(&self, counters: &Counters, scores: Scores, units: u64) -> Option<f64> {
        let counted = match self.per {
            Per::Each(counter) => counters[counter],
            Per::Unit => units,
            Per::Value => 0,
        };
        let denominator = counted.saturating_add(scores.count);
        (denominator > 0)
            .then(|| (weighted_sum(self.numerator, counters) + scores.total) / denominator as f64)
    }

    /// Its name, or that of its counterpart per turn. A unit can use several models, so what is per unit cannot be
    /// split by them.
    pub fn name_in_splits(&self) -> Cow<'static, str> {
        let is_counterpart =
            |other: &&Self| self.per == Per::Unit && other.per == TURN && other.numerator == self.numerator;
        Self::SHIPPED.iter().find(is_counterpart).unwrap_or(self).name.clone()
    }

    /// 1 if a rise is the harm, and -1 if a fall is.
    pub fn direction(&self) -> f64 {
        if self.better == Better::Lower { 1.0 } else { -1.0 }
    }

    /// Whether one turn can add any amount to it.
    pub fn is_unbounded(&self) -> bool {
        matches!(self.scale, Scale::Tokens | Scale::Milliseconds | Scale::Dollars)
    }

    /// How far one event can move its numerator, as far as that is known: a count by one, and a score by its range.
    pub fn step(&self) -> f64 {
        match self.range {
            Some([least, most]) => most - least,
            None if self.scale == Scale::Dollars => DOLLARS_PER_NANODOLLAR,
            None => 1.0,
        }
    }
}
