//! One call to a model, and its answer.

mod reply;

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::item::ToolSpec;
use crate::item::{Item, Part};
pub use reply::{Reply, StopReason, Usage};

/// What a session wants sent to the model. Send it as it is, whatever its purpose.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub(crate) id: String,
    pub(crate) session: Arc<str>,
    pub(crate) purpose: Purpose,
    pub(crate) model: String,
    pub(crate) instructions: Arc<str>,
    pub(crate) items: Vec<Item>,
    pub(crate) tools: Arc<[ToolSpec]>,
    pub(crate) max_output_tokens: u64,
    pub(crate) estimated_tokens: u64,
    pub(crate) timeout_ms: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) compaction_threshold: Option<u64>,
}

/// Why a [`Request`] is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Purpose {
    /// To go on with the user's request.
    Turn,
    /// To summarise for a compaction. The reply is not for the user's eyes.
    Summary,
    /// To have the provider compact the items. Only a model that
    /// [opts in](crate::Model::provider_compaction) is asked. The reply's items stand for them all.
    ProviderCompaction,
}

impl Request {
    /// Tells this request from every other, a retry of it included.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The session's id, which makes a good prompt cache key.
    pub fn session(&self) -> &str {
        &self.session
    }

    /// Why it is made.
    pub fn purpose(&self) -> Purpose {
        self.purpose
    }

    /// The model's name.
    pub fn model(&self) -> &str {
        &self.model
    }

    /// The system prompt: instructions, pinned rules and project files. It may be empty.
    pub fn instructions(&self) -> &str {
        &self.instructions
    }

    /// The conversation. Each tool call has its output. The last item is the model's only in a
    /// [`Purpose::ProviderCompaction`].
    pub fn items(&self) -> &[Item] {
        &self.items
    }

    /// The host's tools, then the built-in ones.
    pub fn tools(&self) -> &[ToolSpec] {
        &self.tools
    }

    /// The most that the model may write.
    pub fn max_output_tokens(&self) -> u64 {
        self.max_output_tokens
    }

    /// The prompt's size: what the provider last reported, plus an estimate of what is new.
    pub fn estimated_tokens(&self) -> u64 {
        self.estimated_tokens
    }

    /// For [`ProviderCompaction::AtThreshold`](crate::ProviderCompaction::AtThreshold), the size from
    /// which the provider should compact and stop, in place of answering.
    pub fn compaction_threshold(&self) -> Option<u64> {
        self.compaction_threshold
    }

    /// How long to wait for the reply before recording a transient error.
    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms)
    }
}

/// What begins a turn. Make one from text, or from text and image [`Part`]s, with `into()`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input(pub(crate) Vec<Part>);

impl From<Vec<Part>> for Input {
    fn from(parts: Vec<Part>) -> Self {
        Self(parts)
    }
}

impl From<String> for Input {
    fn from(text: String) -> Self {
        Self(vec![Part::Text(text)])
    }
}

impl From<&str> for Input {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}
