//! Counters and histograms of what agents did.

use prometheus::{CounterVec, HistogramVec, Result};
use transom_events::{Charge, Compaction, CompactionOutcome, Counter, Counters, EventKind};
use transom_events::{Rates, Strategy, Trigger};

use super::declare::MetricFactory;
use super::labels::BoundedLabel;

/// The SDK's tools that report retrievals.
const RETRIEVAL_TOOLS: &[&str] =
    &["history_read_item", "history_search_contents", "notes_read_file", "notes_search_contents"];

const SECONDS: &[f64] = &[0.01, 0.1, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 120.0, 300.0, 900.0, 3600.0];
const RETRIEVAL_SECONDS: &[f64] = &[0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1.0, 5.0];
const WINDOW_TOKENS: &[f64] = &[1e3, 2e3, 4e3, 8e3, 16e3, 32e3, 64e3, 128e3, 192e3, 256e3, 512e3, 1024e3];
const RESULT_TOKENS: &[f64] = &[100.0, 250.0, 500.0, 1e3, 2.5e3, 5e3, 10e3];
const IDENTIFIERS: &[f64] = &[0.0, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0];

pub(super) struct Activity {
    turns: CounterVec,
    tasks: CounterVec,
    tokens: CounterVec,
    cost: CounterVec,
    dollars: CounterVec,
    /// The metrics that each mirror one of [`Counters`] unchanged.
    plain: Vec<(Counter, CounterVec)>,
    compactions: CounterVec,
    summary_tokens: CounterVec,
    window_switches: CounterVec,
    retrievals: CounterVec,
    retrieval_misses: CounterVec,
    recalls: CounterVec,
    recalled_tokens: CounterVec,
    turn_seconds: HistogramVec,
    compaction_seconds: HistogramVec,
    tokens_before: HistogramVec,
    tokens_after: HistogramVec,
    identifiers_lost: HistogramVec,
    retrieval_seconds: HistogramVec,
    retrieval_tokens: HistogramVec,
    tool: BoundedLabel,
}

impl Activity {
    pub(super) fn declare(new: &MetricFactory<'_>) -> Result<Self> {
        let plain = [
            (Counter::ModelCalls, "model_calls", "Requests made to the model."),
            (Counter::ToolCalls, "tool_calls", "Calls to the host's tools."),
            (Counter::RepeatedCalls, "repeated_calls", "Tool calls that repeat one of an earlier window."),
            (Counter::Overflows, "overflows", "Requests refused as too long."),
            (Counter::UnpricedTurns, "unpriced_turns", "Turns with no known price, or no token counts."),
            (Counter::FirstRetrievals, "consulted_windows", "Fresh windows in which the model looked back."),
        ];
        let plain = plain.map(|(counter, name, help)| Ok((counter, new.counter(name, help, &[])?)));
        let tokens = |name, help| new.histogram(name, help, WINDOW_TOKENS);
        Ok(Self {
            turns: new.counter("turns", "Turns ended.", &["outcome"])?,
            tasks: new.counter("tasks", "Tasks that the host judged.", &["outcome"])?,
            tokens: new.counter("tokens", "Tokens used in turns; kinds do not overlap.", &["kind"])?,
            cost: new.counter("cost_tokens", "What turns cost, in uncached input tokens.", &[])?,
            dollars: new.counter("dollars", "What the priced turns cost.", &[])?,
            plain: plain.into_iter().collect::<Result<_>>()?,
            compactions: new.counter("compactions", "Compactions.", &["trigger", "outcome"])?,
            summary_tokens: new.counter("compaction_output_tokens", "Tokens written as summaries.", &[])?,
            window_switches: new.counter("window_switches", "Fresh windows opened.", &["trigger"])?,
            retrievals: new.counter("retrievals", "Searches and reads of history or notes.", &["tool"])?,
            retrieval_misses: new.counter("retrieval_misses", "Retrievals that found nothing.", &["tool"])?,
            recalls: new.counter("recalls", "Searches by auto_recall.", &["outcome"])?,
            recalled_tokens: new.counter("recalled_tokens", "What those added to prompts.", &[])?,
            turn_seconds: new.histogram("turn_duration_seconds", "How long turns took.", SECONDS)?,
            compaction_seconds: new.histogram(
                "compaction_duration_seconds",
                "How long they took.",
                SECONDS,
            )?,
            tokens_before: tokens("compaction_before_tokens", "The prompt's size before a compaction.")?,
            tokens_after: tokens("compaction_after_tokens", "The prompt's size after a compaction.")?,
            identifiers_lost: new.histogram(
                "compaction_lost_identifiers",
                "Paths, symbols, URLs and ids that a compaction lost.",
                IDENTIFIERS,
            )?,
            retrieval_seconds: new.histogram(
                "retrieval_duration_seconds",
                "How long retrievals took.",
                RETRIEVAL_SECONDS,
            )?,
            retrieval_tokens: new.histogram(
                "retrieval_tokens",
                "The size of their results.",
                RESULT_TOKENS,
            )?,
            tool: BoundedLabel::new(RETRIEVAL_TOOLS),
        })
    }

    /// Makes a group's series at zero. `rate` cannot see the increment that creates a series, so the first
    /// failure of a group would otherwise go unnoticed.
    pub(super) fn open(&self, group: &[&str], strategy: Strategy) {
        use CompactionOutcome::{Failed, Fallback, Ok};
        add(&self.summary_tokens, group, &[], 0.0);
        for histogram in
            [&self.compaction_seconds, &self.tokens_before, &self.tokens_after, &self.identifiers_lost]
        {
            histogram.with_label_values(group);
        }
        for trigger in [Trigger::Auto, Trigger::Manual, Trigger::Model, Trigger::Overflow] {
            for outcome in [Ok, Fallback, Failed] {
                add(&self.compactions, group, &[trigger.as_str(), outcome.as_str()], 0.0);
            }
            if strategy == Strategy::FreshWindow {
                add(&self.window_switches, group, &[trigger.as_str()], 0.0);
            }
        }
        if strategy == Strategy::FreshWindow {
            self.retrieval_seconds.with_label_values(group);
            self.retrieval_tokens.with_label_values(group);
            for tool in RETRIEVAL_TOOLS {
                add(&self.retrievals, group, &[tool], 0.0);
                add(&self.retrieval_misses, group, &[tool], 0.0);
            }
        }
    }

    /// `group` holds a value for each of the shared labels, which these events have in common.
    pub(super) fn count<'a>(&self, group: &[&str], events: impl Iterator<Item = &'a (EventKind, Charge)>) {
        let turn_seconds = self.turn_seconds.with_label_values(group).local();
        let mut sums = Counters::default();
        for (event, charge) in events {
            sums.record(event);
            sums.charge(*charge);
            match event {
                EventKind::Turn(turn) if !turn.partial => turn_seconds.observe(seconds(turn.duration_ms)),
                EventKind::Compaction(compaction) => self.count_compaction(group, compaction),
                EventKind::WindowSwitch(switch) => {
                    add(&self.window_switches, group, &[switch.trigger.as_str()], 1.0);
                }
                EventKind::Retrieval(retrieval) => {
                    let tool = self.tool.admit(&retrieval.tool);
                    add(&self.retrievals, group, &[tool], 1.0);
                    add(&self.retrieval_misses, group, &[tool], retrieval.miss.into());
                    self.retrieval_seconds.with_label_values(group).observe(seconds(retrieval.duration_ms));
                    self.retrieval_tokens.with_label_values(group).observe(retrieval.tokens.into());
                }
                EventKind::Recall(recall) => {
                    add(&self.recalls, group, &[if recall.hits > 0 { "hit" } else { "miss" }], 1.0);
                    add(&self.recalled_tokens, group, &[], recall.tokens.into());
                }
                _ => {}
            }
        }
        turn_seconds.flush();
        self.add_sums(group, &sums);
    }

    fn count_compaction(&self, group: &[&str], compaction: &Compaction) {
        let observe =
            |histogram: &HistogramVec, value: f64| histogram.with_label_values(group).observe(value);
        add(&self.compactions, group, &[compaction.trigger.as_str(), compaction.outcome.as_str()], 1.0);
        if compaction.outcome == CompactionOutcome::Vetoed {
            return;
        }
        add(&self.summary_tokens, group, &[], compaction.summary_tokens.into());
        observe(&self.compaction_seconds, seconds(compaction.duration_ms));
        if compaction.outcome != CompactionOutcome::Failed {
            observe(&self.tokens_before, compaction.tokens_before.into());
            observe(&self.tokens_after, compaction.tokens_after.into());
        }
        if let Some(lost) = compaction.identifiers_lost {
            observe(&self.identifiers_lost, lost.into());
        }
    }

    fn add_sums(&self, group: &[&str], sums: &Counters) {
        let through_cache = sums[Counter::CachedTokens] + sums[Counter::CacheWriteTokens];
        let parts = [
            (
                &self.turns,
                "ok",
                sums[Counter::Turns] - sums[Counter::FailedTurns] - sums[Counter::CancelledTurns],
            ),
            (&self.turns, "cancelled", sums[Counter::CancelledTurns]),
            (&self.turns, "failed", sums[Counter::FailedTurns]),
            (&self.tasks, "ok", sums[Counter::Successes]),
            (&self.tasks, "failed", sums[Counter::Outcomes] - sums[Counter::Successes]),
            (&self.tokens, "uncached", sums[Counter::InputTokens].saturating_sub(through_cache)),
            (&self.tokens, "cached", sums[Counter::CachedTokens]),
            (&self.tokens, "cache_write", sums[Counter::CacheWriteTokens]),
            (&self.tokens, "output", sums[Counter::OutputTokens]),
        ];
        for (series, part, amount) in parts {
            add(series, group, &[part], amount as f64);
        }
        for (counter, series) in &self.plain {
            add(series, group, &[], sums[*counter] as f64);
        }
        add(&self.cost, group, &[], Rates::IN_INPUT_TOKENS.cost(sums));
        add(&self.dollars, group, &[], sums.dollars());
    }
}

fn add(series: &CounterVec, group: &[&str], own: &[&str], amount: f64) {
    series.with_label_values(&[group, own].concat()).inc_by(amount);
}

fn seconds(milliseconds: u32) -> f64 {
    f64::from(milliseconds) / 1_000.0
}
