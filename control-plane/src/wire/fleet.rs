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
    /// How many of them had missed no change to the flags at their last report.
    pub up_to_date: u64,
    /// How many versions they have.
    pub versions: u64,
    /// The largest first. Of more than 200, the 100 most outdated and the 100 largest of the rest.
    pub groups: Vec<FleetGroup>,
    /// Says what `groups` leaves out, if anything.
    pub unlisted: Option<String>,
}

/// The agents whose last reports named the same version and revision.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct FleetGroup {
    /// The host program's version, if they gave one.
    pub version: Option<String>,
    /// The revision that they followed, if they gave one; 0 for the built-in flags.
    pub revision: Option<u64>,
    /// How many later revisions changed what agents get. A new token or a pause does not.
    pub behind: Option<u64>,
    /// Their revision and how far behind it is, in words.
    pub standing: String,
    /// How many they are.
    pub agents: u64,
    /// When one of them last reported, in RFC 3339. It can be a minute behind.
    pub last_seen_at: String,
}
