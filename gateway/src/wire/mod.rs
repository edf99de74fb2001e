//! The three APIs' requests and whole replies: read for matching, and spliced for the provider.

pub(crate) mod edits;
pub(crate) mod entry;
pub(crate) mod error;
pub(crate) mod items;
mod messages;
pub(crate) mod reply;
pub(crate) mod request;
pub(crate) mod splice;
pub(crate) mod stored;
