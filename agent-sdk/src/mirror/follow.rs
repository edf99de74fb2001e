//! A stored session that follows a conversation held elsewhere.

use transom_events::EventKind;

use super::reflect::{Retrievals, reflect};
use super::{Launch, Step, TurnEnd, handover};
use crate::compaction;
use crate::engine::writer::Writer;
use crate::error::{Error, ErrorKind, Result};
use crate::item::{ToolCall, ToolOutput};
use crate::journal::Journal;
use crate::store::SessionKey;
use crate::tools::call_unlogged;
use crate::window::log::{Attribution, NO_ITEM, Record, Reflection};

/// One conversation of a [`Launch`]. If its process dies in a turn, the next one reports that turn as failed.
#[derive(Debug)]
pub struct Mirror {
    /// Holds the session's lease for as long as the mirror lives.
    journal: Journal,
    retrievals: Retrievals,
}

impl Mirror {
    /// Opens the mirror of `origin`. `attribution` is used only if the mirror must be created.
    pub(super) async fn attach(launch: &Launch, origin: &str, attribution: Attribution) -> Result<Self> {
        let key = find_or_create(launch, origin, attribution).await?;
        let mut journal = Journal::open_leased(&launch.shared.store, key).await?;
        let attribution = launch.attribution(journal.state.attribution.session.as_deref());
        let begin = |writer: &mut Writer<'_>| {
            writer.end_turn(TurnEnd::Failed, writer.changes.at_ms);
            writer.state.setup = launch.setup.clone();
            writer.record(Record::Mirrored { what: Reflection::Relaunched { attribution } });
            writer.report(EventKind::Exposure);
        };
        journal.write(begin).await?;
        Ok(Self { journal, retrievals: Retrievals::new() })
    }

    /// The bookmark that was last recorded, or 0 at first.
    pub fn bookmark(&self) -> u64 {
        self.journal.state.carried.bookmark
    }

    /// Stores the steps, their events and the bookmark, all or none.
    pub async fn record(&mut self, steps: &[Step], bookmark: u64) -> Result<()> {
        self.write(steps, bookmark, true).await
    }

    /// As `record`, for steps that were taken under other flags or none. They join the history, unreported.
    pub async fn catch_up(&mut self, steps: &[Step], bookmark: u64) -> Result<()> {
        self.write(steps, bookmark, false).await
    }

    /// Runs a history or notes tool. It is reported with the [`Step::ToolAnswered`] of the same id.
    pub async fn call_tool(&mut self, call: &ToolCall) -> Result<ToolOutput> {
        let Journal { state, history, .. } = &self.journal;
        let cap = compaction::budget(state, &state.setup.settings).tool_result();
        let answer = call_unlogged(history, call, cap).await?;
        self.retrievals.insert(call.id().to_owned(), answer.retrieval);
        Ok(answer.output)
    }

    /// What a fresh window is to start with, if one opens now.
    pub async fn handover(&self) -> Result<String> {
        let Journal { state, history, .. } = &self.journal;
        let request = state.carried.turn.as_ref().map_or(NO_ITEM, |turn| turn.request);
        let sources =
            handover::Sources::read(history, request, &state.carried.interrupted, state.last_item).await?;
        if state.setup.offer.history {
            history.index_in_background();
        }
        Ok(handover::compose(state, &sources))
    }

    async fn write(&mut self, steps: &[Step], bookmark: u64, is_reported: bool) -> Result<()> {
        if self.journal.needs_reload() {
            // The launch's setup is stored only when a window opens.
            let setup = self.journal.state.setup.clone();
            self.journal.reload().await?;
            self.journal.state.setup = setup;
        }
        let calls = Vec::from_iter(steps.iter().filter_map(|step| match step {
            Step::Item(item) => item.as_tool_call(),
            _ => None,
        }));
        let past_calls = self.journal.past_calls(&calls).await?;
        let retrievals = &mut self.retrievals;
        let change = |writer: &mut Writer<'_>| {
            let steps = steps.iter().filter(|step| is_reported || !matches!(step, Step::Spent(_)));
            reflect(writer, steps, past_calls, retrievals, bookmark);
            writer.changes.events.retain(|_| is_reported);
        };
        self.journal.write(change).await
    }
}

/// A launch's first conversation takes the id that is reported, so that an operator can look it up.
async fn find_or_create(launch: &Launch, origin: &str, attribution: Attribution) -> Result<SessionKey> {
    let store = &launch.shared.store;
    if let Some(key) = store.find_mirror(origin).await? {
        return Ok(key);
    }
    let session = attribution.session.clone().unwrap_or_default();
    for id in [session.clone(), format!("{session}.{origin}")] {
        let begin = |writer: &mut Writer<'_>| {
            writer.changes.origin = Some(origin.to_owned());
            writer.changes.owner.clone_from(&launch.owner);
        };
        let created = Journal::create(store, &id, attribution.clone(), launch.setup.clone(), begin);
        if let Some(journal) = created.await? {
            return Ok(journal.history.key);
        }
    }
    Err(Error::new(ErrorKind::Conflict, "another process has just begun to follow it"))
}
