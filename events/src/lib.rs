//! What Transom agents report, and the metrics defined over it. No IO, no clock.
//!
//! An agent sends [`Event`]s in a [`Batch`]. The control plane reads it as a [`ReceivedBatch`], folds the
//! events into [`Counters`], and answers with a [`Receipt`]. A [`Metric`] is a ratio of counters. Events hold
//! numbers and labels, never conversation text.
//!
//! Hosts should depend on `transom-sdk`, which re-exports [`Turn`], [`Strategy`], [`Trigger`] and
//! [`CompactionOutcome`]. The rest of this crate's Rust API is internal: any release may change it.

mod batch;
mod counters;
mod event;
mod labels;
mod metric;
mod price;
#[cfg(feature = "prices")]
mod price_table;
mod received;

pub use batch::{AgentInfo, Batch, MAX_BATCH_BYTES, MAX_BATCH_EVENTS, MAX_ID_BYTES, Receipt, Rejection};
pub use counters::{Counter, Counters};
pub use event::{
    Assignment, Compaction, Event, EventKind, MetricValue, Reading, Recall, Retrieval, TaskOutcome, Turn,
    WindowSwitch,
};
pub use labels::{Arm, CompactionOutcome, Exclusion, Strategy, Trigger};
pub use metric::{Better, Metric, Per, Scale, Scores};
pub use price::{Charge, Rates, with_commas, written_dollars};
#[cfg(feature = "prices")]
pub use price_table::PRICE_TABLE_DATE;
pub use received::{BatchError, ReceivedBatch};
