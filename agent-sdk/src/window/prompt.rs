//! From a window to what is sent.

use std::sync::Arc;
use std::time::Duration;

use super::budget::Budget;
use super::setup::Setup;
use super::slot::Slot;
use super::state::State;
use crate::item::{Item, Source, ToolSpec};
use crate::request::{Purpose, Request};

/// A request without its id and timeout.
#[derive(Debug)]
pub(crate) struct Prompt {
    pub purpose: Purpose,
    pub instructions: Arc<str>,
    pub items: Vec<Item>,
    pub tools: Arc<[ToolSpec]>,
    /// Its real size.
    pub size: u64,
    pub compaction_threshold: Option<u64>,
}

impl Prompt {
    /// The window's first `slots`, exactly as a turn sends them, so that the prompt cache is used.
    pub(crate) fn of_window(state: &State, purpose: Purpose, slots: usize) -> Self {
        let left_out: u64 = state.slots.iter().skip(slots).map(|slot| slot.tokens).sum();
        Self {
            purpose,
            instructions: state.setup.instructions.clone(),
            items: state.slots.iter().take(slots).map(|slot| slot.shown.clone()).collect(),
            tools: state.setup.tools.clone(),
            size: state.size().saturating_sub(left_out),
            compaction_threshold: None,
        }
    }

    /// The turn's prompt in a window that has yet to be opened.
    pub(crate) fn of_draft(setup: &Setup, slots: &[Slot], size: u64) -> Self {
        Self {
            purpose: Purpose::Turn,
            instructions: setup.instructions.clone(),
            items: slots.iter().map(|slot| slot.shown.clone()).collect(),
            tools: setup.tools.clone(),
            size,
            compaction_threshold: None,
        }
    }

    /// A prompt that any working server takes. Its reply is not for the user, so it goes as a summary's does.
    pub(crate) fn probe() -> Self {
        let item = Item::written(Source::Guidance, "Reply with the word OK.");
        Self {
            purpose: Purpose::Summary,
            instructions: "".into(),
            size: item.estimated_tokens(),
            items: vec![item],
            tools: [].into(),
            compaction_threshold: None,
        }
    }

    pub(crate) fn asks_provider_to_compact(&self) -> bool {
        self.purpose == Purpose::ProviderCompaction
    }

    pub(crate) fn into_request(
        self,
        id: String,
        state: &State,
        budget: &Budget,
        timeout: Duration,
    ) -> Request {
        Request {
            id,
            session: state.id.clone(),
            purpose: self.purpose,
            model: state.setup.model.name.clone(),
            instructions: self.instructions,
            items: self.items,
            tools: self.tools,
            max_output_tokens: budget.output_after(self.size),
            estimated_tokens: self.size,
            compaction_threshold: self.compaction_threshold,
            timeout_ms: u64::try_from(timeout.as_millis()).unwrap_or(u64::MAX),
        }
    }
}
