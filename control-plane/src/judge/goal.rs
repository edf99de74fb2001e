//! A rollout's goal, measured. It is tested as a margin below zero: the harm must be proven to be at most minus
//! the gain.

use serde::{Deserialize, Serialize};
use transom_events::Metric;
use transom_flags::{Gain, Goal, Stage};

use super::assessment::{LimitTest, finite, shown_sums};
use super::statistics::{ENOUGH_UNITS, ERROR_RATE, z};
use super::{Look, MetricSums, PerArm, Status};

/// What a look shows of the goal. A gain is positive whichever way the metric runs, and a number is absent where
/// it cannot be computed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct GoalAssessment {
    pub(crate) metric: String,
    /// The gain as the plan gave it.
    pub(crate) planned: Gain,
    pub(crate) status: Status,
    pub(crate) treatment: Option<f64>,
    pub(crate) control: Option<f64>,
    pub(crate) gain: Option<f64>,
    /// The lower bound, which can pass the goal.
    pub(crate) lower: Option<f64>,
    /// The upper bound, which can prove it missed.
    pub(crate) upper: Option<f64>,
    /// The planned gain on the scale of `gain`.
    pub(crate) target: Option<f64>,
    /// How many times today's data would prove it, if the gain stays as it is. Absent if no amount would.
    pub(crate) growth: Option<f64>,
    /// The gain with nothing weighed or adjusted.
    pub(crate) plain_gain: Option<f64>,
}

impl GoalAssessment {
    pub(super) fn new(goal: &Goal, stage: &Stage, look: &Look) -> Self {
        let metric = look.metrics.get(goal.metric());
        let PerArm { treatment, control } = shown_sums(metric.as_ref(), look).map(|sums| sums.rate());
        let unmeasured = Self {
            metric: goal.metric().to_owned(),
            planned: goal.gain(),
            status: if stage.is_compared() { Status::NoData } else { Status::Skipped },
            treatment,
            control,
            gain: None,
            lower: None,
            upper: None,
            target: None,
            growth: None,
            plain_gain: None,
        };
        let metric = metric.filter(|_| stage.is_compared());
        metric.and_then(|metric| unmeasured.measured(&metric, look)).unwrap_or(unmeasured)
    }

    fn measured(&self, metric: &Metric, look: &Look) -> Option<Self> {
        let MetricSums { plain, adjusted, .. } = look.measured(metric)?;
        let (target, share) = match self.planned {
            Gain::Absolute(gain) => (gain, 0.0),
            Gain::Relative(share) => (share * self.control?, share),
        };
        let test = LimitTest::of_difference(&adjusted, metric, -target, -share)?;
        let (gain, plain_gain) =
            (finite(-test.estimate)?, finite(-metric.direction() * plain.difference()?)?);
        let estimated = Self {
            gain: Some(gain),
            target: finite(-test.limit),
            plain_gain: Some(plain_gain),
            ..self.clone()
        };
        if test.units < ENOUGH_UNITS {
            let growth = Some(ENOUGH_UNITS as f64 / test.units as f64);
            return Some(Self { status: Status::FewUnits, growth, ..estimated });
        }

        let reach = finite(z(test.units, ERROR_RATE) * test.variance?.sqrt())?;
        let (lower, upper) = (gain - reach, gain + reach);
        let status = match plain_gain > 0.0 {
            true if lower >= target => Status::Passed,
            _ if upper < target => Status::Missed,
            _ => Status::Open,
        };
        let growth = finite((reach / (gain - target)).powi(2)).filter(|_| lower < target && target < gain);
        Some(Self { status, lower: Some(lower), upper: Some(upper), growth, ..estimated })
    }
}
