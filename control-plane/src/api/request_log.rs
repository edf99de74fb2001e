//! A debug line and a span for each request. Each has the route's template and never its path or query,
//! which hold whatever the client wrote.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use axum::extract::{MatchedPath, Request};
use axum::middleware::Next;
use axum::response::Response;
use tracing::Level;

use crate::otel::Serving;

#[derive(Clone, Default)]
struct TokenName(Arc<OnceLock<String>>);

pub(super) fn note_token(request: &Request, name: &str) {
    if let Some(TokenName(noted)) = request.extensions().get() {
        noted.get_or_init(|| name.to_owned());
    }
}

pub(super) async fn record(request: Request, next: Next) -> Response {
    match Serving::begin(&request) {
        Some(span) => Box::pin(span.around(log(request, next))).await,
        None => log(request, next).await,
    }
}

async fn log(mut request: Request, next: Next) -> Response {
    if !tracing::enabled!(Level::DEBUG) {
        return next.run(request).await;
    }
    let began = Instant::now();
    let method = request.method().clone();
    let route = request.extensions().get::<MatchedPath>().cloned();
    let token = TokenName::default();
    request.extensions_mut().insert(token.clone());

    let response = next.run(request).await;
    tracing::debug!(
        %method,
        route = route.as_ref().map(MatchedPath::as_str),
        status = response.status().as_u16(),
        duration_ms = began.elapsed().as_micros() as f64 / 1_000.0,
        token = token.0.get().map(String::as_str),
        "request",
    );
    response
}
