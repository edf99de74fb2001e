//! Keeps this server up with what other replicas store, and with a database that was restored.
//!
//! It polls. A notification, or a request that knows of something newer, only makes it poll sooner.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};

use crate::current::Current;
use crate::refusal::Refusal;
use crate::store::Store;

/// The polling interval, which is the longest delay that a lost notification causes.
const POLL_EVERY: Duration = Duration::from_secs(1);
/// The least time between polls. Anyone can trigger one by sending an unknown token, so the rate is bounded.
const SHORTEST_PAUSE: Duration = Duration::from_millis(20);
/// The longest that a request waits for a poll. An agent gives a stream three seconds to open.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

pub(crate) struct Follower {
    current: Arc<Current>,
    news: Notify,
    polls: watch::Sender<Polls>,
}

#[derive(Clone, Copy, Default)]
struct Polls {
    begun: u64,
    ended: u64,
    last_failed: bool,
}

impl Follower {
    pub(crate) fn new(current: Arc<Current>) -> Self {
        Self { current, news: Notify::new(), polls: watch::Sender::default() }
    }

    pub(crate) async fn run(self: Arc<Self>, store: Store) {
        let poll_for_ever = async {
            loop {
                let _ = timeout(POLL_EVERY, self.news.notified()).await;
                self.poll().await;
                sleep(SHORTEST_PAUSE).await;
            }
        };
        tokio::join!(store.listen(&self.news), poll_for_ever);
    }

    /// Waits for a poll that begins after this call. Concurrent callers share one poll.
    pub(crate) async fn catch_up(&self) -> Result<(), Refusal> {
        let mut polls = self.polls.subscribe();
        let begun = polls.borrow().begun;
        self.news.notify_one();
        match timeout(LONGEST_WAIT, polls.wait_for(|polls| polls.ended > begun)).await {
            Ok(Ok(polls)) if !polls.last_failed => Ok(()),
            _ => Err(Refusal::Behind),
        }
    }

    pub(crate) fn reaches_the_database(&self) -> bool {
        !self.polls.borrow().last_failed
    }

    async fn poll(&self) {
        self.polls.send_modify(|polls| polls.begun += 1);
        let refreshed = self.current.refresh().await;
        match (&refreshed, self.reaches_the_database()) {
            (Err(error), true) => {
                let error = error.source().unwrap_or(error);
                tracing::error!(error, "cannot read the database; serving the flags last read");
            }
            (Ok(()), false) => tracing::info!("the database can be read again"),
            _ => {}
        }
        self.polls.send_modify(|polls| (polls.ended, polls.last_failed) = (polls.begun, refreshed.is_err()));
    }
}
