//! A span and its duration metric, which end together however the work ends.

use std::sync::Arc;
use std::time::Instant;

use opentelemetry::metrics::Histogram;
use opentelemetry::trace::{SpanBuilder, SpanKind, Status, TraceContextExt};
use opentelemetry::{Context, KeyValue};

use super::{Instruments, names};

/// Picks the histogram that takes an operation's duration.
pub(super) type Timer = fn(&Instruments) -> &Histogram<f64>;

/// Work under way. Dropped before it has ended, it counts as cancelled, which is no error.
#[derive(Debug)]
pub(crate) struct Operation {
    instruments: Arc<Instruments>,
    context: Context,
    timer: Timer,
    began: Instant,
    labels: Vec<KeyValue>,
    outcome: &'static str,
}

impl Operation {
    pub(super) fn start(
        instruments: &Arc<Instruments>,
        parent: &Context,
        name: String,
        kind: SpanKind,
        timer: Timer,
        labels: Vec<KeyValue>,
    ) -> Self {
        let span = SpanBuilder::from_name(name).with_kind(kind).with_attributes(labels.clone());
        let context = parent.with_span(span.start_with_context(&instruments.tracer, parent));
        let instruments = instruments.clone();
        Self { instruments, context, timer, began: Instant::now(), labels, outcome: "cancelled" }
    }

    pub(super) fn context(&self) -> Context {
        self.context.clone()
    }

    pub(super) fn labels(&self) -> &[KeyValue] {
        &self.labels
    }

    /// Adds an attribute to the span and its metrics. It must have few values.
    pub(super) fn label(&mut self, label: KeyValue) {
        self.context.span().set_attribute(label.clone());
        self.labels.push(label);
    }

    /// Adds attributes to the span alone, if anyone will see it.
    pub(super) fn describe<A: IntoIterator<Item = KeyValue>>(&self, attributes: impl FnOnce() -> A) {
        let span = self.context.span();
        if span.is_recording() {
            span.set_attributes(attributes());
        }
    }

    pub(super) fn end(mut self, outcome: &'static str) {
        self.outcome = outcome;
    }

    /// Ends the operation as failed. It takes no message, since an error's text can quote the conversation or
    /// a key.
    pub(super) fn fail(mut self, error_type: &'static str) {
        self.label(KeyValue::new(names::ERROR_TYPE, error_type));
        self.context.span().set_status(Status::error(error_type));
        self.end("failed");
    }
}

impl Drop for Operation {
    fn drop(&mut self) {
        self.label(KeyValue::new(names::OUTCOME, self.outcome));
        (self.timer)(&self.instruments).record(self.began.elapsed().as_secs_f64(), &self.labels);
        // The host's code may still hold the context, so dropping ours would not end it.
        self.context.span().end();
    }
}
