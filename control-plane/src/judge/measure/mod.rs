//! From a stage's units to the sums that an interval needs: weigh them, sum, adjust, and sum again.

mod adjustment;
mod units;
mod weights;

use transom_events::Metric;

pub(crate) use self::units::Units;
pub(crate) use self::weights::ScaledDown;
pub(super) use self::weights::cap_denominators;
use super::{MetricSums, PerArm, Sums};

/// A unit dominates when it makes up more than this share of the variance.
pub(crate) const DOMINANT_SHARE: f64 = 0.5;

/// One unit that has data for a metric: its numerator `y`, and its denominator `x`, which is above zero.
#[derive(Clone, Copy, Debug)]
pub(super) struct Point {
    pub(super) member: Member,
    pub(super) y: f64,
    pub(super) x: f64,
}

/// Who a unit is. Units, users and hours are each numbered from 0.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Member {
    pub(super) unit: u32,
    pub(super) user: u32,
    pub(super) hour: Option<u32>,
    pub(super) is_treated: bool,
}

/// What a stage's units show of one metric. A unit is named by its position in [`Units`].
#[derive(Debug)]
pub(crate) struct Measured {
    pub(crate) sums: MetricSums,
    /// Absent where no unit is far enough out to dominate its arm.
    pub(crate) outliers: PerArm<Option<Outlier>>,
    /// The few that lost most of their weight, the lightest first.
    pub(crate) scaled_down: Vec<ScaledDown>,
}

/// The unit that adds most to its arm's variance.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outlier {
    pub(crate) unit: u32,
    /// The metric for this unit alone.
    pub(crate) rate: f64,
    /// Its term in [`Sums::squared_residuals`].
    pub(crate) squared_residual: f64,
}

impl Units {
    pub(crate) fn measure(&self, metric: &Metric) -> Measured {
        let mut points = self.points(metric);
        let plain = sum(&points);
        let scaled_down = weights::weigh(&mut points, self.users(), metric.is_unbounded());
        let weighted = sum(&points);
        let outliers = PerArm {
            treatment: outlier(&points, true, &weighted.treatment),
            control: outlier(&points, false, &weighted.control),
        };
        adjustment::adjust(&mut points, self.users(), self.hours());
        Measured { sums: MetricSums { plain, weighted, adjusted: sum(&points) }, outliers, scaled_down }
    }
}

pub(super) fn sum(points: &[Point]) -> PerArm<Sums> {
    let mut sums = PerArm::<Sums>::default();
    for point in points {
        sums.arm_mut(point.member.is_treated).add(point.y, point.x);
    }
    sums
}

fn outlier(points: &[Point], is_treated: bool, sums: &Sums) -> Option<Outlier> {
    let (rate, all_residuals) = (sums.rate()?, sums.squared_residuals()?);
    let arm = points.iter().filter(|point| point.member.is_treated == is_treated);
    let mut candidates = arm.map(|&Point { member, y, x }| Outlier {
        unit: member.unit,
        rate: y / x,
        squared_residual: (y - rate * x).powi(2),
    });
    candidates.find(|unit| unit.squared_residual > DOMINANT_SHARE * all_residuals)
}
