//! One guardrail, measured against its limit.

use serde::{Deserialize, Serialize};
use transom_events::{Metric, Scale};
use transom_flags::{Guardrail, Limit, Plan, Stage};

use super::statistics::{ENOUGH_UNITS, ERROR_RATE, is_absence_significant, z};
use super::{Look, MetricSums, PerArm, Sums};

/// What a look shows of one guardrail. A number is absent where it cannot be computed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Assessment {
    pub(crate) metric: String,
    /// The limit as the plan gave it.
    pub(crate) planned: Limit,
    pub(crate) status: Status,
    /// The units that have data for this metric.
    pub(crate) units: PerArm<u64>,
    /// The metric among treated units, weighted.
    pub(crate) treatment: Option<f64>,
    /// The metric among control units, weighted.
    pub(crate) control: Option<f64>,
    /// For a margin, how much worse treatment is: harm is positive, whichever way the metric runs.
    /// For a ceiling, treatment's own value.
    pub(crate) estimate: Option<f64>,
    /// The lower bound, which decides a rollback. Both bounds are present when open, passed or breached.
    pub(crate) lower: Option<f64>,
    /// The upper bound, which decides a pass.
    pub(crate) upper: Option<f64>,
    /// The limit on the estimate's scale: a relative margin is multiplied by control's value.
    pub(crate) limit: Option<f64>,
    /// How many times today's data a harmless change needs to pass. Only when open or with few units,
    /// and absent there if no amount would do.
    pub(crate) growth: Option<f64>,
}

/// Where a guardrail or a goal stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    /// The guardrail is a margin, and the stage has no control to compare with.
    Skipped,
    /// An arm that the guardrail needs has no usable data.
    NoData,
    /// Too few units for an interval.
    FewUnits,
    /// Proven harmful.
    Breached,
    /// Proven within its limit.
    Passed,
    /// Neither is proven.
    Open,
    /// A goal's gain is proven absent.
    Missed,
}

impl Status {
    /// As JSON spells it.
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Skipped => "skipped",
            Self::NoData => "no_data",
            Self::FewUnits => "few_units",
            Self::Breached => "breached",
            Self::Passed => "passed",
            Self::Open => "open",
            Self::Missed => "missed",
        }
    }
}

/// A margin or a ceiling, in the terms that they share.
pub(super) struct LimitTest {
    pub(super) units: u64,
    pub(super) estimate: f64,
    pub(super) variance: Option<f64>,
    pub(super) limit: f64,
    /// Harm is proven when the lower bound is above this.
    harm_above: f64,
    /// Where the estimate settles if the change is harmless.
    settles_at: f64,
}

impl Assessment {
    pub(super) fn new(guardrail: &Guardrail, plan: &Plan, stage: &Stage, look: &Look) -> Self {
        let metric = look.metrics.get(guardrail.metric());
        let PerArm { treatment, control } = shown_sums(metric.as_ref(), look);
        let unmeasured = Self {
            metric: guardrail.metric().to_owned(),
            planned: guardrail.limit(),
            status: Status::NoData,
            units: PerArm { treatment: treatment.n, control: control.n },
            treatment: treatment.rate(),
            control: control.rate(),
            estimate: None,
            lower: None,
            upper: None,
            limit: None,
            growth: None,
        };
        if !stage.is_compared() && !matches!(guardrail.limit(), Limit::Ceiling(_)) {
            return Self { status: Status::Skipped, ..unmeasured };
        }
        // Any guardrail in any stage can roll back, so they split one error rate. Promotion needs every
        // guardrail to pass, so for passing each gets the whole rate.
        let rollback_error_rate = ERROR_RATE / (plan.guardrails().len() * plan.stages().len()) as f64;
        let measure = metric.and_then(|metric| LimitTest::new(guardrail.limit(), &metric, look));
        measure.and_then(|measure| unmeasured.with(&measure, rollback_error_rate)).unwrap_or(unmeasured)
    }

    /// Whether the estimate is treatment's own value, as it is for a margin that acts as a ceiling.
    pub(crate) fn is_ceiling(&self) -> bool {
        matches!(self.planned, Limit::Ceiling(_)) || (self.estimate.is_some() && self.control.is_none())
    }

    /// The estimate as a multiple of the limit, if it is over that, proven or not.
    pub(super) fn excess(&self) -> Option<f64> {
        let (estimate, limit) = self.estimate.zip(self.limit)?;
        (estimate > limit).then_some(estimate / limit)
    }

    fn with(&self, measure: &LimitTest, rollback_error_rate: f64) -> Option<Self> {
        let &LimitTest { units, estimate, limit, settles_at, .. } = measure;
        let estimated =
            Self { estimate: Some(finite(estimate)?), limit: Some(finite(limit)?), ..self.clone() };
        if units < ENOUGH_UNITS {
            let growth = Some(ENOUGH_UNITS as f64 / units as f64);
            return Some(Self { status: Status::FewUnits, growth, ..estimated });
        }

        let standard_error = measure.variance?.sqrt();
        let lower = finite(estimate - z(units, rollback_error_rate) * standard_error)?;
        let upper = finite(estimate + z(units, ERROR_RATE) * standard_error)?;
        let (status, growth) = if estimate > limit && lower > measure.harm_above {
            (Status::Breached, None)
        } else if upper <= limit {
            (Status::Passed, None)
        } else if settles_at < limit {
            (Status::Open, finite(((upper - settles_at) / (limit - settles_at)).powi(2)))
        } else {
            (Status::Open, None)
        };
        Some(Self { status, growth, lower: Some(lower), upper: Some(upper), ..estimated })
    }
}

/// Each arm's own sums. Dollars that leave out unpriced turns would mislead, so there are none.
pub(super) fn shown_sums(metric: Option<&Metric>, look: &Look) -> PerArm<Sums> {
    let metric = metric.filter(|metric| metric.scale != Scale::Dollars || look.models.are_priced());
    metric.map(|metric| look.sums_of(&metric.name).weighted).unwrap_or_default()
}

impl LimitTest {
    fn new(limit: Limit, metric: &Metric, look: &Look) -> Option<Self> {
        let MetricSums { weighted, adjusted, .. } = &look.measured(metric)?;
        match limit {
            Limit::Ceiling(ceiling) => Self::of_treatment(&weighted.treatment, metric, ceiling),
            Limit::Margin(margin)
                if *metric == Metric::FAILED_COMPACTIONS && never_in_control(weighted, look.units) =>
            {
                Self::of_treatment(&weighted.treatment, metric, margin)
            }
            Limit::Margin(margin) => Self::of_difference(adjusted, metric, margin, 0.0),
            Limit::RelativeMargin(share) => {
                Self::of_difference(adjusted, metric, share * weighted.control.rate()?, share)
            }
            _ => None,
        }
    }

    fn of_treatment(treatment: &Sums, metric: &Metric, ceiling: f64) -> Option<Self> {
        let estimate = treatment.rate()?;
        Some(Self {
            units: treatment.n,
            estimate,
            variance: treatment.variance(metric),
            limit: ceiling,
            harm_above: ceiling,
            settles_at: estimate,
        })
    }

    /// `share` is the limit as a share of control's value, if it was given as one.
    pub(super) fn of_difference(
        sums: &PerArm<Sums>,
        metric: &Metric,
        limit: f64,
        share: f64,
    ) -> Option<Self> {
        // A relative limit moves with control's rate, so control's noise counts in it as well.
        let control_weight = (1.0 + metric.direction() * share).powi(2);
        Some(Self {
            units: sums.fewest(),
            estimate: metric.direction() * sums.difference()?,
            variance: sums.variances(metric).map(|arms| arms.treatment + control_weight * arms.control),
            limit,
            harm_above: 0.0,
            settles_at: 0.0,
        })
    }
}

/// Whether control has no data for the metric, although it has enough units that some was to be expected.
fn never_in_control(sums: &PerArm<Sums>, units: PerArm<u64>) -> bool {
    let expected = sums.treatment.n as f64 * units.control as f64 / units.treatment.max(1) as f64;
    sums.control.n == 0 && is_absence_significant(expected)
}

pub(super) fn finite(number: f64) -> Option<f64> {
    number.is_finite().then_some(number)
}
