//! A model, the ways in which a call to it fails, and the built-in tools that it is offered.

mod built_in;
mod error;
mod specs;

use serde::{Deserialize, Serialize};

pub(crate) use built_in::{BuiltIn, Offer, StoredTool};
pub(crate) use error::Failure;
pub use error::ProviderError;

const SMALLEST_WINDOW: u64 = 512;
/// The largest window allowed. Token counts are reported below 2³², and no model comes near.
const LARGEST_WINDOW: u64 = 1_000_000_000;

/// A model and its sizes. They are taken as given, never guessed from the name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Model {
    pub(crate) name: String,
    pub(crate) context_window: u64,
    pub(crate) max_output_tokens: u64,
    pub(crate) provider_compaction: Option<ProviderCompaction>,
}

/// How a model's provider compacts for it, when `summary_mode` is `"provider"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ProviderCompaction {
    /// When the session asks: OpenAI's compact endpoint, or Anthropic's `compaction` parameter.
    OnDemand,
    /// When the provider finds a prompt over the trigger: Anthropic's `context_management`, which
    /// works from 50,000 tokens.
    AtThreshold,
}

impl Model {
    /// The model `name`, whose prompt and reply together hold `context_window` tokens.
    pub fn new(name: impl Into<String>, context_window: u64) -> Self {
        let max_output_tokens = (context_window / 8).min(16_384);
        Self { name: name.into(), context_window, max_output_tokens, provider_compaction: None }
    }

    /// Says that the provider can compact for this model. It cannot be found out by trying, since some
    /// servers take the request and ignore it. Without this, `provider` falls back to `summary`.
    #[must_use]
    pub fn provider_compaction(mut self, how: ProviderCompaction) -> Self {
        self.provider_compaction = Some(how);
        self
    }

    /// The room kept for each reply. The default is an eighth of the window, and at most 16,384.
    #[must_use]
    pub fn max_output_tokens(mut self, tokens: u64) -> Self {
        self.max_output_tokens = tokens;
        self
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        let Self { name, context_window, max_output_tokens, .. } = self;
        if name.is_empty() {
            return Err("the model's name is empty".into());
        }
        if !(SMALLEST_WINDOW..=LARGEST_WINDOW).contains(context_window) {
            return Err(format!(
                "a context window is {SMALLEST_WINDOW} to {LARGEST_WINDOW} tokens, not {context_window}"
            ));
        }
        if !(1..*context_window).contains(max_output_tokens) {
            return Err(format!(
                "max_output_tokens must be above 0 and below the window of {context_window}"
            ));
        }
        Ok(())
    }
}
