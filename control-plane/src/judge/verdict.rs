//! A decision, with the evidence that it saw.

use serde::{Deserialize, Serialize};

use super::forecast::Forecast;
use super::tripwire::Trip;
use super::{Assessment, GoalAssessment, PerArm};

/// What to do with a rollout, and why. Stored in the audit log, so a field added later needs a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Verdict {
    pub(crate) action: Action,
    pub(crate) reason: Reason,
    /// The metric that the reason is about, if it is about one.
    pub(crate) metric: Option<String>,
    /// The reason in whole sentences, for an operator. It names neither the rollout nor a command.
    pub(crate) why: String,
    /// Only while [`Reason::Collecting`] or [`Reason::ProvingGoal`], and absent there if no amount of data would do.
    pub(crate) forecast: Option<Forecast>,
    /// Only with [`Reason::CannotFinish`]: the limit, in the plan's terms, that `metric` would pass now.
    pub(crate) passing_limit: Option<f64>,
    /// Only with [`Reason::Tripwire`].
    pub(crate) tripped: Option<Trip>,
    /// The stage that was looked at, from 1.
    pub(crate) stage: u32,
    pub(crate) age_s: u64,
    pub(crate) units: PerArm<u64>,
    /// One for each of the plan's guardrails, in its order, whatever the reason.
    pub(crate) guardrails: Vec<Assessment>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) goal: Option<GoalAssessment>,
}

impl Verdict {
    /// For a rollback, the metric that shows who is hit.
    pub(crate) fn culprit(&self) -> Option<&str> {
        self.tripped.as_ref().map(Trip::culprit_metric).or(self.metric.as_deref())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Action {
    Hold,
    /// Open the next stage.
    Advance,
    /// The last stage is done.
    Complete,
    Rollback,
}

/// The rule that applied, in the order in which they are tried. A stage that is *ready* advances, or
/// completes if it is the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reason {
    /// Rollback: many treated sessions of some slice are failing.
    Tripwire,
    /// Rollback: a guardrail proves harm.
    GuardrailBreached,
    Killed,
    Paused,
    /// A stage at 100% has raised an alarm within the hour.
    Alarm,
    /// Ready: 100%, with no bake.
    FullyRolledOut,
    /// The arms' sizes are not what the percent implies.
    SampleRatioMismatch,
    Baking,
    /// At the gate, many users who were treated have since opted out.
    UsersOptingOut,
    /// The gate counts sessions that `replay` reported.
    ReplayedEvidence,
    /// At the gate, one model or version is failing, with too little evidence to say why.
    SuspectSlice,
    /// The gate judges tokens and not dollars, and the arms use different models.
    ModelsDiffer,
    /// The tripwire would fire if the sessions that are in the middle of a turn never came back.
    AwaitingTurns,
    TooLittleTraffic,
    /// Ready: a cohort or 100% stage baked with no alarm.
    BakedUncompared,
    /// Ready: a holdback baked, and no harm was proven.
    HoldbackBaked,
    /// Ready: every guardrail is proven.
    GuardrailsPassed,
    /// Ready: a stage before the gate proved nothing either way in two bakes.
    RampInconclusive,
    /// A stage before the gate is in its second bake.
    RampWaiting,
    /// The goal's gain is proven absent.
    GoalMissed,
    /// A guardrail or the goal has no data.
    GuardrailNoData,
    /// The gate is unlikely to open at this traffic. Looks go on, and it still may.
    CannotFinish,
    /// The gate needs more data.
    Collecting,
    /// The guardrails have passed, and the goal needs more data.
    ProvingGoal,
    /// The gate is ready, and the plan's `wait` is not over.
    AwaitingFeedback,
    /// Stands in for a ready reason when the stage has `approve`.
    AwaitingApproval,
}

impl Reason {
    /// As JSON spells it.
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Tripwire => "tripwire",
            Self::GuardrailBreached => "guardrail_breached",
            Self::Killed => "killed",
            Self::Paused => "paused",
            Self::Alarm => "alarm",
            Self::FullyRolledOut => "fully_rolled_out",
            Self::SampleRatioMismatch => "sample_ratio_mismatch",
            Self::Baking => "baking",
            Self::UsersOptingOut => "users_opting_out",
            Self::ReplayedEvidence => "replayed_evidence",
            Self::SuspectSlice => "suspect_slice",
            Self::AwaitingTurns => "awaiting_turns",
            Self::TooLittleTraffic => "too_little_traffic",
            Self::BakedUncompared => "baked_uncompared",
            Self::HoldbackBaked => "holdback_baked",
            Self::GuardrailsPassed => "guardrails_passed",
            Self::RampInconclusive => "ramp_inconclusive",
            Self::RampWaiting => "ramp_waiting",
            Self::GuardrailNoData => "guardrail_no_data",
            Self::CannotFinish => "cannot_finish",
            Self::Collecting => "collecting",
            Self::ModelsDiffer => "models_differ",
            Self::GoalMissed => "goal_missed",
            Self::ProvingGoal => "proving_goal",
            Self::AwaitingFeedback => "awaiting_feedback",
            Self::AwaitingApproval => "awaiting_approval",
        }
    }
}
