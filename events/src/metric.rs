//! Each metric, defined once as a ratio of two sums.

use crate::labels::labels;
use crate::{Counter, Counters};

labels! {
    /// A rate that a guardrail can watch.
    Metric {
        /// Failed turns per turn.
        FailedTurns = "failed_turns",
        /// Cancelled turns per turn.
        CancelledTurns = "cancelled_turns",
        /// Requests refused as too long, per turn.
        Overflows = "overflows",
        /// Input-token equivalents per turn.
        Cost = "cost",
        /// Milliseconds per turn.
        Latency = "latency",
        /// Compactions per turn.
        Compactions = "compactions",
        /// Input-token equivalents per unit. Unlike `cost`, it sees the turns that forgetting adds.
        Spend = "spend",
        /// Cached tokens per input token.
        CacheHits = "cache_hits",
        /// Successes per judged task.
        TaskSuccess = "task_success",
        /// Compactions that failed or fell back, per compaction.
        FailedCompactions = "failed_compactions",
        /// Identifiers lost per compaction, among those that can be measured.
        IdentifiersLost = "identifiers_lost",
        /// Retrievals that found nothing, per retrieval.
        RetrievalMisses = "retrieval_misses",
        /// Fresh windows with no retrieval, per window switch.
        BlindWindows = "blind_windows",
        /// Repeated calls per host tool call.
        RepeatedCalls = "repeated_calls",
    }
}

impl Metric {
    /// The numerator, as counters and their weights. Where a total comes out below zero, as
    /// when only half of a pair of events has arrived, it counts as zero.
    pub fn numerator(self, weights: &CostWeights) -> Vec<(Counter, f64)> {
        let single = |counter| vec![(counter, 1.0)];
        match self {
            Self::FailedTurns => single(Counter::FailedTurns),
            Self::CancelledTurns => single(Counter::CancelledTurns),
            Self::Overflows => single(Counter::Overflows),
            Self::Cost | Self::Spend => weights.terms().to_vec(),
            Self::Latency => single(Counter::DurationMs),
            Self::Compactions => single(Counter::Compactions),
            Self::CacheHits => single(Counter::CachedTokens),
            Self::TaskSuccess => single(Counter::Successes),
            Self::FailedCompactions => single(Counter::FailedCompactions),
            Self::IdentifiersLost => single(Counter::IdentifiersLost),
            Self::RetrievalMisses => single(Counter::RetrievalMisses),
            Self::BlindWindows => vec![(Counter::WindowSwitches, 1.0), (Counter::FirstRetrievals, -1.0)],
            Self::RepeatedCalls => single(Counter::RepeatedCalls),
        }
    }

    /// What the metric is per. `None` means per unit.
    pub const fn denominator(self) -> Option<Counter> {
        match self {
            Self::FailedTurns
            | Self::CancelledTurns
            | Self::Overflows
            | Self::Cost
            | Self::Latency
            | Self::Compactions => Some(Counter::Turns),
            Self::Spend => None,
            Self::CacheHits => Some(Counter::InputTokens),
            Self::TaskSuccess => Some(Counter::Outcomes),
            Self::FailedCompactions => Some(Counter::Compactions),
            Self::IdentifiersLost => Some(Counter::MeasuredCompactions),
            Self::RetrievalMisses => Some(Counter::Retrievals),
            Self::BlindWindows => Some(Counter::WindowSwitches),
            Self::RepeatedCalls => Some(Counter::ToolCalls),
        }
    }

    /// The metric over the summed `counters` of so many `units`; `None` when there is nothing to divide by.
    pub fn value(self, counters: &Counters, units: u64, weights: &CostWeights) -> Option<f64> {
        let denominator = self.denominator().map_or(units, |counter| counters[counter]);
        (denominator > 0).then(|| weighted_sum(&self.numerator(weights), counters) / denominator as f64)
    }

    /// Whether a fall, not a rise, is the harm.
    pub const fn lower_is_worse(self) -> bool {
        matches!(self, Self::CacheHits | Self::TaskSuccess)
    }

    /// Whether it sums tokens or time, which an agent may leave out of its reports.
    pub const fn is_amount(self) -> bool {
        self.is_unbounded() || matches!(self, Self::CacheHits)
    }

    /// Whether one turn can add any amount to it.
    pub const fn is_unbounded(self) -> bool {
        matches!(self, Self::Cost | Self::Spend | Self::Latency)
    }

    /// Whether only fresh windows produce it, so that there is no control to compare with.
    pub const fn lacks_control(self) -> bool {
        matches!(self, Self::RetrievalMisses | Self::BlindWindows)
    }
}

/// The price of each kind of token, in uncached input tokens.
#[derive(Clone, Debug, PartialEq)]
pub struct CostWeights {
    /// An input token read from the prompt cache.
    pub cached: f64,
    /// An input token written to the prompt cache.
    pub cache_write: f64,
    /// A generated token.
    pub output: f64,
}

impl Default for CostWeights {
    fn default() -> Self {
        Self { cached: 0.1, cache_write: 1.25, output: 5.0 }
    }
}

impl CostWeights {
    /// The cost of all the tokens in `counters`.
    pub fn cost(&self, counters: &Counters) -> f64 {
        weighted_sum(&self.terms(), counters)
    }

    /// Input tokens include cache reads and writes, so those two add only their difference in price.
    fn terms(&self) -> [(Counter, f64); 4] {
        [
            (Counter::InputTokens, 1.0),
            (Counter::CachedTokens, self.cached - 1.0),
            (Counter::CacheWriteTokens, self.cache_write - 1.0),
            (Counter::OutputTokens, self.output),
        ]
    }
}

fn weighted_sum(terms: &[(Counter, f64)], counters: &Counters) -> f64 {
    let sum: f64 = terms.iter().map(|&(counter, weight)| counters[counter] as f64 * weight).sum();
    sum.max(0.0)
}
