//! A model's answer, and the tokens that it took.

use serde::{Deserialize, Serialize};

use crate::item::ToolCall;
use crate::item::{Content, Item, OpaqueKind};

/// The model's answer to a [`Request`](crate::Request).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub(crate) items: Vec<Item>,
    #[serde(default)]
    pub(crate) stop: StopReason,
    #[serde(default)]
    pub(crate) usage: Option<Usage>,
}

/// Why the model stopped writing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StopReason {
    /// It had finished its answer or its tool calls.
    #[default]
    Finished,
    /// It ran into the output cap or the end of the window.
    Length,
    /// The provider compacted the prompt, or tried to.
    Compaction,
    /// It was stopped for a reason that has no name here.
    Other,
    /// It refused, or a content filter stopped it. The turn fails, and what was refused leaves the window.
    Refusal,
    /// The provider paused a long reply, which goes on when it is sent back.
    Paused,
}

impl Reply {
    /// A finished reply of these items, in the order that the model wrote them.
    pub fn new(items: Vec<Item>) -> Self {
        Self { items, stop: StopReason::Finished, usage: None }
    }

    /// A finished reply of plain text.
    pub fn text(text: impl Into<String>) -> Self {
        Self::new(vec![Item::assistant(text)])
    }

    /// Says why the model stopped.
    #[must_use]
    pub fn with_stop(mut self, stop: StopReason) -> Self {
        self.stop = stop;
        self
    }

    /// Adds the provider's counts. Without them the session estimates.
    #[must_use]
    pub fn with_usage(mut self, usage: Usage) -> Self {
        self.usage = Some(usage);
        self
    }

    /// What the model wrote.
    pub fn items(&self) -> &[Item] {
        &self.items
    }

    /// Why it stopped.
    pub fn stop(&self) -> StopReason {
        self.stop
    }

    /// The provider's counts.
    pub fn usage(&self) -> Option<Usage> {
        self.usage
    }

    pub(crate) fn is_compaction(&self) -> bool {
        let has_block = self.items.iter().any(|item| item.opaque_kind() == Some(OpaqueKind::Compaction));
        has_block || self.stop == StopReason::Compaction
    }

    pub(crate) fn calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.items.iter().filter_map(Item::as_tool_call)
    }

    /// The text of its messages.
    pub(crate) fn said(&self) -> String {
        let messages = self.items.iter().filter(|item| matches!(item.content(), Content::Message { .. }));
        messages.map(Item::text).collect::<Vec<_>>().join("\n")
    }
}

/// The tokens of one model call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Usage {
    /// The whole prompt, cache reads and writes included.
    pub input_tokens: u64,
    /// The part of the prompt that was read from the cache.
    pub cached_tokens: u64,
    /// The part of the prompt that was written to the cache.
    pub cache_write_tokens: u64,
    /// The reply, reasoning included.
    pub output_tokens: u64,
}

impl Usage {
    /// A call that did not touch the cache.
    pub fn new(input_tokens: u64, output_tokens: u64) -> Self {
        Self { input_tokens, output_tokens, ..Self::default() }
    }

    /// Says how much of the input was read from the cache, and how much written to it.
    #[must_use]
    pub fn with_cache(self, cached_tokens: u64, cache_write_tokens: u64) -> Self {
        Self { cached_tokens, cache_write_tokens, ..self }
    }
}
