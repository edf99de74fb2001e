//! How a model call failed.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind};
use crate::text::redact::redact_error;

/// A shorter key is a placeholder, such as `none`, and redacting it would garble messages.
const SHORTEST_REAL_KEY: usize = 8;

/// A model call that gave no reply. The host says what kind it is; the session decides what follows.
///
/// Its message is logged and stored, so it loses key-shaped strings, and the credentials and queries of URLs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct ProviderError {
    pub(crate) kind: Failure,
    pub(crate) message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    retry_after_ms: Option<u64>,
    #[serde(default)]
    general: bool,
    /// It reads as the server's own fault, but some servers answer so to a prompt that they cannot take.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) may_hide_a_refusal: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Failure {
    Overflow,
    StaleBlock,
    Refused,
    Transient,
    Fatal,
}

impl ProviderError {
    fn new(kind: Failure, message: impl Into<String>) -> Self {
        let message = redact_error(&message.into());
        Self { kind, message, retry_after_ms: None, general: false, may_hide_a_refusal: false }
    }

    /// The prompt is too long. The session compacts and tries again.
    pub fn overflow(message: impl Into<String>) -> Self {
        Self::new(Failure::Overflow, message)
    }

    /// The provider refused one of its own blocks, as when a signature has ceased to hold. The
    /// session rebuilds the window from its plain log and tries again.
    pub fn stale_block(message: impl Into<String>) -> Self {
        Self::new(Failure::StaleBlock, message)
    }

    /// The server refused this request, and it is not clear why. The session tries a smaller window, and keeps
    /// it only if that is accepted.
    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(Failure::Refused, message)
    }

    /// The same request may work later. The session waits and tries again, a bounded number of times.
    pub fn transient(message: impl Into<String>) -> Self {
        Self::new(Failure::Transient, message)
    }

    /// Trying again would not help.
    pub fn fatal(message: impl Into<String>) -> Self {
        Self::new(Failure::Fatal, message)
    }

    /// Says how long the provider asked us to wait before retrying.
    #[must_use]
    pub fn with_retry_after(mut self, wait: Duration) -> Self {
        self.retry_after_ms = Some(u64::try_from(wait.as_millis()).unwrap_or(u64::MAX));
        self
    }

    /// Says that any request would fail alike, as with a wrong key or no connection. A compaction then
    /// leaves the window as it is, where it would otherwise fall back.
    #[must_use]
    pub fn for_every_request(mut self) -> Self {
        self.general = true;
        self
    }

    /// Takes a secret out of the message, since servers quote a key that they refuse.
    #[must_use]
    pub fn hiding(mut self, secret: &str) -> Self {
        if secret.len() >= SHORTEST_REAL_KEY {
            self.message = self.message.replace(secret, "[redacted]");
        }
        self
    }

    pub(crate) fn is_general(&self) -> bool {
        self.general
    }

    /// Whether the prompt was too long.
    pub fn is_overflow(&self) -> bool {
        self.kind == Failure::Overflow
    }

    /// Whether the provider refused one of its own blocks.
    pub fn is_stale_block(&self) -> bool {
        self.kind == Failure::StaleBlock
    }

    /// Whether the server refused this request for a reason that is not clear.
    pub fn is_refused(&self) -> bool {
        self.kind == Failure::Refused
    }

    /// Whether the same request may work later.
    pub fn is_transient(&self) -> bool {
        self.kind == Failure::Transient
    }

    /// How long the provider asked us to wait before retrying.
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after_ms.map(Duration::from_millis)
    }
}

impl From<ProviderError> for Error {
    fn from(error: ProviderError) -> Self {
        Self::new(ErrorKind::Provider, "the model call failed").because(error)
    }
}
