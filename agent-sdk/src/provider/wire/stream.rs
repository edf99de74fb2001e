//! What the three APIs' streams have in common.

use super::{Api, anthropic, chat, responses};
use crate::model::ProviderError;
use crate::request::Reply;

/// Gathers one streamed reply from the data of its events. Events that it does not know are skipped.
pub(in crate::provider) trait Reader: Send {
    fn take(&mut self, data: &str) -> Result<Progress, ProviderError>;

    /// The outcome, or `None` if the stream ended in the middle of the reply.
    fn finish(self: Box<Self>) -> Option<Result<Reply, ProviderError>>;
}

/// What one event brought.
pub(in crate::provider) enum Progress {
    /// New text for the user.
    Text(String),
    /// Nothing to show.
    Quiet,
    /// No more events are needed.
    Done,
}

pub(in crate::provider) fn reader(api: Api) -> Box<dyn Reader> {
    match api {
        Api::Chat => Box::<chat::Stream>::default(),
        Api::Responses => Box::<responses::Stream>::default(),
        Api::Anthropic => Box::<anthropic::Stream>::default(),
    }
}
