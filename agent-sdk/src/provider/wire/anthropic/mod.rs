//! Anthropic's Messages.

mod compaction;
mod decode;
mod encode;
mod stream;

pub(super) use decode::{decode, items};
pub(super) use encode::{encode, headers};
pub(super) use stream::Stream;
