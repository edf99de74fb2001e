//! The rules. The first that applies wins, and it names the first metric that meets it.

use std::time::Duration;

use transom_events::Scale;
use transom_flags::{Plan, Stage};

use super::finding::{Finding, Ready};
use super::forecast::Bottleneck;
use super::statistics::{ENOUGH_UNITS, split_is_off};
use super::{Action, Assessment, GoalAssessment, Look, OptOuts, Reason, Status, Verdict, judged_metrics};

/// A stage before the gate gets this many bakes to show harm.
const RAMP_BAKES: u32 = 2;
/// The gate holds when this many treated users have opted out, and they are one in so many or more.
const FEWEST_OPT_OUTS: u64 = 3;
const OPT_OUTS_ONE_IN: u64 = 20;

/// What to do about a look. `None` if the plan has no such stage.
pub(crate) fn judge(plan: &Plan, look: &Look) -> Option<Verdict> {
    let stage = plan.stage(look.stage)?;
    let assess = |guardrail| Assessment::new(guardrail, plan, stage, look);
    let guardrails: Vec<_> = plan.guardrails().iter().map(assess).collect();
    let goal = plan.goal().map(|goal| GoalAssessment::new(goal, stage, look));
    let finding = find(plan, stage, look, &guardrails, goal.as_ref());

    let mut verdict = Verdict {
        action: Action::Hold,
        reason: finding.reason(),
        metric: finding.metric().map(str::to_owned),
        why: finding.in_words(plan, look, &guardrails),
        forecast: None,
        passing_limit: None,
        tripped: None,
        stage: look.stage,
        age_s: look.age.as_secs(),
        units: look.units,
        guardrails: Vec::new(),
        goal: None,
    };
    match finding {
        Finding::Tripwire(trip) => {
            verdict.action = Action::Rollback;
            verdict.tripped = Some(trip.clone());
        }
        Finding::Breached(_) => verdict.action = Action::Rollback,
        Finding::Ready(_) if stage.approve() => {
            verdict.reason = Reason::AwaitingApproval;
            verdict.why.push_str(" The stage needs a person's approval.");
        }
        Finding::Ready(_) if look.stage as usize == plan.stages().len() => verdict.action = Action::Complete,
        Finding::Ready(_) => verdict.action = Action::Advance,
        Finding::CannotFinish(bottleneck) => verdict.passing_limit = bottleneck.passing_limit(),
        Finding::Collecting(_, forecast) | Finding::ProvingGoal(_, forecast) => verdict.forecast = forecast,
        _ => {}
    }
    Some(Verdict { guardrails, goal, ..verdict })
}

fn find<'a>(
    plan: &Plan,
    stage: &Stage,
    look: &'a Look,
    guardrails: &'a [Assessment],
    goal: Option<&'a GoalAssessment>,
) -> Finding<'a> {
    harm(look, guardrails)
        .or_else(|| before_the_bake_ends(stage, look))
        .or_else(|| doubt(plan, look))
        .or_else(|| without_guardrails(stage, look))
        .or_else(|| before_the_gate(plan, stage, look, guardrails))
        .unwrap_or_else(|| at_the_gate(plan, stage, look, guardrails, goal))
}

/// Evidence of harm, which takes precedence over any reason to hold.
fn harm<'a>(look: &'a Look, guardrails: &'a [Assessment]) -> Option<Finding<'a>> {
    let breached = guardrails.iter().find(|guardrail| guardrail.status == Status::Breached);
    look.trip.as_ref().map(Finding::Tripwire).or(breached.map(Finding::Breached))
}

fn before_the_bake_ends(stage: &Stage, look: &Look) -> Option<Finding<'static>> {
    if look.killed {
        Some(Finding::Killed)
    } else if look.paused {
        Some(Finding::Paused)
    } else if look.alarmed {
        Some(Finding::Alarm)
    } else if stage.percent() == Some(100.0) && stage.bake().is_zero() {
        Some(Finding::Ready(Ready::FullyRolledOut))
    } else if let Some(percent) = stage.percent()
        && stage.is_compared()
        && split_is_off(look.units, percent)
    {
        Some(Finding::SplitIsOff { percent })
    } else if look.age < stage.bake() {
        Some(Finding::Baking { left: stage.bake() - look.age })
    } else {
        None
    }
}

/// A reason to hold because the guardrails may be missing something.
fn doubt<'a>(plan: &Plan, look: &'a Look) -> Option<Finding<'a>> {
    let is_gate = plan.gate() == Some(look.stage);
    let OptOuts { treated_users, opted_out } = look.opt_outs;
    if is_gate && opted_out >= treated_users.div_ceil(OPT_OUTS_ONE_IN).max(FEWEST_OPT_OUTS) {
        Some(Finding::OptingOut(look.opt_outs))
    } else if is_gate && look.replayed > 0 {
        Some(Finding::Replayed { sessions: look.replayed })
    } else if is_gate && let Some(suspect) = &look.suspect_slice {
        Some(Finding::SuspectSlice(suspect))
    } else if is_gate
        && judges_tokens_alone(plan, look)
        && let Some((model, shares)) = look.models.shifted(look.units)
    {
        Some(Finding::ModelsDiffer { model, shares })
    } else {
        look.unfinished.map(Finding::AwaitingTurns)
    }
}

/// Tokens stand for money only while both arms pay the same for them.
fn judges_tokens_alone(plan: &Plan, look: &Look) -> bool {
    let scales = Vec::from_iter(judged_metrics(plan, &look.metrics).iter().map(|metric| metric.scale));
    scales.contains(&Scale::Tokens) && !scales.contains(&Scale::Dollars)
}

/// `None` for a stage whose guardrails decide.
fn without_guardrails(stage: &Stage, look: &Look) -> Option<Finding<'static>> {
    let compared = stage.is_compared();
    let enough_traffic =
        if compared { look.units.total() >= 2 * ENOUGH_UNITS } else { look.units.treatment > 0 };
    if stage.is_holdback() {
        Some(Finding::Ready(Ready::HoldbackBaked))
    } else if !enough_traffic {
        Some(Finding::TooLittleTraffic { compared })
    } else if !compared {
        Some(Finding::Ready(Ready::BakedUncompared))
    } else {
        None
    }
}

fn are_proven(guardrails: &[Assessment], look: &Look) -> bool {
    guardrails.iter().all(|guardrail| guardrail.status == Status::Passed)
        && look.units.smaller() >= ENOUGH_UNITS
}

/// `None` for the gate.
fn before_the_gate(
    plan: &Plan,
    stage: &Stage,
    look: &Look,
    guardrails: &[Assessment],
) -> Option<Finding<'static>> {
    let gate = plan.gate().filter(|&gate| gate != look.stage)?;
    Some(match stage.bake().saturating_mul(RAMP_BAKES).saturating_sub(look.age) {
        _ if are_proven(guardrails, look) => Finding::Ready(Ready::GuardrailsPassed),
        Duration::ZERO => Finding::Ready(Ready::RampInconclusive { gate }),
        left => Finding::RampWaiting { gate, left },
    })
}

fn at_the_gate<'a>(
    plan: &Plan,
    stage: &Stage,
    look: &Look,
    guardrails: &'a [Assessment],
    goal: Option<&'a GoalAssessment>,
) -> Finding<'a> {
    if let Some(goal) = goal.filter(|goal| goal.status == Status::Missed) {
        return Finding::GoalMissed(goal);
    }
    let statuses = guardrails.iter().map(|guardrail| (&guardrail.metric, guardrail.status));
    let mut statuses = statuses.chain(goal.map(|goal| (&goal.metric, goal.status)));
    if let Some((silent, _)) = statuses.find(|(_, status)| *status == Status::NoData) {
        return Finding::NoData(silent);
    }
    if !are_proven(guardrails, look) {
        let bottleneck = Bottleneck::among(guardrails, look);
        return match bottleneck.is_hopeless(look.age, stage.bake()) {
            true => Finding::CannotFinish(bottleneck),
            false => Finding::Collecting(bottleneck, bottleneck.forecast(look, plan.unit())),
        };
    }
    if let Some(goal) = goal.filter(|goal| goal.status != Status::Passed) {
        let bottleneck = Bottleneck::of_goal(goal.growth);
        return match bottleneck.is_hopeless(look.age, stage.bake()) {
            true => Finding::GoalOutOfReach(goal),
            false => Finding::ProvingGoal(goal, bottleneck.forecast(look, plan.unit())),
        };
    }
    match look.ready_at.unwrap_or(look.age).saturating_add(plan.wait()).saturating_sub(look.age) {
        Duration::ZERO => Finding::Ready(Ready::GuardrailsPassed),
        left => Finding::AwaitingFeedback { left },
    }
}
