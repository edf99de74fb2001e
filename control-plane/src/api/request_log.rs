//! A debug line, a span and a timing for each request. Each has the route's template and never its path or
//! query, which hold whatever the client wrote.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::middleware::Next;
use axum::response::Response;
use tracing::Level;

use crate::otel::RequestSpan;
use crate::telemetry::Telemetry;

#[derive(Clone, Default)]
struct TokenName(Arc<OnceLock<String>>);

pub(super) fn note_token(request: &Request, name: &str) {
    if let Some(TokenName(noted)) = request.extensions().get() {
        noted.get_or_init(|| name.to_owned());
    }
}

pub(super) async fn record(
    State(telemetry): State<Arc<Telemetry>>,
    request: Request,
    next: Next,
) -> Response {
    match RequestSpan::begin(&request) {
        Some(span) => Box::pin(span.around(measure(&telemetry, request, next))).await,
        None => measure(&telemetry, request, next).await,
    }
}

async fn measure(telemetry: &Telemetry, mut request: Request, next: Next) -> Response {
    let began = Instant::now();
    let method = request.method().clone();
    let route = request.extensions().get::<MatchedPath>().cloned();
    let route = route.as_ref().map(MatchedPath::as_str);
    let token = tracing::enabled!(Level::DEBUG).then(TokenName::default);
    if let Some(token) = &token {
        request.extensions_mut().insert(token.clone());
    }

    let response = next.run(request).await;
    let took = began.elapsed();
    telemetry.count_request(route.unwrap_or("unknown"), response.status(), took);
    tracing::debug!(
        %method,
        route,
        status = response.status().as_u16(),
        duration_ms = took.as_micros() as f64 / 1_000.0,
        token = token.as_ref().and_then(|token| token.0.get()).map(String::as_str),
        "request",
    );
    response
}
