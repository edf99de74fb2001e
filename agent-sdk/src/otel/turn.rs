//! The span of a turn.

use opentelemetry::KeyValue;
use opentelemetry::trace::SpanKind;

use super::{Observer, names, number, window};
use crate::error::ErrorKind;
use crate::window::report::TurnEnd;
use crate::window::state::State;
use transom_events::Turn as TurnReport;

impl Observer {
    pub(crate) fn begin_turn(&mut self, state: &State) {
        let labels = [
            KeyValue::new(names::OPERATION_NAME, names::INVOKE_AGENT),
            KeyValue::new(names::STRATEGY, state.setup.settings.strategy().as_str()),
        ];
        let turn = self.start(names::INVOKE_AGENT.into(), SpanKind::Internal, |all| &all.turns, &labels);
        turn.describe(|| window(state));
        self.turn = Some(turn);
    }

    /// The model has given its answer.
    pub(crate) fn finish_turn(&mut self, report: &TurnReport) {
        if let Some(turn) = self.turn.take() {
            turn.describe(|| counts(report));
            turn.end("ok");
        }
    }

    /// Says why the turn is about to be stopped as failed.
    pub(crate) fn note_failure(&mut self, kind: ErrorKind) {
        self.failure = Some(kind);
    }

    /// Ends whatever is open. What is dropped counts as cancelled.
    pub(crate) fn stop_turn(&mut self, end: TurnEnd, tally: &TurnReport) {
        let error_type = self.failure.take().map_or("panic", ErrorKind::as_str);
        if let Some(turn) = &self.turn {
            turn.describe(|| counts(tally));
        }
        for operation in [self.call.take(), self.compaction.take(), self.turn.take()].into_iter().flatten() {
            match end {
                TurnEnd::Finished => operation.end("ok"),
                TurnEnd::Cancelled => drop(operation),
                TurnEnd::Failed => operation.fail(error_type),
            }
        }
    }
}

/// Tokens are left to the calls' spans, so that a backend which adds up a trace counts them once.
fn counts(report: &TurnReport) -> [KeyValue; 4] {
    [
        number(names::TURN_MODEL_CALLS, report.model_calls),
        number(names::TURN_TOOL_CALLS, report.tool_calls),
        number(names::TURN_REPEATED_CALLS, report.repeated_calls),
        number(names::TURN_OVERFLOWS, report.overflows),
    ]
}
