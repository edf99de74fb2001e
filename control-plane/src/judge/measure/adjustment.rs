//! Removes the variance that users and hours explain. From each unit it subtracts what the *other* units of
//! its user predict, and then what those of its hour predict. Each of those others is measured against its own
//! arm's rate, so that a real difference between the arms predicts nothing, and comes out unchanged.

use super::{Member, Point};
use crate::judge::PerArm;
use crate::judge::statistics::ENOUGH_UNITS;

/// A group's prediction is shrunk as if it had this many more units, all at the fleet's rate.
const PRIOR_UNITS: f64 = 10.0;
/// A grouping that follows the arms more closely than this is not used.
const MOST_ABSORBED: f64 = 0.1;

/// Sums over a group, or over all units.
#[derive(Clone, Copy, Default)]
struct Totals {
    y: f64,
    x: f64,
    treated_y: f64,
    treated_x: f64,
}

impl Totals {
    fn of(point: &Point) -> Self {
        let (treated_y, treated_x) = if point.member.is_treated { (point.y, point.x) } else { (0.0, 0.0) };
        Self { y: point.y, x: point.x, treated_y, treated_x }
    }

    fn add(&mut self, point: &Point) {
        let own = Self::of(point);
        *self = Self {
            y: self.y + own.y,
            x: self.x + own.x,
            treated_y: self.treated_y + own.treated_y,
            treated_x: self.treated_x + own.treated_x,
        };
    }

    fn without(self, point: &Point) -> Self {
        let own = Self::of(point);
        Self {
            y: self.y - own.y,
            x: self.x - own.x,
            treated_y: self.treated_y - own.treated_y,
            treated_x: self.treated_x - own.treated_x,
        }
    }
}

/// What all units together show.
struct Pooled {
    rate: PerArm<f64>,
    treated_share: f64,
    x: PerArm<f64>,
    prior_x: f64,
}

pub(super) fn adjust(points: &mut [Point], users: usize, hours: usize) {
    // An arm's rate among so few is mostly its units' own noise.
    let treated = points.iter().filter(|point| point.member.is_treated).count();
    if (treated.min(points.len() - treated) as u64) < ENOUGH_UNITS {
        return;
    }
    let mut all = Totals::default();
    points.iter().for_each(|point| all.add(point));
    let x = PerArm { treatment: all.treated_x, control: all.x - all.treated_x };
    let prior_x = PRIOR_UNITS * all.x / points.len() as f64;
    let rate =
        PerArm { treatment: all.treated_y / x.treatment, control: (all.y - all.treated_y) / x.control };
    let fleet = Pooled { rate, treated_share: all.treated_x / all.x, x, prior_x };
    fleet.adjust_by(points, users, |member| Some(member.user));
    fleet.adjust_by(points, hours, |member| member.hour);
}

impl Pooled {
    fn adjust_by(&self, points: &mut [Point], groups: usize, group_of: impl Fn(Member) -> Option<u32>) {
        let mut totals = vec![Totals::default(); groups];
        for point in &*points {
            if let Some(group) = group_of(point.member) {
                totals[group as usize].add(point);
            }
        }
        let others = |point: &Point| Some(totals[group_of(point.member)? as usize].without(point));
        if self.absorbed(points, others).abs() > MOST_ABSORBED {
            return;
        }
        for point in points {
            if let Some(others) = others(point) {
                let expected = self.rate.treatment * others.treated_x
                    + self.rate.control * (others.x - others.treated_x);
                point.y -= point.x * self.shift(others.y - expected, others.x);
            }
        }
    }

    /// How closely the arms follow the groups. It is near 0 when arms are drawn within each group, and near 1 for an
    /// agent that buckets by user. The groups' noise would then leave the interval, and stay in the estimate.
    fn absorbed(&self, points: &[Point], others: impl Fn(&Point) -> Option<Totals>) -> f64 {
        let mut shifted = PerArm::<f64>::default();
        for point in points {
            if let Some(others) = others(point) {
                *shifted.arm_mut(point.member.is_treated) +=
                    point.x * self.shift(others.treated_x - self.treated_share * others.x, others.x);
            }
        }
        shifted.treatment / self.x.treatment - shifted.control / self.x.control
    }

    /// How far a group's rate is predicted to lie above the fleet's, if its sum is `excess` above what is expected.
    fn shift(&self, excess: f64, x: f64) -> f64 {
        excess / (x + self.prior_x)
    }
}
