//! Reads what a report needs. `compose` then writes it.

mod compose;
mod prose;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::Mutex;
use tokio::time::Instant;
use transom_flags::{Metrics, Stage};

use crate::attempt::Attempt;
use crate::judge::Look;
use crate::refusal::Refusal;
use crate::rollout::{Check, OpenedStage, StageId};
use crate::store::{Store, with_deadline, within};
use crate::wire::Report;

/// The `transom` command waits a minute for its answer.
const LONGEST_READING: Duration = Duration::from_secs(50);
/// A stage that takes longer than this to sum is summed again only after ten times as long.
const QUICK_SUM: Duration = Duration::from_millis(200);
const REST_PER_SUM: u32 = 10;

/// A check measures only what a plan judges, so a report sums each stage itself.
#[derive(Default)]
pub(crate) struct Reporter {
    /// The slow sums. Its lock also keeps several readers from summing at once.
    recent: Mutex<HashMap<StageId, (Instant, Arc<Check>)>>,
}

impl Reporter {
    pub(crate) async fn report(&self, store: &Store, attempt: &Attempt) -> Result<Report, Refusal> {
        let plan = attempt.definitions.rollout(&attempt.name).map(|(_, plan)| plan);
        let plan = plan.ok_or_else(|| Refusal::internal("an attempt's definitions lack its plan"))?;
        let (metrics, now) = (attempt.definitions.metrics(), Timestamp::now());
        let mut looks = Vec::<Look>::new();
        for stage in &attempt.stages {
            let check = match plan.stage(stage.number).is_some_and(Stage::is_compared) {
                true => within(LONGEST_READING, self.sum(store, stage, metrics)).await?,
                false => Arc::new(Check::last(now, with_deadline(store.totals(stage)).await?)),
            };
            let closed_at = attempt.closed_at(stage).unwrap_or(check.at);
            let served =
                attempt.opened_at(stage).map(|opened_at| closed_at.duration_since(opened_at).unsigned_abs());
            looks.push(check.evidence.look(metrics, stage.number, served.unwrap_or_default()));
        }
        Ok(compose::report(attempt, plan, &looks, now))
    }

    async fn sum(
        &self,
        store: &Store,
        stage: &OpenedStage,
        metrics: &Metrics,
    ) -> Result<Arc<Check>, Refusal> {
        let mut recent = self.recent.lock().await;
        recent.retain(|_, (fresh_until, _)| Instant::now() < *fresh_until);
        if let Some((_, check)) = recent.get(&stage.id) {
            return Ok(check.clone());
        }
        let (began, at) = (Instant::now(), Timestamp::now());
        let evidence = store.evidence(stage, metrics, &Vec::from_iter(metrics.all()), &[]).await?;
        // This is asked second, since the rows could go between the two.
        let for_good = store.check(stage.id).await?.filter(|check| check.is_final);
        let check = Arc::new(for_good.unwrap_or_else(|| Check::last(at, evidence)));
        if began.elapsed() > QUICK_SUM {
            recent.insert(stage.id, (Instant::now() + began.elapsed() * REST_PER_SUM, check.clone()));
        }
        Ok(check)
    }
}
