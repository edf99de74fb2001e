//! What a proxy keeps in memory between requests. Losing any of it costs only time, or a figure in a report.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::store::{Mark, SessionKey};
use crate::window::state::State;

const MOST_ENTRIES: usize = 1_000;
/// A token takes about ten bytes here, since an item is kept both as text and as JSON.
const MOST_TOKENS: u64 = 8_000_000;

#[derive(Debug, Default)]
pub(super) struct Cache {
    /// Loading a window takes several times as long as all the rest of a request. The newest is last.
    states: Mutex<VecDeque<(SessionKey, State)>>,
    summaries: Mutex<VecDeque<OwnSummary>>,
}

/// What an agent's own compaction took, until the request that shows its result.
#[derive(Debug, Default)]
pub(super) struct OwnSummary {
    pub conversation: String,
    pub tokens: u64,
    pub duration_ms: u32,
}

fn locked<T>(entries: &Mutex<T>) -> MutexGuard<'_, T> {
    entries.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Cache {
    pub(super) fn keep(&self, key: SessionKey, state: State) {
        let mut states = locked(&self.states);
        states.push_back((key, state));
        let mut tokens: u64 = states.iter().map(|(_, state)| state.tokens).sum();
        while let Some((_, oldest)) =
            (states.len() > MOST_ENTRIES || tokens > MOST_TOKENS).then(|| states.pop_front()).flatten()
        {
            tokens -= oldest.tokens;
        }
    }

    /// The state of a mark's session, unless another process has written to that since.
    pub(super) fn take(&self, mark: &Mark) -> Option<State> {
        let mut states = locked(&self.states);
        let index = states.iter().rposition(|(key, _)| *key == mark.session)?;
        states.remove(index).map(|(_, state)| state).filter(|state| state.position == mark.position)
    }

    pub(super) fn take_all(&self) -> VecDeque<(SessionKey, State)> {
        std::mem::take(&mut locked(&self.states))
    }

    pub(super) fn keep_summary(&self, summary: OwnSummary) {
        let mut summaries = locked(&self.summaries);
        summaries.push_front(summary);
        summaries.truncate(MOST_ENTRIES);
    }

    pub(super) fn take_summary(&self, conversation: &str) -> OwnSummary {
        let mut summaries = locked(&self.summaries);
        let index = summaries.iter().position(|summary| summary.conversation == conversation);
        index.and_then(|index| summaries.remove(index)).unwrap_or_default()
    }
}
