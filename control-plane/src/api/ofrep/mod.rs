//! OpenFeature's Remote Evaluation Protocol, version 0.3.0, without its event streams.

mod context;
mod reply;
mod schemas;

use axum::Json;
use axum::extract::{Request, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, ETAG};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use sha2::{Digest, Sha256};

use self::context::{OfrepRequest, read_context};
use self::reply::{ErrorCode, OfrepEvaluation, OfrepFailure, OfrepFlags};
use super::Shared;
use super::agents::holds_etag;
use super::body::read_body;
use super::extract::Name;
use crate::refusal::Refusal;

const BODY_LIMIT_MIB: usize = 1;
const ETAG_HASH_BYTES: usize = 16;

/// Evaluates one flag, for any OpenFeature SDK.
#[utoipa::path(
    post, path = "/ofrep/v1/evaluate/flags/{key}", operation_id = "evaluateFlag",
    params(("key" = String, Path, description = "The flag's key or an alias, in any spelling")),
    request_body = OfrepRequest,
    responses(
        (status = 200, description = "The flag's value", body = OfrepEvaluation),
        (status = 400, description = "The request names no user, or cannot be read", body = OfrepFailure),
        (status = 404, description = "There is no such flag", body = OfrepFailure),
    ),
)]
pub(super) async fn single(
    State(app): Shared,
    key: Result<Name, Refusal>,
    request: Request,
) -> Result<Response, Refusal> {
    let body = read_body(request, BODY_LIMIT_MIB).await?;
    let key = match key {
        Ok(Name(key)) => key,
        Err(refusal) => return Ok(OfrepFailure::new(ErrorCode::General, refusal).about("").into_response()),
    };
    let context = match read_context(&body) {
        Ok(context) => context,
        Err(failure) => return Ok(failure.about(&key).into_response()),
    };
    let served = app.current.served();
    let user = served.flags.opaque_user(context.user());
    Ok(match OfrepEvaluation::of(&served.flags, &key, &context, &user) {
        Some(evaluation) => Json(evaluation).into_response(),
        None => {
            let details = format!("there is no flag `{key}`; `transom flag list` shows them all");
            OfrepFailure::new(ErrorCode::FlagNotFound, details).about(&key).into_response()
        }
    })
}

/// Evaluates every flag, for any OpenFeature SDK.
#[utoipa::path(
    post, path = "/ofrep/v1/evaluate/flags", operation_id = "evaluateFlags",
    params(("If-None-Match" = Option<String>, Header, nullable = false, description = "An earlier ETag")),
    request_body = OfrepRequest,
    responses(
        (status = 200, description = "Every flag's value", body = OfrepFlags, headers(("ETag" = String))),
        (status = 304, description = "The reply would be the same as the one with that ETag"),
        (status = 400, description = "The request names no user, or cannot be read", body = OfrepFailure),
    ),
)]
pub(super) async fn bulk(
    State(app): Shared,
    headers: HeaderMap,
    request: Request,
) -> Result<Response, Refusal> {
    let context = match read_context(&read_body(request, BODY_LIMIT_MIB).await?) {
        Ok(context) => context,
        Err(failure) => return Ok(failure.into_response()),
    };
    let served = app.current.served();
    let user = served.flags.opaque_user(context.user());
    let flags =
        served.flags.keys().filter_map(|key| OfrepEvaluation::of(&served.flags, key, &context, &user));
    let json = serde_json::to_vec(&OfrepFlags { flags: flags.collect() }).map_err(Refusal::internal)?;

    // The ETag hashes the reply, not the revision, because a provider keeps its ETag when the context
    // changes.
    let etag = format!("\"{}\"", hex::encode(&Sha256::digest(&json)[..ETAG_HASH_BYTES]));
    let validators = [(ETAG, etag.as_str()), (CACHE_CONTROL, "private, no-cache")];
    if holds_etag(&headers, &etag) {
        return Ok((StatusCode::NOT_MODIFIED, validators).into_response());
    }
    Ok((validators, [(CONTENT_TYPE, "application/json")], json).into_response())
}
