use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    Arms, Fired, Forecast, GoalStatus, GuardrailStatus, Hurt, LastComparison, OptOuts, ScaledDown,
    SessionsToRead, Split, SplitBy,
};

/// `POST /v1/rollouts/{name}/promote` (operator): moves a rollout one stage on. The reply is
/// [`RolloutStatus`].
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Promote {
    /// Move on even though the rollout holds. The audit log records the hold that was overridden.
    #[serde(default)]
    pub force: bool,
    /// Refuse unless it is at this stage, so that two people who approve at once move it one stage.
    pub expect_stage: Option<u32>,
    /// Refuse unless its status still has this `pin`.
    pub expect_pin: Option<String>,
    /// Refuse unless its status still has this `reason`, so that `force` overrides no other hold.
    pub expect_reason: Option<String>,
    /// The reason, for the audit log.
    pub why: Option<String>,
}

/// The query of `GET /v1/rollouts/{name}` (viewer). The reply is [`RolloutStatus`].
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct StatusQuery {
    /// Adds the metrics of each model, agent version or kind of agent.
    #[param(inline, nullable = false)]
    pub by: Option<SplitBy>,
    /// An attempt, from 1, as it ran; else the newest.
    pub attempt: Option<u32>,
}

/// The reply to `GET /v1/rollouts` (viewer).
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct RolloutList {
    /// Every rollout that is defined.
    pub rollouts: Vec<RolloutStatus>,
}

/// The reply to `GET /v1/rollouts/{name}` (viewer), and to every route that steers a rollout.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct RolloutStatus {
    /// The name as it was defined.
    pub name: String,
    /// Where it is in its life.
    pub state: RolloutState,
    /// The attempt, from 1; 0 if it has never started.
    pub attempt: u32,
    /// How many attempts it has had.
    pub attempts: u32,
    /// The stage, from 1; 0 while planned. After a rollback, the stage that it had reached.
    pub stage: u32,
    /// How many stages the plan has.
    pub stages: u32,
    /// The share of the audience that its percentage reaches now: 0 unless it serves a percent stage.
    pub percent: f64,
    /// The cohort, if it serves a cohort stage.
    pub cohort: Option<String>,
    /// What is bucketed and counted: `user` or `session`.
    pub unit: String,
    /// The stage's age in seconds, leaving out time paused, killed or without checks.
    pub age_s: u64,
    /// How long the stage bakes, in seconds.
    pub bake_s: u64,
    /// Whom its stage reaches, in words; absent while it serves nothing.
    pub reach: Option<String>,
    /// Who gets its values now, in words. Unlike `reach`, it allows for kills.
    pub serving: String,
    /// What it sets, and its stages. After a rollback, as they were then.
    pub plan: PlanOutline,
    /// The plan that a new attempt would follow, if that has been edited since the rollback.
    pub next_plan: Option<PlanOutline>,
    /// When it was rolled back, in RFC 3339.
    pub rolled_back_at: Option<String>,
    /// What a person can do to it now.
    pub offers: Vec<Offer>,
    /// Send it as `expect_pin`, and a step is refused if the rollout has since moved, or been steered, edited or killed.
    pub pin: String,
    /// Whether a promotion needs no force.
    pub may_promote: bool,
    /// A stable code for why it stands where it does, such as `baking`.
    pub reason: String,
    /// The reason in words, with what to do next.
    pub why: String,
    /// Only while the reason is `collecting` or `proving_goal`, and absent there if no amount of data would do.
    pub forecast: Option<Forecast>,
    /// Each guardrail, measured over the current stage.
    pub guardrails: Vec<GuardrailStatus>,
    /// The goal, measured over the current stage.
    pub goal: Option<GoalStatus>,
    /// The metrics that a split is best read by: what fired, and those that are judged. One that is per unit is given per turn.
    #[serde(default)]
    pub split_metrics: Vec<String>,
    /// In the status of one rollout whose current stage has no control: the last stage that had one.
    pub last_comparison: Option<LastComparison>,
    /// What each arm has reported in the current stage.
    pub arms: Arms,
    /// The current stage's turns that have no price, by model.
    #[serde(default)]
    pub unpriced: BTreeMap<String, u64>,
    /// The current stage's units that are in neither arm, by reason, such as `opted_out`.
    #[serde(default)]
    pub excluded: BTreeMap<String, u64>,
    /// Over the whole attempt.
    #[serde(default)]
    pub opt_outs: OptOuts,
    /// Users and sessions that count for under half of what they reported, the lightest first.
    #[serde(default)]
    pub scaled_down: Vec<ScaledDown>,
    /// In a stage so large that its guardrails are measured on a sample, the units in that.
    pub sampled_units: Option<u64>,
    /// Present for an hour after an alarm.
    pub alarm: Option<Alarm>,
    /// Treated sessions of the current stage that are worth reading.
    pub sessions: SessionsToRead,
    /// With this, `hurt` and `split` are of its stage.
    pub fired: Option<Fired>,
    /// The worst treated sessions by what fired, and by failed turns, blind windows and repeated calls.
    pub hurt: Vec<Hurt>,
    /// Only when the query's [`by`](StatusQuery::by) asks for it; the busiest first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub split: Option<Vec<Split>>,
    /// When `arms` and `guardrails` were summed, in RFC 3339; absent until the stage's first check.
    /// Until then they hold no measurement.
    pub checked_at: Option<String>,
    /// When they are due to be summed next, in RFC 3339.
    pub next_check_at: String,
    /// The revision now served.
    pub revision: u64,
}

/// A step that a person can take.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Offer {
    /// Which.
    pub step: Step,
    /// What it would do.
    pub effect: String,
}

/// Each is the last part of its route, but for `force`, which is `promote` with `force`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// Begin an attempt.
    Start,
    /// Move on.
    Promote,
    /// Move on past a hold.
    Force,
    /// Stop the stage's clock.
    Pause,
    /// Restart it.
    Resume,
    /// Stop serving.
    Rollback,
}

/// The tripwire has fired where no control arm tells harm from an outage.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Alarm {
    /// When, in RFC 3339.
    pub at: String,
    /// What it saw.
    pub why: String,
}

/// A rollout's plan, but for its guardrails and goal.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct PlanOutline {
    /// The value that it gives each flag.
    pub set: BTreeMap<String, serde_json::Value>,
    /// The cohort that it is confined to.
    pub audience: Option<String>,
    /// In order.
    pub stages: Vec<StageOutline>,
    /// How long its gate waits for late feedback, in seconds.
    #[serde(default)]
    pub wait_s: u64,
}

/// One stage of a [`PlanOutline`].
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct StageOutline {
    /// The share of the audience, unless it serves a cohort.
    pub percent: Option<f64>,
    /// The cohort, if it serves one.
    pub cohort: Option<String>,
    /// How long it bakes, in seconds.
    pub bake_s: u64,
    /// Whether a person confirms before it moves on.
    pub approve: bool,
    /// Whether it comes after the gate, and looks only for harm.
    #[serde(default)]
    pub holdback: bool,
}

/// Where a rollout is in its life.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RolloutState {
    /// Defined, and not started.
    #[default]
    Planned,
    /// Serving a stage.
    Running,
    /// Serving a stage whose clock is stopped.
    Paused,
    /// Serving what was its last stage. It can be promoted if its plan gains another.
    Completed,
    /// Serving nothing until a person starts a new attempt.
    RolledBack,
}

impl fmt::Display for RolloutState {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
