//! Keeps the database from growing without end. It runs beside the checks, which never wait for it.

use std::error::Error;
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::sleep;
use transom_events::Metric;

use crate::activity::RESOLUTIONS;
use crate::rollout::Check;
use crate::store::{Store, StoreError, within};

/// A day longer than an agent keeps a batch to resend.
const BATCH_IDS_KEPT: Duration = Duration::from_hours(8 * 24);
pub(crate) const AGENTS_KEPT: Duration = Duration::from_hours(7 * 24);
const SHORTEST_INTERVAL: Duration = Duration::from_secs(1);
/// The timeout for one pass. The next pass resumes whatever is left.
const LONGEST_PASS: Duration = Duration::from_mins(15);

pub(crate) struct Retention {
    pub(crate) store: Store,
    /// How long a unit's row outlives its stage.
    pub(crate) units_kept: Duration,
}

impl Retention {
    pub(crate) async fn run(self, every: Duration) {
        let mut was_failing = false;
        loop {
            let passed = within(LONGEST_PASS, self.pass(Timestamp::now())).await;
            if let (Err(error), false) = (&passed, was_failing) {
                tracing::warn!(error = error as &dyn Error, "cannot delete old rows; will keep trying");
            }
            was_failing = passed.is_err();
            sleep(every.max(SHORTEST_INTERVAL)).await;
        }
    }

    pub(crate) async fn pass(&self, now: Timestamp) -> Result<(), StoreError> {
        let ago = |age| now.checked_sub(age).unwrap_or(Timestamp::MIN);
        self.store.forget_batches_before(ago(BATCH_IDS_KEPT)).await?;
        self.store.forget_agents_before(ago(AGENTS_KEPT)).await?;
        for resolution in &RESOLUTIONS {
            self.store.forget_activity_before(resolution, ago(resolution.kept)).await?;
        }
        for expired in self.store.expire_stages(now, ago(self.units_kept)).await? {
            if !expired.is_summed {
                let evidence = self.store.evidence(&expired.stage, Metric::ALL).await?;
                self.store.save_check(expired.stage.id, &Check::last(now, evidence)).await?;
            }
            self.store.forget_units(expired.stage.id, now).await?;
        }
        Ok(())
    }
}
