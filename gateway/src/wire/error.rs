//! The gateway's own errors, in the form that each API's clients read.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;
use transom_sdk::Api;

/// A request that the gateway answers itself.
#[derive(Debug)]
pub(crate) struct Rejection {
    pub status: StatusCode,
    message: String,
}

impl Rejection {
    pub(crate) fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: format!("Transom's gateway: {}", message.into()) }
    }

    pub(crate) fn into_response(self, api: Api) -> Response {
        (self.status, [("content-type", "application/json")], self.body(api)).into_response()
    }

    pub(crate) fn body(&self, api: Api) -> String {
        let kind = match self.status.as_u16() {
            401 => "authentication_error",
            403 => "permission_error",
            413 => "request_too_large",
            500.. => "api_error",
            _ => "invalid_request_error",
        };
        match api {
            Api::Anthropic => json!({"type": "error", "error": {"type": kind, "message": self.message}}),
            _ => json!({"error": {"type": kind, "message": self.message, "param": null, "code": null}}),
        }
        .to_string()
    }
}
