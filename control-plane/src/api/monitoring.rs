//! Probes and metrics.

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;

use super::{Shared, rollouts};
use crate::refusal::Refusal;
use crate::telemetry::Gauges;
use crate::wire::ErrorReply;

/// Whether the process answers.
#[utoipa::path(
    get, path = "/healthz", operation_id = "getHealth",
    responses((status = 200, description = "It does", body = String)),
)]
pub(super) async fn health() -> &'static str {
    "ok\n"
}

/// Whether to send it requests.
///
/// Does not ask the database: flags are served from memory, so an outage must not take a server out
/// of its load balancer.
#[utoipa::path(
    get, path = "/readyz", operation_id = "getReadiness",
    responses(
        (status = 200, description = "It serves flags", body = String),
        (status = 503, description = "It is shutting down", body = ErrorReply),
    ),
)]
pub(super) async fn readiness(State(app): Shared) -> Result<&'static str, Refusal> {
    if app.streams.are_closing() {
        return Err(Refusal::ShuttingDown);
    }
    Ok("ready\n")
}

/// Metrics for Prometheus.
#[utoipa::path(
    get, path = "/metrics", operation_id = "getMetrics",
    responses((status = 200, description = "The text format", body = String)),
)]
pub(super) async fn metrics(State(app): Shared) -> Result<impl IntoResponse, Refusal> {
    let served = app.current.served();
    let gauges = Gauges {
        state: &served.state,
        free_bytes: app.store.free_bytes(),
        check_overdue: app.checks.overdue(),
        reaches_the_database: app.follower.reaches_the_database(),
        streams: app.streams.open_now(),
        queued_batches: app.ingest.queued(),
        rollouts: rollouts::describe_all(&app, &served),
    };
    let text = app.telemetry.render(&gauges).map_err(Refusal::internal)?;
    Ok(([(CONTENT_TYPE, prometheus::TEXT_FORMAT)], text))
}
