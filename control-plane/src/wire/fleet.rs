use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

/// The query of `GET /v1/fleet` (viewer). The reply is [`Fleet`].
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct FleetQuery {
    /// How far to look back, in seconds: an hour by default, at least a minute and at most 7 days.
    #[param(minimum = 60, maximum = 604_800)]
    pub within_s: Option<u64>,
}

/// The agents that have reported events lately.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Fleet {
    /// The revision now served.
    pub revision: u64,
    /// How far this looks back, in seconds.
    pub within_s: u64,
    /// How many agents there are.
    pub agents: u64,
    /// The largest first, and at most 200.
    pub groups: Vec<FleetGroup>,
}

/// The agents whose last reports named the same version and revision.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct FleetGroup {
    /// The host program's version, if they gave one.
    pub version: Option<String>,
    /// The revision that they followed, if they gave one; 0 for the built-in flags.
    pub revision: Option<u64>,
    /// How many they are.
    pub agents: u64,
    /// When one of them last reported, in RFC 3339. It can be a minute behind.
    pub last_seen_at: String,
}
