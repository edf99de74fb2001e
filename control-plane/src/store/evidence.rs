//! Reads a stage's evidence. The database does the adding: fetching a million rows costs several times more.

use std::collections::BTreeMap;

use sqlx::{AnyConnection, AssertSqlSafe};
use transom_events::Metric;

use super::{Store, StoreError, pass, ratios, splits};
use crate::judge::PerArm;
use crate::otel::Work;
use crate::rollout::{ArmTotals, Evidence, SplitTotals, StageId};
use crate::wire::{SessionsToRead, SplitBy};

/// Of each kind.
const SESSIONS_TO_READ: i64 = 3;

impl Store {
    /// All of it is as of one moment.
    pub(crate) async fn evidence(&self, stage: StageId, metrics: &[Metric]) -> Result<Evidence, StoreError> {
        let span = Work::sum_stage();
        let evidence = self.sum(stage, metrics).await;
        span.summed(evidence.as_ref().map(|Evidence { arms, .. }| arms.treatment.units + arms.control.units));
        evidence
    }

    async fn sum(&self, stage: StageId, metrics: &[Metric]) -> Result<Evidence, StoreError> {
        let mut transaction = self.engine.read().await?;
        let db = &mut *transaction;
        let (units, metrics) = ratios::evidence(db, stage, metrics).await?;
        let splits = splits::load(db, stage).await?;
        let sessions = SessionsToRead {
            failed: worst_sessions(db, stage, Metric::FailedTurns).await?,
            blind: worst_sessions(db, stage, Metric::BlindWindows).await?,
            repeating: worst_sessions(db, stage, Metric::RepeatedCalls).await?,
        };
        Ok(Evidence { arms: arm_totals(units, &splits), metrics, sessions, splits })
    }
}

/// Every event counts for one model, so a few rows of the split add up to what all the units' rows would.
fn arm_totals(units: PerArm<u64>, splits: &SplitTotals) -> PerArm<ArmTotals> {
    let mut arms = PerArm::<ArmTotals>::default();
    (arms.treatment.units, arms.control.units) = (units.treatment, units.control);
    for model in splits.get(&SplitBy::Model).into_iter().flat_map(BTreeMap::values) {
        arms.treatment.counters += &model.treatment;
        arms.control.counters += &model.control;
    }
    arms
}

/// The treated sessions with the most of what the metric counts.
async fn worst_sessions(db: &mut AnyConnection, stage: StageId, metric: Metric) -> sqlx::Result<Vec<String>> {
    let count = pass::numerator(metric);
    let sql = format!(
        "SELECT session
         FROM session_signs
         WHERE stage_id = $1 AND {count} > 0
         ORDER BY {count} DESC, session
         LIMIT $2"
    );
    sqlx::query_scalar(AssertSqlSafe(sql)).bind(stage.0).bind(SESSIONS_TO_READ).fetch_all(db).await
}
