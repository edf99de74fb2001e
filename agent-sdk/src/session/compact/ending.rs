//! How a compaction ends: its window is stored, or the old one stands.

use std::sync::Arc;

use transom_events::CompactionOutcome;

use super::{Attempt, Session};
use crate::agent::{Compaction, CompactionStatus, SessionEvent};
use crate::compaction::Rebuilt;
use crate::engine::reporting::NewWindow;
use crate::error::Result;
use crate::item::Item;
use crate::window::log::Record;
use crate::window::prompt::Prompt;
use crate::window::setup::Setup;
use crate::window::slot::Slot;
use crate::window::state::State;

/// A compaction that has its next window, and has yet to store it.
#[derive(Debug)]
pub(in crate::session) struct Finished {
    pub(super) attempt: Attempt,
    pub(super) setup: Arc<Setup>,
    pub(super) rebuilt: Rebuilt,
}

impl Finished {
    /// New items are shown under the ids that they will get, since a cut one names its own.
    pub(in crate::session) fn prompt(&self, state: &State) -> Prompt {
        let (mut slots, mut id) = (self.rebuilt.slots.clone(), state.last_item);
        for slot in slots.iter_mut().filter(|slot| slot.item.id == 0) {
            id += 1;
            *slot = Slot::new(slot.entry.clone(), Item { id, ..slot.item.clone() }, self.setup.offer.history);
        }
        Prompt::of_draft(&self.setup, &slots, self.rebuilt.size)
    }

    pub(in crate::session) fn has_called_model(&self) -> bool {
        self.attempt.has_called_model
    }
}

impl Session {
    /// Stores the new window, after whatever `first` changes.
    pub(in crate::session) async fn complete(
        &mut self,
        finished: Finished,
        first: impl FnOnce(&mut State),
    ) -> Result<()> {
        let Finished { attempt, setup, rebuilt: Rebuilt { slots, size, fell_back } } = finished;
        let outcome = if fell_back.is_some() { CompactionOutcome::Fallback } else { CompactionOutcome::Ok };
        let new = NewWindow { attribution: self.attribution(), setup, slots, is_readable: true };
        let stored = self.write(|writer| {
            first(writer.state);
            writer.end_compaction(&attempt.measured(outcome, size), Some(new))
        });
        let event = stored.await?;
        self.observer.finish_compaction(&event);
        let setup = &self.journal.state.setup;
        if setup.offer.history || setup.settings.auto_recall {
            self.journal.history.index_in_background();
        }
        let (status, tokens_after, outcome) = (CompactionStatus::Completed, Some(size), Some(outcome));
        self.conclude(Compaction { status, tokens_after, outcome, problem: fell_back, ..attempt.shown })
            .await;
        Ok(())
    }

    /// Gives up a window that was on trial.
    pub(in crate::session) async fn discard(&mut self, finished: Finished, problem: &str) -> Result<()> {
        self.withdraw(&finished.attempt, problem.to_owned()).await
    }

    /// A compaction that was only a guess at a cure is not reported, since nothing called for one.
    pub(super) async fn withdraw(&mut self, attempt: &Attempt, problem: String) -> Result<()> {
        if self.compacting.as_ref().is_some_and(|running| running.assumed.is_some()) {
            self.observer.drop_step();
        } else {
            self.decline(attempt, CompactionOutcome::Failed).await?;
        }
        self.conclude(attempt.failed(problem)).await;
        Ok(())
    }

    /// Reports a compaction that leaves the window as it is.
    pub(super) async fn decline(&mut self, attempt: &Attempt, outcome: CompactionOutcome) -> Result<()> {
        self.call.declined = true;
        let stored = self.write(|writer| {
            let event = writer.end_compaction(&attempt.measured(outcome, attempt.shown.tokens_before), None);
            writer.record(Record::CompactionDropped);
            event
        });
        stored.await.map(|event| self.observer.finish_compaction(&event))
    }

    pub(super) async fn conclude(&mut self, compaction: Compaction) {
        self.compacting = None;
        self.notify(SessionEvent::ContextCompaction(compaction.clone()));
        for hooks in self.agent.0.hooks.clone() {
            hooks.post_compact(&compaction).await;
        }
    }
}
