//! A stage's evidence at one moment, and what it calls for.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Evidence, MonitoredTime, Rollout};
use crate::judge::tripwire::Trip;
use crate::judge::{Action, Look, Verdict, judge};
use crate::wire::RolloutState;

/// A stage that takes longer than this to sum is large.
const SLOW_SUM: Duration = Duration::from_secs(1);
/// A large stage rests this many times as long as summing it took. Summing competes with ingest, and keeps
/// SQLite from trimming its log.
const REST_PER_SUM: u32 = 10;
const IDLE_REST_PER_SUM: u32 = 100;

/// A stage's evidence at one moment. Its serde form is stored, so later releases must read it.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Check {
    pub(crate) at: Timestamp,
    /// The stage's age when the summing began.
    pub(crate) age: Duration,
    pub(crate) took: Duration,
    /// How long the stage's previous check took.
    #[serde(default)]
    pub(crate) took_before: Duration,
    /// Whether the rows that it sums have been deleted since.
    pub(crate) is_final: bool,
    pub(crate) evidence: Evidence,
}

impl Check {
    /// A stage's final check, whose totals are kept after its rows are deleted.
    pub(crate) fn last(at: Timestamp, evidence: Evidence) -> Self {
        Self {
            at,
            age: Duration::ZERO,
            took: Duration::ZERO,
            took_before: Duration::ZERO,
            is_final: true,
            evidence,
        }
    }

    /// Whether it has sums for every guardrail and the goal, as it does unless the plan has been edited since.
    pub(crate) fn covers(&self, rollout: &Rollout<'_>) -> bool {
        rollout.plan.judged_metrics().into_iter().all(|metric| self.evidence.metrics.contains_key(metric))
    }
}

impl Rollout<'_> {
    /// How long its stage must still rest before it is summed again. `None` if it never will be.
    ///
    /// A single slow sum may be a stall, so it does not pause the guardrails. A stage that is not judged is
    /// summed only for its status, so it rests longer to leave time for the others.
    pub(crate) fn rest_after(&self, last: &Check, now: Timestamp) -> Option<Duration> {
        let (took, rest_per_sum) = if self.progress.state.is_judged() {
            (last.took.min(last.took_before), REST_PER_SUM)
        } else {
            (last.took, IDLE_REST_PER_SUM)
        };
        let rest = if took > SLOW_SUM { took.saturating_mul(rest_per_sum) } else { Duration::ZERO };
        (!last.is_final).then(|| rest.saturating_sub(now.duration_since(last.at).unsigned_abs()))
    }

    /// What the evidence on its current stage calls for. `None` if it is at no stage of its plan.
    pub(crate) fn verdict(&self, evidence: &Evidence, now: MonitoredTime) -> Option<Verdict> {
        self.verdict_at_age(evidence, self.progress.clock.age(now), now)
    }

    pub(super) fn verdict_at_age(
        &self,
        evidence: &Evidence,
        age: Duration,
        now: MonitoredTime,
    ) -> Option<Verdict> {
        let look = Look {
            paused: self.progress.state == RolloutState::Paused,
            killed: self.killed_flag.is_some(),
            alarmed: self.sounding_alarm(now).is_some(),
            ready_at: self.progress.ready_at,
            ..evidence.look(self.metrics, self.progress.stage, age)
        };
        judge(self.plan, &look)
    }

    /// A rollback, if any stage of its attempt calls for one. `check` is that stage's newest.
    pub(crate) fn harm_in(
        &self,
        stage: u32,
        check: Option<&Check>,
        trip: Option<Trip>,
        now: MonitoredTime,
    ) -> Option<Verdict> {
        let is_current = stage == self.progress.stage;
        let age = if is_current { Some(self.progress.clock.age(now)) } else { check.map(|check| check.age) };
        let nothing = Evidence::default();
        let look = check.map_or(&nothing, |check| &check.evidence).look(
            self.metrics,
            stage,
            age.unwrap_or_default(),
        );
        let mut verdict = judge(self.plan, &Look { trip, ..look })?;
        if !is_current {
            verdict.why = format!("{} These reports are from the sessions of stage {stage}.", verdict.why);
        }
        (verdict.action == Action::Rollback).then_some(verdict)
    }
}
