//! OpenAI's Responses.

mod decode;
mod encode;
mod stream;

pub(super) use decode::{decode, items};
pub(super) use encode::encode;
pub(super) use stream::Stream;
