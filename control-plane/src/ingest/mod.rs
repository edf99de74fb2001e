//! Takes a checked batch to disk.
//!
//! A request folds its batch into per-unit sums and queues them. One writer takes all that waits and
//! commits it as a group, so the cost of a sync is shared under load and no timer adds delay when idle.

mod tally;

use std::sync::Arc;

use jiff::Timestamp;
use tokio::sync::{mpsc, oneshot};
use transom_events::{Receipt, ReceivedBatch};

use self::tally::tally;
use crate::checks::Checks;
use crate::prices::Prices;
use crate::refusal::Refusal;
use crate::rollout::MonitoredTime;
use crate::served::Served;
use crate::store::{Arrival, Feedback, FoldedBatch, IngestMemory, Store, with_deadline};
use crate::telemetry::{GroupedEvents, Telemetry};
use crate::token::random_hex;

const QUEUE_BATCHES: usize = 4_096;
/// Bounds how long a group holds the write lock, and so how long a kill can wait for it.
const GROUP_BATCHES: usize = 256;
/// Ingest stops when the disk has less than this free, so that a kill can still be written.
const RESERVED_BYTES: u64 = 256_000_000;

/// The reply channel is dropped unanswered if the database failed.
type Queued = (FoldedBatch, oneshot::Sender<Result<Arrival, Refusal>>);

pub(crate) struct Ingest {
    queue: mpsc::Sender<Queued>,
    telemetry: Arc<Telemetry>,
    prices: Prices,
}

pub(crate) struct Writer {
    queue: mpsc::Receiver<Queued>,
    reserved_bytes: u64,
}

pub(crate) fn channel(telemetry: Arc<Telemetry>) -> (Ingest, Writer) {
    let (sender, receiver) = mpsc::channel(QUEUE_BATCHES);
    let ingest = Ingest { queue: sender, telemetry, prices: Prices::default() };
    (ingest, Writer { queue: receiver, reserved_bytes: RESERVED_BYTES })
}

impl Ingest {
    /// Returns once the batch is durable. Do not cancel it: the batch would still be stored, its resend would
    /// be a duplicate, and Prometheus would count neither.
    pub(crate) async fn accept(
        &self,
        mut batch: ReceivedBatch,
        served: Arc<Served>,
    ) -> Result<Receipt, Refusal> {
        drop_foreign_assignments(&mut batch, &served.deployment);
        let definitions = &served.state.definitions;
        batch.reject(|event| match event.kind.as_feedback() {
            Some(given) => definitions.metrics().taking(&given.metric, given.value.into()).map(drop),
            None => Ok(()),
        });
        let charges = self.prices.charges(&batch.events, definitions, Timestamp::now());
        let stored = self.enqueue(|| tally(&batch, &charges, &served.state))?;
        let mut receipt = batch.receipt(false);
        // This frees the events now, while they are in the CPU's cache. Freeing them later costs several
        // times more.
        let sorted = GroupedEvents::of(batch.events, charges, &served.state.stages);

        receipt.duplicate = stored.await.map_err(|_| Refusal::NotStored)?? == Arrival::Duplicate;
        self.telemetry.count_batch(&receipt, &sorted);
        Ok(receipt)
    }

    /// Returns once the value is durable.
    pub(crate) async fn accept_feedback(&self, feedback: Feedback) -> Result<(), Refusal> {
        let batch_id = random_hex::<16>().map_err(Refusal::internal)?;
        let stored =
            self.enqueue(|| FoldedBatch { batch_id, feedback: vec![feedback], ..FoldedBatch::default() })?;
        stored.await.map_err(|_| Refusal::NotStored)?.map(drop)
    }

    /// Folds a batch only if the queue has room for it.
    fn enqueue(
        &self,
        fold: impl FnOnce() -> FoldedBatch,
    ) -> Result<oneshot::Receiver<Result<Arrival, Refusal>>, Refusal> {
        let (reply, stored) = oneshot::channel();
        let place = self.queue.try_reserve().map_err(|error| match error {
            mpsc::error::TrySendError::Full(()) => Refusal::QueueFull(QUEUE_BATCHES),
            mpsc::error::TrySendError::Closed(()) => Refusal::NotStored,
        })?;
        place.send((fold(), reply));
        Ok(stored)
    }

    pub(crate) fn queued(&self) -> usize {
        QUEUE_BATCHES - self.queue.capacity()
    }
}

/// Another deployment may have a rollout of the same name, and its arms mean nothing here.
fn drop_foreign_assignments(batch: &mut ReceivedBatch, deployment: &str) {
    for event in &mut batch.events {
        if event.deployment.as_deref().is_some_and(|named| named != deployment) {
            event.assignments.clear();
        }
    }
}

impl Writer {
    pub(crate) async fn run(mut self, store: Store, checks: Arc<Checks>) {
        let mut waiting = Vec::new();
        let mut memory = IngestMemory::default();
        let mut was_failing = false;
        while self.queue.recv_many(&mut waiting, GROUP_BATCHES).await > 0 {
            let written = self.write(&store, &mut memory, waiting.drain(..), checks.now()).await;
            match (&written, was_failing) {
                (Err(error), false) => {
                    tracing::error!(error, "cannot store events; agents keep them for now")
                }
                (Ok(()), true) => tracing::info!("storing events again"),
                _ => {}
            }
            was_failing = written.is_err();
        }
    }

    /// Sending a reply fails only during shutdown, when nobody listens.
    async fn write(
        &mut self,
        store: &Store,
        memory: &mut IngestMemory,
        queued: impl Iterator<Item = Queued>,
        watched: MonitoredTime,
    ) -> Result<(), String> {
        let (group, replies): (Vec<_>, Vec<_>) = queued.unzip();
        if store.free_bytes().is_some_and(|free| free < self.reserved_bytes) {
            for reply in replies {
                let _ = reply.send(Err(Refusal::DiskNearlyFull));
            }
            return Err(Refusal::DiskNearlyFull.to_string());
        }
        match with_deadline(store.ingest(group, memory, (Timestamp::now(), watched))).await {
            Ok(arrivals) => {
                for (reply, arrival) in replies.into_iter().zip(arrivals) {
                    let _ = reply.send(Ok(arrival));
                }
                Ok(())
            }
            Err(error) => {
                *memory = IngestMemory::default();
                // Fail the batches that queued up meanwhile too, since each would wait as long for the same
                // failure.
                while self.queue.try_recv().is_ok() {}
                Err(error.to_string())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use futures_util::FutureExt;

    use super::*;
    use crate::state::State;

    #[tokio::test]
    async fn a_full_queue_refuses_at_once() {
        let (ingest, _stalled_writer) = channel(Arc::new(Telemetry::new().unwrap()));
        let served = Arc::new(Served::new(State::seed("salt".into())).unwrap());
        let batch = ReceivedBatch::parse(br#"{"batch_id": "b", "events": []}"#).unwrap();
        let offer = || pin!(ingest.accept(batch.clone(), served.clone())).now_or_never();

        for _ in 0..QUEUE_BATCHES {
            assert!(offer().is_none());
        }
        assert!(matches!(offer(), Some(Err(Refusal::QueueFull(4_096)))));
    }

    #[tokio::test]
    async fn a_nearly_full_disk_stops_events_and_leaves_the_rest_for_changes() {
        let folder = tempfile::TempDir::new().unwrap();
        let store = Store::open(folder.path().join("db").to_str().unwrap()).await.unwrap();
        let (ingest, mut writer) = channel(Arc::new(Telemetry::new().unwrap()));
        writer.reserved_bytes = store.free_bytes().unwrap().saturating_mul(100);
        tokio::spawn(writer.run(store.clone(), Arc::new(Checks::new())));
        let state = State::seed("salt".into());
        let batch = ReceivedBatch::parse(br#"{"batch_id": "b", "events": []}"#).unwrap();

        let refused = ingest.accept(batch, Arc::new(Served::new(state.clone()).unwrap())).await;

        assert!(matches!(refused, Err(Refusal::DiskNearlyFull)));
        store.seed(&state, Timestamp::now()).await.unwrap();
    }
}
