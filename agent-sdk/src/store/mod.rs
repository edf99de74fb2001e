//! Where sessions, unsent events and cached flags are kept.
//!
//! Each method of [`Store`] is a whole use case, which is applied all or not at all, and returns rows. Any
//! number of processes can share a store. One handle's use cases for one session run in the order called, and a
//! write runs to its end even if its caller has gone.
//!
//! The use cases are written once, in `cases/`. `sqlite/` and `postgres/` hold only what differs.

mod cases;
mod database;
mod exported;
mod failure;
mod handle;
mod lanes;
mod load;
#[cfg(feature = "postgres")]
mod postgres;
mod rows;
mod sqlite;
mod values;

use std::sync::Arc;

use tokio::sync::Notify;

use crate::error::{Error, ErrorKind};
pub(crate) use cases::Lease;
pub use exported::{ExportedSession, OnClash, Restored};
pub(crate) use handle::{Location, Store};
pub(crate) use load::Loaded;
pub(crate) use rows::{
    CachedFlags, Conversation, Filter, ForkPoint, IndexExtent, ItemRow, NoteInfo, SealedBatch, SegmentRow,
};
pub use rows::{Mark, SessionInfo, Window};

/// A session's row in the store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(Default))]
pub(crate) struct SessionKey(i64);

/// Where events are bound, and whom to wake when there are some.
#[derive(Clone, Debug)]
pub(crate) struct Spool {
    pub url: String,
    pub filled: Arc<Notify>,
}

pub(crate) fn no_such_session(id: &str) -> Error {
    Error::new(ErrorKind::NotFound, format!("there is no session `{id}`"))
}

pub(crate) fn leased_elsewhere() -> Error {
    let message =
        "the session is in the middle of a turn elsewhere; wait for that to end, or use another session";
    Error::new(ErrorKind::Conflict, message)
}

fn deleted() -> Error {
    Error::new(ErrorKind::NotFound, "the session has been deleted")
}
