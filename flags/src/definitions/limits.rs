//! What a rollout asks of its metrics: guardrails, and a goal.

use serde::{Deserialize, Serialize};
use transom_events::Metric;

/// A metric, and how bad it may get.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Guardrail {
    pub(crate) metric: String,
    #[serde(flatten)]
    pub(crate) limit: Limit,
}

impl Guardrail {
    /// Those of a plan that leaves `guardrails` out.
    pub(crate) fn defaults() -> Vec<Self> {
        vec![Self { metric: Metric::FAILED_TURNS.name.to_string(), limit: Limit::Margin(0.01) }]
    }

    /// The name of what is watched.
    pub fn metric(&self) -> &str {
        &self.metric
    }

    /// How bad it may get.
    pub fn limit(&self) -> Limit {
        self.limit
    }
}

/// A guardrail's limit, always above zero.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Limit {
    /// Treatment may be worse than control by this much.
    Margin(f64),
    /// Treatment may be worse than control by this share of control's value.
    RelativeMargin(f64),
    /// Treatment's own value may reach this.
    Ceiling(f64),
}

/// A metric, and how much better it must get.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Goal {
    pub(crate) metric: String,
    #[serde(flatten)]
    pub(crate) gain: Gain,
}

impl Goal {
    /// The name of what must get better.
    pub fn metric(&self) -> &str {
        &self.metric
    }

    /// By how much.
    pub fn gain(&self) -> Gain {
        self.gain
    }
}

/// The least gain that meets a goal, never below zero.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Gain {
    /// Treatment must be better than control by this much.
    #[serde(rename = "gain")]
    Absolute(f64),
    /// Treatment must be better than control by this share of control's value.
    #[serde(rename = "relative_gain")]
    Relative(f64),
}
