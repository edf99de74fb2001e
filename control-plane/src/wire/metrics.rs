//! Metrics, feedback and goals.

use serde::{Deserialize, Serialize};
use transom_events::{Better, Metric, PRICE_TABLE_DATE, Reading, Scale};
use transom_flags::Metrics;
use utoipa::ToSchema;

use super::{Arms, GuardrailStatus};

/// The reply to `GET /v1/metrics` (viewer).
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct MetricList {
    /// The deployment's own, and then the shipped ones.
    pub metrics: Vec<MetricInfo>,
    /// The date of the built-in table of prices.
    pub prices_as_of: String,
}

/// What a metric means.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct MetricInfo {
    /// As files spell it.
    pub name: String,
    /// What it measures, in a few words.
    pub meaning: String,
    /// What it is measured in.
    pub unit: Scale,
    /// Which way it should move.
    pub better: Better,
    /// The least and the most that feedback may give it. Absent if it takes no feedback.
    pub range: Option<[f64; 2]>,
    /// Whether it needs no definition.
    pub shipped: bool,
}

impl From<&Metrics> for MetricList {
    fn from(metrics: &Metrics) -> Self {
        let describe = |metric: Metric| MetricInfo {
            shipped: Metric::SHIPPED.contains(&metric),
            name: metric.name.into_owned(),
            meaning: metric.meaning.into_owned(),
            unit: metric.scale,
            better: metric.better,
            range: metric.range,
        };
        Self { metrics: metrics.all().map(describe).collect(), prices_as_of: PRICE_TABLE_DATE.to_owned() }
    }
}

/// `POST /v1/feedback` (agent): gives a session a value for a metric. The reply is [`FeedbackTaken`].
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Feedback {
    /// The user's id, as agents are given it. It is hashed, and not kept.
    pub user: String,
    /// The session's id.
    pub session: String,
    /// A metric of your own, or `task_success`.
    pub metric: String,
    /// Within the metric's range.
    pub value: Reading,
    /// A later value of this metric and id in the session replaces this one. It is the metric's name if left out.
    pub id: Option<String>,
}

/// A value that is on disk.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct FeedbackTaken {
    /// The metric's name as it is defined.
    pub metric: String,
    /// The value, as a number.
    pub value: f64,
    /// What a later value must name to replace it.
    pub id: String,
    /// False if no rollout has had that session of that user in an arm yet. The value then waits seven days for it.
    pub session_known: bool,
}

/// A goal, measured. A gain is positive whichever way its metric runs, and a number is absent where it cannot be
/// computed.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct GoalStatus {
    /// The metric's name.
    pub metric: String,
    /// How to read `target`.
    pub kind: GainKind,
    /// The gain as the plan gives it.
    pub target: f64,
    /// `skipped`, `no_data`, `few_units`, `open`, `passed` or `missed`.
    pub status: String,
    /// The metric among treated units, with the weight of the heaviest capped.
    pub treatment: Option<f64>,
    /// The same among control units.
    pub control: Option<f64>,
    /// How much better treatment is.
    pub gain: Option<f64>,
    /// The gain's lower bound, which can pass the goal.
    pub lower: Option<f64>,
    /// Its upper bound, which can prove the goal missed.
    pub upper: Option<f64>,
    /// The target on the gain's scale: a relative one is multiplied by control's value.
    pub threshold: Option<f64>,
    /// Its figures, for people.
    pub written: super::WrittenFigures,
}

/// How to read a goal's target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum GainKind {
    /// Treatment must be this much better than control.
    Gain,
    /// Treatment must be better by this share of control's value.
    RelativeGain,
}

/// The last stage that had a control, with its late reports.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct LastComparison {
    /// The stage, from 1.
    pub stage: u32,
    /// What each arm has reported in it.
    pub arms: Arms,
    /// Each guardrail, measured over it.
    pub guardrails: Vec<GuardrailStatus>,
    /// The goal, measured over it.
    pub goal: Option<GoalStatus>,
}
