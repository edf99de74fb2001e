//! The span of a compaction, from before its hooks are asked until it is stored.

use opentelemetry::KeyValue;
use opentelemetry::trace::SpanKind;
use transom_events::{Compaction, CompactionOutcome, Strategy, Trigger};

use super::{Observer, names, number, window};
use crate::window::state::State;

impl Observer {
    pub(crate) fn begin_compaction(&mut self, trigger: Trigger, state: &State) {
        self.drop_step();
        let labels = [KeyValue::new(names::TRIGGER, trigger.as_str())];
        let compaction =
            self.start(names::COMPACT.into(), SpanKind::Internal, |all| &all.compactions, &labels);
        compaction.describe(|| window(state));
        self.compaction = Some(compaction);
    }

    /// The strategy is settled only once the hooks have answered.
    pub(crate) fn choose_strategy(&mut self, strategy: Strategy) {
        if let Some(compaction) = &mut self.compaction {
            compaction.label(KeyValue::new(names::STRATEGY, strategy.as_str()));
        }
    }

    pub(crate) fn finish_compaction(&mut self, event: &Compaction) {
        self.call = None;
        let Some(compaction) = self.compaction.take() else { return };
        let all = &self.instruments;
        let sizes = [
            (names::TOKENS_BEFORE, &all.tokens_before, event.tokens_before),
            (names::TOKENS_AFTER, &all.tokens_after, event.tokens_after),
            (names::SUMMARY_TOKENS, &all.summary_tokens, event.summary_tokens),
        ];
        for (attribute, histogram, tokens) in sizes {
            compaction.describe(|| [number(attribute, tokens)]);
            if matches!(event.outcome, CompactionOutcome::Ok | CompactionOutcome::Fallback) {
                histogram.record(tokens.into(), compaction.labels());
            }
        }
        compaction.describe(|| event.identifiers_lost.map(|lost| number(names::IDENTIFIERS_LOST, lost)));
        match event.outcome {
            CompactionOutcome::Failed => compaction.fail("compaction_failed"),
            outcome => compaction.end(outcome.as_str()),
        }
    }
}
