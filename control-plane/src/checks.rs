//! This server's copy of what checks have found, whichever replica made them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

use crate::rollout::{Check, MonitoredTime, Rollout, Schedule, StageId};
use crate::state::State;
use crate::store::{Head, Store, StoreError, with_deadline};

/// The newest check of each rollout's current stage. A newly opened stage has none, so it never shows an
/// earlier stage's counts.
pub(crate) struct Checks(Mutex<Latest>);

struct Latest {
    by_stage: HashMap<StageId, Arc<Check>>,
    schedule: Schedule,
    /// The database's clock, and when it was read.
    clock: (Timestamp, Instant),
}

impl Checks {
    pub(crate) fn new() -> Self {
        let clock = (Timestamp::now(), Instant::now());
        Self(Mutex::new(Latest { by_stage: HashMap::new(), schedule: Schedule::default(), clock }))
    }

    pub(crate) fn of(&self, state: &State, rollout: &Rollout<'_>) -> Option<Arc<Check>> {
        self.lock().by_stage.get(&state.stages.current(rollout)?.id).cloned()
    }

    pub(crate) fn until_due(&self) -> Duration {
        let latest = self.lock();
        latest.schedule.until_due(latest.now())
    }

    pub(crate) fn overdue(&self) -> Duration {
        let latest = self.lock();
        latest.schedule.overdue(latest.now())
    }

    pub(crate) fn next_due(&self) -> Timestamp {
        Timestamp::now().checked_add(self.until_due()).unwrap_or(Timestamp::MAX)
    }

    /// The present time on the clock that stages age by.
    pub(crate) fn now(&self) -> MonitoredTime {
        let latest = self.lock();
        latest.schedule.watched_at(latest.now())
    }

    /// Loads any checks that are new, given a freshly read `head`.
    pub(crate) async fn catch_up(&self, store: &Store, head: &Head) -> Result<(), StoreError> {
        let clock = (head.now, Instant::now());
        if self.lock().schedule != head.schedule {
            let by_stage = with_deadline(store.checks()).await?;
            *self.lock() = Latest { by_stage, schedule: head.schedule, clock };
        }
        self.lock().clock = clock;
        Ok(())
    }

    fn lock(&self) -> MutexGuard<'_, Latest> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Latest {
    fn now(&self) -> Timestamp {
        let (reading, read_at) = self.clock;
        reading.checked_add(read_at.elapsed()).unwrap_or(Timestamp::MAX)
    }
}
