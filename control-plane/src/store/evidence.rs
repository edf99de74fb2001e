//! Reads a stage's evidence. The database does the adding: fetching a million rows costs several times more.

use std::collections::BTreeMap;

use sqlx::{AnyConnection, AssertSqlSafe, Row};
use transom_events::{Counter, Metric};

use super::columns::{arm_of, number};
use super::{Store, StoreError, ratios, splits};
use crate::judge::PerArm;
use crate::otel::Work;
use crate::rollout::{ArmTotals, Evidence, StageId};
use crate::wire::SessionsToRead;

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
        let arms = arm_totals(db, stage).await?;
        let mut by_metric = BTreeMap::new();
        for &metric in metrics {
            by_metric.insert(metric, ratios::evidence(db, stage, metric).await?);
        }
        let sessions = SessionsToRead {
            failed: worst_sessions(db, stage, Metric::FailedTurns).await?,
            blind: worst_sessions(db, stage, Metric::BlindWindows).await?,
            repeating: worst_sessions(db, stage, Metric::RepeatedCalls).await?,
        };
        Ok(Evidence { arms, metrics: by_metric, sessions, splits: splits::load(db, stage).await? })
    }
}

async fn arm_totals(db: &mut AnyConnection, stage: StageId) -> sqlx::Result<PerArm<ArmTotals>> {
    // Doubles, because a sum of integers can overflow and fail the query.
    let total = |counter| format!("SUM(CAST({counter} AS DOUBLE PRECISION)) AS {counter}");
    let totals: Vec<_> = Counter::ALL.iter().map(total).collect();
    let sql = format!(
        "SELECT arm, COUNT(*) AS units, {}
         FROM unit_counters
         WHERE stage_id = $1
         GROUP BY arm",
        totals.join(", ")
    );
    let mut arms = PerArm::<ArmTotals>::default();
    for row in &sqlx::query(AssertSqlSafe(sql)).bind(stage.0).fetch_all(db).await? {
        let Some(arm) = arm_of(row, &mut arms)? else {
            continue;
        };
        arm.units = number(row, "units")?;
        for &counter in Counter::ALL {
            arm.counters[counter] = row.try_get::<f64, _>(counter.as_str())? as u64;
        }
    }
    Ok(arms)
}

/// The treated sessions with the most of what the metric counts.
async fn worst_sessions(db: &mut AnyConnection, stage: StageId, metric: Metric) -> sqlx::Result<Vec<String>> {
    let count = ratios::numerator(metric);
    let sql = format!(
        "SELECT session
         FROM session_signs
         WHERE stage_id = $1 AND {count} > 0
         ORDER BY {count} DESC, session
         LIMIT $2"
    );
    sqlx::query_scalar(AssertSqlSafe(sql)).bind(stage.0).bind(SESSIONS_TO_READ).fetch_all(db).await
}
