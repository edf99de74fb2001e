//! Every way that a request can fail. Each message is written for the caller, and names the cure.

use std::error::Error;
use std::time::Duration;

use tokio::task::JoinError;
use transom_events::BatchError;
use transom_flags::Diagnostic;

use crate::rollout::SteerError;
use crate::store::StoreError;
use crate::wire::Role;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("this route needs `Authorization: Bearer TOKEN`; set TRANSOM_TOKEN, or `token` in the config")]
    NoToken,
    #[error("the token {0}; an admin can make another with `transom token create`")]
    BadToken(&'static str),
    #[error("this link has been used, or is over five minutes old; `transom console` prints another")]
    BadCode,
    #[error("this needs a token with the role {needs}, and yours has {has}; ask an admin for one")]
    Forbidden { has: Role, needs: Role },

    #[error("there is no such route; check the URL, and that client and server are of the same release")]
    NoSuchRoute,
    #[error("this route does not take that method; the Allow header lists those that it takes")]
    WrongMethod,
    #[error("the current snapshot names no such list; fetch the snapshot again")]
    NoSuchList,
    #[error("{0}")]
    NotFound(String),

    #[error("{0}")]
    Malformed(String),
    #[error("the body broke off; send it again")]
    CutShort,
    #[error("the request's {part} did not arrive within the limit of {limit:?}; send it again")]
    TooSlow { part: &'static str, limit: Duration },
    #[error("the server is busy, so it waits at most {0:?} for a body; send it again")]
    CrowdedOut(Duration),
    #[error("a request's line and headers hold at most {limit_kib} KiB; send less")]
    HeadersTooLarge { limit_kib: usize },
    #[error("JSON may nest at most {0} levels deep; flatten the body")]
    TooDeep(usize),
    #[error("this route takes a body of at most {limit_mib} MiB; send less")]
    BodyTooLarge { limit_mib: usize },
    #[error("the Content-Encoding is not supported; send the body plain or as gzip")]
    UnknownEncoding,
    #[error(transparent)]
    Batch(#[from] BatchError),
    #[error("the definitions have mistakes, so nothing was applied; fix them and apply again")]
    InvalidDefinitions(Vec<Diagnostic>),

    #[error("nothing was applied: {}", .0.join("; "))]
    RolloutServing(Vec<String>),
    #[error(transparent)]
    Steer(#[from] SteerError),
    #[error("there is already a token named `{0}`; revoke it first, or choose another name")]
    TokenNameTaken(String),
    #[error("nothing was applied: the revision is {found}, not {expected}; `transom log` shows what changed")]
    UnexpectedRevision { expected: u64, found: u64 },
    #[error("other changes kept being stored first, so this one was not; try again")]
    Superseded,

    #[error("the ingest queue is at its limit of {0} batches; send this one again shortly")]
    QueueFull(usize),
    #[error("this server is at its limit of {limit_mib} MiB of such requests at once; try again shortly")]
    NoRoomForBody { limit_mib: usize },
    #[error("this server is at its limit of {0} streams; poll /v1/snapshot instead")]
    TooManyStreams(usize),
    #[error("the database could not store the batch; send it again shortly")]
    NotStored,
    #[error("the database's disk has under 256 MB free, which is kept for kills; send the batch again later")]
    DiskNearlyFull,
    #[error("this server may be behind the others, and cannot read the database; try again shortly")]
    Behind,
    #[error("the database is failing; see the server's log, and try again")]
    Store(#[from] StoreError),
    #[error("the server is shutting down; use another, or try again shortly")]
    ShuttingDown,
    #[error("the server has a fault; see its log")]
    Internal(#[source] Box<dyn Error + Send + Sync>),
}

impl Refusal {
    pub(crate) fn internal(cause: impl std::fmt::Display) -> Self {
        Self::Internal(cause.to_string().into())
    }

    /// `lister` is the command that shows the names that do exist.
    pub(crate) fn not_found(kind: &str, name: &str, near: Option<&str>, lister: &str) -> Self {
        Self::NotFound(match near {
            Some(near) => format!("there is no {kind} `{name}`; did you mean `{near}`?"),
            None => format!("there is no {kind} `{name}`; `{lister}` shows them all"),
        })
    }
}

impl From<JoinError> for Refusal {
    fn from(error: JoinError) -> Self {
        Self::internal(error)
    }
}
