//! Names the outliers of a stage: a unit whose variance keeps an interval wide and so holds the gate, and the
//! users and units that were scaled down.

use std::collections::HashSet;

use transom_events::{Arm, Metric};

use super::{Evidence, MetricEvidence};
use crate::judge::numbers;
use crate::judge::{Assessment, DOMINANT_SHARE, Sums};
use crate::wire::{DominantUnit, ScaledDown};

const MOST_SCALED_DOWN: usize = 5;

pub(super) fn dominant_unit(
    guardrail: &Assessment,
    metric: &Metric,
    seen: &MetricEvidence,
) -> Option<DominantUnit> {
    // With too few units for an interval, one of them is bound to stand out.
    guardrail.upper?;
    let mut arms = vec![(Arm::Treatment, &seen.sums.treatment, &seen.outliers.treatment)];
    if !guardrail.is_ceiling() {
        arms.push((Arm::Control, &seen.sums.control, &seen.outliers.control));
    }
    let total: f64 = arms.iter().filter_map(|(_, sums, _)| spread(sums, metric)).sum();
    arms.into_iter().find_map(|(arm, sums, outlier)| {
        let outlier = outlier.as_ref()?;
        let share = outlier.squared_residual / sums.x.powi(2) / total;
        (share > DOMINANT_SHARE).then(|| DominantUnit {
            unit: outlier.unit.clone(),
            arm,
            value: outlier.rate,
            written: numbers::value(metric.scale, outlier.rate),
            share,
        })
    })
}

/// The users and units that were scaled down, each under the metric in which it weighs least. Guardrails with
/// too few units are skipped, since there an ordinary unit looks heavy.
pub(super) fn scaled_down(guardrails: &[Assessment], evidence: &Evidence) -> Vec<ScaledDown> {
    let measured = guardrails.iter().filter(|guardrail| guardrail.upper.is_some());
    let seen = measured.filter_map(|guardrail| evidence.metrics.get(&guardrail.metric));
    let mut named = Vec::from_iter(seen.flat_map(|seen| seen.scaled_down.iter().cloned()));
    named.sort_by(|one, other| one.weight.total_cmp(&other.weight));
    let mut listed = HashSet::new();
    named.retain(|scaled| listed.insert((scaled.user.clone(), scaled.session.clone())));
    named.truncate(MOST_SCALED_DOWN);
    named
}

/// What an arm adds to the variance, with the one imagined event that the intervals allow for.
fn spread(sums: &Sums, metric: &Metric) -> Option<f64> {
    Some((sums.squared_residuals()? + metric.step().powi(2)) / sums.x.powi(2))
}
