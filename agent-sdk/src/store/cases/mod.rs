//! The store's use cases, in SQL that both databases run.

mod delete;
mod flags;
mod forks;
mod index;
mod items;
mod leases;
mod log;
mod marks;
mod notes;
mod outbox;
mod sessions;
mod transfer;

pub(crate) use leases::Lease;
pub(super) use leases::Leases;

use super::database::{Database, Lock, Outcome};
use super::handle::Pending;
use super::values::values;
use super::{SessionKey, Store};
