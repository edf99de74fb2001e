//! Spans and the HTTP duration metric, through the OpenTelemetry API. Like the log, they hold a route's
//! template and never its path, its query or an error's message.

use std::sync::OnceLock;
use std::time::Instant;

use axum::extract::{MatchedPath, Request};
use axum::http::{HeaderMap, HeaderName};
use axum::response::Response;
use opentelemetry::metrics::Histogram;
use opentelemetry::propagation::Extractor;
use opentelemetry::trace::{FutureExt, SpanBuilder, SpanKind, Status, TraceContextExt, Tracer};
use opentelemetry::{Context, InstrumentationScope, KeyValue, global};

use crate::change::Entry;
use crate::refusal::Refusal;
use crate::store::StoreError;

/// Probes and scrapes would drown the rest, and a stream has no duration to speak of.
const UNTRACED: [&str; 4] = ["/healthz", "/readyz", "/metrics", "/v1/stream"];
const METHODS: [&str; 9] = ["GET", "HEAD", "POST", "PUT", "DELETE", "CONNECT", "OPTIONS", "TRACE", "PATCH"];
const SECONDS: [f64; 14] = [0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1.0, 2.5, 5.0, 7.5, 10.0];
const ERROR_TYPE: &str = "error.type";
const STORE_FAILED: &str = "database_unavailable";
const OUTCOME: &str = "transom.outcome";

static INSTRUMENTS: OnceLock<Instruments> = OnceLock::new();

struct Instruments {
    tracer: global::BoxedTracer,
    durations: Histogram<f64>,
}

/// Has every server in this process report to OpenTelemetry's global providers, which must be installed
/// first. Until then no span is made.
pub fn enable_opentelemetry() {
    INSTRUMENTS.get_or_init(|| {
        let scope = InstrumentationScope::builder(env!("CARGO_PKG_NAME"))
            .with_version(env!("CARGO_PKG_VERSION"))
            .build();
        let durations = global::meter_with_scope(scope.clone())
            .f64_histogram("http.server.request.duration")
            .with_description("How long a request took")
            .with_unit("s")
            .with_boundaries(SECONDS.to_vec())
            .build();
        Instruments { tracer: global::tracer_with_scope(scope), durations }
    });
}

/// The span of a request. It ends when dropped, so a client that hangs up is counted too.
pub(crate) struct RequestSpan {
    durations: &'static Histogram<f64>,
    context: Context,
    began: Instant,
    labels: Vec<KeyValue>,
    ending: Vec<KeyValue>,
}

impl RequestSpan {
    pub(crate) fn begin(request: &Request) -> Option<Self> {
        let Instruments { tracer, durations } = INSTRUMENTS.get()?;
        let route = request.extensions().get::<MatchedPath>().map(MatchedPath::as_str);
        if route.is_some_and(|route| UNTRACED.contains(&route)) {
            return None;
        }
        let method = METHODS.into_iter().find(|method| request.method() == method);
        let mut name = method.unwrap_or("HTTP").to_owned();
        let mut labels = vec![
            KeyValue::new("http.request.method", method.unwrap_or("_OTHER")),
            KeyValue::new("url.scheme", "http"),
        ];
        if let Some(route) = route {
            name = format!("{name} {route}");
            labels.push(KeyValue::new("http.route", route.to_owned()));
        }
        let caller = global::get_text_map_propagator(|carrier| carrier.extract(&Headers(request.headers())));
        let span = SpanBuilder::from_name(name).with_kind(SpanKind::Server).with_attributes(labels.clone());
        let context = caller.with_span(span.start_with_context(tracer, &caller));
        let ending = vec![KeyValue::new(OUTCOME, "cancelled")];
        Some(Self { durations, context, began: Instant::now(), labels, ending })
    }

    pub(crate) async fn around(mut self, answer: impl Future<Output = Response>) -> Response {
        let response = answer.with_context(self.context.clone()).await;
        let status = response.status();
        self.ending = vec![KeyValue::new("http.response.status_code", i64::from(status.as_u16()))];
        if status.is_server_error() {
            self.ending.push(KeyValue::new(ERROR_TYPE, status.as_str().to_owned()));
            self.context.span().set_status(Status::error(""));
        }
        response
    }
}

impl Drop for RequestSpan {
    fn drop(&mut self) {
        self.labels.extend_from_slice(&self.ending);
        self.durations.record(self.began.elapsed().as_secs_f64(), &self.labels);
        let span = self.context.span();
        span.set_attributes(self.ending.drain(..));
        span.end();
    }
}

struct Headers<'a>(&'a HeaderMap);

impl Extractor for Headers<'_> {
    fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.to_str().ok()
    }

    fn keys(&self) -> Vec<&str> {
        self.0.keys().map(HeaderName::as_str).collect()
    }
}

/// The span of some work inside the server, under that of its request if it has one.
pub(crate) struct WorkSpan(Option<Context>);

impl WorkSpan {
    pub(crate) fn change() -> Self {
        Self::begin("transom.change")
    }

    pub(crate) fn sum_stage() -> Self {
        Self::begin("transom.sum_stage")
    }

    fn begin(name: &'static str) -> Self {
        Self(INSTRUMENTS.get().map(|all| Context::current_with_span(all.tracer.start(name))))
    }

    /// Adds the audit entry that a change is about to store to the span.
    pub(crate) fn note(&self, entry: &Entry) {
        self.set(|| KeyValue::new("transom.change.action", entry.action));
    }

    /// `outcome` holds whether anything changed, and the revision since.
    pub(crate) fn changed(self, outcome: Result<(bool, u64), &Refusal>) {
        match outcome {
            Ok((changed, revision)) => {
                self.set(|| KeyValue::new("transom.revision", i64::try_from(revision).unwrap_or(i64::MAX)));
                self.set(|| KeyValue::new(OUTCOME, if changed { "ok" } else { "unchanged" }));
            }
            Err(Refusal::Store(_)) => self.fail(STORE_FAILED),
            Err(Refusal::Internal(_)) => self.fail("internal"),
            Err(_) => self.set(|| KeyValue::new(OUTCOME, "refused")),
        }
    }

    /// `outcome` holds the number of units that were summed.
    pub(crate) fn summed(self, outcome: Result<u64, &StoreError>) {
        let Ok(units) = outcome else { return self.fail(STORE_FAILED) };
        self.set(|| KeyValue::new("transom.stage.units", i64::try_from(units).unwrap_or(i64::MAX)));
        self.set(|| KeyValue::new(OUTCOME, "ok"));
    }

    fn fail(self, error_type: &'static str) {
        self.set(|| KeyValue::new(OUTCOME, "failed"));
        self.set(|| KeyValue::new(ERROR_TYPE, error_type));
        if let Some(context) = &self.0 {
            context.span().set_status(Status::error(""));
        }
    }

    fn set(&self, attribute: impl FnOnce() -> KeyValue) {
        if let Some(context) = &self.0 {
            context.span().set_attribute(attribute());
        }
    }
}
