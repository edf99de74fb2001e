//! One metric over all the stages of an attempt that had a control.
//!
//! Stages treat different shares of different traffic, so raw totals would mix the effect with the passing of time.
//! The arms are compared within each stage, and those differences are averaged by the stages' sizes.

use transom_events::{Metric, Scale};
use transom_flags::{Plan, Unit};

use super::numbers::possible;
use super::statistics::{ENOUGH_UNITS, ERROR_RATE, z};
use super::{Look, MetricSums, PerArm, Sums};

const USEFUL_VARIANCE: f64 = 0.9;

/// An estimate, and an interval that holds the truth 95 times in 100, whenever the looking stops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub(crate) estimate: f64,
    pub(crate) lower: f64,
    pub(crate) upper: f64,
}

impl Bounds {
    pub(super) fn around(estimate: f64, standard_error: f64, units: u64) -> Option<Self> {
        let reach = z(units, ERROR_RATE / 2.0) * standard_error;
        (estimate + reach).is_finite().then_some(Self {
            estimate,
            lower: estimate - reach,
            upper: estimate + reach,
        })
    }

    fn within_scale(self, scale: Scale) -> Self {
        Self { lower: possible(scale, self.lower), upper: possible(scale, self.upper), ..self }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Comparison {
    /// Each arm's value, weighted.
    pub(crate) values: PerArm<Option<f64>>,
    /// Treatment minus control.
    pub(crate) difference: Option<f64>,
    /// Around `difference`. Absent with too few units.
    pub(crate) bounds: Option<Bounds>,
}

impl Comparison {
    pub(crate) fn of(metric: &Metric, plan: &Plan, looks: &[Look]) -> Self {
        let all = Vec::from_iter(compared(metric, plan, looks).map(|(_, sums)| sums));
        let with_units =
            |least: u64| Vec::from_iter(all.iter().filter(|sums| sums.weighted.fewest() >= least));
        let (sizeable, any) = (with_units(ENOUGH_UNITS), with_units(1));
        let stages = if sizeable.is_empty() { &any } else { &sizeable };
        if stages.is_empty() {
            let alone = |arm: fn(&MetricSums) -> Sums| {
                average(all.iter().map(arm).filter_map(|sums| Some((sums.x, sums.rate()?))))
            };
            let (treatment, control) =
                (alone(|sums| sums.weighted.treatment), alone(|sums| sums.weighted.control));
            return Self { values: PerArm { treatment, control }, ..Self::default() };
        }
        let mean = |value: &dyn Fn(&MetricSums) -> Option<f64>| {
            average(stages.iter().filter_map(|sums| Some((weight(&sums.weighted), value(sums)?))))
        };
        let pooled = Pooled::of(sizeable.iter().map(|sums| best(sums, metric)), metric, plan.unit());
        Self {
            values: PerArm {
                treatment: mean(&|sums| sums.weighted.treatment.rate()),
                control: mean(&|sums| sums.weighted.control.rate()),
            },
            difference: mean(&|sums| best(sums, metric).difference()),
            bounds: pooled
                .and_then(|pooled| Bounds::around(pooled.difference, pooled.standard_error, pooled.units))
                .map(|bounds| bounds.within_scale(metric.scale)),
        }
    }
}

/// The adjustment slightly inflates a difference, so it is used only where it removes some noise.
fn best(sums: &MetricSums, metric: &Metric) -> PerArm<Sums> {
    let variance = |sums: &PerArm<Sums>| sums.variances(metric).map(|each| each.treatment + each.control);
    let variances = variance(&sums.adjusted).zip(variance(&sums.weighted));
    let helps = variances.is_some_and(|(adjusted, weighted)| adjusted < USEFUL_VARIANCE * weighted);
    if helps { sums.adjusted } else { sums.weighted }
}

/// The stages that had a control, and whose reports of the metric are complete.
pub(super) fn compared<'a>(
    metric: &Metric,
    plan: &Plan,
    looks: &'a [Look],
) -> impl Iterator<Item = (&'a Look, MetricSums)> {
    let with_control =
        looks.iter().filter(|look| plan.stage(look.stage).is_some_and(|stage| stage.is_compared()));
    with_control.filter_map(|look| Some((look, look.measured(metric)?)))
}

/// Treatment minus control, over several stages.
pub(super) struct Pooled {
    pub(super) difference: f64,
    pub(super) standard_error: f64,
    pub(super) units: u64,
}

impl Pooled {
    pub(super) fn of(
        stages: impl Iterator<Item = PerArm<Sums>> + Clone,
        metric: &Metric,
        unit: Unit,
    ) -> Option<Self> {
        let total: f64 = stages.clone().map(|sums| weight(&sums)).sum();
        let weighed = stages.map(|sums| (weight(&sums) / total, sums));
        Self::sum(weighed, metric, unit).filter(|_| total > 0.0)
    }

    /// The sum of the stages' differences, each times its factor.
    pub(super) fn sum(
        stages: impl Iterator<Item = (f64, PerArm<Sums>)>,
        metric: &Metric,
        unit: Unit,
    ) -> Option<Self> {
        let mut pooled = Self { difference: 0.0, standard_error: 0.0, units: 0 };
        for (factor, sums) in stages {
            let PerArm { treatment, control } = sums.variances(metric)?;
            let error = factor * (treatment + control).sqrt();
            pooled.difference += factor * sums.difference()?;
            pooled.units += sums.fewest();
            // The same users are in every stage, so their errors may all lean the same way.
            pooled.standard_error = if unit == Unit::User {
                pooled.standard_error + error
            } else {
                pooled.standard_error.hypot(error)
            };
        }
        Some(pooled)
    }
}

/// How much a stage says. It goes by sizes alone: a variance is estimated, and is least where luck was best.
pub(super) fn weight(sums: &PerArm<Sums>) -> f64 {
    let (treated, control) = (sums.treatment.n as f64, sums.control.n as f64);
    treated * control / (treated + control)
}

/// Of values, each after its weight.
pub(super) fn average(values: impl Iterator<Item = (f64, f64)>) -> Option<f64> {
    let (weights, sum) =
        values.fold((0.0, 0.0), |(weights, sum), (weight, value)| (weights + weight, sum + weight * value));
    Some(sum / weights).filter(|average: &f64| average.is_finite())
}
