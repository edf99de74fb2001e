//! Keeps the database from growing without end. It runs beside the checks, which never wait for it.

use std::error::Error;
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::sleep;

use crate::activity::RESOLUTIONS;
use crate::attempt::Attempt;
use crate::rollout::{Check, OpenedStage};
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
        // A session's feedback counts in the last stage that has its row, so all are summed before any row goes.
        let expired = self.store.expire_stages(now, ago(self.units_kept)).await?;
        for expired in expired.iter().filter(|expired| !expired.is_summed) {
            self.save_for_good(&expired.stage, now).await?;
        }
        for expired in &expired {
            self.store.forget_units(expired.stage.id, now).await?;
        }
        self.store.expire_feedback(now).await
    }

    async fn save_for_good(&self, stage: &OpenedStage, now: Timestamp) -> Result<(), StoreError> {
        let (state, _) = self.store.load(None).await?;
        let metrics = Attempt::of_stage(&self.store, &state, stage).await?.definitions.metrics().clone();
        let all = Vec::from_iter(metrics.all());
        let evidence = self.store.evidence(stage, &metrics, &all, &all).await?;
        self.store.save_check(stage.id, &Check::last(now, evidence)).await
    }
}
