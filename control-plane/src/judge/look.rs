//! What is known of a stage at one moment.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use transom_events::Metric;
use transom_flags::{Guardrail, Plan};

use super::tripwire::{Hits, Trip};

/// One stage of an attempt. `excluded` units are in none of these numbers.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Look {
    /// From 1.
    pub(crate) stage: u32,
    /// The stage's time while neither paused nor killed.
    pub(crate) age: Duration,
    /// Every unit that has reported anything at all.
    pub(crate) units: PerArm<u64>,
    /// For each of [`guarded_metrics`]. Absent means no data.
    pub(crate) sums: BTreeMap<Metric, MetricSums>,
    pub(crate) trip: Option<Trip>,
    /// See [`unfinished`](super::tripwire::unfinished).
    pub(crate) unfinished: Option<Hits>,
    /// See [`suspect_slice`](super::tripwire::suspect_slice).
    pub(crate) suspect_slice: Option<Trip>,
    /// Over the whole attempt.
    pub(crate) opt_outs: OptOuts,
    /// The sessions that `replay` reported.
    pub(crate) replayed: u64,
    pub(crate) paused: bool,
    /// Whether any flag that the plan sets, or a prerequisite of one, is killed.
    pub(crate) killed: bool,
    /// Whether an alarm has sounded within the hour.
    pub(crate) alarmed: bool,
}

impl Look {
    pub(super) fn sums_of(&self, metric: Metric) -> MetricSums {
        self.sums.get(&metric).copied().unwrap_or_default()
    }
}

/// The metrics that a look needs, each once.
pub(crate) fn guarded_metrics(plan: &Plan) -> Vec<Metric> {
    let metrics: BTreeSet<_> = plan.guardrails().iter().map(Guardrail::metric).collect();
    metrics.into_iter().collect()
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct OptOuts {
    pub(crate) treated_users: u64,
    /// Those of them who opted out afterwards.
    pub(crate) opted_out: u64,
}

/// One metric in both arms.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct MetricSums {
    /// With no unit or user outweighing the fleet. Each arm's own value comes from these.
    pub(crate) weighted: PerArm<Sums>,
    /// The weighted sums, minus what each unit's user and hour predict. The arms' difference comes from
    /// these.
    pub(crate) adjusted: PerArm<Sums>,
}

/// One value for each of the two arms that are judged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PerArm<T> {
    pub(crate) treatment: T,
    pub(crate) control: T,
}

impl<T> PerArm<T> {
    pub(crate) fn arm_mut(&mut self, is_treated: bool) -> &mut T {
        if is_treated { &mut self.treatment } else { &mut self.control }
    }

    pub(crate) fn map<U>(self, mut convert: impl FnMut(T) -> U) -> PerArm<U> {
        PerArm { treatment: convert(self.treatment), control: convert(self.control) }
    }
}

impl PerArm<u64> {
    pub(crate) fn total(self) -> u64 {
        self.treatment.saturating_add(self.control)
    }

    pub(super) fn smaller(self) -> u64 {
        self.treatment.min(self.control)
    }
}

/// One metric in one arm, over the units whose denominator `x` is above zero. `y` is the numerator.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sums {
    /// How many such units there are.
    pub(crate) n: u64,
    /// Σy
    pub(crate) y: f64,
    /// Σx
    pub(crate) x: f64,
    /// Σy²
    pub(crate) yy: f64,
    /// Σxy
    pub(crate) xy: f64,
    /// Σx²
    pub(crate) xx: f64,
}

impl Sums {
    pub(super) fn add(&mut self, y: f64, x: f64) {
        self.n += 1;
        self.y += y;
        self.x += x;
        self.yy += y * y;
        self.xy += x * y;
        self.xx += x * x;
    }

    /// The metric's value, Σy/Σx. `None` without data, and for sums that are not finite.
    pub(crate) fn rate(&self) -> Option<f64> {
        let rate = self.y / self.x;
        let numbers = [self.y, self.x, self.yy, self.xy, self.xx, rate];
        (self.n > 0 && self.x > 0.0 && numbers.into_iter().all(f64::is_finite)).then_some(rate)
    }

    /// Σ(y − Rx)² at the arm's own rate R. One unit's term over this is its share of the arm's variance.
    pub(crate) fn squared_residuals(&self) -> Option<f64> {
        let rate = self.rate()?;
        let sum = self.yy - 2.0 * rate * self.xy + rate * rate * self.xx;
        sum.is_finite().then(|| sum.max(0.0))
    }

    /// The variance of the rate, by the delta method. `None` when one unit holds all the weight.
    pub(super) fn variance(&self) -> Option<f64> {
        // Add one imaginary event, so that seeing none does not give a variance of zero.
        let residuals = self.squared_residuals()? + 1.0;
        let variance = residuals / (self.x * self.x - self.xx);
        (variance.is_finite() && variance > 0.0).then_some(variance)
    }
}
