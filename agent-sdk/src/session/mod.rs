//! A conversation with a model. `next` decides what is due, `writer` applies it, and the files that
//! extend [`Session`] carry it out: `open`, `refresh`, `reassign`, `exchange`, `calls`, `compact` and
//! `turn`.

pub(crate) mod budget;
mod calls;
mod compact;
mod exchange;
mod gauge;
pub(crate) mod log;
mod next;
mod open;
mod overflow;
mod project_files;
pub(crate) mod prompt;
mod reassign;
mod refresh;
pub(crate) mod reply;
pub(crate) mod report;
pub(crate) mod settings;
pub(crate) mod setup;
pub(crate) mod slot;
pub(crate) mod state;
mod turn;
pub(crate) mod writer;

use std::sync::Arc;

use transom_events::{EventKind, Strategy, TaskOutcome, Trigger};
use transom_flags::{Context, FlagSet};

use crate::TurnReport;
use crate::agent::Agent;
use crate::client::{Client, now_ms};
use crate::error::{Error, ErrorKind, Result, with_causes};
use crate::hooks::SessionEvent;
use crate::item::{Item, Part, Role};
use crate::otel::Observer;
use crate::request::Input;
use crate::store::{SessionKey, TurnLock};
use log::Record;
pub use open::SessionBuilder;
#[cfg(feature = "unstable-bridge")]
pub(crate) use refresh::attribution;
pub(crate) use refresh::end_crashed_turns;
use report::TurnEnd;
use settings::Settings;
use state::State;
pub use turn::Turn;
use writer::Writer;

/// One conversation, stored as it goes.
///
/// Run it with [`turn`](Self::turn), or keep your own loop around [`begin_turn`](Self::begin_turn),
/// [`next_request`](Self::next_request), [`record_reply`](Self::record_reply) and
/// [`record_output`](Self::record_output). Any of its futures can be dropped: the next call goes on
/// from what was stored. Dropping the session cancels its turn.
#[derive(Debug)]
pub struct Session {
    client: Client,
    agent: Agent,
    context: Context,
    key: SessionKey,
    state: State,
    /// `state` may be ahead of the store or behind it, and must be loaded again.
    stale: bool,
    /// Held while a turn is open.
    lock: Option<TurnLock>,
    /// The flags last seen, and what they say for this session.
    flags: Arc<FlagSet>,
    settings: Settings,
    step: exchange::Step,
    compacting: Option<compact::Running>,
    audience: turn::Audience,
    observer: Observer,
    last_turn: Option<TurnReport>,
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
        &self.state.id
    }

    /// How full the window is.
    pub fn window_use(&self) -> WindowUse {
        WindowUse {
            window: self.state.window,
            tokens: self.state.size(),
            trigger_tokens: self.state.budget(&self.settings).trigger,
            strategy: self.state.setup.strategy(&self.settings),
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
        self.cancel_turn().await?;
        self.reassign_if_due().await?;
        self.check_request(&request)?;

        let key = self.key;
        self.lock = Some(self.client.0.store.run(move |database| database.lock_turn(key)).await?);
        self.observer.begin_turn(&self.state);
        let began = self.write(|writer| {
            let request = writer.log_item(request);
            writer.record(Record::TurnBegan { request, at_ms: writer.changes.at_ms });
        });
        began.await.inspect_err(|error| self.observe_failure(error.kind()))
    }

    /// Ends the open turn, if there is one. Its open tool calls are answered as interrupted, and it
    /// counts as cancelled, not as failed.
    pub async fn cancel_turn(&mut self) -> Result<()> {
        self.refresh().await?;
        self.end_turn(TurnEnd::Cancelled).await
    }

    /// The same for a turn that the host could not finish, which counts as failed.
    pub async fn fail_turn(&mut self) -> Result<()> {
        self.refresh().await?;
        self.end_turn(TurnEnd::Failed).await
    }

    /// The same for a replayed turn whose recording stops short of an answer. It counts as neither.
    #[doc(hidden)]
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

    /// Reports the host's own verdict on a task, for the `task_success` metric.
    pub async fn record_outcome(&mut self, success: bool) -> Result<()> {
        let mut outcome = TaskOutcome::default();
        outcome.success = success;
        self.refresh().await?;
        self.write(|writer| writer.report(EventKind::Outcome(outcome))).await
    }

    fn check_request(&self, request: &Item) -> Result<()> {
        if request.parts().iter().all(|part| matches!(part, Part::Text(text) if text.trim().is_empty())) {
            return Err(Error::new(ErrorKind::Limit, "the request is empty"));
        }
        if request.is_oversized() {
            return Err(Error::new(ErrorKind::Limit, "the request is over the limit of 16 MiB"));
        }
        let budget = self.state.budget(&self.settings);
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
        let mut writer = Writer::new(&mut self.state, now_ms());
        let outcome = change(&mut writer);
        let (key, changes) = (self.key, writer.changes);
        self.stale = true;
        let stored = self.client.0.store.run(move |database| database.append(key, &changes)).await;
        if stored.as_ref().is_err_and(|error| error.kind() == ErrorKind::Conflict) {
            self.lock = None;
            self.observe_failure(ErrorKind::Conflict);
        }
        stored?;
        self.stale = false;
        Ok(outcome)
    }

    /// Ends the spans of a turn that cannot go on.
    fn observe_failure(&mut self, kind: ErrorKind) {
        self.observer.blame(kind);
        self.observer.stop_turn(TurnEnd::Failed, &self.state.lasting.tally);
    }

    async fn end_turn(&mut self, end: TurnEnd) -> Result<()> {
        self.observer.stop_turn(end, &self.state.lasting.tally);
        self.drop_compaction();
        self.step = Default::default();
        if self.state.lasting.turn.is_some() {
            let report = self.write(|writer| writer.end_turn(end, writer.changes.at_ms)).await?;
            self.announce_end(report);
        }
        self.lock = None;
        Ok(())
    }

    /// Ends the turn as failed, and gives `error` back unless that fails too.
    async fn fail_with(&mut self, error: Error) -> Error {
        self.observer.blame(error.kind());
        self.end_turn(TurnEnd::Failed).await.err().unwrap_or(error)
    }

    /// Ends the turn from a destructor. The store's thread does the work, ahead of whatever comes next.
    fn abandon_turn(&mut self, end: TurnEnd) {
        self.observer.stop_turn(end, &self.state.lasting.tally);
        self.drop_compaction();
        self.step = Default::default();
        let Some(lock) = self.lock.take() else { return };
        let (key, ended_ms) = (self.key, now_ms());
        self.stale = true;
        self.client.0.store.submit(move |database| {
            let loaded = database.load(key);
            let ended = loaded
                .and_then(|mut loaded| refresh::end_turn(database, key, &mut loaded.state, end, ended_ms));
            if let Err(error) = ended {
                tracing::error!("cannot end a cancelled turn: {}", with_causes(&error));
            }
            drop(lock);
        });
        self.announce_end(report::turn(&self.state, end, ended_ms).map(|(report, _)| report));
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
        self.abandon_turn(TurnEnd::on_drop());
    }
}
