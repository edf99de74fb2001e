//! Events folded into sums.

use std::collections::BTreeMap;
use std::ops::{AddAssign, Index, IndexMut};

use serde::{Deserialize, Serialize};

use crate::labels::labels;
use crate::{CompactionOutcome, EventKind};

labels! {
    /// One running sum. Its name is also its column in the control plane's store.
    Counter {
        /// Turns ended.
        Turns = "turns",
        /// Turns that failed.
        FailedTurns = "failed_turns",
        /// Turns that were cancelled, and did not fail.
        CancelledTurns = "cancelled_turns",
        /// Time spent in turns.
        DurationMs = "duration_ms",
        /// Requests made to the model.
        ModelCalls = "model_calls",
        /// Calls to the host's tools.
        ToolCalls = "tool_calls",
        /// Host tool calls that repeat one of an earlier window.
        RepeatedCalls = "repeated_calls",
        /// Requests refused as too long.
        Overflows = "overflows",
        /// Tokens sent, cached ones included.
        InputTokens = "input_tokens",
        /// Input tokens read from the prompt cache.
        CachedTokens = "cached_tokens",
        /// Input tokens written to the prompt cache.
        CacheWriteTokens = "cache_write_tokens",
        /// Tokens generated.
        OutputTokens = "output_tokens",
        /// Compactions that ran. A vetoed one did not.
        Compactions = "compactions",
        /// Compactions that made no new window, or fell back to a simpler strategy.
        FailedCompactions = "failed_compactions",
        /// Compactions that said how many identifiers they lost.
        MeasuredCompactions = "measured_compactions",
        /// Identifiers that compactions lost.
        IdentifiersLost = "identifiers_lost",
        /// Fresh windows opened.
        WindowSwitches = "window_switches",
        /// Searches and reads of history or notes.
        Retrievals = "retrievals",
        /// Retrievals that found nothing.
        RetrievalMisses = "retrieval_misses",
        /// Fresh windows in which the model looked something up.
        FirstRetrievals = "first_retrievals",
        /// Tasks that the host judged.
        Outcomes = "outcomes",
        /// Tasks that it judged done.
        Successes = "successes",
        /// What the priced turns cost, in billionths of a dollar.
        Nanodollars = "nanodollars",
        /// Turns whose cost is not known.
        UnpricedTurns = "unpriced_turns",
    }
}

/// A sum for every [`Counter`]. Sums saturate rather than overflow.
///
/// In JSON it is an object of the sums above zero. A name that this release does not know is ignored.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "ByName", into = "ByName")]
pub struct Counters([u64; Counter::ALL.len()]);

impl Counters {
    /// Adds one event.
    pub fn record(&mut self, event: &EventKind) {
        match event {
            EventKind::Exposure | EventKind::Metric(_) | EventKind::Recall(_) => {}
            EventKind::Turn(turn) => {
                let is_whole = !turn.partial;
                self.add(Counter::Turns, is_whole);
                self.add(Counter::FailedTurns, is_whole && turn.failed);
                self.add(Counter::CancelledTurns, is_whole && turn.cancelled && !turn.failed);
                self.add(Counter::DurationMs, turn.duration_ms);
                self.add(Counter::ModelCalls, turn.model_calls);
                self.add(Counter::ToolCalls, turn.tool_calls);
                self.add(Counter::RepeatedCalls, turn.repeated_calls);
                self.add(Counter::Overflows, turn.overflows);
                self.add(Counter::InputTokens, turn.input_tokens);
                self.add(Counter::CachedTokens, turn.cached_tokens);
                self.add(Counter::CacheWriteTokens, turn.cache_write_tokens);
                self.add(Counter::OutputTokens, turn.output_tokens);
            }
            EventKind::Compaction(compaction) if compaction.outcome == CompactionOutcome::Vetoed => {}
            EventKind::Compaction(compaction) => {
                let has_failed =
                    matches!(compaction.outcome, CompactionOutcome::Failed | CompactionOutcome::Fallback);
                self.add(Counter::Compactions, 1_u32);
                self.add(Counter::FailedCompactions, has_failed);
                self.add(Counter::MeasuredCompactions, compaction.identifiers_lost.is_some());
                self.add(Counter::IdentifiersLost, compaction.identifiers_lost.unwrap_or(0));
            }
            EventKind::WindowSwitch(_) => self.add(Counter::WindowSwitches, 1_u32),
            EventKind::Retrieval(retrieval) => {
                self.add(Counter::Retrievals, 1_u32);
                self.add(Counter::RetrievalMisses, retrieval.miss);
                self.add(Counter::FirstRetrievals, retrieval.first_in_window);
            }
            EventKind::Outcome(outcome) => {
                self.add(Counter::Outcomes, 1_u32);
                self.add(Counter::Successes, outcome.success);
            }
        }
    }

    pub(crate) fn add(&mut self, counter: Counter, amount: impl Into<u64>) {
        self[counter] = self[counter].saturating_add(amount.into());
    }
}

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct ByName(BTreeMap<String, u64>);

impl From<Counters> for ByName {
    fn from(counters: Counters) -> Self {
        let sums = Counter::ALL.iter().map(|&counter| (counter.to_string(), counters[counter]));
        Self(sums.filter(|&(_, sum)| sum > 0).collect())
    }
}

impl From<ByName> for Counters {
    fn from(ByName(sums): ByName) -> Self {
        Self(std::array::from_fn(|index| sums.get(Counter::ALL[index].as_str()).copied().unwrap_or(0)))
    }
}

impl Index<Counter> for Counters {
    type Output = u64;

    fn index(&self, counter: Counter) -> &u64 {
        &self.0[counter as usize]
    }
}

impl IndexMut<Counter> for Counters {
    fn index_mut(&mut self, counter: Counter) -> &mut u64 {
        &mut self.0[counter as usize]
    }
}

impl AddAssign<&Self> for Counters {
    fn add_assign(&mut self, other: &Self) {
        for &counter in Counter::ALL {
            self.add(counter, other[counter]);
        }
    }
}
