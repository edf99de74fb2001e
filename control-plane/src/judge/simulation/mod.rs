//! Runs the shipped plan against invented fleets, to measure how often a method decides wrongly.
//! Seeded, so every run repeats. `benches/decisions.rs` prints the full table.

mod baseline;
mod fleet;
mod random;
pub(super) mod tally;

use std::time::Duration;

use serde_json::json;
use transom_flags::{Definitions, Plan, Unit};

use self::fleet::Fleet;
pub(crate) use self::fleet::LATE_SHARE;
use self::tally::Tally;
use super::{Action, judge};

const HORIZON_HOURS: u64 = 30 * 24;

/// Who decides.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Method {
    /// The code that the control plane runs.
    Judge,
    /// Rolls back when an estimate is over its limit.
    Threshold,
    /// Rolls back when a one-sided 5% t-test finds treatment worse, at any look.
    TTest,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Scenario {
    pub(crate) users: u64,
    pub(crate) unit: Unit,
    /// What treatment adds to the fleet's `failed_turns`.
    pub(crate) harm: f64,
    pub(crate) looks: Looks,
}

/// When a stage is looked at.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Looks {
    /// Ten times on its first day, and then twice a day.
    Thinning,
    Hourly,
}

/// How runs ended, in hours from their start. A run still holding after 30 days is in neither list.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Endings {
    pub(crate) rolled_back: Vec<u64>,
    pub(crate) completed: Vec<u64>,
}

impl Scenario {
    /// Each run has its own fleet, and meets the same one under every method and harm.
    pub(crate) fn simulate(self, method: Method, runs: u64) -> Endings {
        let plan = shipped_plan(self.unit);
        let mut endings = Endings::default();
        for run in 0..runs {
            let mut fleet = Fleet::new(self, (self.users << 32) + run);
            match roll_out(&plan, &mut fleet, method, self.looks) {
                (Action::Rollback, hours) => endings.rolled_back.push(hours),
                (Action::Complete, hours) => endings.completed.push(hours),
                (Action::Hold | Action::Advance, _) => {}
            }
        }
        endings
    }
}

/// The last action, and the hour at which it was taken.
fn roll_out(plan: &Plan, fleet: &mut Fleet, method: Method, looks: Looks) -> (Action, u64) {
    let (mut stage, mut opened_at, mut now) = (1, 0, 0);
    let mut tally = Tally::default();
    loop {
        let age_hours = now - opened_at;
        let action = if looks.is_due(age_hours) {
            method.decide(plan, stage, Duration::from_hours(age_hours), &tally)
        } else {
            Action::Hold
        };
        match action {
            Action::Advance if plan.gate() == Some(stage) => return (Action::Complete, now),
            Action::Advance => (stage, opened_at, tally) = (stage + 1, now, Tally::default()),
            Action::Hold if now < HORIZON_HOURS => {
                fleet.work_for_an_hour(plan.stage(stage).unwrap().percent().unwrap(), &mut tally);
                now += 1;
            }
            last => return (last, now),
        }
    }
}

impl Looks {
    fn is_due(self, age_hours: u64) -> bool {
        match self {
            Self::Thinning => matches!(age_hours, 1..=4 | 6 | 8 | 16 | 20) || age_hours.is_multiple_of(12),
            Self::Hourly => true,
        }
    }
}

impl Method {
    fn decide(self, plan: &Plan, stage: u32, age: Duration, tally: &Tally) -> Action {
        match self {
            Self::Judge => judge(plan, &tally.look(plan, stage, age)).unwrap().action,
            Self::Threshold => baseline::decide(plan, stage, age, tally, baseline::over_threshold),
            Self::TTest => baseline::decide(plan, stage, age, tally, baseline::fails_t_test),
        }
    }
}

pub(super) fn shipped_plan(unit: Unit) -> Plan {
    let definitions = Definitions::shipped();
    let (_, plan) = definitions.rollout("fresh-windows").unwrap();
    let mut plan = json!(plan);
    plan["unit"] = json!(unit);
    serde_json::from_value(plan).unwrap()
}
