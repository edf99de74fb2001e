//! Confidence bounds that stay valid however often they are checked.

use super::PerArm;

/// The usual chance of a wrong call.
pub(super) const ERROR_RATE: f64 = 0.05;
/// A variance from fewer units is noise.
pub(super) const ENOUGH_UNITS: u64 = 10;
/// Tunes the sequence so that `z` stays near 3 from 100 to 10,000 units.
const TUNING_UNITS: f64 = 50.0;
/// Strict, because a false alarm about the split holds a healthy rollout.
const SPLIT_ERROR_RATE: f64 = 0.0005;
/// The share of the smaller arm that may be missing, as it is while agents still fetch a new snapshot.
const SPLIT_SLACK: f64 = 0.05;

/// How many standard errors make a one-sided bound that fails, at any look ever, with about `error_rate`:
/// the asymptotic confidence sequence of Waudby-Smith et al. (arXiv 2103.06476). `units` is above zero.
pub(super) fn z(units: u64, error_rate: f64) -> f64 {
    let m = units as f64 / TUNING_UNITS;
    let evidence = (1.0 + (1.0 + m).sqrt() / (2.0 * error_rate)).ln();
    (2.0 * (1.0 + 1.0 / m) * evidence).sqrt()
}

/// Whether the arms' sizes are further from `percent` treated than chance or a slow snapshot explains.
pub(super) fn split_is_off(units: PerArm<u64>, percent: f64) -> bool {
    if units.total() == 0 {
        return false;
    }
    let (total, share) = (units.total() as f64, percent / 100.0);
    let by_chance = z(units.total(), SPLIT_ERROR_RATE) * (total * share * (1.0 - share) + 1.0).sqrt();
    let slack = SPLIT_SLACK * total * share.min(1.0 - share);
    (units.treatment as f64 - total * share).abs() > by_chance.max(slack)
}

/// Whether seeing no cases is too unlikely to be chance, when this many were `expected`.
pub(super) fn is_absence_significant(expected: f64) -> bool {
    (-expected).exp() < SPLIT_ERROR_RATE
}

/// The logarithm of Fisher's one-sided exact test: the chance that the first group would hold this many of
/// the hits, or more, if hits fell on both alike. Each group is its hits and its size.
pub(super) fn ln_fisher(groups: [(u64, u64); 2]) -> f64 {
    let [(mut hit, mut sound), (mut other_hit, mut other_sound)] =
        groups.map(|(hit, size)| (hit as f64, size.saturating_sub(hit) as f64));
    let ln_factorial = |n: f64| libm::lgamma(n + 1.0);
    let ln_ways = |one: f64, other: f64| ln_factorial(one + other) - ln_factorial(one) - ln_factorial(other);
    let ln_exactly =
        ln_ways(hit, sound) + ln_ways(other_hit, other_sound) - ln_ways(hit + other_hit, sound + other_sound);

    // Each more lopsided table, as a multiple of this one's chance.
    let (mut term, mut total) = (1.0_f64, 1.0);
    while sound > 0.0 && other_hit > 0.0 && term > total * f64::EPSILON {
        term *= sound * other_hit / ((hit + 1.0) * (other_sound + 1.0));
        total += term;
        (hit, sound, other_hit, other_sound) = (hit + 1.0, sound - 1.0, other_hit - 1.0, other_sound + 1.0);
    }
    (ln_exactly + total.ln()).min(0.0)
}
