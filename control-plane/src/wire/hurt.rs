//! Whom a rollout hurts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What has rolled a rollout back, raised its alarm, or holds it as suspect.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Fired {
    /// A metric, or `went_silent` for sessions that compacted and were never heard from again.
    pub metric: String,
    /// The stage whose reports show it.
    pub stage: u32,
}

/// The treated sessions that did worst by one metric.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Hurt {
    /// The metric's name.
    pub metric: String,
    /// At most five, the worst first.
    pub sessions: Vec<HurtSession>,
}

/// One session of a [`Hurt`].
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct HurtSession {
    /// Its id, for `transom session show`.
    pub session: String,
    /// The metric for this session alone, in its unit.
    pub value: Option<String>,
    /// The kind of agent.
    pub agent: Option<String>,
    /// The installation that reported it, as in the file `agent-id` of its data folder.
    pub agent_id: Option<String>,
    /// The agent's version.
    pub version: Option<String>,
    /// The model on which it first went wrong, or else its last.
    pub model: Option<String>,
}

/// What a stage's metrics can be split by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SplitBy {
    /// An event's `model`.
    Model,
    /// The `version` of the agent that sent it.
    Version,
    /// An event's `agent`, which is the kind of agent.
    Agent,
}

impl SplitBy {
    pub(crate) const ALL: [Self; 3] = [Self::Model, Self::Version, Self::Agent];

    /// As JSON and the query spell it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Model => "model",
            Self::Version => "version",
            Self::Agent => "agent",
        }
    }
}

/// The reports of one model, version or kind of agent.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Split {
    /// Its name; `unknown` for reports that gave none, and `other` for all after a stage's first 50.
    pub value: String,
    /// Among treated units.
    pub treatment: SplitArm,
    /// Among control units.
    pub control: SplitArm,
    /// The metrics whose plain difference is past a limit here. That is a lead, not a proof.
    pub past_limit: Vec<String>,
}

/// One arm's part of a [`Split`].
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SplitArm {
    /// Turns.
    pub turns: u64,
    /// Each metric that has data, as a plain ratio. `spend` and `dollars` are per unit, and cannot be split.
    pub metrics: BTreeMap<String, f64>,
    /// The same in their units.
    pub written: BTreeMap<String, String>,
}
