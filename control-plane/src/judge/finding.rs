//! What the rules can find.

use std::time::Duration;

use super::forecast::{Bottleneck, Forecast};
use super::tripwire::{Hits, Trip};
use super::{Assessment, GoalAssessment, OptOuts, PerArm, Reason};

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
    ModelsDiffer { model: &'a str, shares: PerArm<f64> },
    GoalMissed(&'a GoalAssessment),
    NoData(&'a str),
    CannotFinish(Bottleneck<'a>),
    Collecting(Bottleneck<'a>, Option<Forecast>),
    GoalOutOfReach(&'a GoalAssessment),
    ProvingGoal(&'a GoalAssessment, Option<Forecast>),
    AwaitingFeedback { left: Duration },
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

impl<'a> Finding<'a> {
    pub(super) fn is_harm(self) -> bool {
        matches!(self, Self::Tripwire(_) | Self::Breached(_))
    }

    pub(super) fn reason(self) -> Reason {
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
            Self::ModelsDiffer { .. } => Reason::ModelsDiffer,
            Self::GoalMissed(_) => Reason::GoalMissed,
            Self::ProvingGoal(..) => Reason::ProvingGoal,
            Self::AwaitingFeedback { .. } => Reason::AwaitingFeedback,
            Self::NoData(_) => Reason::GuardrailNoData,
            Self::CannotFinish(_) | Self::GoalOutOfReach(_) => Reason::CannotFinish,
            Self::Collecting(..) => Reason::Collecting,
            Self::Ready(Ready::FullyRolledOut) => Reason::FullyRolledOut,
            Self::Ready(Ready::BakedUncompared) => Reason::BakedUncompared,
            Self::Ready(Ready::HoldbackBaked) => Reason::HoldbackBaked,
            Self::Ready(Ready::GuardrailsPassed) => Reason::GuardrailsPassed,
            Self::Ready(Ready::RampInconclusive { .. }) => Reason::RampInconclusive,
        }
    }

    pub(super) fn metric(self) -> Option<&'a str> {
        match self {
            Self::Tripwire(trip) | Self::SuspectSlice(trip) => Some(trip.metric()),
            Self::NoData(metric) => Some(metric),
            Self::Breached(guardrail) => Some(&guardrail.metric),
            Self::GoalMissed(goal) | Self::GoalOutOfReach(goal) | Self::ProvingGoal(goal, _) => {
                Some(&goal.metric)
            }
            Self::CannotFinish(bottleneck) | Self::Collecting(bottleneck, _) => {
                bottleneck.guardrail.map(|guardrail| guardrail.metric.as_str())
            }
            _ => None,
        }
    }
}
