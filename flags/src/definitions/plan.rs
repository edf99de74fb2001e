//! A rollout's plan. How far it has got is the control plane's state, and is not here.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Not;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Goal, Guardrail};
use crate::bucket::Percent;
use crate::value::Value;

/// The values that a rollout serves, to whom, in which stages and within which limits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub(crate) set: BTreeMap<String, Value>,
    pub(crate) unit: Unit,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) audience: Option<String>,
    pub(crate) stages: Vec<Stage>,
    #[serde(default = "Guardrail::defaults")]
    pub(crate) guardrails: Vec<Guardrail>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) goal: Option<Goal>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) wait: Option<Bake>,
}

impl Plan {
    /// The values that treated units get, by each flag's key as defined.
    pub fn set(&self) -> &BTreeMap<String, Value> {
        &self.set
    }

    /// What is bucketed and counted.
    pub fn unit(&self) -> Unit {
        self.unit
    }

    /// The cohort that it is narrowed to; everyone if there is none.
    pub fn audience(&self) -> Option<&str> {
        self.audience.as_deref()
    }

    /// At least one. Cohort stages come first, and percents never shrink.
    pub fn stages(&self) -> &[Stage] {
        &self.stages
    }

    /// The stage with this number, counting from 1.
    pub fn stage(&self, number: u32) -> Option<&Stage> {
        self.stages.get((number as usize).checked_sub(1)?)
    }

    /// The number of the stage that must prove every guardrail: the last compared one before any holdback.
    pub fn gate(&self) -> Option<u32> {
        let numbered = (1..).zip(&self.stages);
        numbered.filter(|(_, stage)| stage.is_compared() && !stage.holdback).map(|(number, _)| number).last()
    }

    /// The limits that it must stay within.
    pub fn guardrails(&self) -> &[Guardrail] {
        &self.guardrails
    }

    /// The gain that its gate must prove.
    pub fn goal(&self) -> Option<&Goal> {
        self.goal.as_ref()
    }

    /// How long its gate holds for late feedback, after it is first ready.
    pub fn wait(&self) -> Duration {
        self.wait.as_ref().map_or(Duration::ZERO, |wait| wait.duration)
    }

    /// The names of the metrics in its guardrails and its goal, each once.
    pub fn judged_metrics(&self) -> BTreeSet<&str> {
        self.guardrails.iter().map(Guardrail::metric).chain(self.goal().map(Goal::metric)).collect()
    }
}

/// What a rollout assigns to an arm.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Unit {
    /// All of a user's sessions together.
    #[default]
    User,
    /// Each session on its own.
    Session,
}

impl Unit {
    /// As the file spells it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Session => "session",
        }
    }
}

/// What tells one session from another, in a rollout by session. An attempt keeps the key that it began with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SessionKey {
    /// The user's id and the session's together.
    UserAndSession,
    /// The session's id alone, as in attempts that release 0.1 began.
    Session,
}

impl SessionKey {
    /// As JSON spells it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::UserAndSession => "user_and_session",
            Self::Session => "session",
        }
    }
}

/// One step of a rollout: a cohort or a percent, never both.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stage {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) cohort: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) percent: Option<Percent>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) bake: Option<Bake>,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) approve: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) holdback: bool,
}

impl Stage {
    /// The cohort that it adds, for a cohort stage.
    pub fn cohort(&self) -> Option<&str> {
        self.cohort.as_deref()
    }

    /// The share of the audience that is treated, from 0 to 100, for a percent stage.
    pub fn percent(&self) -> Option<f64> {
        self.percent.map(Percent::as_f64)
    }

    /// Whether it has both a treatment and a control arm.
    pub fn is_compared(&self) -> bool {
        self.percent.is_some_and(|percent| percent < Percent::ALL)
    }

    /// How long it runs at least. Zero only at 100%.
    pub fn bake(&self) -> Duration {
        self.bake.as_ref().map_or(Duration::ZERO, |bake| bake.duration)
    }

    /// Whether a person confirms before the rollout moves on from it.
    pub fn approve(&self) -> bool {
        self.approve
    }

    /// Whether it comes after the gate, and keeps a control arm only to look for harm.
    pub fn is_holdback(&self) -> bool {
        self.holdback
    }
}

/// A duration that keeps its spelling, so that an export shows what its author wrote.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Bake {
    text: String,
    pub(crate) duration: Duration,
}

impl PartialEq for Bake {
    fn eq(&self, other: &Self) -> bool {
        self.duration == other.duration
    }
}

impl TryFrom<String> for Bake {
    type Error = humantime::DurationError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let duration = humantime::parse_duration(&text)?;
        Ok(Self { text, duration })
    }
}

impl From<Bake> for String {
    fn from(bake: Bake) -> Self {
        bake.text
    }
}
