//! For a proxy between an agent and its model, such as Transom's gateway.
//!
//! The agent keeps its own history, and sends all of it with each request. The proxy gives each prefix of a
//! history a key, and a [`Proxy`] remembers where each key was reached, as a [`Mark`]. A request then opens the
//! [`Branch`] that it goes on from, and says what is new in it, as an [`Arrival`].
//!
//! A conversation is *watched* or *managed*, as the flags said when it began. All of its branches count as one
//! session, in one arm. Between requests a turn is parked, so any process on the same store can take the next.

mod branch;
mod cache;
mod open;

use std::sync::Arc;
use std::time::Duration;

pub use crate::engine::arrival::{Arrival, Work};
pub use crate::store::Mark;
pub use branch::Branch;

use super::Shared;
use crate::clock::now_ms;
use crate::compaction;
use crate::engine::arrival;
use crate::engine::writer::Writer;
use crate::error::{ErrorKind, Result};
use crate::journal::{Journal, state_at};
use crate::model::BuiltIn;
use crate::request::{Purpose, Request};
use crate::window::prompt::Prompt;
use cache::Cache;

/// The sessions of a proxy. Make one with [`Client::proxy`](crate::Client::proxy).
#[derive(Clone, Debug)]
pub struct Proxy {
    shared: Arc<Shared>,
    cache: Arc<Cache>,
}

/// Where a request belongs.
#[derive(Clone, Debug)]
pub enum Start {
    /// In a branch with no past, of the conversation with this id. The conversation may be new too.
    New(String),
    /// At a mark: in its branch if that has not gone on since, and otherwise in a fork.
    At(Mark),
    /// In a fork at a mark, which leaves that branch as it is.
    Fork(Mark),
    /// In a mark's branch, whose window the agent has replaced by its own compaction.
    Compacted(Mark),
}

/// Whether a managed branch answers calls of this tool itself.
pub fn is_built_in(tool: &str) -> bool {
    BuiltIn::named(tool).is_some()
}

impl Proxy {
    pub(crate) fn new(shared: Arc<Shared>) -> Self {
        Self { shared, cache: Arc::default() }
    }

    /// This user's marks that have one of the keys, newest first.
    pub async fn marks(&self, user: &str, keys: Vec<u64>) -> Result<Vec<Mark>> {
        self.shared.store.marks(user, keys).await
    }

    /// The window that this arrival would make, if the branch is managed. Nothing is stored.
    pub async fn preview(&self, mark: &Mark, mut arrival: Arrival) -> Result<Option<Request>> {
        let (mut state, _) = state_at(&self.shared.store, mark.session, mark.item).await?;
        if !state.setup.is_managed() {
            return Ok(None);
        }
        let mut writer = Writer::new(&mut state, now_ms());
        let rest = arrival::answer_round(&mut writer, std::mem::take(&mut arrival.items));
        arrival::log_in_managed_window(&mut writer, &rest, &arrival);
        let budget = compaction::budget(&state, &state.setup.settings);
        let prompt = Prompt::of_window(&state, Purpose::Turn, state.slots.len());
        Ok(Some(prompt.into_request(String::new(), &state, &budget, Duration::ZERO)))
    }

    /// Ends the turns that this proxy parked last, for when their agent is known to have gone.
    pub async fn end_turns(&self) -> Result<()> {
        for (key, state) in self.cache.take_all() {
            let mut journal = Journal::new(&self.shared.store, key, state);
            // A turn that has gone on elsewhere since is not this proxy's to end.
            if journal.is_parked()
                && let Err(error) = journal.write(arrival::end_parked_turn).await
                && error.kind() != ErrorKind::Conflict
            {
                return Err(error);
            }
        }
        Ok(())
    }
}
