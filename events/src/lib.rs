//! What Transom agents report, and the metrics defined over it. No IO, no clock.
//!
//! Hosts meet only the four types here, which `transom-sdk` re-exports: depend on that.
//!
//! Items hidden from these docs serve Transom's other crates. They are no promise: any release may change them.

// An agent sends `Event`s in a `Batch`. The control plane reads it as a `ReceivedBatch`, folds the events
// into `Counters`, and answers with a `Receipt`. A `Metric` is a ratio of counters. Events hold numbers
// and labels, never conversation text.

mod batch;
mod counters;
mod event;
mod labels;
mod metric;
mod received;

pub use event::Turn;
pub use labels::{CompactionOutcome, Strategy, Trigger};

#[doc(hidden)]
pub use self::{
    batch::{AgentInfo, Batch, MAX_BATCH_BYTES, MAX_BATCH_EVENTS, MAX_ID_BYTES, Receipt, Rejection},
    counters::{Counter, Counters},
    event::{Assignment, Compaction, Event, EventKind, Retrieval, TaskOutcome, WindowSwitch},
    labels::{Arm, Exclusion},
    metric::{CostWeights, Metric},
    received::{BatchError, ReceivedBatch},
};
