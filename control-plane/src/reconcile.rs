//! The loop that moves rollouts. It runs on every replica, and one of them claims each check: it sums each
//! rollout's current stage, saves the sums, and carries out the verdict. All that it needs is stored, so a
//! restart loses nothing.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::{Instant, sleep};

use crate::change::{self, Author};
use crate::checks::Checks;
use crate::current::Current;
use crate::judge::{Action, Verdict, watched_metrics};
use crate::lease::Lease;
use crate::refusal::Refusal;
use crate::rollout::{Check, Rollout, StageId};
use crate::store::{Store, promptly, within};
use crate::telemetry::Telemetry;
use crate::wire::Look;

/// Summing a large stage takes seconds, competes with ingest, and keeps SQLite from trimming its log.
const REST_PER_READING: u32 = 10;
/// Only a connection that was cut off takes this long to sum a stage.
const LONGEST_READING: Duration = Duration::from_mins(5);
/// How soon to look again whether the replica that has the check is still at it.
const WHILE_CLAIMED: Duration = Duration::from_secs(1);

pub(crate) struct Reconciler {
    pub(crate) store: Store,
    pub(crate) lease: Lease,
    pub(crate) current: Arc<Current>,
    pub(crate) checks: Arc<Checks>,
    pub(crate) telemetry: Arc<Telemetry>,
    pub(crate) every: Duration,
}

/// The time that this server's last two checks spent summing.
#[derive(Default)]
struct Readings {
    last: Duration,
    before: Duration,
}

impl Readings {
    fn begin_another(&mut self) {
        self.before = std::mem::take(&mut self.last);
    }

    /// A large stage is slow each time. One slow reading is a stall, and must not rest the guardrails.
    fn least_rest(&self) -> Duration {
        self.last.min(self.before) * REST_PER_READING
    }
}

impl Reconciler {
    pub(crate) async fn run(self) {
        // The first check is made at once, so that a new interval need not wait for the old one to pass.
        let mut is_first = true;
        let mut readings = Readings::default();
        loop {
            let pause = match self.lease.hold(self.check_if_due(is_first, &mut readings)).await {
                Ok(Some(())) => Duration::ZERO,
                Ok(None) => self.every.min(WHILE_CLAIMED),
                Err(error) => {
                    let error = error.source().unwrap_or(&error);
                    tracing::error!(error, "a check failed; the next will try again");
                    self.telemetry.count_failed_check();
                    self.every.max(readings.least_rest())
                }
            };
            is_first = false;
            sleep(pause).await;
            while !self.checks.until_due().is_zero() {
                sleep(self.checks.until_due().min(self.every)).await;
            }
        }
    }

    async fn check_if_due(&self, is_first: bool, readings: &mut Readings) -> Result<(), Refusal> {
        let started = Instant::now();
        self.current.refresh().await?;
        if !is_first && !self.checks.until_due().is_zero() {
            return Ok(());
        }
        readings.begin_another();
        self.look_at_all(&mut readings.last).await?;

        let took = started.elapsed();
        let rest = self.every.saturating_sub(took).max(readings.least_rest());
        promptly(self.store.end_check(took, rest)).await?;
        self.current.refresh().await?;
        self.telemetry.count_check(took);
        Ok(())
    }

    /// Adds the time that it spends summing to `reading`.
    async fn look_at_all(&self, reading: &mut Duration) -> Result<(), Refusal> {
        let served = self.current.served();
        let state = &served.state;
        // One rollout's failure must not keep another's guardrails from acting.
        let mut outcome = Ok(());
        for rollout in state.rollouts() {
            let last = self.checks.of(state, &rollout);
            if let Some(stage) = state.stages.current(&rollout)
                && last.is_none_or(|last| rollout.is_due_after(&last, Timestamp::now()))
            {
                outcome = outcome.and(self.look_at(&rollout, stage, reading).await);
            }
        }
        outcome
    }

    async fn look_at(
        &self,
        rollout: &Rollout<'_>,
        stage: StageId,
        reading: &mut Duration,
    ) -> Result<(), Refusal> {
        // The age is taken first, so that the evidence covers all of the bake that it is credited with.
        let (started, at, watched) = (Instant::now(), Timestamp::now(), self.checks.now());
        let evidence =
            within(LONGEST_READING, self.store.evidence(stage, &watched_metrics(rollout.plan))).await?;
        let took = started.elapsed();
        *reading += took;
        let check = Check { at, age: rollout.progress.clock.age(watched), took, is_final: false, evidence };
        promptly(self.store.save_check(stage, &check)).await?;

        match rollout.verdict(&check.evidence, watched) {
            Some(verdict) if rollout.progress.state.is_judged() => {
                self.carry_out(rollout, &verdict).await?;
                Ok(promptly(self.store.save_look(stage, at, &Look::of(&verdict, at))).await?)
            }
            _ => Ok(()),
        }
    }

    async fn carry_out(&self, rollout: &Rollout<'_>, verdict: &Verdict) -> Result<(), Refusal> {
        let mut changed = false;
        if rollout.obey(verdict, self.checks.now()).is_some() {
            let decide = |state: &mut _, _| change::decide(state, rollout, verdict, self.checks.now());
            changed = self.current.change(Author::judge(&verdict.why), decide).await?.changed;
        }
        if changed || verdict.action == Action::Hold {
            self.telemetry.count_decision(rollout.name, verdict);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_readings_that_stay_slow_space_the_checks_wider() {
        let mut readings = Readings::default();
        let rests = [1, 1, 200, 1, 5, 6].map(|seconds| {
            readings.begin_another();
            readings.last = Duration::from_secs(seconds);
            readings.least_rest().as_secs()
        });
        assert_eq!(rests, [0, 10, 10, 10, 10, 50]);
    }
}
