//! A client's tracer and metrics, from the global providers as they are when it is built.

use std::iter::successors;

use opentelemetry::metrics::{Counter, Histogram};
use opentelemetry::{InstrumentationScope, global};

use super::names;

const TOKENS: &str = "{token}";

#[derive(Debug)]
pub(crate) struct Instruments {
    pub(super) tracer: global::BoxedTracer,
    pub(super) turns: Histogram<f64>,
    pub(super) calls: Histogram<f64>,
    pub(super) compactions: Histogram<f64>,
    pub(super) tools: Histogram<f64>,
    pub(super) input_tokens: Counter<u64>,
    pub(super) output_tokens: Counter<u64>,
    pub(super) cache_read_tokens: Counter<u64>,
    pub(super) cache_write_tokens: Counter<u64>,
    pub(super) input_per_call: Histogram<u64>,
    pub(super) output_per_call: Histogram<u64>,
    pub(super) tokens_before: Histogram<u64>,
    pub(super) tokens_after: Histogram<u64>,
    pub(super) summary_tokens: Histogram<u64>,
    pub(super) retrieved_tokens: Histogram<u64>,
}

impl Instruments {
    pub(crate) fn new() -> Self {
        let scope = InstrumentationScope::builder(env!("CARGO_PKG_NAME"))
            .with_version(env!("CARGO_PKG_VERSION"))
            .build();
        let meter = global::meter_with_scope(scope.clone());
        let seconds = |name: &'static str, what: &'static str, shortest: f64, buckets: usize| {
            let histogram = meter.f64_histogram(name).with_description(what).with_unit("s");
            histogram.with_boundaries(doubling(shortest, buckets)).build()
        };
        let sizes = |name: &'static str, what: &'static str| {
            let histogram = meter.u64_histogram(name).with_description(what).with_unit(TOKENS);
            histogram.with_boundaries(doubling(16.0, 18)).build()
        };
        let total = |name: &'static str, what: &'static str| {
            meter.u64_counter(name).with_description(what).with_unit(TOKENS).build()
        };
        Self {
            tracer: global::tracer_with_scope(scope),
            turns: seconds(names::TURN_DURATION, "How long a turn took", 0.1, 16),
            calls: seconds(names::CALL_DURATION, "How long a model call took", 0.01, 14),
            compactions: seconds(names::COMPACTION_DURATION, "How long a compaction took", 0.01, 16),
            tools: seconds(names::TOOL_DURATION, "How long a built-in tool took", 0.001, 14),
            input_tokens: total(names::INPUT_TOKENS, "Tokens sent, cached ones included"),
            output_tokens: total(names::OUTPUT_TOKENS, "Tokens generated"),
            cache_read_tokens: total(names::CACHE_READ_TOKENS, "Input tokens read from the prompt cache"),
            cache_write_tokens: total(names::CACHE_WRITE_TOKENS, "Input tokens written to the prompt cache"),
            input_per_call: sizes(names::INPUT_PER_CALL, "The size of a call's prompt"),
            output_per_call: sizes(names::OUTPUT_PER_CALL, "The size of a call's reply"),
            tokens_before: sizes(names::TOKENS_BEFORE, "The prompt's size before a compaction"),
            tokens_after: sizes(names::TOKENS_AFTER, "The prompt's size after a compaction"),
            summary_tokens: sizes(names::SUMMARY_TOKENS, "What the model wrote for a compaction"),
            retrieved_tokens: sizes(names::RETRIEVAL_TOKENS, "The size of a retrieval's result"),
        }
    }
}

fn doubling(first: f64, count: usize) -> Vec<f64> {
    successors(Some(first), |bound| Some(bound * 2.0)).take(count).collect()
}
