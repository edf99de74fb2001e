//! The rules. The first that applies wins, and it names the first metric that meets it.

use std::time::Duration;

use transom_events::Metric;
use transom_flags::{Plan, Stage};

use super::forecast::{Bottleneck, Forecast};
use super::statistics::{ENOUGH_UNITS, split_is_off};
use super::tripwire::{Hits, Trip};
use super::{Action, Assessment, Look, OptOuts, Reason, Status, Verdict};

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
    let finding = find(plan, stage, look, &guardrails);

    let mut verdict = Verdict {
        action: Action::Hold,
        reason: finding.reason(),
        metric: finding.metric(),
        why: finding.in_words(plan, look, &guardrails),
        forecast: None,
        passing_limit: None,
        tripped: None,
        stage: look.stage,
        age_s: look.age.as_secs(),
        units: look.units,
        guardrails: Vec::new(),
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
        Finding::Collecting(_, forecast) => verdict.forecast = forecast,
        _ => {}
    }
    Some(Verdict { guardrails, ..verdict })
}

/// The rule that applies, with the facts that make it apply.
#[derive(Clone, Copy, Debug)]
pub(super) enum Finding<'a> {
    Tripwire(&'a Trip),
    Breached(&'a Assessment),
    Killed,
    Paused,
    Alarm,
    SplitIsOff { percent: f64 },
    Baking { left: Duration },
    OptingOut(OptOuts),
    Replayed { sessions: u64 },
    SuspectSlice(&'a Trip),
    AwaitingTurns(Hits),
    TooLittleTraffic { compared: bool },
    RampWaiting { gate: u32, left: Duration },
    NoData(Metric),
    CannotFinish(Bottleneck<'a>),
    Collecting(Bottleneck<'a>, Option<Forecast>),
    Ready(Ready),
}

/// Why a stage is done.
#[derive(Clone, Copy, Debug)]
pub(super) enum Ready {
    FullyRolledOut,
    BakedUncompared,
    HoldbackBaked,
    GuardrailsPassed,
    RampInconclusive { gate: u32 },
}

fn find<'a>(plan: &Plan, stage: &Stage, look: &'a Look, guardrails: &'a [Assessment]) -> Finding<'a> {
    harm(look, guardrails)
        .or_else(|| before_the_bake_ends(stage, look))
        .or_else(|| doubt(plan, look))
        .or_else(|| without_guardrails(stage, look))
        .unwrap_or_else(|| on_evidence(plan, stage, look, guardrails))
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
    } else {
        look.unfinished.map(Finding::AwaitingTurns)
    }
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

fn on_evidence<'a>(plan: &Plan, stage: &Stage, look: &Look, guardrails: &'a [Assessment]) -> Finding<'a> {
    let all_passed = guardrails.iter().all(|guardrail| guardrail.status == Status::Passed);
    if all_passed && look.units.smaller() >= ENOUGH_UNITS {
        return Finding::Ready(Ready::GuardrailsPassed);
    }
    if let Some(gate) = plan.gate().filter(|&gate| gate != look.stage) {
        return match stage.bake().saturating_mul(RAMP_BAKES).saturating_sub(look.age) {
            Duration::ZERO => Finding::Ready(Ready::RampInconclusive { gate }),
            left => Finding::RampWaiting { gate, left },
        };
    }
    if let Some(silent) = guardrails.iter().find(|guardrail| guardrail.status == Status::NoData) {
        return Finding::NoData(silent.metric);
    }
    let bottleneck = Bottleneck::among(guardrails, look);
    if bottleneck.is_hopeless(look.age, stage.bake()) {
        Finding::CannotFinish(bottleneck)
    } else {
        Finding::Collecting(bottleneck, bottleneck.forecast(look, plan.unit()))
    }
}

impl Finding<'_> {
    pub(super) fn is_harm(self) -> bool {
        matches!(self, Self::Tripwire(_) | Self::Breached(_))
    }

    fn reason(self) -> Reason {
        match self {
            Self::Tripwire(_) => Reason::Tripwire,
            Self::Breached(_) => Reason::GuardrailBreached,
            Self::Killed => Reason::Killed,
            Self::Paused => Reason::Paused,
            Self::Alarm => Reason::Alarm,
            Self::SplitIsOff { .. } => Reason::SampleRatioMismatch,
            Self::Baking { .. } => Reason::Baking,
            Self::OptingOut(_) => Reason::UsersOptingOut,
            Self::Replayed { .. } => Reason::ReplayedEvidence,
            Self::SuspectSlice(_) => Reason::SuspectSlice,
            Self::AwaitingTurns(_) => Reason::AwaitingTurns,
            Self::TooLittleTraffic { .. } => Reason::TooLittleTraffic,
            Self::RampWaiting { .. } => Reason::RampWaiting,
            Self::NoData(_) => Reason::GuardrailNoData,
            Self::CannotFinish(_) => Reason::CannotFinish,
            Self::Collecting(..) => Reason::Collecting,
            Self::Ready(Ready::FullyRolledOut) => Reason::FullyRolledOut,
            Self::Ready(Ready::BakedUncompared) => Reason::BakedUncompared,
            Self::Ready(Ready::HoldbackBaked) => Reason::HoldbackBaked,
            Self::Ready(Ready::GuardrailsPassed) => Reason::GuardrailsPassed,
            Self::Ready(Ready::RampInconclusive { .. }) => Reason::RampInconclusive,
        }
    }

    fn metric(self) -> Option<Metric> {
        match self {
            Self::Tripwire(trip) | Self::SuspectSlice(trip) => Some(trip.metric()),
            Self::NoData(metric) => Some(metric),
            Self::Breached(guardrail) => Some(guardrail.metric),
            Self::CannotFinish(bottleneck) | Self::Collecting(bottleneck, _) => {
                bottleneck.guardrail.map(|guardrail| guardrail.metric)
            }
            _ => None,
        }
    }
}
