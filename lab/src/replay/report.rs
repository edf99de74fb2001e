//! The figures of a replay, strategy by strategy. Their JSON is what `transom replay --json` prints.

use serde::Serialize;
use transom_events::{Counter, Metric, Rates, Scores, Strategy};

use super::tally::Tally;
use super::{Recorded, Replay, Summarizer};
use crate::Price;
use crate::sim::{MAX_SUMMARY_TOKENS, notes_tokens};

/// The most points in [`Figures::context_tokens`].
const MAX_POINTS: usize = 60;

/// The result of a replay.
#[derive(Serialize)]
pub struct Report {
    /// The size of the model's window, in tokens.
    pub context_window: u64,
    /// Whether the conversations were played as one session.
    pub joined: bool,
    /// What the files hold, however often they were played.
    pub recorded: Recorded,
    /// The figures of each strategy that was played.
    pub strategies: Vec<Figures>,
    /// How they differ, in sentences. There are none if the costs do not compare fairly.
    pub verdict: Vec<String>,
    /// What the dollars go by.
    pub price: Option<Price>,
    /// What the figures rest on, in words.
    pub assumptions: String,
    /// What could not be read or played as recorded.
    pub warnings: Vec<String>,
}

/// Totals over the sessions of one strategy.
#[derive(Serialize)]
pub struct Figures {
    /// The strategy that the sessions opened with.
    pub strategy: Strategy,
    /// Sessions played.
    pub sessions: u64,
    turns: u64,
    failed_turns: u64,
    replies: u64,
    /// Compactions, including those that fell back.
    pub compactions: u64,
    failed_compactions: u64,
    /// Compactions that fell back.
    pub fallbacks: u64,
    /// Model calls that compactions made.
    pub summary_calls: u64,
    /// Notes that the simulated model wrote.
    pub notes_written: u64,
    /// Searches that the simulated model made.
    pub searches: u64,
    /// Input tokens, cached or not.
    pub input_tokens: u64,
    cached_tokens: u64,
    output_tokens: u64,
    /// The share of input tokens that were cached.
    pub cache_share: f64,
    /// The cost, in uncached input tokens.
    pub cost: f64,
    /// The same in dollars, if a model's price is known.
    pub dollars: Option<f64>,
    /// The mean cost of a session.
    pub cost_per_session: f64,
    /// The largest prompt.
    pub peak_tokens: u64,
    /// The smallest prompt that a compaction left.
    pub least_tokens_after: Option<u64>,
    /// The largest prompt that a compaction left.
    pub most_tokens_after: Option<u64>,
    /// What the compactions lost.
    #[serde(flatten)]
    pub identifiers: IdentifierFigures,
    /// The size of the prompt over time.
    pub context_tokens: Vec<u64>,
}

/// What became of the identifiers that the model used after a compaction.
#[derive(Serialize)]
pub struct IdentifierFigures {
    /// How many there were.
    pub needed_later: u64,
    /// Those that the new window held, or `None` if filler or a provider's block hides the number.
    pub still_in_window: Option<u64>,
    /// Those known to be in the new window.
    pub still_in_window_at_least: u64,
    /// Those not known to be in the window, or a sample of them.
    pub searched_for: u64,
    /// Those that one search found, or `None` if the strategy has no search tool.
    pub found_by_search: Option<u64>,
}

impl Figures {
    pub(super) fn new(strategy: Strategy, tally: &Tally, rates: Option<&Rates>) -> Self {
        let counters = &tally.counters;
        let value =
            |metric: Metric| metric.value(counters, Scores::default(), tally.sessions).unwrap_or_default();
        Self {
            strategy,
            sessions: tally.sessions,
            turns: counters[Counter::Turns],
            failed_turns: counters[Counter::FailedTurns],
            replies: tally.replies,
            compactions: counters[Counter::Compactions],
            failed_compactions: counters[Counter::FailedCompactions],
            fallbacks: tally.fallbacks,
            summary_calls: tally.summary_calls,
            notes_written: tally.notes_written,
            searches: tally.searches,
            input_tokens: counters[Counter::InputTokens],
            cached_tokens: counters[Counter::CachedTokens],
            output_tokens: counters[Counter::OutputTokens],
            cache_share: value(Metric::CACHE_HITS),
            cost: Rates::IN_INPUT_TOKENS.cost(counters).round(),
            dollars: rates.map(|rates| rates.dollars(counters)),
            cost_per_session: value(Metric::SPEND).round(),
            peak_tokens: tally.peak_tokens,
            least_tokens_after: tally.after.map(|(least, _)| least),
            most_tokens_after: tally.after.map(|(_, most)| most),
            identifiers: tally.identifiers.figures(),
            context_tokens: downsample(&tally.sizes),
        }
    }
}

/// Splits `sizes` evenly into at most [`MAX_POINTS`] runs, and keeps the largest of each.
fn downsample(sizes: &[u64]) -> Vec<u64> {
    let points = sizes.len().min(MAX_POINTS);
    let start = |point: usize| point * sizes.len() / points;
    let largest = |point| sizes[start(point)..start(point + 1)].iter().copied().max();
    (0..points).filter_map(largest).collect()
}

/// What the figures rest on, in short lines.
pub(super) fn assumptions(replay: &Replay) -> String {
    let filler = format!(
        "filler: a tenth of the conversation,\n  up to the length asked for or {MAX_SUMMARY_TOKENS} tokens"
    );
    let summaries = match &replay.summarizer {
        None => format!("A summary or a provider's block is {filler}. --base-url gets real summaries."),
        Some(Summarizer { model, compacts: true, .. }) => format!("Summaries and blocks come from {model}."),
        Some(Summarizer { model, .. }) => {
            format!("Summaries come from {model}.\n- What `provider` gets is {filler}.")
        }
    };
    let recall = if replay.charges_recall {
        format!(
            "With the tools, it is charged for {} tokens of notes (filler) at each\n  \
             reminder, and for a search before a reply uses an identifier that was lost.",
            notes_tokens(replay.context_window),
        )
    } else {
        "It writes no notes and looks nothing up, so these costs do not compare fairly.".to_owned()
    };
    format!(
        "Assumed: the model replies as recorded, whatever its window holds.\n\
         - {recall}\n\
         - {summaries}\n\
         - The cache never expires, and tokens are estimated."
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_series_is_bounded_and_keeps_its_peak() {
        let mut sizes = vec![1; 1_001];
        sizes[1_000] = 9;
        assert_eq!(downsample(&sizes), [vec![1; MAX_POINTS - 1], vec![9]].concat());
        assert_eq!(downsample(&[3, 1, 2]), [3, 1, 2]);
        assert_eq!(downsample(&[]), [0; 0]);
    }
}
