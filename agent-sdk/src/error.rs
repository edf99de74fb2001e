//! The SDK's one error type.

use std::error::Error as StdError;

/// What went wrong, in words for a person, with a [`kind`](Self::kind) for a program.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    #[source]
    source: Option<Box<dyn StdError + Send + Sync>>,
}

/// What a caller can do about an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A config file, a variable or an `Agent` is wrong. Correct it.
    Config,
    /// The local store could not be read or written. Nothing was half-applied, so try again.
    Store,
    /// No session has that id.
    NotFound,
    /// The session is another user's.
    Forbidden,
    /// Another writer has the session. Open it again once that one is done.
    Conflict,
    /// The model call failed, and so did the turn. The session can take another.
    Provider,
    /// The request cannot be made to fit the window. The session can take a shorter one.
    ContextFull,
    /// A method was called out of turn, or a reply came late. Nothing changed.
    OutOfOrder,
    /// A stated limit was passed.
    Limit,
    /// The control plane did not take the events. They stay in the spool.
    ControlPlane,
}

impl ErrorKind {
    /// Its name in snake case, as spans and the sidecar give it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Config => "config",
            Self::Store => "store",
            Self::NotFound => "not_found",
            Self::Forbidden => "forbidden",
            Self::Conflict => "conflict",
            Self::Provider => "provider",
            Self::ContextFull => "context_full",
            Self::OutOfOrder => "out_of_order",
            Self::Limit => "limit",
            Self::ControlPlane => "control_plane",
        }
    }
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), source: None }
    }

    pub(crate) fn because(mut self, source: impl Into<Box<dyn StdError + Send + Sync>>) -> Self {
        self.source = Some(source.into());
        self
    }

    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// An error and its causes on one line.
pub(crate) fn with_causes(error: &dyn StdError) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
