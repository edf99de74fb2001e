//! A stage ages only while it is watched: harm that nobody looked for proves nothing.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// A moment, as the time for which this deployment has been checking its rollouts. It stands still
/// while the server is down, and does not follow the system clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Watched(pub(crate) Duration);

/// A stopwatch for a stage's age.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Clock {
    pub(crate) banked: Duration,
    pub(crate) running_since: Option<Watched>,
}

impl Clock {
    pub(crate) fn age(self, now: Watched) -> Duration {
        let running = self.running_since.map(|since| now.0.saturating_sub(since.0));
        self.banked.saturating_add(running.unwrap_or_default())
    }

    pub(super) fn set_running(&mut self, running: bool, now: Watched) {
        if running != self.running_since.is_some() {
            self.banked = self.age(now);
            self.running_since = running.then_some(now);
        }
    }
}
