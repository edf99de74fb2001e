//! What a check has read of one stage.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use transom_events::{Counters, Metric};

use super::{Rollout, Watched};
use crate::judge::{Look, PerArm, Sums, Verdict, judge};
use crate::wire::{RolloutState, SessionsToRead, SplitBy};

/// A stage that takes longer than this to sum is large.
const SLOW_SUM: Duration = Duration::from_secs(1);
const IDLE_REST_PER_SUM: u32 = 100;

/// A stage's evidence at one moment. Its serde form is stored, so later releases must read it.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Check {
    pub(crate) at: Timestamp,
    /// The stage's age when the summing began.
    pub(crate) age: Duration,
    pub(crate) took: Duration,
    /// Whether the rows that it sums have been deleted since.
    pub(crate) is_final: bool,
    pub(crate) evidence: Evidence,
}

impl Check {
    /// The totals that are kept for good.
    pub(crate) fn last(at: Timestamp, evidence: Evidence) -> Self {
        Self { at, age: Duration::ZERO, took: Duration::ZERO, is_final: true, evidence }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Evidence {
    pub(crate) arms: PerArm<ArmTotals>,
    pub(crate) metrics: BTreeMap<Metric, MetricEvidence>,
    pub(crate) sessions: SessionsToRead,
    pub(crate) splits: SplitTotals,
}

/// Plain sums, with no cap.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct ArmTotals {
    pub(crate) units: u64,
    pub(crate) counters: Counters,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct MetricEvidence {
    pub(crate) sums: PerArm<Sums>,
    /// The treated units that are badly hit, if this is a rate of failures.
    pub(crate) broken: u64,
    /// Absent where no unit is far enough out to dominate its arm.
    pub(crate) outliers: PerArm<Option<Outlier>>,
}

/// The unit that adds most to its arm's variance.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Outlier {
    pub(crate) unit: String,
    /// The metric for this unit alone.
    pub(crate) rate: f64,
    /// Its term in [`Sums::squared_residuals`].
    pub(crate) squared_residual: f64,
}

/// By label and value.
pub(crate) type SplitTotals = BTreeMap<SplitBy, BTreeMap<String, PerArm<Counters>>>;

impl Rollout<'_> {
    /// Whether to sum its stage again. A completed rollout's stage grows without end and decides nothing,
    /// so it must not set the pace for those that are judged.
    pub(crate) fn is_due_after(&self, last: &Check, now: Timestamp) -> bool {
        let rested = now.duration_since(last.at).unsigned_abs();
        let is_cheap = last.took <= SLOW_SUM || rested >= last.took * IDLE_REST_PER_SUM;
        self.progress.state.is_judged() || (is_cheap && !last.is_final)
    }

    /// What the evidence calls for. `None` if it is at no stage of its plan.
    pub(crate) fn verdict(&self, evidence: &Evidence, now: Watched) -> Option<Verdict> {
        self.verdict_at_age(evidence, self.progress.clock.age(now))
    }

    pub(super) fn verdict_at_age(&self, evidence: &Evidence, age: Duration) -> Option<Verdict> {
        let (arms, metrics) = (&evidence.arms, &evidence.metrics);
        let look = Look {
            stage: self.progress.stage,
            age,
            units: PerArm { treatment: arms.treatment.units, control: arms.control.units },
            broken: metrics.iter().map(|(&metric, seen)| (metric, seen.broken)).collect(),
            sums: metrics.iter().map(|(&metric, seen)| (metric, seen.sums)).collect(),
            paused: self.progress.state == RolloutState::Paused,
            killed: self.killed_flag.is_some(),
        };
        judge(self.plan, &look)
    }
}
