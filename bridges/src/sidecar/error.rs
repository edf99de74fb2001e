//! JSON-RPC's error object. Each has a `data.kind` for programs to act on.

use serde::Serialize;
use transom_sdk::ErrorKind;

/// The first of the codes that JSON-RPC leaves to the server.
const SDK_ERROR: i32 = -32_000;
/// A message may quote its input, which can be of any length.
const MAX_MESSAGE_CHARS: usize = 1_000;

#[derive(Debug, Serialize)]
pub(super) struct RpcError {
    code: i32,
    message: String,
    data: Data,
}

#[derive(Debug, Serialize)]
struct Data {
    kind: &'static str,
}

impl RpcError {
    fn new(code: i32, kind: &'static str, message: &str) -> Self {
        Self { code, message: message.chars().take(MAX_MESSAGE_CHARS).collect(), data: Data { kind } }
    }

    pub(super) fn parse(message: &str) -> Self {
        Self::new(-32_700, "parse", message)
    }

    pub(super) fn invalid_request(message: &str) -> Self {
        Self::new(-32_600, "invalid_request", message)
    }

    pub(super) fn unknown_method(name: &str) -> Self {
        Self::new(-32_601, "unknown_method", &format!("there is no method `{name}`"))
    }

    pub(super) fn invalid_params(message: &str) -> Self {
        Self::new(-32_602, "invalid_params", message)
    }

    pub(super) fn internal(message: &str) -> Self {
        Self::new(-32_603, "internal", message)
    }

    pub(super) fn of_kind(kind: ErrorKind, message: &str) -> Self {
        Self::new(SDK_ERROR, kind.as_str(), message)
    }
}

impl From<transom_sdk::Error> for RpcError {
    fn from(error: transom_sdk::Error) -> Self {
        Self::of_kind(error.kind(), &format!("{:#}", anyhow::Error::from(error)))
    }
}

impl From<serde_json::Error> for RpcError {
    fn from(error: serde_json::Error) -> Self {
        Self::internal(&error.to_string())
    }
}
