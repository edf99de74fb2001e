//! A session's state, kept in step with the store. Every driver writes through it.

use std::sync::Arc;

use crate::clock::now_ms;
use crate::engine::arrival::end_parked_turn;
use crate::engine::fork;
use crate::engine::reporting::PastCalls;
use crate::engine::writer::Writer;
use crate::error::{Error, ErrorKind, Result};
use crate::history::History;
use crate::item::{Item, ToolCall};
use crate::store::{ForkPoint, Lease, Loaded, SessionKey, Store, leased_elsewhere, no_such_session};
use crate::window::log::Attribution;
use crate::window::report::TurnEnd;
use crate::window::setup::Setup;
use crate::window::state::State;
use crate::window::{Changes, TurnStatus};

#[derive(Debug)]
pub(crate) struct Journal {
    pub history: History,
    pub state: State,
    /// `state` may be ahead of the store or behind it, and must be loaded again.
    is_stale: bool,
    lease: Option<Lease>,
}

impl Journal {
    pub(crate) fn new(store: &Store, key: SessionKey, state: State) -> Self {
        Self { history: History::new(store.clone(), key), state, is_stale: false, lease: None }
    }

    /// Stores a new session, with whatever `begin` adds to it. `None` if its id, or the origin that it mirrors,
    /// is taken.
    pub(crate) async fn create(
        store: &Store,
        id: &str,
        attribution: Attribution,
        setup: Arc<Setup>,
        begin: impl FnOnce(&mut Writer<'_>),
    ) -> Result<Option<Self>> {
        let (changes, mut state) = Changes::first_window(id.into(), attribution, setup, now_ms());
        let mut writer = Writer { state: &mut state, changes };
        begin(&mut writer);
        let keys = store.create(vec![(id.to_owned(), writer.finish())]).await?;
        Ok(keys.into_iter().flatten().next().map(|key| Self::new(store, key, state)))
    }

    /// Ends any turn that has crashed, or has been parked for too long. One that is running is a conflict.
    pub(crate) async fn open(store: &Store, key: SessionKey) -> Result<Self> {
        Ok(Self::new(store, key, load(store, key, false).await?))
    }

    /// Takes the lease first, and leaves any open turn for the caller to end.
    pub(crate) async fn open_leased(store: &Store, key: SessionKey) -> Result<Self> {
        let lease = Some(store.lease(key).await?);
        Ok(Self { lease, ..Self::new(store, key, load(store, key, true).await?) })
    }

    /// Stores a new session that begins as `parent` was when it had logged `item`.
    pub(crate) async fn fork(store: &Store, id: &str, parent: &str, item: u64) -> Result<Self> {
        let parent_key = store.find(parent).await?.ok_or_else(|| no_such_session(parent))?;
        if !store.windows(parent_key).await?.iter().any(|window| window.items.contains(&item)) {
            return Err(Error::new(ErrorKind::NotFound, format!("`{parent}` has no item {item} to fork at")));
        }
        let begin = |writer: &mut Writer<'_>, part_of_a_reply| fork::begin(writer, part_of_a_reply, parent);
        Self::fork_with(store, id, parent_key, item, begin).await
    }

    /// `begin` also gets the part of a reply that the fork's point leaves.
    pub(crate) async fn fork_with(
        store: &Store,
        id: &str,
        parent: SessionKey,
        item: u64,
        begin: impl FnOnce(&mut Writer<'_>, Vec<Item>),
    ) -> Result<Self> {
        let (state, part_of_a_reply) = state_at(store, parent, item).await?;
        let point = ForkPoint { parent, item, window: state.window };
        let mut state = State { id: id.into(), ..state };
        let mut writer = Writer::new(&mut state, now_ms());
        begin(&mut writer, part_of_a_reply);
        let taken =
            || Error::new(ErrorKind::Conflict, format!("`{id}` exists already; give the fork a new id"));
        let key = store.fork(id, point, writer.finish()).await?.ok_or_else(taken)?;
        Ok(Self::new(store, key, state))
    }

    /// Whether the state may be out of date. A parked turn always may be, since any process can resume it.
    pub(crate) fn needs_reload(&self) -> bool {
        self.is_stale || self.is_parked()
    }

    pub(crate) fn has_lease(&self) -> bool {
        self.lease.is_some()
    }

    /// Makes a reload due if another process has parked a turn since this one last looked.
    pub(crate) async fn look_for_parked_turn(&mut self) -> Result<()> {
        if !self.has_lease() && !self.needs_reload() {
            self.is_stale = self.history.store.is_parked(self.history.key).await?;
        }
        Ok(())
    }

    pub(crate) fn is_parked(&self) -> bool {
        matches!(self.state.turn_status(), TurnStatus::Parked { .. })
    }

    /// Reloads the state from the store, which recovers from a cancel, a crash, a failed write or a second
    /// writer.
    pub(crate) async fn reload(&mut self) -> Result<()> {
        self.state = load(&self.history.store, self.history.key, self.lease.is_some()).await?;
        self.is_stale = false;
        Ok(())
    }

    /// Applies a change, and stores it in one transaction.
    pub(crate) async fn write<T>(&mut self, change: impl FnOnce(&mut Writer<'_>) -> T) -> Result<T> {
        let mut writer = Writer::new(&mut self.state, now_ms());
        let outcome = change(&mut writer);
        self.is_stale = true;
        self.history.store.append(self.history.key, writer.finish()).await?;
        self.is_stale = false;
        Ok(outcome)
    }

    pub(crate) async fn take_lease(&mut self) -> Result<()> {
        if self.lease.is_none() {
            self.lease = Some(self.history.store.lease(self.history.key).await?);
        }
        Ok(())
    }

    pub(crate) async fn release(&mut self) {
        if let Some(lease) = self.lease.take() {
            lease.release().await;
        }
    }

    /// Ends the leased turn without waiting, for use in a destructor. If the write fails, the turn is later
    /// reported as crashed.
    pub(crate) fn abandon_turn(&mut self, end: TurnEnd) -> Option<transom_events::Turn> {
        let _lease = self.lease.take()?;
        self.is_stale = true;
        if self.is_parked() {
            return None;
        }
        let mut writer = Writer::new(&mut self.state, now_ms());
        let report = writer.end_turn(end, writer.changes.at_ms)?;
        drop(self.history.store.append(self.history.key, writer.finish()));
        Some(report)
    }

    /// When each of these calls was last made, if it was.
    pub(crate) async fn past_calls(&self, calls: &[&ToolCall]) -> Result<PastCalls> {
        if calls.is_empty() {
            return Ok(PastCalls::default());
        }
        let fingerprints = calls.iter().map(|call| call.fingerprint()).collect();
        Ok(PastCalls(self.history.store.last_windows_of_calls(self.history.key, fingerprints).await?))
    }
}

/// A session as it was when it had logged `item`, and the part of a reply that it had logged by then.
pub(crate) async fn state_at(store: &Store, key: SessionKey, item: u64) -> Result<(State, Vec<Item>)> {
    let windows = store.windows(key).await?;
    let number = windows.iter().find(|window| window.items.contains(&item)).map_or(1, |window| window.number);
    let mut log = store.load_window(key, Some(number)).await?.log;
    // A window cannot begin with only part of what its compaction wrote.
    if log.opening.items().any(|id| id > item) {
        log = store.load_window(key, Some(number - 1)).await?.log;
    }
    let part_of_a_reply = store.items(key, fork::cut(&mut log, item)).await?;
    Ok((store.fold(key, log).await?, part_of_a_reply.into_iter().map(|row| row.item).collect()))
}

/// Ends and reports abandoned turns, since most of their sessions are never opened again.
pub(crate) async fn end_abandoned_turns(store: &Store) -> Result<()> {
    for key in store.abandoned_turns(now_ms()).await? {
        // A session that was resumed meanwhile, or cannot be read, is left as it is.
        let _ = load(store, key, false).await;
    }
    Ok(())
}

/// Loads a session, and ends its turn if that was abandoned. This takes no lease, so it never blocks the
/// session's owner. If two callers race, one write is refused for its position in the log, and that caller
/// loads again.
async fn load(store: &Store, key: SessionKey, has_lease: bool) -> Result<State> {
    loop {
        let Loaded { log, updated_ms, is_leased } = store.load_window(key, None).await?;
        let mut state = store.fold(key, log).await?;
        let (status, position) = (state.turn_status(), state.position);
        let mut writer = Writer::new(&mut state, now_ms());
        match status {
            TurnStatus::Parked { until_ms } if until_ms < now_ms() => end_parked_turn(&mut writer),
            TurnStatus::Running if !has_lease && is_leased => return Err(leased_elsewhere()),
            TurnStatus::Running if !has_lease => {
                writer.note_error("the process that ran the turn died, or lost its store");
                writer.end_turn(TurnEnd::Failed, updated_ms);
            }
            _ => return Ok(state),
        }
        match store.append(key, writer.finish()).await {
            Err(error) if error.kind() == ErrorKind::Conflict => {
                // If the log has not moved, there was no race: it has lost records, and retrying would never
                // end.
                if store.load_window(key, None).await?.log.position() == position {
                    return Err(store.damaged());
                }
            }
            stored => return stored.map(|()| state),
        }
    }
}
