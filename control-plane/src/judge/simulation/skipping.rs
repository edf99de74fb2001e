//! Saves the simulation from summing a large stage every minute, when that could decide nothing.
//!
//! As a stage's data grows by a share g, its estimates wander by about √g standard errors. So a stage is
//! summed again once it has grown enough for a wander of five times that to reach a decision.

use std::time::Duration;

use transom_events::{Counter, Counters};

use crate::judge::{Assessment, GoalAssessment, Status, Verdict};

const WANDER: f64 = 5.0;
/// About how many standard errors lie between an estimate and its upper bound.
const UPPER_Z: f64 = 3.2;
const MOST_GROWTH: f64 = 0.25;
/// A harmless change lingers near passing for days, and looking less often there only makes it seem slower.
const LEAST_GROWTH_TO_PASS: f64 = 0.03;
/// Cost and failures come in lumps, so their own growth counts too.
const GROWING: [Counter; 4] =
    [Counter::Turns, Counter::FailedTurns, Counter::InputTokens, Counter::Compactions];

/// When a stage must next be summed.
#[derive(Default)]
pub(super) struct NextLook {
    totals: Counters,
    growth: f64,
}

impl NextLook {
    pub(super) fn after(verdict: &Verdict, totals: &Counters, may_pass: bool) -> Self {
        let growth_to = |distance: f64| (distance / WANDER).powi(2).min(MOST_GROWTH);
        let guardrails = verdict.guardrails.iter();
        let mut growth = growth_to(guardrails.clone().map(distance_to_breach).fold(f64::INFINITY, f64::min));
        if may_pass {
            let to_goal = verdict.goal.as_ref().map_or(0.0, distance_to_goal);
            let to_pass = guardrails.map(distance_to_pass).fold(to_goal, f64::max);
            growth = growth.min(growth_to(to_pass).max(LEAST_GROWTH_TO_PASS));
        }
        Self { totals: totals.clone(), growth }
    }

    /// A stage can become ready by its age alone when a bake ends.
    pub(super) fn is_due(&self, totals: &Counters, age: Duration, bake: Duration) -> bool {
        let has_grown =
            |&counter: &Counter| totals[counter] as f64 > self.totals[counter] as f64 * (1.0 + self.growth);
        GROWING.iter().any(has_grown) || age.as_secs().is_multiple_of(bake.as_secs())
    }
}

fn standard_error(guardrail: &Assessment) -> Option<f64> {
    Some((guardrail.upper? - guardrail.estimate?) / UPPER_Z)
}

/// In standard errors. A guardrail that has no interval yet may get one at any moment, and a wide one.
fn distance_to_breach(guardrail: &Assessment) -> f64 {
    let distance = || {
        let harm_above = if guardrail.is_ceiling() { guardrail.limit? } else { 0.0 };
        let gap = (guardrail.limit? - guardrail.estimate?).max(harm_above - guardrail.lower?);
        Some(gap.max(0.0) / standard_error(guardrail)?)
    };
    distance().unwrap_or(1.0)
}

/// The same. An interval also narrows as data grows, which halves the distance that counts.
fn distance_to_pass(guardrail: &Assessment) -> f64 {
    let distance = || Some((guardrail.upper? - guardrail.limit?) / standard_error(guardrail)? / 2.0);
    if guardrail.status == Status::Passed { 0.0 } else { distance().unwrap_or(1.0) }
}

fn distance_to_goal(goal: &GoalAssessment) -> f64 {
    let distance =
        || Some((goal.target? - goal.lower?).max(0.0) / ((goal.upper? - goal.gain?) / UPPER_Z) / 2.0);
    distance().unwrap_or(1.0)
}
