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
use transom_events::Metric;
use transom_flags::{Definitions, Metrics, Plan, Unit};

use self::fleet::Fleet;
pub(crate) use self::scenario::{Addition, Change, Checks, Scenario};
use self::skipping::NextLook;
use self::tally::Tally;
use super::{Action, Bounds, Look, Savings, Verdict, judge, judged_metrics};

/// A run that has not passed the gate by then is given up.
const HORIZON_MINUTES: u64 = 30 * 24 * 60;

/// How one run went, in minutes from its start. It can pass the gate and be rolled back in the holdback.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Ending {
    pub(crate) passed_gate: Option<u64>,
    pub(crate) rolled_back: Option<u64>,
    /// The verdict's words, if it was rolled back.
    pub(crate) why: String,
    /// With a goal: the dollars that were truly saved, and the report's figure, when the gate opened and at the end.
    pub(crate) savings: Vec<(f64, Option<Bounds>)>,
}

impl Scenario {
    /// Each run has its own users, who are the same under every change.
    pub(crate) fn run(self, number: u64) -> Ending {
        let plan = self.plan();
        let mut fleet = Fleet::new(self, (self.users << 32) + number);
        let mut attempt = Attempt::new(&plan, self.checks);
        let mut ending = Ending::default();
        for minute in 1.. {
            fleet.work_for_a_minute(minute - 1, &mut attempt.stages);
            match attempt.check(minute) {
                Some(Verdict { action: Action::Rollback, why, .. }) => {
                    (ending.rolled_back, ending.why) = (Some(minute), why);
                    break;
                }
                Some(Verdict { action: Action::Advance, stage, .. }) => {
                    if plan.gate() == Some(stage) {
                        ending.passed_gate = Some(minute);
                        ending.savings.extend(attempt.savings());
                    }
                    if !attempt.advance(minute) {
                        break;
                    }
                }
                _ if minute >= HORIZON_MINUTES * if ending.passed_gate.is_some() { 2 } else { 1 } => break,
                _ => {}
            }
        }
        ending.savings.extend(attempt.savings());
        ending
    }

    fn plan(self) -> Plan {
        let mut plan = json!(shipped_plan(self.unit));
        match self.addition {
            Addition::Nothing => {}
            Addition::Goal(share) => plan["goal"] = json!({"metric": "dollars", "relative_gain": share}),
            Addition::Score(margin) => {
                plan["guardrails"].as_array_mut().unwrap().push(json!({"metric": "csat", "margin": margin}));
            }
        }
        serde_json::from_value(plan).unwrap()
    }
}

struct Attempt<'a> {
    plan: &'a Plan,
    metrics: Metrics,
    checks: Checks,
    stages: Vec<Tally>,
    next_looks: Vec<NextLook>,
    opened_at: u64,
}

impl<'a> Attempt<'a> {
    fn new(plan: &'a Plan, checks: Checks) -> Self {
        let metrics = serde_json::from_value(json!({"csat": {"better": "higher", "range": [1, 5]}})).unwrap();
        let mut attempt =
            Self { plan, metrics, checks, stages: Vec::new(), next_looks: Vec::new(), opened_at: 0 };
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

    /// No stage's length is kept, so the saving for a month is not simulated.
    fn savings(&self) -> Option<(f64, Option<Bounds>)> {
        self.plan.goal()?;
        let look = |tally: &Tally| Look {
            age: Duration::from_hours(24),
            ..tally.look(&self.metrics, &[Metric::DOLLARS])
        };
        let reported = Savings::of(self.plan, &Vec::from_iter(self.stages.iter().map(look)));
        Some((
            self.stages.iter().map(|tally| tally.true_saving).sum(),
            reported.map(|savings| savings.so_far),
        ))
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
            let look = tally.look(&self.metrics, &judged_metrics(self.plan, &self.metrics));
            let verdict = judge(self.plan, &Look { age, trip, ..look }).unwrap();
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
