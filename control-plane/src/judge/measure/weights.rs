//! Caps the weight of heavy units and users, so that none outweighs the fleet. A scaled unit keeps its rate.
//! Each cap is taken over both arms together, so it favours neither.

use super::Point;

/// A cap has settled once a further round lowers it by less than this.
const SETTLED: f64 = 0.9;
/// A unit or user that loses more than this share of its weight is named in the status.
const NAMED_BELOW: f64 = 0.5;
const MOST_NAMED: usize = 3;

/// A unit or a user that counts for less than half of what it reported.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ScaledDown {
    /// For a user, any one of their units.
    pub(crate) unit: u32,
    pub(crate) is_whole_user: bool,
    /// What its numbers were multiplied by.
    pub(crate) weight: f64,
}

/// Caps each unit's denominator, then its numerator if that has no bound, and then each user's total.
pub(super) fn weigh(points: &mut [Point], users: usize, is_unbounded: bool) -> Vec<ScaledDown> {
    let before: Vec<f64> = points.iter().map(|point| point.x).collect();
    cap_denominators(points);
    if is_unbounded {
        cap_units(points, |point| point.y);
    }
    let weights = points.iter().zip(before).map(|(point, before)| ScaledDown {
        unit: point.member.unit,
        is_whole_user: false,
        weight: point.x / before,
    });
    let mut named = lightest(weights);
    named.extend(cap_users(points, users));
    lightest(named.into_iter())
}

pub(in crate::judge) fn cap_denominators(points: &mut [Point]) {
    cap_units(points, |point| point.x);
}

fn cap_units(points: &mut [Point], size: impl Fn(&Point) -> f64) {
    let treated = points.iter().filter(|point| point.member.is_treated).count();
    let Some(cap) = cap(points.iter().map(&size), treated) else { return };
    for point in points {
        let size = size(point);
        if size > cap {
            point.scale(cap / size);
        }
    }
}

fn cap_users(points: &mut [Point], users: usize) -> Vec<ScaledDown> {
    let mut totals = vec![0.0; users];
    for point in &*points {
        totals[point.member.user as usize] += point.x;
    }
    let present = totals.iter().filter(|&&total| total > 0.0).count();
    let Some(cap) = cap(totals.iter().copied(), present) else { return Vec::new() };

    let mut is_listed = vec![false; users];
    let mut scaled = Vec::new();
    for point in points {
        let user = point.member.user as usize;
        if totals[user] > cap {
            let weight = cap / totals[user];
            point.scale(weight);
            if !std::mem::replace(&mut is_listed[user], true) {
                scaled.push(ScaledDown { unit: point.member.unit, is_whole_user: true, weight });
            }
        }
    }
    scaled
}

/// The mean size times √n, so that its bias fades as data grows (Ionides 2008, truncated importance
/// sampling). An outlier inflates that mean, so it is taken again over the capped sizes until it settles.
/// `None` if no size is above it.
fn cap(sizes: impl Iterator<Item = f64> + Clone, n: usize) -> Option<f64> {
    // Zeros from agents that do not report an amount would drag its cap below every real value.
    let sizes = sizes.filter(|&size| size > 0.0);
    let implied_under = |cap: f64| {
        let (total, count) =
            sizes.clone().fold((0.0, 0.0), |(total, count), size: f64| (total + size.min(cap), count + 1.0));
        total / count * (n.max(1) as f64).sqrt()
    };
    let mut cap = implied_under(f64::INFINITY);
    if !sizes.clone().any(|size| size > cap) {
        return None;
    }
    loop {
        let lower = implied_under(cap);
        if lower >= SETTLED * cap {
            return Some(cap);
        }
        cap = lower;
    }
}

fn lightest(all: impl Iterator<Item = ScaledDown>) -> Vec<ScaledDown> {
    let mut named: Vec<_> = all.filter(|scaled| scaled.weight < NAMED_BELOW).collect();
    named.sort_by(|one, other| one.weight.total_cmp(&other.weight));
    named.truncate(MOST_NAMED);
    named
}

impl Point {
    fn scale(&mut self, weight: f64) {
        self.y *= weight;
        self.x *= weight;
    }
}
