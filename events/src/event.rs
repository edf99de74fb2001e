//! The seven kinds of event. Counts are `u32` because the wire format keeps them below 2³².

use serde::{Deserialize, Serialize};

use crate::{Arm, CompactionOutcome, Exclusion, Metric, Strategy, Trigger};

/// One thing that happened in a session. Counts are below 2^32, and 0 if left out.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Event {
    /// What happened.
    #[serde(flatten)]
    pub kind: EventKind,
    /// When, by the agent's clock, in RFC 3339. It decides nothing.
    #[cfg_attr(feature = "openapi", schema(max_length = 128))]
    pub at: String,
    /// An opaque stand-in for the user's id.
    #[cfg_attr(feature = "openapi", schema(min_length = 1, max_length = 128))]
    pub user: String,
    /// The session's id.
    #[cfg_attr(feature = "openapi", schema(min_length = 1, max_length = 128))]
    pub session: String,
    /// The context window, counted from 1.
    #[cfg_attr(feature = "openapi", schema(minimum = 1))]
    pub window: u32,
    /// The strategy in force, such as `summary` or `fresh_window`.
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub strategy: Strategy,
    /// Where the session stood in each serving rollout when the window opened.
    #[cfg_attr(feature = "openapi", schema(max_items = 32))]
    pub assignments: Vec<Assignment>,
    /// The deployment whose flags made `assignments`. Any other deployment ignores them.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(max_length = 128))]
    pub deployment: Option<String>,
    /// The model's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(max_length = 128))]
    pub model: Option<String>,
    /// The kind of agent, such as `claude-code`: the session's attribute `agent`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(max_length = 128))]
    pub agent: Option<String>,
}

impl Event {
    /// An event with no assignments and no model.
    pub fn new(
        kind: EventKind,
        at: impl Into<String>,
        user: impl Into<String>,
        session: impl Into<String>,
        window: u32,
        strategy: Strategy,
    ) -> Self {
        Self {
            kind,
            at: at.into(),
            user: user.into(),
            session: session.into(),
            window,
            strategy,
            assignments: Vec::new(),
            deployment: None,
            model: None,
            agent: None,
        }
    }
}

/// A unit's place in one rollout.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Assignment {
    /// The rollout's name.
    #[cfg_attr(feature = "openapi", schema(min_length = 1, max_length = 128))]
    pub rollout: String,
    /// The attempt, counted from 1.
    #[cfg_attr(feature = "openapi", schema(minimum = 1))]
    pub attempt: u32,
    /// The stage, counted from 1.
    #[cfg_attr(feature = "openapi", schema(minimum = 1))]
    pub stage: u32,
    /// The unit's side.
    pub arm: Arm,
    /// Why the unit is excluded, such as `opted_out`, `opted_in`, `unsupported` or `no_effect`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, nullable = false))]
    pub reason: Option<Exclusion>,
}

impl Assignment {
    /// Places a unit in `arm` of one stage of one attempt.
    pub fn new(rollout: impl Into<String>, attempt: u32, stage: u32, arm: Arm) -> Self {
        Self { rollout: rollout.into(), attempt, stage, arm, reason: None }
    }

    /// The same stage, with the unit in neither arm.
    #[must_use]
    pub fn excluded(self, reason: Exclusion) -> Self {
        Self { arm: Arm::Excluded, reason: Some(reason), ..self }
    }
}

/// An event's `type`, with that type's own fields.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum EventKind {
    /// A session opened, or its assignments changed.
    Exposure,
    /// A turn ended.
    Turn(Turn),
    /// A compaction ended, by any strategy.
    Compaction(Compaction),
    /// A fresh window opened.
    WindowSwitch(WindowSwitch),
    /// The model searched or read its history or notes.
    Retrieval(Retrieval),
    /// The SDK searched the history for a new request.
    Recall(Recall),
    /// The host judged a task.
    Outcome(TaskOutcome),
    /// The host gave a value to a metric of its own.
    Metric(MetricValue),
}

/// One user request and all the work it caused, compaction calls included.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Turn {
    /// It ended in an error or a crash. A cancelled turn has not failed.
    pub failed: bool,
    /// The host or its user stopped it before it had an answer. A turn that also failed counts only as failed.
    pub cancelled: bool,
    /// It is work within another turn, such as a sub-agent's or a title. Its counts add up, but it is no turn.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    /// From the request to the end.
    pub duration_ms: u32,
    /// Requests made to the model.
    pub model_calls: u32,
    /// Calls to the host's tools.
    pub tool_calls: u32,
    /// Host tool calls equal to one in an earlier window, and not yet made in this one.
    pub repeated_calls: u32,
    /// Requests that the provider refused as too long.
    pub overflows: u32,
    /// Tokens sent, cached ones included.
    pub input_tokens: u32,
    /// Input tokens read from the prompt cache.
    pub cached_tokens: u32,
    /// Input tokens written to the prompt cache.
    pub cache_write_tokens: u32,
    /// Tokens generated.
    pub output_tokens: u32,
}

/// One attempt to replace a full window.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Compaction {
    /// What started it: `auto`, `manual`, `model` or `overflow`.
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub trigger: Trigger,
    /// How it ended: `ok`, `fallback`, `failed` or `vetoed`.
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub outcome: CompactionOutcome,
    /// The prompt's size before.
    pub tokens_before: u32,
    /// The prompt's size after.
    pub tokens_after: u32,
    /// Tokens that the model wrote for it.
    pub summary_tokens: u32,
    /// From start to end.
    pub duration_ms: u32,
    /// Paths, symbols, URLs and ids that the user or the model used and the new window lacks.
    /// Absent where that cannot be known, as with an encrypted summary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub identifiers_lost: Option<u32>,
}

impl Default for Compaction {
    fn default() -> Self {
        Self {
            trigger: Trigger::Other,
            outcome: CompactionOutcome::Other,
            tokens_before: 0,
            tokens_after: 0,
            summary_tokens: 0,
            duration_ms: 0,
            identifiers_lost: None,
        }
    }
}

/// The opening of a fresh window, reported in addition to its [`Compaction`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct WindowSwitch {
    /// What started it: `auto`, `manual`, `model` or `overflow`.
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub trigger: Trigger,
    /// Writes to notes in the window that ended.
    pub notes_written: u32,
    /// Tokens of task, tool results and notes that the new window starts with.
    pub carried_tokens: u32,
}

impl Default for WindowSwitch {
    fn default() -> Self {
        Self { trigger: Trigger::Other, notes_written: 0, carried_tokens: 0 }
    }
}

/// One search or read of history or notes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Retrieval {
    /// The tool's name.
    #[cfg_attr(feature = "openapi", schema(max_length = 128))]
    pub tool: String,
    /// It found nothing of use.
    pub miss: bool,
    /// Results returned.
    pub hits: u32,
    /// The result's size.
    pub tokens: u32,
    /// The result was cut to fit.
    pub truncated: bool,
    /// It is the first retrieval in a window that a switch opened.
    pub first_in_window: bool,
    /// From call to result.
    pub duration_ms: u32,
}

/// One search by `auto_recall`. It is no retrieval, since the model did not ask for it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Recall {
    /// The items that it added to the request.
    pub hits: u32,
    /// Their size.
    pub tokens: u32,
    /// How long the search took.
    pub duration_ms: u32,
}

/// The host's own verdict on a task.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct TaskOutcome {
    /// The task was done.
    pub success: bool,
    /// Names the task. A later outcome of this id in the session replaces this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(min_length = 1, max_length = 128))]
    pub id: Option<String>,
}

/// One value of a metric that takes feedback.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct MetricValue {
    /// The metric's name.
    #[cfg_attr(feature = "openapi", schema(min_length = 1, max_length = 128))]
    pub metric: String,
    /// Within the metric's range.
    pub value: Reading,
    /// A later value of this metric and id in the session replaces this one. It is the metric's name if left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(min_length = 1, max_length = 128))]
    pub id: Option<String>,
}

/// A number, or true and false for 1 and 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(untagged, expecting = "`value` must be a number, true or false, without quotes")]
pub enum Reading {
    /// A number.
    Number(f64),
    /// 1 or 0.
    YesOrNo(bool),
}

impl From<Reading> for f64 {
    fn from(reading: Reading) -> Self {
        match reading {
            Reading::Number(number) => number,
            Reading::YesOrNo(is_yes) => is_yes.into(),
        }
    }
}

impl EventKind {
    /// The value that it gives a metric, if that is one which a later event can replace.
    pub fn as_feedback(&self) -> Option<MetricValue> {
        match self {
            Self::Metric(value) => Some(value.clone()),
            Self::Outcome(TaskOutcome { success, id: id @ Some(_) }) => {
                let metric = Metric::TASK_SUCCESS.name.to_string();
                Some(MetricValue { metric, value: Reading::YesOrNo(*success), id: id.clone() })
            }
            _ => None,
        }
    }
}
