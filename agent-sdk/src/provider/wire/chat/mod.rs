//! Chat Completions.

mod assistant;
mod decode;
mod encode;
mod join;
mod stream;

pub(super) use decode::{decode, items};
pub(super) use encode::encode;
pub(super) use stream::Stream;
