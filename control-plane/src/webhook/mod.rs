//! Sends notices to the webhook, by following the audit log.
//!
//! Nothing that makes a change waits for this. Notices go out in order and at least once: the cursor is
//! stored after each, so a crash in between repeats one. One replica sends at a time.

mod notice;
mod plain_text;
mod receiver;

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tokio::sync::watch;

use self::notice::Notice;
pub(crate) use self::receiver::{Receiver, ReceiverError};
use crate::lease::Lease;
use crate::refusal::Refusal;
use crate::store::{Store, StoreError, with_deadline};
use crate::telemetry::Telemetry;
use crate::wire::AuditEntry;

const PAGE: u32 = 100;
/// The pause after a failed read, and between tries for the lease while another replica is sending.
const TRY_AGAIN_AFTER: Duration = Duration::from_secs(2);
/// Bounds the backlog after a long outage, or a long time without a webhook.
const STALE_AFTER: SignedDuration = SignedDuration::from_hours(24);

pub(crate) struct Webhook {
    receiver: Receiver,
    public_url: String,
    store: Store,
    lease: Lease,
    telemetry: Arc<Telemetry>,
}

impl Webhook {
    /// Resumes from the stored cursor. On first use it skips all earlier entries.
    pub(crate) async fn open(
        receiver: Receiver,
        public_url: String,
        store: Store,
        telemetry: Arc<Telemetry>,
    ) -> Result<Self, Refusal> {
        with_deadline(store.open_webhook_cursor()).await?;
        Ok(Self { receiver, public_url, lease: Lease::new(store.clone(), "webhook")?, store, telemetry })
    }

    /// Sends notices for ever. `revisions` only wakes it: the entries are read from the store.
    pub(crate) async fn run<T>(self, mut revisions: watch::Receiver<T>) {
        loop {
            match self.lease.hold(self.catch_up()).await {
                Ok(Some(())) => match revisions.changed().await {
                    Ok(()) => continue,
                    Err(_) => return,
                },
                Ok(None) => {}
                Err(error) => {
                    tracing::warn!(error = &error as &dyn Error, "the webhook cannot keep its place")
                }
            }
            tokio::time::sleep(TRY_AGAIN_AFTER).await;
        }
    }

    async fn catch_up(&self) -> Result<(), StoreError> {
        loop {
            let cursor = with_deadline(self.store.open_webhook_cursor()).await?;
            let entries = with_deadline(self.store.entries_after(cursor, PAGE)).await?;
            let Some(last) = entries.last() else {
                return Ok(());
            };
            for entry in &entries {
                if let Some(notice) = Notice::of(entry, &self.public_url) {
                    self.telemetry.count_notice(self.tell(&notice, entry).await);
                    with_deadline(self.store.advance_webhook_cursor(entry.revision)).await?;
                }
            }
            with_deadline(self.store.advance_webhook_cursor(last.revision)).await?;
        }
    }

    /// Returns whether it was delivered.
    async fn tell(&self, notice: &Notice<'_>, entry: &AuditEntry) -> bool {
        let revision = entry.revision;
        if is_stale(entry, Timestamp::now()) {
            tracing::warn!(revision, "the webhook skips a notice that is over a day old");
            return false;
        }
        let delivery = self.receiver.deliver(notice, revision).await;
        if let Err(failure) = &delivery {
            tracing::error!(revision, %failure, "the webhook gives up on a notice");
        }
        delivery.is_ok()
    }
}

fn is_stale(entry: &AuditEntry, now: Timestamp) -> bool {
    entry.at.parse().is_ok_and(|made| now.duration_since(made) > STALE_AFTER)
}
