//! The revision in memory, and the one way to change it.

use std::sync::Arc;

use jiff::Timestamp;
use tokio::sync::{Mutex, OwnedMutexGuard, watch};

use crate::change::{Author, Change, Entry};
use crate::checks::Checks;
use crate::otel::WorkSpan;
use crate::refusal::Refusal;
use crate::served::Served;
use crate::state::State;
use crate::store::{Commit, Store, Stored, with_deadline};
use crate::token::random_hex;

/// How often a change is retried. A try fails only when another replica commits first, which is rare.
const TRIES: u32 = 20;

pub(crate) struct Current {
    store: Store,
    checks: Arc<Checks>,
    served: watch::Sender<Arc<Served>>,
    /// The stored revision that `served` matches. The lock is held from reading a revision until the next is
    /// published, so that revisions appear in order.
    turn: Arc<Mutex<Stored>>,
}

/// A change's own result, with the revision that is served after it.
pub(crate) struct Committed<T> {
    pub(crate) outcome: T,
    pub(crate) changed: bool,
    pub(crate) served: Arc<Served>,
}

impl Current {
    /// Reads the newest revision, after seeding an empty database.
    pub(crate) async fn load(store: Store, checks: Arc<Checks>) -> Result<Self, Refusal> {
        let salt = random_hex::<16>().map_err(Refusal::internal)?;
        with_deadline(store.seed(&State::seed(salt), Timestamp::now())).await?;
        let (state, stored) = with_deadline(store.load(None)).await?;
        let served = watch::Sender::new(Arc::new(Served::new(state)?));
        let current = Self { store, checks, served, turn: Arc::new(Mutex::new(stored)) };
        current.refresh().await?;
        Ok(current)
    }

    pub(crate) fn served(&self) -> Arc<Served> {
        self.served.borrow().clone()
    }

    pub(crate) fn subscribe(&self) -> watch::Receiver<Arc<Served>> {
        self.served.subscribe()
    }

    /// Catches up with the revisions and checks that another process has written.
    pub(crate) async fn refresh(&self) -> Result<(), Refusal> {
        self.take_turn().await.map(drop)
    }

    /// Lets `decide` edit a copy of the newest state, then stores and publishes the result. If `decide`
    /// refuses or finds nothing to change, nothing is written. If another replica writes first, it decides
    /// again.
    pub(crate) async fn change<T>(
        self: &Arc<Self>,
        author: Author,
        decide: impl Fn(&mut State, Timestamp) -> Result<Change<T>, Refusal>,
    ) -> Result<Committed<T>, Refusal> {
        let span = WorkSpan::change();
        let committed = self.change_within(&span, author, decide).await;
        span.changed(
            committed.as_ref().map(|committed| (committed.changed, committed.served.state.revision)),
        );
        committed
    }

    async fn change_within<T>(
        self: &Arc<Self>,
        span: &WorkSpan,
        author: Author,
        decide: impl Fn(&mut State, Timestamp) -> Result<Change<T>, Refusal>,
    ) -> Result<Committed<T>, Refusal> {
        for _ in 0..TRIES {
            let turn = self.take_turn().await?;
            let (before, now) = (self.served(), Timestamp::now());
            let mut state = before.state.clone();
            state.revision += 1;
            state.made_at = now;
            let Change { outcome, entry } = decide(&mut state, now)?;
            let Some(entry) = entry else {
                return Ok(Committed { outcome, changed: false, served: before });
            };
            span.note(&entry);
            let after = Arc::new(before.next(state)?);

            // In a task of its own, so that a caller who hangs up cannot leave a revision stored but unserved.
            let storing = self.clone().store_and_publish(turn, after.clone(), author.clone(), entry, now);
            if tokio::spawn(storing).await?? {
                return Ok(Committed { outcome, changed: true, served: after });
            }
        }
        Err(Refusal::Superseded)
    }

    async fn store_and_publish(
        self: Arc<Self>,
        mut turn: OwnedMutexGuard<Stored>,
        after: Arc<Served>,
        author: Author,
        entry: Entry,
        now: Timestamp,
    ) -> Result<bool, Refusal> {
        let before = self.served();
        let commit = self.store.commit((&before.state, *turn), &after.state, &author, &entry, now);
        let Commit::Stored(stored) = with_deadline(commit).await? else {
            return Ok(false);
        };
        tracing::info!(
            revision = after.state.revision,
            by = author.name,
            action = entry.action,
            subject = entry.subject,
            "changed"
        );
        *turn = stored;
        self.served.send_replace(after);
        Ok(true)
    }

    /// Takes the lock on changes, and then catches up with the database.
    async fn take_turn(&self) -> Result<OwnedMutexGuard<Stored>, Refusal> {
        let mut turn = with_deadline(async { Ok(self.turn.clone().lock_owned().await) }).await?;
        let head = with_deadline(self.store.head()).await?;
        self.checks.catch_up(&self.store, &head).await?;
        if head.revision != turn.revision {
            let before = self.served();
            let (state, stored) = with_deadline(self.store.load(Some((&before.state, *turn)))).await?;
            if state.revision <= before.state.revision {
                let (from, to) = (before.state.revision, state.revision);
                tracing::warn!(from, to, "the database was restored; serving its revision");
            }
            self.served.send_replace(Arc::new(before.next(state)?));
            *turn = stored;
        }
        Ok(turn)
    }
}
