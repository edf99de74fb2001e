//! What is known of a stage at one moment.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use transom_events::{Metric, Scale};
use transom_flags::{Metrics, Plan};

use super::Models;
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
    /// What the names in `sums` and in the plan mean.
    pub(crate) metrics: Metrics,
    /// For each of [`judged_metrics`] at least. Absent means no data.
    pub(crate) sums: BTreeMap<String, MetricSums>,
    pub(crate) models: Models,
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
    /// The stage's age when it was first ready, if it then had to wait.
    pub(crate) ready_at: Option<Duration>,
}

impl Look {
    pub(super) fn sums_of(&self, metric: &str) -> MetricSums {
        self.sums.get(metric).copied().unwrap_or_default()
    }

    /// A metric's sums, unless they are too incomplete to be compared.
    pub(super) fn measured(&self, metric: &Metric) -> Option<MetricSums> {
        let sums = self.sums_of(&metric.name);
        let PerArm { treatment, control } = sums.weighted;
        let is_unreported = match metric.scale {
            Scale::Dollars => !self.models.are_priced(),
            // No turn is free, so zero in treatment alone must not pass as a saving.
            Scale::Tokens | Scale::Milliseconds => treatment.y == 0.0,
            _ => *metric == Metric::CACHE_HITS && treatment.y == 0.0 && control.y == 0.0,
        };
        (!is_unreported).then_some(sums)
    }
}

/// The metrics that a look needs, each once.
pub(crate) fn judged_metrics(plan: &Plan, metrics: &Metrics) -> Vec<Metric> {
    plan.judged_metrics().into_iter().filter_map(|name| metrics.get(name)).collect()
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
    /// As it was reported. Totals in dollars come from these.
    pub(crate) plain: PerArm<Sums>,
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
    pub(super) fn variance(&self, metric: &Metric) -> Option<f64> {
        // Add one imaginary event, so that seeing none does not give a variance of zero.
        let residuals = self.squared_residuals()? + metric.step().powi(2);
        let variance = residuals / (self.x * self.x - self.xx);
        (variance.is_finite() && variance > 0.0).then_some(variance)
    }
}

impl PerArm<Sums> {
    /// Treatment's rate minus control's.
    pub(super) fn difference(&self) -> Option<f64> {
        Some(self.treatment.rate()? - self.control.rate()?)
    }

    /// The units with data in the arm that has fewer.
    pub(super) fn fewest(&self) -> u64 {
        self.treatment.n.min(self.control.n)
    }

    /// Each arm's variance. The smaller arm may not have seen its rare events yet, so its units are taken to vary
    /// at least as much as the other arm's.
    pub(super) fn variances(&self, metric: &Metric) -> Option<PerArm<f64>> {
        let (treatment, control) = (self.treatment.variance(metric)?, self.control.variance(metric)?);
        let control_per_treated = self.control.n as f64 / self.treatment.n as f64;
        Some(if self.treatment.n <= self.control.n {
            PerArm { treatment: treatment.max(control * control_per_treated), control }
        } else {
            PerArm { treatment, control: control.max(treatment / control_per_treated) }
        })
    }
}
