//! For `transom`'s own bridges to agents whose loop runs in another program. **It is not a stable API.**
//!
//! A [`Launch`] reads the flags once, for that program's command line. A [`Mirror`] then follows one of its
//! conversations: it keeps the history, answers the tools, and reports as a [`Session`](crate::Session) would.

mod access;
mod handover;
mod launch;
mod mirror;
mod reflect;
mod step;

pub use crate::session::report::TurnEnd;
pub use access::Access;
pub use launch::{Launch, Policy};
pub use mirror::Mirror;
pub use step::{Compacted, Step};
