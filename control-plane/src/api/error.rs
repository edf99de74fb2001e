//! How a refusal looks over HTTP. Clients match on the codes, so a code never changes.

use std::error::Error;

use axum::Json;
use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use transom_events::BatchError;

use crate::refusal::Refusal;
use crate::rollout::SteerError;
use crate::wire::ErrorReply;

const RETRY_AFTER_SECONDS: u16 = 5;

pub(super) fn classify(refusal: &Refusal) -> (StatusCode, &'static str) {
    use Refusal as R;
    match refusal {
        R::NoToken | R::BadToken(_) | R::BadCode => (StatusCode::UNAUTHORIZED, "unauthorized"),
        R::Forbidden { .. } => (StatusCode::FORBIDDEN, "forbidden"),
        R::NoSuchRoute | R::NoSuchList | R::NotFound(_) => (StatusCode::NOT_FOUND, "not_found"),
        R::WrongMethod => (StatusCode::METHOD_NOT_ALLOWED, "wrong_method"),
        R::BodyTooLarge { .. } | R::Batch(BatchError::TooLarge | BatchError::TooManyEvents(_)) => {
            (StatusCode::PAYLOAD_TOO_LARGE, "too_large")
        }
        R::HeadersTooLarge { .. } => (StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE, "too_large"),
        R::Malformed(_) | R::TooDeep(_) | R::Batch(_) => (StatusCode::BAD_REQUEST, "malformed"),
        // This is not a 400, because a 400 makes an agent drop its batch.
        R::CutShort => (StatusCode::REQUEST_TIMEOUT, "cut_short"),
        R::TooSlow { .. } | R::CrowdedOut(_) => (StatusCode::REQUEST_TIMEOUT, "too_slow"),
        R::UnknownEncoding => (StatusCode::UNSUPPORTED_MEDIA_TYPE, "unknown_encoding"),
        R::InvalidDefinitions(_) => (StatusCode::UNPROCESSABLE_ENTITY, "invalid_definitions"),
        R::RolloutServing(_) => (StatusCode::CONFLICT, "rollout_serving"),
        R::Steer(SteerError::Holds { .. }) => (StatusCode::CONFLICT, "rollout_holds"),
        R::Steer(SteerError::WrongState { .. } | SteerError::MovedOn { .. }) => {
            (StatusCode::CONFLICT, "wrong_state")
        }
        R::Steer(SteerError::Changed(_)) => (StatusCode::CONFLICT, "changed_meanwhile"),
        R::Steer(SteerError::FlagInUse { .. }) => (StatusCode::CONFLICT, "flag_in_use"),
        R::Steer(SteerError::TooManyServing) => (StatusCode::CONFLICT, "too_many_rollouts"),
        R::TokenNameTaken(_) => (StatusCode::CONFLICT, "name_taken"),
        R::UnexpectedRevision { .. } => (StatusCode::CONFLICT, "unexpected_revision"),
        R::Superseded => (StatusCode::CONFLICT, "superseded"),
        R::QueueFull(_) | R::NoRoomForBody { .. } | R::TooManyStreams(_) => {
            (StatusCode::SERVICE_UNAVAILABLE, "overloaded")
        }
        R::NotStored | R::DiskNearlyFull | R::Behind | R::Store(_) => {
            (StatusCode::SERVICE_UNAVAILABLE, "database_unavailable")
        }
        R::ShuttingDown => (StatusCode::SERVICE_UNAVAILABLE, "shutting_down"),
        R::Internal(_) => (StatusCode::INTERNAL_SERVER_ERROR, "internal"),
    }
}

/// A whole HTTP reply, for a request that was refused before its headers were complete.
pub(crate) fn as_last_reply(refusal: Refusal) -> String {
    let (status, code) = classify(&refusal);
    let body = serde_json::json!({ "code": code, "message": refusal.to_string() }).to_string();
    let headers = format!("content-type: application/json\r\ncontent-length: {}", body.len());
    format!("HTTP/1.1 {status}\r\nconnection: close\r\n{headers}\r\n\r\n{body}")
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        if matches!(self, Self::Store(_) | Self::Internal(_)) {
            tracing::error!(error = self.source(), "a request failed");
        }
        let (status, code) = classify(&self);
        let reply = ErrorReply {
            code: code.to_owned(),
            message: self.to_string(),
            diagnostics: match self {
                Self::InvalidDefinitions(diagnostics) => diagnostics,
                _ => Vec::new(),
            },
        };
        let mut response = (status, Json(reply)).into_response();
        let headers = response.headers_mut();
        if status == StatusCode::UNAUTHORIZED {
            headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        } else if status == StatusCode::SERVICE_UNAVAILABLE {
            headers.insert(RETRY_AFTER, RETRY_AFTER_SECONDS.into());
        }
        response
    }
}
