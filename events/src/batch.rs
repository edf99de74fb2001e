//! The body and the reply of `POST /v1/events`.

use std::ops::Not;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// The most events in a batch.
pub const MAX_BATCH_EVENTS: usize = 1_000;
/// The largest batch, after gunzip.
pub const MAX_BATCH_BYTES: usize = 4 << 20;
/// The longest id or name in a batch.
pub const MAX_ID_BYTES: usize = 128;

/// Events from one agent: at most 4 MiB after gunzip. Unknown fields are ignored.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Batch<'a> {
    /// A batch is counted once, however often this id arrives from any agent.
    #[cfg_attr(feature = "openapi", schema(min_length = 1, max_length = 128))]
    pub batch_id: String,
    /// The sender.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<AgentInfo>,
    /// An event that does not fit the schema is rejected alone.
    // They stay JSON text, so that a resent batch is the same bytes.
    #[serde(borrow)]
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<crate::Event>, max_items = 1000))]
    pub events: Vec<&'a RawValue>,
}

impl<'a> Batch<'a> {
    /// A batch of serialised events.
    pub fn new(batch_id: impl Into<String>, agent: Option<AgentInfo>, events: Vec<&'a RawValue>) -> Self {
        Self { batch_id: batch_id.into(), agent, events }
    }
}

/// The program that sent a batch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = Agent))]
#[serde(default)]
#[non_exhaustive]
pub struct AgentInfo {
    /// Tells one installation from another.
    #[cfg_attr(feature = "openapi", schema(max_length = 128))]
    pub id: String,
    /// The host program's version.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(max_length = 128))]
    pub version: Option<String>,
    /// The revision of the flags that it follows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<u64>,
    /// Its sessions are replayed transcripts, which cannot show that a change is safe.
    #[serde(skip_serializing_if = "Not::not")]
    pub replayed: bool,
}

/// The reply to a stored batch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Receipt {
    /// How many events passed the checks.
    pub accepted: usize,
    /// The events that failed the checks.
    pub rejected: Vec<Rejection>,
    /// The batch had been stored before, so nothing was counted now.
    pub duplicate: bool,
}

/// One event that was left out of its batch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Rejection {
    /// Its position in `events`, from 0.
    pub index: usize,
    /// What is wrong with it.
    pub error: String,
}
