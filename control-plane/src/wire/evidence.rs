//! What a rollout's status holds of its current stage's reports.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use transom_events::Arm;
use utoipa::ToSchema;

/// A guardrail, measured against its limit. A number is absent where it cannot be computed.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct GuardrailStatus {
    /// The metric's name.
    pub metric: String,
    /// How to read `limit`.
    pub kind: LimitKind,
    /// The limit as the plan gives it.
    pub limit: f64,
    /// `skipped`, `no_data`, `few_units`, `open`, `passed` or `breached`.
    pub status: String,
    /// The metric among treated units, with the weight of the heaviest capped.
    pub treatment: Option<f64>,
    /// The same among control units.
    pub control: Option<f64>,
    /// For a margin, how much worse treatment is: harm is positive, whichever way the metric runs.
    /// For a ceiling, treatment's own value.
    pub estimate: Option<f64>,
    /// The estimate's lower bound, which can roll back.
    pub lower: Option<f64>,
    /// Its upper bound, which can pass.
    pub upper: Option<f64>,
    /// The limit on the estimate's scale: a relative margin is multiplied by control's value.
    pub threshold: Option<f64>,
    /// A unit that makes up most of the variance, and so keeps the interval wide.
    pub dominated_by: Option<DominantUnit>,
    /// Its figures, for people.
    pub written: WrittenFigures,
}

/// A user or session that makes up most of a guardrail's variance.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct DominantUnit {
    /// Its id, as its agent sent it.
    pub unit: String,
    /// Its arm.
    pub arm: Arm,
    /// The metric for this unit alone.
    pub value: f64,
    /// The same in its unit.
    pub written: String,
    /// Its share of the variance, from 0.5 to 1.
    pub share: f64,
}

/// A user or session that would outweigh the fleet, and so keeps its rate and weighs less.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ScaledDown {
    /// The user's id, as agents send it. Absent for a session that was stored without one.
    pub user: Option<String>,
    /// Absent when all of the user's sessions are scaled together.
    pub session: Option<String>,
    /// The metric in which it weighs least.
    pub metric: String,
    /// The share of its reports that counts there, below 0.5.
    pub weight: f64,
}

/// Users who leave a rollout take their trouble out of every metric.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct OptOuts {
    /// Users who have been treated. Past 1,000,000, both counts are those of a sample.
    pub treated_users: u64,
    /// Those of them who have since opted out.
    pub opted_out: u64,
}

/// What the gate still needs, if the change is harmless and traffic stays as it is.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
pub struct Forecast {
    /// In both arms together.
    pub more_units: u64,
    /// Seconds. Absent when the unit is the user: waiting adds few users.
    pub more_s: Option<u64>,
}

/// The ids of a few treated sessions, the worst first.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct SessionsToRead {
    /// With failed turns.
    pub failed: Vec<String>,
    /// With fresh windows in which nothing was looked up.
    pub blind: Vec<String>,
    /// With tool calls that repeat those of an earlier window.
    pub repeating: Vec<String>,
}

/// A guardrail's or a goal's figures, each in its unit, or `-` where there is none.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct WrittenFigures {
    /// The metric's unit when it was measured, as `GET /v1/metrics` names it.
    #[schema(value_type = Option<String>)]
    pub unit: Option<transom_events::Scale>,
    /// Such as `17.2%`.
    pub treatment: String,
    /// Such as `2.5%`.
    pub control: String,
    /// How much worse treatment is, or for a goal how much better, such as `+14.7 pt`.
    pub difference: String,
    /// Of the difference, or for a ceiling of treatment.
    pub interval: String,
    /// The limit or the target.
    pub limit: String,
}

/// How to read a guardrail's limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LimitKind {
    /// Treatment may be this much worse than control.
    Margin,
    /// Treatment may be worse by this share of control's value.
    RelativeMargin,
    /// Treatment may not exceed this.
    Ceiling,
}

impl fmt::Display for LimitKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// The two arms that are compared.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Arms {
    /// Units that get the rollout's values.
    pub treatment: ArmCounts,
    /// Units in the audience that do not.
    pub control: ArmCounts,
}

/// What one arm has reported.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct ArmCounts {
    /// Users or sessions heard from.
    pub units: u64,
    /// Turns.
    pub turns: u64,
    /// Compactions, by any strategy.
    pub compactions: u64,
    /// Fresh windows opened.
    pub window_switches: u64,
    /// Searches and reads of history or notes.
    pub retrievals: u64,
    /// What the priced turns cost.
    #[serde(default)]
    pub dollars: f64,
    /// Turns whose model has no known price, or that reported no tokens.
    #[serde(default)]
    pub unpriced_turns: u64,
    /// Each metric that has data, as a plain ratio.
    #[serde(default)]
    pub metrics: BTreeMap<String, f64>,
}
