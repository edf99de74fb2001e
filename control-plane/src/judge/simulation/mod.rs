//! Runs the shipped plan against invented fleets, to measure how often the rules decide wrongly.
//! Seeded, so every run repeats. `benches/decisions.rs` prints the full table.

mod fleet;
mod random;
mod scenario;
mod session;
mod skipping;
pub(super) mod tally;

use std::time::Duration;

use serde_json::json;
use transom_flags::{Definitions, Plan, Unit};

use self::fleet::Fleet;
pub(crate) use self::scenario::{Change, Checks, Scenario};
use self::skipping::NextLook;
use self::tally::Tally;
use super::{Action, Look, Verdict, judge};

/// A run that has not passed the gate by then is given up.
const HORIZON_MINUTES: u64 = 30 * 24 * 60;

/// How one run went, in minutes from its start. It can pass the gate and be rolled back in the holdback.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Ending {
    pub(crate) passed_gate: Option<u64>,
    pub(crate) rolled_back: Option<u64>,
    /// The verdict's words, if it was rolled back.
    pub(crate) why: String,
}

impl Scenario {
    /// Each run has its own users, who are the same under every change.
    pub(crate) fn run(self, number: u64) -> Ending {
        let plan = shipped_plan(self.unit);
        let mut fleet = Fleet::new(self, (self.users << 32) + number);
        let mut attempt = Attempt::new(&plan, self.checks);
        let mut ending = Ending::default();
        for minute in 1.. {
            fleet.work_for_a_minute(minute - 1, &mut attempt.stages);
            match attempt.check(minute) {
                Some(Verdict { action: Action::Rollback, why, .. }) => {
                    return Ending { rolled_back: Some(minute), why, ..ending };
                }
                Some(Verdict { action: Action::Advance, stage, .. }) => {
                    if plan.gate() == Some(stage) {
                        ending.passed_gate = Some(minute);
                    }
                    if !attempt.advance(minute) {
                        break;
                    }
                }
                _ if minute >= HORIZON_MINUTES * if ending.passed_gate.is_some() { 2 } else { 1 } => break,
                _ => {}
            }
        }
        ending
    }
}

struct Attempt<'a> {
    plan: &'a Plan,
    checks: Checks,
    stages: Vec<Tally>,
    next_looks: Vec<NextLook>,
    opened_at: u64,
}

impl<'a> Attempt<'a> {
    fn new(plan: &'a Plan, checks: Checks) -> Self {
        let mut attempt = Self { plan, checks, stages: Vec::new(), next_looks: Vec::new(), opened_at: 0 };
        attempt.advance(0);
        attempt
    }

    /// False once the next stage is for everyone.
    fn advance(&mut self, minute: u64) -> bool {
        let number = self.stages.len() as u32 + 1;
        self.stages.push(Tally::new(self.plan, number));
        self.next_looks.push(NextLook::default());
        self.opened_at = minute;
        self.plan.stage(number).unwrap().is_compared()
    }

    /// A rollback from any stage, or else the verdict on the current one, if it was summed.
    fn check(&mut self, minute: u64) -> Option<Verdict> {
        if !self.checks.is_due(minute - self.opened_at) {
            return None;
        }
        let (age, current) = (Duration::from_mins(minute - self.opened_at), self.stages.len() - 1);
        for (position, (tally, next_look)) in self.stages.iter_mut().zip(&mut self.next_looks).enumerate() {
            let stage = &self.plan.stages()[position];
            let may_skip = self.checks == Checks::EveryMinuteSkipping;
            let trip = tally.trip(self.plan, minute, may_skip);
            let is_due = !may_skip || next_look.is_due(&tally.totals, age, stage.bake());
            if trip.is_none() && !is_due {
                continue;
            }
            let verdict = judge(self.plan, &Look { age, trip, ..tally.look(self.plan) }).unwrap();
            let may_pass = position == current && age >= stage.bake() && !stage.is_holdback();
            *next_look = NextLook::after(&verdict, &tally.totals, may_pass);
            if position == current || verdict.action == Action::Rollback {
                return Some(verdict);
            }
        }
        None
    }
}

pub(super) fn shipped_plan(unit: Unit) -> Plan {
    let definitions = Definitions::shipped();
    let (_, plan) = definitions.rollout("fresh-windows").unwrap();
    let mut plan = json!(plan);
    plan["unit"] = json!(unit);
    serde_json::from_value(plan).unwrap()
}
