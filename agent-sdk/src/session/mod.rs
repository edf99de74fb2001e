//! A conversation with a model. The files that extend [`Session`] carry out what the `engine` decides.

mod calls;
mod compact;
mod exchange;
mod feedback;
mod managed;
mod open;
mod park;
mod project_files;
pub mod proxy;
mod recall;
mod refresh;
mod replies;
mod shared;
mod trial;

use std::sync::Arc;

use transom_events::{Strategy, Trigger, Turn as TurnReport};
use transom_flags::{Context, FlagSet};

use crate::agent::{Agent, SessionEvent};
use crate::compaction;
use crate::engine::writer::Writer;
use crate::error::{Error, ErrorKind, Result, with_causes};
use crate::item::{Item, Part, Role};
use crate::journal::Journal;
use crate::otel::Observer;
use crate::request::Input;
use crate::window::log::Record;
use crate::window::report::TurnEnd;
use crate::window::settings::Settings;
pub use managed::Turn;
pub use open::SessionBuilder;
pub(crate) use refresh::attribution;
pub(crate) use shared::Shared;

/// One conversation, stored as it goes.
///
/// Run it with [`turn`](Self::turn), or keep your own loop around [`begin_turn`](Self::begin_turn),
/// [`next_request`](Self::next_request), [`record_reply`](Self::record_reply) and
/// [`record_output`](Self::record_output). Any of its futures can be dropped: the next call goes on
/// from what was stored. Dropping the session cancels its turn, unless that is [parked](Self::park).
#[derive(Debug)]
pub struct Session {
    shared: Arc<Shared>,
    agent: Agent,
    context: Context,
    /// Holds the session's lease while a turn is running.
    journal: Journal,
    /// Whether the stored window is known to have this agent's model and tools.
    suits_agent: bool,
    /// The flags last seen, and what they say for this session.
    flags: Arc<FlagSet>,
    settings: Settings,
    call: exchange::CallState,
    compacting: Option<compact::Running>,
    trial: Option<trial::Trial>,
    listeners: managed::Listeners,
    observer: Observer,
    last_turn: Option<TurnReport>,
    was_created: bool,
}

/// How full a session's window is.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct WindowUse {
    /// The window's place in the session, from 1.
    pub window: u32,
    /// The size of the prompt.
    pub tokens: u64,
    /// The size at which it will be compacted.
    pub trigger_tokens: u64,
    /// How it would be compacted now.
    pub strategy: Strategy,
}

impl Session {
    /// The id to resume it by.
    pub fn id(&self) -> &str {
        &self.journal.state.id
    }

    /// Whether opening it made a new session. If you expected to resume one, its conversation is not here.
    pub fn was_created(&self) -> bool {
        self.was_created
    }

    /// How full the window is.
    pub fn window_use(&self) -> WindowUse {
        WindowUse {
            window: self.journal.state.window,
            tokens: self.journal.state.size(),
            trigger_tokens: compaction::budget(&self.journal.state, &self.settings).trigger,
            strategy: self.journal.state.setup.strategy(&self.settings),
        }
    }

    /// The counts of the last turn that this `Session` ended.
    pub fn last_turn(&self) -> Option<&TurnReport> {
        self.last_turn.as_ref()
    }

    /// Logs the user's request, after cancelling any turn that is still open. A request that no
    /// window could hold is refused, and not logged.
    pub async fn begin_turn(&mut self, input: impl Into<Input>) -> Result<()> {
        let request = Item::message(Role::User, input.into().0);
        self.refresh().await?;
        self.end_turn(TurnEnd::Cancelled).await?;
        self.reassign_if_due().await?;
        self.follow_instructions().await?;
        self.check_request(&request)?;

        self.journal.take_lease().await?;
        self.observer.begin_turn(&self.journal.state);
        let began = self.write(|writer| {
            let request = writer.log_item(request);
            writer.record(Record::TurnBegan { request, at_ms: writer.changes.at_ms });
        });
        began.await.inspect_err(|error| self.observe_failure(error.kind()))?;
        self.warn_of_instructions();
        Ok(())
    }

    /// Ends the open turn, if there is one. Its open tool calls are answered as interrupted, and it
    /// counts as cancelled, not as failed.
    pub async fn cancel_turn(&mut self) -> Result<()> {
        self.refresh_with_parked_turn().await?;
        self.end_turn(TurnEnd::Cancelled).await
    }

    /// Ends the open turn as failed, for a host that could not finish it.
    pub async fn fail_turn(&mut self) -> Result<()> {
        self.refresh_with_parked_turn().await?;
        self.end_turn_for(TurnEnd::Failed, Some("the host could not finish the turn")).await
    }

    /// Ends the open turn on purpose with no answer, as when a tool hands the conversation over or a
    /// recording stops. It counts as neither cancelled nor failed.
    pub async fn finish_turn(&mut self) -> Result<()> {
        self.refresh().await?;
        self.end_turn(TurnEnd::Finished).await
    }

    /// Has the next [`next_request`](Self::next_request) compact the window, in a turn or between two.
    /// Nothing happens if nothing was added since the last compaction.
    pub async fn request_compaction(&mut self) -> Result<()> {
        self.refresh().await?;
        self.write(|writer| writer.record(Record::CompactionAsked { trigger: Trigger::Manual })).await
    }

    fn check_request(&self, request: &Item) -> Result<()> {
        if request.parts().iter().all(|part| matches!(part, Part::Text(text) if text.trim().is_empty())) {
            return Err(Error::new(ErrorKind::Limit, "the request is empty"));
        }
        if request.is_oversized() {
            return Err(Error::new(ErrorKind::Limit, "the request is over the limit of 16 MiB"));
        }
        let budget = compaction::budget(&self.journal.state, &self.settings);
        let (size, limit) = (budget.fixed_and(request.estimated_tokens()), budget.limit);
        if size > limit {
            let message = format!(
                "the request takes about {size} tokens with the instructions and tools, and only {limit} fit; shorten it"
            );
            return Err(Error::new(ErrorKind::ContextFull, message));
        }
        Ok(())
    }

    /// Applies a change and stores it in one transaction.
    async fn write<T>(&mut self, change: impl FnOnce(&mut Writer<'_>) -> T) -> Result<T> {
        let stored = self.journal.write(change).await;
        if stored.as_ref().is_err_and(|error| error.kind() == ErrorKind::Conflict) {
            self.observe_failure(ErrorKind::Conflict);
            self.journal.release().await;
        }
        stored
    }

    /// Ends the spans of a turn that cannot go on.
    fn observe_failure(&mut self, kind: ErrorKind) {
        self.observer.note_failure(kind);
        self.observer.stop_turn(TurnEnd::Failed, &self.journal.state.carried.tally);
    }

    async fn end_turn(&mut self, end: TurnEnd) -> Result<()> {
        self.end_turn_for(end, None).await
    }

    async fn end_turn_for(&mut self, end: TurnEnd, error: Option<&str>) -> Result<()> {
        self.observer.stop_turn(end, &self.journal.state.carried.tally);
        self.drop_compaction();
        self.call = Default::default();
        if self.journal.state.carried.turn.is_some() {
            let ending = self.write(|writer| {
                error.into_iter().for_each(|error| writer.note_error(error));
                writer.end_turn(end, writer.changes.at_ms)
            });
            let report = ending.await?;
            self.announce_end(report);
        }
        self.journal.release().await;
        Ok(())
    }

    /// Ends the turn as failed, and gives `error` back unless that fails too.
    async fn fail_with(&mut self, error: Error) -> Error {
        self.observer.note_failure(error.kind());
        self.end_turn_for(TurnEnd::Failed, Some(&with_causes(&error))).await.err().unwrap_or(error)
    }

    /// Ends the turn from a destructor. The write is queued ahead of any later one.
    fn abandon_turn(&mut self, end: TurnEnd) {
        self.observer.stop_turn(end, &self.journal.state.carried.tally);
        self.drop_compaction();
        self.call = Default::default();
        let report = self.journal.abandon_turn(end);
        self.announce_end(report);
    }

    fn announce_end(&mut self, report: Option<TurnReport>) {
        if let Some(report) = report {
            self.last_turn = Some(report.clone());
            self.notify(SessionEvent::TurnEnded(report));
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.abandon_turn(end_on_drop());
    }
}

fn end_on_drop() -> TurnEnd {
    if std::thread::panicking() { TurnEnd::Failed } else { TurnEnd::Cancelled }
}
