//! Chat Completions.

mod assistant;
mod decode;
mod encode;
#[cfg(feature = "providers")]
mod join;
#[cfg(feature = "providers")]
mod stream;

pub(super) use decode::{decode, items};
pub(super) use encode::encode;
#[cfg(feature = "providers")]
pub(super) use stream::Stream;
