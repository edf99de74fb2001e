//! For an agent whose loop runs in another program, which compacts by itself and logs what it does.
//!
//! A [`Launch`] reads the flags once, for that program's command line. A [`Mirror`] then follows one of its
//! conversations: it keeps the history, answers the tools, and reports as a [`Session`](crate::Session) would.

mod access;
mod branch;
mod follow;
mod handover;
mod launch;
mod reflect;
mod step;

pub use crate::window::report::TurnEnd;
pub use access::Access;
pub use follow::Mirror;
pub use launch::{Launch, Policy};
pub use step::{Compacted, Step};
