use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use transom_events::Assignment;
use transom_flags::FlagValue;
use utoipa::ToSchema;

/// The reply to `GET /v1/flags` (viewer).
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct FlagList {
    /// The revision now served.
    pub revision: u64,
    /// Every flag, the shipped ones included.
    pub flags: Vec<Flag>,
}

/// One flag of a [`FlagList`].
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Flag {
    /// The key as it was defined.
    pub key: String,
    /// What the flag is for; may be empty.
    pub description: String,
    /// The value when nothing else decides.
    #[schema(value_type = FlagValue)]
    pub default: Value,
    /// Whether a user's config may set it.
    pub user_override: bool,
    /// The value while it is killed or a prerequisite is unmet.
    pub off: Value,
    /// The keys of its direct prerequisites.
    pub requires: Vec<String>,
    /// Its rules, of which the first that applies wins.
    pub rules: Vec<FlagRule>,
    /// Whether its kill switch is thrown.
    pub killed: bool,
    /// The running, paused or completed rollout that sets it.
    pub rollout: Option<String>,
    /// What that rollout gives, and to whom.
    pub rollout_rule: Option<FlagRule>,
    /// Send it as `expect_pin`, and a revival is refused if it would now do something else.
    pub pin: String,
    /// Whom a kill or a revival would affect, as in [`Switched`].
    pub affects: Vec<String>,
    /// Set when that is nobody, or only users who set the flag in their own config.
    pub warning: Option<String>,
}

/// A value, and who gets it.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct FlagRule {
    /// In words, such as `5% of users whose seats is at least 3`.
    pub who: String,
    /// The value.
    pub value: Value,
}

/// The reply to `POST /v1/flags/{key}/kill` and `/revive` (operator).
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Switched {
    /// The key as it was defined.
    pub key: String,
    /// Whether the flag is killed now.
    pub killed: bool,
    /// False if it was so already.
    pub changed: bool,
    /// What happened, in words.
    pub outcome: String,
    /// The revision now served.
    pub revision: u64,
    /// Whose value changes, as a phrase for each group, such as `everyone who has its default`.
    pub affects: Vec<String>,
    /// Set when that is nobody, or only users who set the flag in their own config.
    pub warning: Option<String>,
}

/// `POST /v1/flags/{key}/explain` (viewer): evaluates a flag as an agent would. The reply is
/// [`Explanation`].
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Explain {
    /// The user's id.
    pub(crate) user: String,
    /// The session's id, for rollouts whose unit is the session.
    pub(crate) session: Option<String>,
    /// What conditions test: strings, numbers or booleans.
    #[serde(default)]
    #[schema(value_type = BTreeMap<String, FlagValue>)]
    pub(crate) attributes: BTreeMap<String, Value>,
    /// The values that the user's config asks for, by flag key.
    #[serde(default)]
    #[schema(value_type = BTreeMap<String, FlagValue>)]
    pub(crate) overrides: BTreeMap<String, Value>,
}

/// The reply to `POST /v1/flags/{key}/explain`.
#[derive(Serialize, ToSchema)]
pub(crate) struct Explanation {
    /// The key as it was defined.
    pub(crate) key: String,
    /// The value that this user gets.
    #[schema(value_type = FlagValue)]
    pub(crate) value: Value,
    /// `killed`, `prerequisite`, `user_override`, `rule`, `rollout` or `default`.
    pub(crate) reason: String,
    /// The reason in words.
    pub(crate) why: String,
    /// The user's place in each live rollout.
    pub(crate) assignments: Vec<Assignment>,
    /// The overrides that had no effect.
    pub(crate) refused_overrides: Vec<RefusedOverride>,
    /// The revision that was evaluated.
    pub(crate) revision: u64,
}

/// An override that had no effect.
#[derive(Serialize, ToSchema)]
pub(crate) struct RefusedOverride {
    /// The key as it was defined, or as the user wrote it if there is no such flag.
    pub(crate) key: String,
    /// Why it was refused.
    pub(crate) why: String,
}
