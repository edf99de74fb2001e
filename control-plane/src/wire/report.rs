//! What a rollout has gained and lost. The server writes its words, so that the command and the console agree.

use serde::{Deserialize, Serialize};
use transom_events::Better;
use utoipa::{IntoParams, ToSchema};

use super::RolloutState;

/// The query of `GET /v1/rollouts/{name}/report` (viewer). The reply is [`Report`].
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct ReportQuery {
    /// An earlier attempt, from 1.
    pub attempt: Option<u32>,
}

/// One attempt at a rollout, over all of its stages that had a control.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Report {
    /// The rollout's name.
    pub name: String,
    /// The attempt, from 1; 0 if it has never started.
    pub attempt: u32,
    /// How many attempts it has had.
    pub attempts: u32,
    /// Where the attempt is in its life.
    pub state: RolloutState,
    /// When this was written, in RFC 3339.
    pub as_of: String,
    /// What it found, in a sentence or two.
    pub headline: String,
    /// What was tried, on whom, and what came of it.
    pub story: Vec<String>,
    /// The stages that it has reached.
    pub stages: Vec<ReportedStage>,
    /// Each metric that has data or is judged.
    pub metrics: Vec<ComparedMetric>,
    /// Absent until a compared stage has ten priced units in each arm.
    pub dollars: Option<Dollars>,
    /// The same in sentences, or why there is none.
    pub money: Vec<String>,
    /// What the figures rest on.
    pub assumptions: Vec<String>,
    /// The date of the built-in table of prices.
    pub prices_as_of: String,
}

/// One stage of a [`Report`].
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ReportedStage {
    /// From 1.
    pub stage: u32,
    /// Whom it treated, in words.
    pub reach: String,
    /// When it opened, in RFC 3339.
    pub opened_at: Option<String>,
    /// Treated users or sessions.
    pub treated: u64,
    /// Those in control.
    pub control: u64,
}

/// One metric of a [`Report`]. A number is absent where it cannot be computed.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ComparedMetric {
    /// Its name.
    pub metric: String,
    /// What it measures.
    pub meaning: String,
    /// Which way it should move.
    pub better: Better,
    /// With the change.
    pub treatment: Option<f64>,
    /// Without it.
    pub control: Option<f64>,
    /// Treatment minus control, whichever way is better.
    pub difference: Option<f64>,
    /// The lower end of the difference's 95% interval.
    pub lower: Option<f64>,
    /// Its upper end.
    pub upper: Option<f64>,
    /// What the interval proves.
    pub verdict: Finding,
    /// The numbers in their unit, as people read them.
    pub written: WrittenMetric,
}

/// What an interval proves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    /// All of it is on the good side of zero.
    Better,
    /// All of it is on the bad side.
    Worse,
    /// It holds zero, or there is none.
    Undecided,
}

/// The numbers of a [`ComparedMetric`], as text.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct WrittenMetric {
    /// Such as `3.1%`.
    pub treatment: String,
    /// The same.
    pub control: String,
    /// Such as `-$0.012 (-20%)`.
    pub difference: String,
    /// Such as `-$0.015 to -$0.009`, or why there is none.
    pub interval: String,
}

/// What was saved. A loss is below zero.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
pub struct Dollars {
    /// By all that was treated in this attempt.
    pub saved_so_far: Estimate,
    /// In 30 days, if the whole audience were treated.
    pub per_month_at_100: Estimate,
}

/// A number, and its 95% interval.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
pub struct Estimate {
    /// The likeliest value.
    pub estimate: f64,
    /// The least.
    pub lower: f64,
    /// The most.
    pub upper: f64,
}
