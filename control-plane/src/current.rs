//! The revision in memory, and the one way to change it.

use std::sync::Arc;

use jiff::Timestamp;
use tokio::sync::{Mutex, watch};

use crate::change::{Author, Change};
use crate::refusal::Refusal;
use crate::served::Served;
use crate::state::State;
use crate::store::{Commit, Store};
use crate::token::random_hex;

pub(crate) struct Current {
    store: Store,
    served: watch::Sender<Arc<Served>>,
    /// Held from reading a revision until the next is published, so that revisions appear in order.
    turn: Arc<Mutex<()>>,
}

/// A change's own result, with the revision that is served after it.
pub(crate) struct Committed<T> {
    pub(crate) outcome: T,
    pub(crate) changed: bool,
    pub(crate) served: Arc<Served>,
}

impl Current {
    /// Reads the newest revision, after seeding an empty database.
    pub(crate) async fn load(store: Store) -> Result<Self, Refusal> {
        if store.revision().await? == 0 {
            let salt = random_hex::<16>().map_err(Refusal::internal)?;
            store.seed(&State::seed(salt), Timestamp::now()).await?;
        }
        let served = Served::new(store.load().await?)?;
        Ok(Self { store, served: watch::Sender::new(Arc::new(served)), turn: Arc::default() })
    }

    pub(crate) fn served(&self) -> Arc<Served> {
        self.served.borrow().clone()
    }

    pub(crate) fn subscribe(&self) -> watch::Receiver<Arc<Served>> {
        self.served.subscribe()
    }

    /// Catches up with whatever another process has written.
    pub(crate) async fn refresh(&self) -> Result<(), Refusal> {
        let _turn = self.turn.lock().await;
        self.catch_up().await.map(drop)
    }

    /// Lets `decide` edit a copy of the newest state, then stores and publishes the result. If `decide`
    /// refuses or finds nothing to change, or another process writes first, nothing is written.
    pub(crate) async fn change<T>(
        self: &Arc<Self>,
        author: Author,
        decide: impl Fn(&mut State, Timestamp) -> Result<Change<T>, Refusal>,
    ) -> Result<Committed<T>, Refusal> {
        let turn = self.turn.clone().lock_owned().await;
        let before = self.catch_up().await?;
        let now = Timestamp::now();
        let mut state = before.state.clone();
        state.revision += 1;
        let Change { outcome, entry } = decide(&mut state, now)?;
        let Some(entry) = entry else {
            return Ok(Committed { outcome, changed: false, served: before });
        };
        let after = Arc::new(Served::new(state)?);

        // In a task of its own, so that a caller who hangs up cannot leave a revision stored but unserved.
        let current = self.clone();
        let storing = tokio::spawn(async move {
            let _turn = turn;
            match current.store.commit(&before.state, &after.state, &author, &entry, now).await? {
                Commit::Stored => {
                    let revision = after.state.revision;
                    tracing::info!(revision, by = author.name, entry.action, entry.subject, "changed");
                    current.served.send_replace(after.clone());
                    Ok(after)
                }
                Commit::Superseded => {
                    current.catch_up().await?;
                    Err(Refusal::Superseded)
                }
            }
        });
        Ok(Committed { outcome, changed: true, served: storing.await?? })
    }

    async fn catch_up(&self) -> Result<Arc<Served>, Refusal> {
        let served = self.served();
        if self.store.revision().await? == served.state.revision {
            return Ok(served);
        }
        let stored = Arc::new(Served::new(self.store.load().await?)?);
        self.served.send_replace(stored.clone());
        Ok(stored)
    }
}
