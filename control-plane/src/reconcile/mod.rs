//! The loop that moves rollouts. It runs on every replica, and one of them claims each check: it sums each
//! rollout's stages, tries the tripwire, and carries out the verdict. All that it needs is stored, so a
//! restart loses nothing.

mod looks;
mod watch;

use std::convert::Infallible;
use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::change::{self, Author};
use crate::checks::Checks;
use crate::current::Current;
use crate::judge::{Action, Verdict};
use crate::lease::Lease;
use crate::refusal::Refusal;
use crate::rollout::Rollout;
use crate::store::{Store, with_deadline};
use crate::telemetry::Telemetry;

/// The timeout for reading a stage. Only a broken connection takes this long.
const LONGEST_READING: Duration = Duration::from_mins(5);
/// How often to see whether the replica that claimed the check has finished.
const WHILE_CLAIMED: Duration = Duration::from_secs(1);
/// A look that ends within this time goes before the tripwire, so that a rollback has fresh intervals to
/// show.
const QUICK_LOOK: Duration = Duration::from_millis(500);

pub(crate) struct Reconciler {
    pub(crate) store: Store,
    pub(crate) lease: Lease,
    pub(crate) current: Arc<Current>,
    pub(crate) checks: Arc<Checks>,
    pub(crate) telemetry: Arc<Telemetry>,
    pub(crate) every: Duration,
}

impl Reconciler {
    pub(crate) async fn run(self) {
        // The first check is made at once, so that a new interval need not wait for the old one to pass.
        let mut is_first = true;
        loop {
            let pause = match self.lease.hold(self.check_if_due(is_first)).await {
                Ok(Some(())) => Duration::ZERO,
                Ok(None) => self.every.min(WHILE_CLAIMED),
                Err(error) => {
                    self.report_failure(&error);
                    self.every
                }
            };
            is_first = false;
            sleep(pause).await;
            while !self.checks.until_due().is_zero() {
                sleep(self.checks.until_due().min(self.every)).await;
            }
        }
    }

    async fn check_if_due(&self, is_first: bool) -> Result<(), Refusal> {
        let started = Instant::now();
        self.current.refresh().await?;
        if !is_first && !self.checks.until_due().is_zero() {
            return Ok(());
        }
        tokio::select! {
            looked = self.look_at_all(is_first) => looked?,
            never = self.keep_watching() => match never {},
        }

        let took = started.elapsed();
        // Checks that ran back to back would leave no time for ingest.
        let rest = self.every.saturating_sub(took).max(took.min(self.every));
        with_deadline(self.store.end_check(took, rest)).await?;
        self.current.refresh().await?;
        self.telemetry.count_check(took);
        Ok(())
    }

    async fn look_at_all(&self, is_first: bool) -> Result<(), Refusal> {
        let served = self.current.served();
        // One rollout's failure must not keep another's guardrails from acting.
        let mut outcome = Ok(());
        for rollout in served.state.rollouts() {
            outcome = outcome.and(self.look_at(&served.state, &rollout, is_first).await);
        }
        outcome
    }

    /// Keeps running the tripwire at its interval while a slow look is under way.
    async fn keep_watching(&self) -> Infallible {
        sleep(QUICK_LOOK).await;
        loop {
            let served = self.current.served();
            for rollout in served.state.serving() {
                if let Err(error) = self.watch(&served.state, &rollout).await {
                    self.report_failure(&error);
                }
            }
            sleep(self.every).await;
        }
    }

    fn report_failure(&self, error: &Refusal) {
        let error = error.source().unwrap_or(error);
        tracing::error!(error, "a check failed; the next will try again");
        self.telemetry.count_failed_check();
    }

    async fn carry_out(&self, rollout: &Rollout<'_>, verdict: &Verdict) -> Result<(), Refusal> {
        let mut changed = false;
        if rollout.apply_verdict(verdict, self.checks.now()).is_some() {
            let decide = |state: &mut _, _| change::decide(state, rollout, verdict, self.checks.now());
            changed = self.current.change(Author::judge(&verdict.why), decide).await?.changed;
        }
        if changed || verdict.action == Action::Hold {
            self.telemetry.count_decision(rollout.name, verdict);
        }
        Ok(())
    }
}
