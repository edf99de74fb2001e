//! Deletes expired rows. Any number of replicas can do so at once.

use std::time::Duration;

use jiff::Timestamp;
use sqlx::{AssertSqlSafe, Row};

use super::columns::milliseconds;
use super::engine::sql;
use super::{Store, StoreError, rollouts};
use crate::activity::Resolution;
use crate::rollout::{OpenedStage, StageId, Stages};

/// A deletion gives up the write lock after this many rows, so that it never holds up a kill.
const ROWS_PER_TRANSACTION: u64 = 5_000;
/// How often an expired stage is purged again. A completed rollout keeps getting rows, which its alarm needs
/// for a while.
const PURGED_EVERY: Duration = Duration::from_hours(24);

/// A stage whose units' rows have been kept long enough.
pub(crate) struct Expired {
    pub(crate) stage: OpenedStage,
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
        let key = "resolution, starts_at, strategy, model, version, agent";
        self.delete("activity", key, &condition, cutoff.as_millisecond()).await
    }

    pub(crate) async fn forget_units(&self, stage: StageId, now: Timestamp) -> Result<(), StoreError> {
        for table in ["session_counters", "user_counters", "attempt_users"] {
            self.delete(table, "stage_id, key", "stage_id = $1", stage.0).await?;
        }
        self.delete("recent_sessions", "id", "stage_id = $1", stage.0).await?;
        let note = sql::query("UPDATE stages SET purged_at = $1 WHERE id = $2");
        let mut transaction = self.engine.write().await?;
        note.bind(now.as_millisecond()).bind(stage.0).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// Notes the time on each stage that has ended since the last call, and returns those that ended
    /// before `cutoff` and have rows left. A stage ends when its attempt is no longer judged.
    pub(crate) async fn expire_stages(
        &self,
        now: Timestamp,
        cutoff: Timestamp,
    ) -> Result<Vec<Expired>, StoreError> {
        let is_judged = "EXISTS (
            SELECT 1 FROM rollouts
            WHERE name = stages.rollout AND attempt = stages.attempt AND state IN ('running', 'paused'))";
        let note_ends = format!("UPDATE stages SET ended_at = $1 WHERE ended_at IS NULL AND NOT {is_judged}");
        // A completed attempt is judged again once it is promoted to a further stage.
        let note_revivals =
            format!("UPDATE stages SET ended_at = NULL WHERE ended_at IS NOT NULL AND {is_judged}");
        let find_expired = sql::query(
            "SELECT id, COALESCE(is_final, 0) AS is_final
             FROM stages LEFT JOIN checks ON checks.stage_id = id
             WHERE ended_at < $1 AND COALESCE(purged_at <= $2, TRUE) AND (
                 EXISTS (SELECT 1 FROM session_counters WHERE stage_id = id)
                 OR EXISTS (SELECT 1 FROM user_counters WHERE stage_id = id)
                 OR EXISTS (SELECT 1 FROM attempt_users WHERE stage_id = id))",
        );
        let mut transaction = self.engine.write().await?;
        let db = &mut *transaction;
        sql::query(AssertSqlSafe(note_ends)).bind(now.as_millisecond()).execute(&mut *db).await?;
        sql::query(AssertSqlSafe(note_revivals)).execute(&mut *db).await?;
        let purged_by = now.as_millisecond() - milliseconds(PURGED_EVERY);
        let rows = find_expired.bind(cutoff.as_millisecond()).bind(purged_by).fetch_all(&mut *db).await?;
        let stages = if rows.is_empty() { Stages::default() } else { rollouts::load_stages(db).await? };
        transaction.commit().await?;

        let mut expired = Vec::new();
        for row in &rows {
            let is_summed = row.try_get::<i64, _>("is_final")? != 0;
            let stage = stages.by_id(StageId(row.try_get("id")?));
            expired.extend(stage.map(|(_, &stage)| Expired { stage, is_summed }));
        }
        Ok(expired)
    }

    async fn delete(&self, table: &str, key: &str, condition: &str, bound: i64) -> Result<(), StoreError> {
        let sql = format!(
            "DELETE FROM {table} WHERE ({key}) IN (
                 SELECT {key} FROM {table} WHERE {condition} LIMIT {ROWS_PER_TRANSACTION} {})",
            self.engine.skip_locked()
        );
        loop {
            let mut transaction = self.engine.write().await?;
            let query = sql::query(AssertSqlSafe(sql.as_str())).bind(bound);
            let deleted = query.execute(&mut *transaction).await?;
            transaction.commit().await?;
            if deleted.rows_affected() < ROWS_PER_TRANSACTION {
                return Ok(());
            }
        }
    }
}
