//! What agents are sent: the definitions and the server's state, with no listed id in the clear.
//!
//! Old agents read what newer servers write. Unknown fields are ignored, and a part that cannot be
//! read is carried along without effect.

mod builder;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Not;

use serde::{Deserialize, Serialize};

pub use self::builder::SnapshotBuilder;
use crate::bucket::Percent;
use crate::condition::Condition;
use crate::definitions::{Definitions, OwnMetric, Rule, SessionKey, Unit};
use crate::value::Value;

/// Everything an agent needs to evaluate flags, but for the big lists. The body of `/v1/snapshot`.
/// Readers ignore fields that they do not know.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Snapshot {
    /// A restored database may count backwards, so compare ETags instead.
    revision: u64,
    /// What ids are hashed with; fixed for the deployment.
    pub(crate) salt: String,
    #[serde(default)]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, CohortPart>, required = true))]
    pub(crate) cohorts: BTreeMap<String, Part<CohortPart>>,
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, FlagPart>))]
    pub(crate) flags: BTreeMap<String, Part<FlagPart>>,
    /// The metrics of the deployment's own, so that an agent can check a value before it reports it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, OwnMetric>))]
    pub(crate) metrics: BTreeMap<String, Part<OwnMetric>>,
    /// Those that serve, each at its current stage.
    #[serde(default)]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, RolloutPart>, required = true))]
    pub(crate) rollouts: BTreeMap<String, Part<RolloutPart>>,
}

impl Snapshot {
    /// The shipped flags at revision 0, with no rollout serving.
    pub fn shipped() -> Self {
        let (snapshot, _no_lists) = Definitions::shipped().snapshot().build();
        snapshot
    }

    /// The control plane's revision. A restored database may count backwards.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The hash of each [`IdList`](crate::IdList) that it refers to, once.
    pub fn list_hashes(&self) -> impl Iterator<Item = &str> {
        let cohorts = self.cohorts.values().filter_map(Part::known);
        let hashes: BTreeSet<&str> = cohorts.filter_map(|cohort| cohort.list.as_deref()).collect();
        hashes.into_iter()
    }
}

/// A piece of a snapshot that this release may not understand.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Part<T> {
    Known(T),
    Unknown(serde_json::Value),
}

impl<T> Part<T> {
    pub(crate) fn known(&self) -> Option<&T> {
        match self {
            Self::Known(part) => Some(part),
            Self::Unknown(_) => None,
        }
    }
}

/// A member is listed, or meets every condition.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = SnapshotCohort))]
#[serde(default)]
pub(crate) struct CohortPart {
    /// Hashed ids, in hexadecimal because many JSON readers round 64-bit numbers.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) users: BTreeSet<String>,
    /// For over 1,000 ids, the hash to ask `/v1/lists/{hash}` for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) list: Option<String>,
    #[serde(rename = "match", skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<crate::openapi::Condition>))]
    pub(crate) conditions: Vec<Part<Condition>>,
}

/// A flag. What is left out is false or empty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = SnapshotFlag))]
pub(crate) struct FlagPart {
    #[cfg_attr(feature = "openapi", schema(value_type = crate::FlagValue))]
    pub(crate) default: Value,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) killed: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) user_override: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) aliases: Vec<String>,
    /// The flags that must be on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) requires: Vec<String>,
    /// The first that applies wins.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<Rule>))]
    pub(crate) rules: Vec<Part<Rule>>,
}

/// A serving rollout at its current stage. Agents are not told what comes next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = SnapshotRollout))]
pub(crate) struct RolloutPart {
    pub(crate) attempt: u32,
    pub(crate) stage: u32,
    /// The values of treated units.
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, crate::FlagValue>))]
    pub(crate) set: BTreeMap<String, Part<Value>>,
    /// What is bucketed: `user` or `session`.
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub(crate) unit: Unit,
    /// By session, what is hashed: `user_and_session`, joined by a NUL, or `session`. A server of release
    /// 0.1 sends none, and means `session`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>))]
    pub(crate) session_key: Option<SessionKey>,
    /// The cohort that it is narrowed to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) audience: Option<String>,
    #[cfg_attr(feature = "openapi", schema(value_type = f64, minimum = 0, maximum = 100))]
    pub(crate) percent: Percent,
    /// The current stage's cohort.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) cohort: Option<String>,
    /// The cohorts of earlier stages, which keep the values.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) earlier_cohorts: Vec<String>,
}
