//! Sends spooled events until the control plane has answered for each.

use std::sync::Arc;
use std::time::Duration;

use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, StatusCode};
use tokio::sync::{Mutex, Notify, watch};
use tokio::time::{sleep, timeout};
use transom_events::{AgentInfo, Receipt};

use super::snapshots::Served;
use super::{ControlPlane, Outage, REQUEST_TIMEOUT, Traffic};
use crate::clock::now_ms;
use crate::error::{Error, ErrorKind, Result};
use crate::store::{SealedBatch, Store};

/// How often to look for events that another process left behind.
const SWEEP: Duration = Duration::from_mins(1);

#[derive(Debug)]
pub(crate) struct Outbox {
    plane: ControlPlane,
    store: Store,
    agent: AgentInfo,
    served: watch::Receiver<Served>,
    /// Keeps a flush from sending what the background task is sending.
    sending: Mutex<()>,
}

impl Outbox {
    pub(crate) fn new(
        plane: ControlPlane,
        store: Store,
        agent: AgentInfo,
        served: watch::Receiver<Served>,
    ) -> Self {
        Self { plane, store, agent, served, sending: Mutex::new(()) }
    }

    /// `filled` says that there are new events.
    pub(crate) async fn run(self: Arc<Self>, filled: Arc<Notify>) {
        let mut outage = Outage::new("keeping events for later");
        loop {
            // Let a turn's events gather into one batch, and keep a fleet from sending in step.
            sleep(Duration::from_millis(fastrand::u64(200..600))).await;
            match self.drain().await {
                Ok(()) => {
                    outage.end();
                    let _ = timeout(SWEEP, filled.notified()).await;
                }
                Err(error) => sleep(outage.continues(&error)).await,
            }
        }
    }

    pub(crate) async fn drain(&self) -> Result<()> {
        let _sending = self.sending.lock().await;
        let url = self.plane.url.to_string();
        // Cancelled turns may still be on their way to the store.
        self.store.settle().await?;
        self.trim(url.clone()).await?;
        loop {
            let mut agent = self.agent.clone();
            agent.revision = Some(self.served.borrow().flags.revision());
            let Some(batch) = self.store.claim_batch(url.clone(), agent).await? else { return Ok(()) };
            let dropped = self.send(&batch).await?;
            self.store.settle_batch(url.clone(), batch.id, dropped).await?;
        }
    }

    async fn trim(&self, url: String) -> Result<()> {
        let (dropped, in_all) = self.store.trim_spool(url, now_ms()).await?;
        if dropped > 0 {
            tracing::warn!(
                "dropped the {dropped} oldest events ({in_all} so far): the spool is full, or they are over 7 days old"
            );
        }
        Ok(())
    }

    /// Returns how many of the batch's events were refused for good.
    async fn send(&self, batch: &SealedBatch) -> Result<i64> {
        let request = self.plane.request(Method::POST, "/v1/events").timeout(REQUEST_TIMEOUT);
        let sent = request.header(CONTENT_TYPE, "application/json").body(batch.body.clone()).send().await;
        let response = sent.map_err(|error| self.plane.unreachable(error))?;
        self.plane.note(Traffic::Events, &response);
        match response.status() {
            StatusCode::OK => {
                // A captive portal says 200 too, so only a receipt counts.
                let receipt: Receipt = response.json().await.map_err(|_| {
                    Error::new(ErrorKind::ControlPlane, format!("{} did not send a receipt", self.plane.url))
                })?;
                if let Some(first) = receipt.rejected.first() {
                    tracing::warn!(
                        "the control plane rejected {} events: {}",
                        receipt.rejected.len(),
                        first.error
                    );
                }
                Ok(receipt.rejected.len() as i64)
            }
            StatusCode::BAD_REQUEST | StatusCode::PAYLOAD_TOO_LARGE => {
                tracing::warn!("dropped {} events: {}", batch.events, self.plane.refused(&response));
                Ok(batch.events)
            }
            _ => Err(self.plane.refused(&response)),
        }
    }
}
