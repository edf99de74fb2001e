//! The span of a model call: from a request going out to its reply being recorded.

use opentelemetry::trace::SpanKind;
use opentelemetry::{Array, KeyValue, Value};
use reqwest::Url;

use super::operation::Operation;
use super::{Observer, names, number};
use crate::model::ProviderError;
use crate::request::{Purpose, Reply, Request, StopReason, Usage};
use crate::window::log::Cause;
use crate::window::reply::reported;
use crate::window::report::label;
use crate::window::state::State;

impl Observer {
    pub(crate) fn begin_call(&mut self, request: &Request, state: &State) {
        // A previous request that had no reply is withdrawn, so its span ends here.
        self.call = None;
        let mut labels = vec![
            KeyValue::new(names::OPERATION_NAME, names::CHAT),
            KeyValue::new(names::PURPOSE, purpose(request.purpose)),
            KeyValue::new(names::STRATEGY, state.setup.settings.strategy().as_str()),
        ];
        labels.extend_from_slice(&self.server);
        let name = format!("{} {}", names::CHAT, label(&request.model));
        let call = self.start(name, SpanKind::Client, |all| &all.calls, &labels);
        call.describe(|| {
            [
                number(names::REQUEST_MAX_TOKENS, request.max_output_tokens),
                number(names::ESTIMATED_TOKENS, request.estimated_tokens),
                number(names::WINDOW, state.window),
            ]
        });
        if matches!(state.cause, Cause::Compaction(_)) {
            call.describe(|| [KeyValue::new(names::CONVERSATION_COMPACTED, true)]);
        }
        self.call = Some(call);
    }

    pub(crate) fn finish_call(&mut self, reply: &Result<Reply, ProviderError>) {
        let Some(call) = self.call.take() else { return };
        let reply = match reply {
            Ok(reply) => reply,
            Err(error) => return call.fail(error_type(error)),
        };
        call.describe(|| {
            let reasons = Array::String(vec![finish_reason(reply).into()]);
            [KeyValue::new(names::FINISH_REASONS, Value::Array(reasons))]
        });
        // The standard names are for a provider's own counts, so an estimate never stands in.
        if let Some(usage) = reported(reply) {
            self.count_tokens(&call, usage);
        }
        call.end("ok");
    }

    fn count_tokens(&self, call: &Operation, usage: Usage) {
        let all = &self.instruments;
        all.input_per_call.record(usage.input_tokens, call.labels());
        all.output_per_call.record(usage.output_tokens, call.labels());

        // A `Usage` does not tell text from images.
        let labels = [call.labels(), &[KeyValue::new(names::TOKEN_MODALITY, "unknown")]].concat();
        for (attribute, counter, tokens) in [
            (names::USAGE_INPUT, &all.input_tokens, usage.input_tokens),
            (names::USAGE_OUTPUT, &all.output_tokens, usage.output_tokens),
            (names::USAGE_CACHE_READ, &all.cache_read_tokens, usage.cached_tokens),
            (names::USAGE_CACHE_WRITE, &all.cache_write_tokens, usage.cache_write_tokens),
        ] {
            call.describe(|| [number(attribute, tokens)]);
            counter.add(tokens, &labels);
        }
    }
}

/// The host and port of the URL in a provider's endpoint, if it has one.
pub(super) fn server(endpoint: &str) -> Vec<KeyValue> {
    let of_url = |word| {
        let url = Url::parse(word).ok()?;
        let host = url.host_str()?.trim_matches(['[', ']']).to_owned();
        let port = url.port_or_known_default()?;
        Some(vec![KeyValue::new(names::SERVER_ADDRESS, host), number(names::SERVER_PORT, port)])
    };
    endpoint.split_whitespace().find_map(of_url).unwrap_or_default()
}

fn purpose(purpose: Purpose) -> &'static str {
    match purpose {
        Purpose::Turn => "turn",
        Purpose::Summary => "summary",
        Purpose::ProviderCompaction => "provider_compaction",
    }
}

fn finish_reason(reply: &Reply) -> &'static str {
    match reply.stop {
        _ if reply.is_compaction() => "compaction",
        StopReason::Finished if reply.calls().next().is_some() => "tool_call",
        StopReason::Finished => "stop",
        StopReason::Length => "length",
        StopReason::Refusal => "content_filter",
        StopReason::Compaction | StopReason::Paused | StopReason::Other => "other",
    }
}

fn error_type(error: &ProviderError) -> &'static str {
    if error.is_overflow() {
        "overflow"
    } else if error.is_stale_block() {
        "stale_block"
    } else if error.is_transient() {
        "transient"
    } else {
        "fatal"
    }
}
