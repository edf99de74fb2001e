//! Lets one replica at a time do a job.
//!
//! A lease saves work, and guarantees nothing: a replica that stalls can overlap with its successor.
//! So each job is safe to do twice.

use std::time::Duration;

use tokio::time::sleep;

use crate::refusal::Refusal;
use crate::store::{Store, StoreError, with_deadline};
use crate::token::random_hex;

/// How long a lease lasts unrenewed, and so how long a job waits when its replica dies.
const TERM: Duration = Duration::from_secs(4);
const RENEW_EVERY: Duration = Duration::from_secs(1);

pub(crate) struct Lease {
    store: Store,
    job: &'static str,
    holder: String,
}

impl Lease {
    pub(crate) fn new(store: Store, job: &'static str) -> Result<Self, Refusal> {
        Ok(Self { store, job, holder: random_hex::<8>().map_err(Refusal::internal)? })
    }

    /// `None` if another replica has the job, or takes it over before `work` is done.
    pub(crate) async fn hold<T, E: From<StoreError>>(
        &self,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<Option<T>, E> {
        if !self.take().await? {
            return Ok(None);
        }
        let done = tokio::select! {
            done = work => done,
            () = self.renew_until_lost() => return Ok(None),
        };
        // If the release fails, the lease simply expires.
        let _ = with_deadline(self.store.release_lease(self.job, &self.holder)).await;
        done.map(Some)
    }

    async fn renew_until_lost(&self) {
        loop {
            sleep(RENEW_EVERY).await;
            if let Ok(false) = self.take().await {
                return;
            }
        }
    }

    async fn take(&self) -> Result<bool, StoreError> {
        with_deadline(self.store.take_lease(self.job, &self.holder, TERM)).await
    }
}
