//! What the three APIs' streams have in common.

use std::fmt;

use super::{Api, anthropic, chat, responses};
use crate::model::ProviderError;

/// Gathers one streamed reply from the data of its events. Events that it does not know are skipped.
pub(in crate::provider) trait Reader: Send {
    fn take(&mut self, data: &str) -> Result<Progress, ProviderError>;

    /// The reply as one body, or `None` if the stream ended in the middle of it.
    fn finish(self: Box<Self>) -> Option<String>;
}

/// What one event brought.
pub(in crate::provider) enum Progress {
    /// New text for the user.
    #[cfg_attr(not(feature = "providers"), allow(dead_code))]
    Text(String),
    /// Nothing to show.
    Quiet,
    /// No more events are needed.
    Done,
}

/// Puts a streamed reply together. Make one with [`Api::stream`].
pub struct ReplyStream(pub(in crate::provider) Box<dyn Reader>);

impl Api {
    /// For reading an answer that is streamed.
    pub fn stream(self) -> ReplyStream {
        ReplyStream(match self {
            Self::Chat => Box::<chat::Stream>::default(),
            Self::Responses => Box::<responses::Stream>::default(),
            Self::Anthropic => Box::<anthropic::Stream>::default(),
        })
    }
}

impl ReplyStream {
    /// Takes the `data` of a server-sent event, and says whether that was the reply's last.
    pub fn take(&mut self, data: &str) -> Result<bool, ProviderError> {
        Ok(matches!(self.0.take(data)?, Progress::Done))
    }

    /// The body that the answer would have had without streaming, for [`Api::decode`].
    pub fn finish(self) -> Result<String, ProviderError> {
        self.0.finish().ok_or_else(|| ProviderError::transient("the stream ended in the middle of the reply"))
    }
}

impl fmt::Debug for ReplyStream {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("ReplyStream")
    }
}
