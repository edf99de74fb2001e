//! The clock that stages bake by, and the schedule of checks that drives it. A stage ages only while checks
//! run, because time in which nobody looked for harm proves nothing. Timestamps here are the database's, so
//! replicas agree on them.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// A moment, as the time for which this deployment has been checking its rollouts. It stands still
/// while the server is down, and does not follow the system clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct MonitoredTime(pub(crate) Duration);

/// A stopwatch for a stage's age.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Clock {
    pub(crate) banked: Duration,
    pub(crate) running_since: Option<MonitoredTime>,
}

impl Clock {
    pub(crate) fn age(self, now: MonitoredTime) -> Duration {
        let running = self.running_since.map(|since| now.0.saturating_sub(since.0));
        self.banked.saturating_add(running.unwrap_or_default())
    }

    pub(super) fn set_running(&mut self, running: bool, now: MonitoredTime) {
        if running != self.running_since.is_some() {
            self.banked = self.age(now);
            self.running_since = running.then_some(now);
        }
    }
}

/// How late a check may begin before the clock stops.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Schedule {
    /// Changes whenever there is a check to read.
    pub(crate) saved_checks: u64,
    /// When the last successful check ended.
    pub(crate) ended_at: Timestamp,
    /// The time from `ended_at` to the next check.
    pub(crate) rest: Duration,
    /// The monitored time at `ended_at`.
    pub(crate) watched: MonitoredTime,
}

impl Schedule {
    /// Zero also if the clock was set back, or checks would stop until it had caught up.
    pub(crate) fn until_due(&self, now: Timestamp) -> Duration {
        self.rested(now).map_or(Duration::ZERO, |rested| self.rest.saturating_sub(rested))
    }

    /// Zero until the first check has ended.
    pub(crate) fn overdue(&self, now: Timestamp) -> Duration {
        let rested = self.rested(now).filter(|_| self.ended_at != Timestamp::UNIX_EPOCH);
        rested.unwrap_or_default().saturating_sub(self.rest)
    }

    pub(crate) fn watched_at(&self, now: Timestamp) -> MonitoredTime {
        self.watched_with(Duration::ZERO, now)
    }

    pub(crate) fn after_check(&self, took: Duration, rest: Duration, now: Timestamp) -> Self {
        Self { ended_at: now, rest, watched: self.watched_with(took, now), ..*self }
    }

    fn watched_with(&self, checking: Duration, now: Timestamp) -> MonitoredTime {
        let longest = self.rest.saturating_add(GRACE).saturating_add(checking);
        MonitoredTime(self.watched.0.saturating_add(self.rested(now).unwrap_or_default().min(longest)))
    }

    fn rested(&self, now: Timestamp) -> Option<Duration> {
        now.duration_since(self.ended_at).try_into().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: Duration = Duration::from_mins(1);
    const DAY: Duration = Duration::from_hours(24);

    fn ten_minutes_in() -> (Schedule, Timestamp) {
        let ended_at = Timestamp::UNIX_EPOCH + DAY * 100;
        (Schedule { saved_checks: 0, ended_at, rest: MINUTE, watched: MonitoredTime(MINUTE * 10) }, ended_at)
    }

    #[test]
    fn the_watch_runs_between_checks_and_through_a_long_one() {
        let (schedule, start) = ten_minutes_in();
        assert_eq!(schedule.watched_at(start + MINUTE), MonitoredTime(MINUTE * 11));
        assert_eq!(schedule.until_due(start + MINUTE / 4), MINUTE * 3 / 4);
        assert_eq!(
            schedule.after_check(MINUTE * 2, MINUTE, start + MINUTE * 3).watched,
            MonitoredTime(MINUTE * 13)
        );
    }

    #[test]
    fn a_check_is_overdue_from_the_end_of_its_rest() {
        let (schedule, start) = ten_minutes_in();
        assert_eq!(schedule.overdue(start + MINUTE / 2), Duration::ZERO);
        assert_eq!(schedule.overdue(start + MINUTE * 3), MINUTE * 2);
        assert_eq!(Schedule::default().overdue(start), Duration::ZERO);
    }

    #[test]
    fn a_day_without_checks_counts_as_one_interval() {
        let (schedule, start) = ten_minutes_in();
        let schedule = schedule.after_check(Duration::ZERO, MINUTE, start + DAY);
        assert_eq!(schedule.watched_at(start + DAY + MINUTE), MonitoredTime(MINUTE * 12 + GRACE));
    }

    #[test]
    fn a_clock_that_is_set_back_neither_stops_checks_nor_ages_a_stage() {
        let (schedule, start) = ten_minutes_in();
        assert_eq!(schedule.until_due(start - DAY), Duration::ZERO);
        assert_eq!(schedule.watched_at(start - DAY), MonitoredTime(MINUTE * 10));
    }
}
