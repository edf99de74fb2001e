//! Which models a stage's arms have used.

use std::collections::BTreeMap;

use transom_events::{Counter, Counters};

use super::PerArm;
use super::statistics::{ERROR_RATE, is_absence_significant, z};

/// A smaller difference in one model's share of the calls is taken to be no difference.
const LEAST_SHIFT: f64 = 0.01;
/// Units differ in size, so a share of calls varies about this many times as much as a share of units would.
const DESIGN_EFFECT: f64 = 3.0;

/// Each model's totals, by its name.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Models(pub(crate) BTreeMap<String, PerArm<Counters>>);

impl Models {
    pub(crate) fn totals(&self) -> PerArm<Counters> {
        let mut totals = PerArm::<Counters>::default();
        for model in self.0.values() {
            totals.treatment += &model.treatment;
            totals.control += &model.control;
        }
        totals
    }

    pub(crate) fn are_priced(&self) -> bool {
        let PerArm { treatment, control } = self.totals();
        treatment.is_priced() && control.is_priced()
    }

    /// Each model that has unpriced turns, with their number. The one with most is first.
    pub(crate) fn unpriced(&self) -> Vec<(&str, u64)> {
        let turns = |arms: &PerArm<Counters>| {
            arms.treatment[Counter::UnpricedTurns].saturating_add(arms.control[Counter::UnpricedTurns])
        };
        let all = self.0.iter().map(|(model, arms)| (model.as_str(), turns(arms)));
        let mut unpriced = Vec::from_iter(all.filter(|&(_, turns)| turns > 0));
        unpriced.sort_by_key(|&(_, turns)| std::cmp::Reverse(turns));
        unpriced
    }

    /// The model that treatment uses most in excess of control, with its share of each arm, if chance does not
    /// explain that.
    pub(super) fn shifted(&self, units: PerArm<u64>) -> Option<(&str, PerArm<f64>)> {
        let totals = self.totals();
        let has_calls = totals.treatment[Counter::ModelCalls] > 0 && totals.control[Counter::ModelCalls] > 0;
        let counter = if has_calls { Counter::ModelCalls } else { Counter::Turns };
        let shares = self.0.iter().map(|(model, arms)| {
            let treatment = arms.treatment[counter] as f64 / totals.treatment[counter] as f64;
            (
                model.as_str(),
                PerArm { treatment, control: arms.control[counter] as f64 / totals.control[counter] as f64 },
            )
        });
        let shift = |shares: &PerArm<f64>| shares.treatment - shares.control;
        let is_significant = |shares: &PerArm<f64>| {
            let n = units.map(|units| units as f64);
            let pooled =
                (shares.treatment * n.treatment + shares.control * n.control) / (n.treatment + n.control);
            let variance =
                DESIGN_EFFECT * pooled * (1.0 - pooled) * (n.treatment.recip() + n.control.recip());
            let by_chance = z(units.smaller().max(1), ERROR_RATE / self.0.len() as f64) * variance.sqrt();
            let is_new = shares.control == 0.0 && is_absence_significant(shares.treatment * n.control);
            shift(shares) >= LEAST_SHIFT && (is_new || shift(shares) > by_chance)
        };
        let shifted = shares.filter(|(_, shares)| is_significant(shares));
        shifted.max_by(|(_, one), (_, other)| shift(one).total_cmp(&shift(other)))
    }
}
