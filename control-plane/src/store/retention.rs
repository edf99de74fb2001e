//! Deletes what is past its time. Any number of replicas can do so at once.

use jiff::Timestamp;
use sqlx::{AssertSqlSafe, Row};

use super::{Store, StoreError};
use crate::activity::Resolution;
use crate::rollout::StageId;

/// A deletion gives up the write lock after this many rows, so that it never holds up a kill.
const ROWS_PER_TRANSACTION: u64 = 5_000;

/// A stage whose units' rows have been kept long enough.
pub(crate) struct Expired {
    pub(crate) stage: StageId,
    /// Whether its totals are saved for good.
    pub(crate) is_summed: bool,
}

impl Store {
    pub(crate) async fn forget_batches_before(&self, cutoff: Timestamp) -> Result<(), StoreError> {
        self.delete("batches", "id", "received_at < $1", cutoff.as_millisecond()).await
    }

    pub(crate) async fn forget_agents_before(&self, cutoff: Timestamp) -> Result<(), StoreError> {
        self.delete("agents", "id", "seen_at < $1", cutoff.as_millisecond()).await
    }

    pub(crate) async fn forget_activity_before(
        &self,
        resolution: &Resolution,
        cutoff: Timestamp,
    ) -> Result<(), StoreError> {
        let condition = format!("resolution = '{}' AND starts_at < $1", resolution.name);
        let key = "resolution, starts_at, strategy, model, version";
        self.delete("activity", key, &condition, cutoff.as_millisecond()).await
    }

    pub(crate) async fn forget_units(&self, stage: StageId) -> Result<(), StoreError> {
        self.delete("unit_counters", "stage_id, arm, unit", "stage_id = $1", stage.0).await?;
        self.delete("session_signs", "stage_id, session", "stage_id = $1", stage.0).await
    }

    /// Notes the time on each stage that has ended since the last call, and returns those that ended
    /// before `cutoff` and have rows left. A stage ends when it is no longer judged.
    pub(crate) async fn expire_stages(
        &self,
        now: Timestamp,
        cutoff: Timestamp,
    ) -> Result<Vec<Expired>, StoreError> {
        let note_ends = sqlx::query(
            "UPDATE stages SET ended_at = $1
             WHERE ended_at IS NULL AND NOT EXISTS (
                 SELECT 1 FROM rollouts
                 WHERE name = stages.rollout AND attempt = stages.attempt AND stage = stages.stage
                   AND state IN ('running', 'paused'))",
        );
        let find_expired = sqlx::query(
            "SELECT id, COALESCE(is_final, 0) AS is_final
             FROM stages LEFT JOIN checks ON checks.stage_id = id
             WHERE ended_at < $1 AND (
                 EXISTS (SELECT 1 FROM unit_counters WHERE unit_counters.stage_id = id)
                 OR EXISTS (SELECT 1 FROM session_signs WHERE session_signs.stage_id = id))",
        );
        let mut transaction = self.engine.write().await?;
        note_ends.bind(now.as_millisecond()).execute(&mut *transaction).await?;
        let rows = find_expired.bind(cutoff.as_millisecond()).fetch_all(&mut *transaction).await?;
        transaction.commit().await?;

        let mut expired = Vec::new();
        for row in &rows {
            let is_summed = row.try_get::<i64, _>("is_final")? != 0;
            expired.push(Expired { stage: StageId(row.try_get("id")?), is_summed });
        }
        Ok(expired)
    }

    async fn delete(&self, table: &str, key: &str, condition: &str, bound: i64) -> Result<(), StoreError> {
        let sql = format!(
            "DELETE FROM {table} WHERE ({key}) IN (
                 SELECT {key} FROM {table} WHERE {condition} LIMIT {ROWS_PER_TRANSACTION} {})",
            self.engine.unless_locked()
        );
        loop {
            let mut transaction = self.engine.write().await?;
            let query = sqlx::query(AssertSqlSafe(sql.as_str())).bind(bound);
            let deleted = query.execute(&mut *transaction).await?;
            transaction.commit().await?;
            if deleted.rows_affected() < ROWS_PER_TRANSACTION {
                return Ok(());
            }
        }
    }
}
