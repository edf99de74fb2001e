//! What an attempt has saved, in dollars. Every dollar counts in full here, since the bill has no weights.

use std::time::Duration;

use transom_events::{Counter, Metric};
use transom_flags::Plan;

use super::comparison::{Pooled, average, compared, weight};
use super::statistics::ENOUGH_UNITS;
use super::{Bounds, Look, PerArm};

const MONTH: Duration = Duration::from_hours(30 * 24);
/// A stage's own control prices its treated units only if it has at least one unit for this many of them.
const MOST_TREATED_PER_CONTROL: u64 = 4;

/// A loss is a saving below zero.
#[derive(Debug)]
pub(crate) struct Savings {
    /// What the treated units would have cost without the change, minus what they did cost.
    pub(crate) so_far: Bounds,
    /// The same for 30 days of all the audience's traffic.
    pub(crate) per_month: Bounds,
    /// The saving as a share of control's bill.
    pub(crate) share: f64,
    /// The treated turns that are taken to have saved what the others did, for want of a control of their own.
    pub(crate) assumed_turns: u64,
    /// The time whose traffic a month is taken to have.
    pub(crate) sampled_time: Duration,
}

impl Savings {
    /// Each look's `age` is all the time that its stage served. `None` until a stage has enough priced units.
    pub(crate) fn of(plan: &Plan, looks: &[Look]) -> Option<Self> {
        let metric = &Metric::DOLLARS;
        let priced = compared(metric, plan, looks).map(|(look, sums)| (look, sums.plain));
        let stages = Vec::from_iter(priced.filter(|(_, sums)| sums.fewest() >= ENOUGH_UNITS));
        let each_unit = Pooled::of(stages.iter().map(|(_, sums)| *sums), metric, plan.unit())?;
        let mean = |value: &dyn Fn(&Look, f64) -> f64| {
            average(
                stages
                    .iter()
                    .filter_map(|(look, sums)| Some((weight(sums), value(look, sums.control.rate()?)))),
            )
        };
        let turns_per_unit = PerArm {
            treatment: mean(&|look, _| turns(look).treatment / look.units.treatment as f64)?,
            control: mean(&|look, _| turns(look).control / look.units.control as f64)?,
        };

        let has_own_control =
            |look: &Look| look.units.control * MOST_TREATED_PER_CONTROL >= look.units.treatment;
        let direct = Vec::from_iter(stages.iter().filter(|(look, _)| has_own_control(look)));
        let measured = direct.iter().map(|(look, sums)| (look.units.treatment as f64, *sums));
        let measured = Pooled::sum(measured, metric, plan.unit())?;
        let others = looks.iter().filter(|look| direct.iter().all(|(direct, _)| direct.stage != look.stage));
        let others = others.filter(|look| look.models.are_priced());
        let assumed_turns: f64 = others.map(|look| turns(look).treatment).sum();
        let assumed_units = assumed_turns / turns_per_unit.treatment;

        let sampled_time: Duration = stages.iter().map(|(look, _)| look.age).sum();
        let sampled_units = stages.iter().map(|(look, _)| {
            turns(look).treatment / turns_per_unit.treatment + turns(look).control / turns_per_unit.control
        });
        let monthly_units = sampled_units.sum::<f64>() * MONTH.div_duration_f64(sampled_time);

        let saved = |difference: f64, error: f64| Bounds::around(-difference, error, each_unit.units);
        Some(Self {
            // Both parts rest on the same sessions, so their errors add up.
            so_far: saved(
                measured.difference + assumed_units * each_unit.difference,
                measured.standard_error + assumed_units * each_unit.standard_error,
            )?,
            per_month: saved(monthly_units * each_unit.difference, monthly_units * each_unit.standard_error)?,
            share: -each_unit.difference / mean(&|_, control| control)?,
            assumed_turns: assumed_turns as u64,
            sampled_time,
        })
    }
}

fn turns(look: &Look) -> PerArm<f64> {
    look.models.totals().map(|counters| counters[Counter::Turns] as f64)
}
