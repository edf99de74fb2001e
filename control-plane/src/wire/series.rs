//! What the store keeps of the past, for drawing.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

/// The query of `GET /v1/activity`.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub(crate) struct ActivityQuery {
    /// How far to look back, in seconds: an hour by default, at least a minute and at most 30 days.
    #[param(minimum = 60, maximum = 2_592_000)]
    pub(crate) within_s: Option<u64>,
    /// Only the events of this model.
    pub(crate) model: Option<String>,
    /// Only the events of this agent version.
    pub(crate) version: Option<String>,
    /// Only the events of this kind of agent.
    pub(crate) agent: Option<String>,
}

/// What the whole fleet has reported, by the time that it arrived.
#[derive(Serialize, ToSchema)]
pub(crate) struct Activity {
    /// The length of a step, in seconds.
    pub(crate) step_s: u64,
    /// When each step starts, in RFC 3339. The last is not over.
    pub(crate) times: Vec<String>,
    /// Each strategy that has reports.
    pub(crate) strategies: Vec<Series>,
    /// The models of this span whatever the filter, the busiest first.
    pub(crate) models: Vec<String>,
    /// The same for agent versions.
    pub(crate) versions: Vec<String>,
    /// The same for kinds of agent.
    pub(crate) agents: Vec<String>,
    /// When the deployment began, in RFC 3339.
    pub(crate) began_at: String,
    /// Every change in this span to what agents get, and each pause and alarm, oldest first.
    pub(crate) marks: Vec<Mark>,
}

/// A change in the audit log, or the earlier ones of a step that has more than four.
#[derive(Serialize, ToSchema)]
pub(crate) struct Mark {
    /// When, in RFC 3339.
    pub(crate) at: String,
    /// Who did what.
    pub(crate) text: String,
    /// How many changes it stands for.
    pub(crate) changes: usize,
}

/// One strategy's reports.
#[derive(Serialize, ToSchema)]
pub(crate) struct Series {
    /// Its name.
    pub(crate) strategy: String,
    /// Over the whole span.
    pub(crate) total: Sums,
    /// One for each of `times`; null where nothing was reported.
    pub(crate) steps: Vec<Option<Sums>>,
}

/// Some events, added up.
#[derive(Serialize, ToSchema)]
pub(crate) struct Sums {
    /// Each sum that is above zero, such as `turns` or `tokens_before`.
    pub(crate) counts: BTreeMap<String, u64>,
    /// Each metric that has data, as a plain ratio.
    pub(crate) metrics: BTreeMap<String, f64>,
}

/// The checks of one attempt of a rollout.
#[derive(Serialize, ToSchema)]
pub(crate) struct LookList {
    /// Oldest first. They are thinned as a stage grows older, and each stage's last is kept.
    pub(crate) looks: Vec<Look>,
    /// The rollout's moves and the kills of its flags, from the first check to the last.
    pub(crate) marks: Vec<Mark>,
}

/// What one check measured.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub(crate) struct Look {
    /// When, in RFC 3339.
    pub(crate) at: String,
    /// The stage, from 1.
    pub(crate) stage: u32,
    /// Each guardrail.
    pub(crate) guardrails: Vec<Interval>,
}

/// A guardrail at one check. Its fields mean what they do in a rollout's status.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub(crate) struct Interval {
    pub(crate) metric: String,
    pub(crate) kind: super::LimitKind,
    pub(crate) estimate: Option<f64>,
    pub(crate) lower: Option<f64>,
    pub(crate) upper: Option<f64>,
    pub(crate) threshold: Option<f64>,
}
