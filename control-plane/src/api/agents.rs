//! What agents fetch and report.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::State;
use axum::http::header::{CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, ETAG, IF_NONE_MATCH};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use transom_events::{Batch, BatchError, MAX_BATCH_BYTES, Receipt};

use super::body::{gunzip_at_most, read_at_most};
use super::budget::Allowance;
use super::error::classify;
use super::extract::Name;
use super::nesting::parse_shallow_batch;
use super::{App, Shared};
use crate::refusal::Refusal;
use crate::served::Served;
use crate::wire::ErrorReply;

/// About what a rejected event holds in memory, however short its text was.
const REJECTION_BYTES: usize = 384;

/// The flags, as agents evaluate them.
#[utoipa::path(
    get, path = "/v1/snapshot", operation_id = "getSnapshot",
    params(("If-None-Match" = Option<String>, Header, nullable = false, description = "An earlier ETag")),
    responses(
        (status = 200, description = "The snapshot", body = transom_flags::Snapshot, headers(("ETag" = String))),
        (status = 304, description = "Unchanged"),
    ),
)]
pub(super) async fn snapshot(State(app): Shared, headers: HeaderMap) -> Result<Response, Refusal> {
    let served = app.served_for(&headers).await?;
    let validators = [(ETAG, served.etag.as_str()), (CACHE_CONTROL, "private, no-cache")];
    if holds_etag(&headers, &served.etag) {
        return Ok((StatusCode::NOT_MODIFIED, validators).into_response());
    }
    Ok((validators, [(CONTENT_TYPE, "application/json")], served.json.clone()).into_response())
}

/// Compares weakly, as RFC 9110 asks: a proxy that compresses a reply marks its ETag `W/`.
pub(super) fn holds_etag(headers: &HeaderMap, etag: &str) -> bool {
    let lists = headers.get_all(IF_NONE_MATCH).iter().filter_map(|value| value.to_str().ok());
    let mut tags = lists.flat_map(|list| list.split(',')).map(str::trim);
    tags.any(|tag| tag == "*" || tag.trim_start_matches("W/") == etag)
}

/// The hashed ids of a large cohort.
#[utoipa::path(
    get, path = "/v1/lists/{hash}", operation_id = "getList",
    params(("hash" = String, Path)),
    responses((status = 200, description = "The list", content_type = "application/octet-stream")),
)]
pub(super) async fn list(State(app): Shared, Name(hash): Name) -> Result<Response, Refusal> {
    let served = app.served_knowing(|served| served.list(&hash).is_some()).await?;
    let list = served.list(&hash).ok_or(Refusal::NoSuchList)?;
    let headers =
        [(CONTENT_TYPE, "application/octet-stream"), (CACHE_CONTROL, "private, max-age=31536000, immutable")];
    Ok((headers, list).into_response())
}

/// Stores a batch of events.
#[utoipa::path(
    post, path = "/v1/events", operation_id = "reportEvents",
    request_body(content = Batch, description = "Plain, or with `Content-Encoding: gzip`"),
    responses(
        (status = 200, description = "The batch is on disk", body = Receipt),
        (status = 415, description = "The Content-Encoding is not supported", body = ErrorReply),
    ),
)]
pub(super) async fn events(
    State(app): Shared,
    Extension(allowance): Extension<Allowance>,
    headers: HeaderMap,
    body: Body,
) -> Result<Json<Receipt>, Refusal> {
    let stored = store_batch(app.clone(), &headers, body, allowance).await;
    if let Err(refusal) = &stored {
        let (_, code) = classify(refusal);
        app.telemetry.count_refused_batch(code);
    }
    stored.map(Json)
}

async fn store_batch(
    app: Arc<App>,
    headers: &HeaderMap,
    body: Body,
    allowance: Allowance,
) -> Result<Receipt, Refusal> {
    let gzipped = is_gzipped(headers)?;
    let mut bytes = read_at_most(body, MAX_BATCH_BYTES, &allowance).await?.ok_or(BatchError::TooLarge)?;
    if gzipped {
        bytes = gunzip_at_most(&bytes, MAX_BATCH_BYTES, &allowance)?.ok_or(BatchError::TooLarge)?;
    }
    let batch = parse_shallow_batch(&bytes)?;
    drop(bytes);
    allowance.take(batch.rejected.len() * REJECTION_BYTES)?;
    let knows_all = |served: &Served| {
        let mut feedback = batch.events.iter().filter_map(|event| event.kind.as_feedback());
        served.state.stages.has_all_of(&batch.events)
            && feedback.all(|given| served.state.definitions.metrics().get(&given.metric).is_some())
    };
    let served = app.served_knowing(knows_all).await?;
    // In a task of its own: a batch stays queued if its agent hangs up, and must stay paid for and be counted.
    let storing = tokio::spawn(async move {
        let _allowance = allowance;
        app.ingest.accept(batch, served).await
    });
    storing.await?
}

fn is_gzipped(headers: &HeaderMap) -> Result<bool, Refusal> {
    match headers.get(CONTENT_ENCODING).map(|value| value.as_bytes()) {
        None => Ok(false),
        Some(name) if name.eq_ignore_ascii_case(b"identity") => Ok(false),
        Some(name) if name.eq_ignore_ascii_case(b"gzip") => Ok(true),
        Some(_) => Err(Refusal::UnknownEncoding),
    }
}
