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
use crate::definitions::{Definitions, Rule, SessionKey, Unit};
use crate::value::Value;

/// Everything an agent needs to evaluate flags, but for the big lists. The body of `/v1/snapshot`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    revision: u64,
    pub(crate) salt: String,
    #[serde(default)]
    pub(crate) cohorts: BTreeMap<String, Part<CohortPart>>,
    pub(crate) flags: BTreeMap<String, Part<FlagPart>>,
    #[serde(default)]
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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct CohortPart {
    /// Hashed ids, in hexadecimal because many JSON readers round 64-bit numbers.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) users: BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) list: Option<String>,
    #[serde(rename = "match", skip_serializing_if = "Vec::is_empty")]
    pub(crate) conditions: Vec<Part<Condition>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct FlagPart {
    pub(crate) default: Value,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) killed: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) user_override: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) aliases: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) requires: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) rules: Vec<Part<Rule>>,
}

/// A serving rollout at its current stage. Agents are not told what comes next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RolloutPart {
    pub(crate) attempt: u32,
    pub(crate) stage: u32,
    pub(crate) set: BTreeMap<String, Part<Value>>,
    pub(crate) unit: Unit,
    /// A server of release 0.1 sends none, and means the session's id alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) session_key: Option<SessionKey>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) audience: Option<String>,
    pub(crate) percent: Percent,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) cohort: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) earlier_cohorts: Vec<String>,
}
