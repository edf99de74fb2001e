//! What agents fetch and report.

use std::io::Read;

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::header::{CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, ETAG, IF_NONE_MATCH};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use flate2::read::MultiGzDecoder;
use transom_events::{BatchError, MAX_BATCH_BYTES, Receipt, ReceivedBatch};

use super::error::classify;
use super::extract::{Name, read_at_most};
use super::{App, Shared};
use crate::refusal::Refusal;

/// The flags, as agents evaluate them.
#[utoipa::path(
    get, path = "/v1/snapshot", operation_id = "getSnapshot",
    responses((status = 200, description = "The snapshot", body = Object), (status = 304, description = "Unchanged")),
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
fn holds_etag(headers: &HeaderMap, etag: &str) -> bool {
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
    request_body = Object,
    responses((status = 200, description = "The batch is on disk", body = Object)),
)]
pub(super) async fn events(
    State(app): Shared,
    headers: HeaderMap,
    body: Body,
) -> Result<Json<Receipt>, Refusal> {
    let stored = store_batch(&app, &headers, body).await;
    if let Err(refusal) = &stored {
        let (_, code) = classify(refusal);
        app.telemetry.count_refused_batch(code);
    }
    stored.map(Json)
}

async fn store_batch(app: &App, headers: &HeaderMap, body: Body) -> Result<Receipt, Refusal> {
    let gzipped = is_gzipped(headers)?;
    let mut bytes = read_at_most(body, MAX_BATCH_BYTES).await?.ok_or(BatchError::TooLarge)?;
    if gzipped {
        bytes = gunzip(&bytes)?;
    }
    let batch = ReceivedBatch::parse(&bytes)?;
    drop(bytes);
    let served = app.served_knowing(|served| served.state.stages.has_all_of(&batch.events)).await?;
    app.ingest.accept(batch, served).await
}

fn is_gzipped(headers: &HeaderMap) -> Result<bool, Refusal> {
    match headers.get(CONTENT_ENCODING).map(|value| value.as_bytes()) {
        None => Ok(false),
        Some(name) if name.eq_ignore_ascii_case(b"identity") => Ok(false),
        Some(name) if name.eq_ignore_ascii_case(b"gzip") => Ok(true),
        Some(_) => Err(Refusal::UnknownEncoding),
    }
}

/// Stops one byte past the limit, which is enough for the parser to refuse the batch.
fn gunzip(compressed: &[u8]) -> Result<Vec<u8>, Refusal> {
    let mut plain = Vec::new();
    MultiGzDecoder::new(compressed)
        .take(MAX_BATCH_BYTES as u64 + 1)
        .read_to_end(&mut plain)
        .map_err(|error| Refusal::Malformed(format!("the body is marked as gzip, and is not: {error}")))?;
    Ok(plain)
}
