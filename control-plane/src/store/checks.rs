//! What checks have found, and when the next is due. Every replica serves status from here.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use sqlx::Row;

use super::columns::{duration, milliseconds, number, time};
use super::engine::sql::{self, Connection};
use super::{SessionReport, Store, StoreError};
use crate::rollout::{Check, MonitoredTime, Schedule, StageId};

impl Store {
    /// The newest check of each rollout's newest stage.
    pub(crate) async fn checks(&self) -> Result<HashMap<StageId, Arc<Check>>, StoreError> {
        let query = sql::query(
            "SELECT stage_id, json
             FROM checks
             WHERE stage_id IN (SELECT MAX(id) FROM stages GROUP BY rollout)",
        );
        let mut transaction = self.engine.read().await?;
        let mut checks = HashMap::new();
        for row in &query.fetch_all(&mut *transaction).await? {
            // Skip a check that a newer release wrote and this one cannot read, so that flags are still
            // served.
            if let Ok(check) = serde_json::from_str(&row.try_get::<String, _>("json")?) {
                checks.insert(StageId(row.try_get("stage_id")?), Arc::new(check));
            }
        }
        Ok(checks)
    }

    /// One stage's newest check.
    pub(crate) async fn check(&self, stage: StageId) -> Result<Option<Check>, StoreError> {
        let query = sql::query_scalar("SELECT json FROM checks WHERE stage_id = $1").bind(stage.0);
        let json: Option<String> = query.fetch_optional(&mut *self.engine.read().await?).await?;
        Ok(json.and_then(|json| serde_json::from_str(&json).ok()))
    }

    /// Replaces the stage's check, unless that one is final.
    pub(crate) async fn save_check(&self, stage: StageId, check: &Check) -> Result<(), StoreError> {
        let json = serde_json::to_string(check).map_err(|error| sqlx::Error::Encode(error.into()))?;
        let save = sql::query(
            "INSERT INTO checks (stage_id, is_final, json) VALUES ($1, $2, $3)
             ON CONFLICT (stage_id) DO UPDATE SET is_final = excluded.is_final, json = excluded.json
             WHERE checks.is_final = 0",
        );
        let mut transaction = self.engine.write().await?;
        save.bind(stage.0).bind(i64::from(check.is_final)).bind(json).execute(&mut *transaction).await?;
        sql::query("UPDATE schedule SET saved_checks = saved_checks + 1").execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// Records that a check of all rollouts has succeeded in `took`, and that the next is due after `rest`.
    pub(crate) async fn end_check(&self, took: Duration, rest: Duration) -> Result<(), StoreError> {
        let mut transaction = self.engine.write().await?;
        let db = &mut *transaction;
        let before = load_schedule(db).await?;
        let after = before.after_check(took, rest, self.engine.now(db).await?);
        sql::query("UPDATE schedule SET ended_at = $1, rest_ms = $2, watched_ms = $3 WHERE watched_ms <= $3")
            .bind(after.ended_at.as_millisecond())
            .bind(milliseconds(after.rest))
            .bind(milliseconds(after.watched.0))
            .execute(db)
            .await?;
        Ok(self.engine.commit_and_notify(transaction).await?)
    }
}

pub(super) async fn load_schedule(db: &mut Connection) -> sqlx::Result<Schedule> {
    let query = sql::query("SELECT saved_checks, ended_at, rest_ms, watched_ms FROM schedule");
    let row = query.fetch_one(db).await?;
    Ok(Schedule {
        saved_checks: number(&row, "saved_checks")?,
        ended_at: time(&row, "ended_at")?,
        rest: duration(&row, "rest_ms")?,
        watched: MonitoredTime(duration(&row, "watched_ms")?),
    })
}

/// Takes a user and their sessions out of every stored check, since that of a finished attempt is never
/// replaced. Returns how many named them.
pub(super) async fn remove_mentions(
    db: &mut Connection,
    user: &str,
    reports: &[SessionReport],
) -> sqlx::Result<u64> {
    let mut changed = 0;
    for row in &sql::query("SELECT stage_id, json FROM checks ORDER BY stage_id").fetch_all(db).await? {
        let (stage, stored): (i64, &str) = (row.try_get("stage_id")?, row.try_get("json")?);
        let Ok(mut check) = serde_json::from_str::<Check>(stored) else { continue };
        let of_stage = reports.iter().filter(|report| report.stage.id == StageId(stage));
        let sessions = of_stage.filter_map(|report| report.session.as_deref()).collect();
        if !check.evidence.remove_mentions(user, sessions) {
            continue;
        }
        let json = serde_json::to_string(&check).map_err(|error| sqlx::Error::Encode(error.into()))?;
        let save = sql::query("UPDATE checks SET json = $1 WHERE stage_id = $2");
        changed += save.bind(json).bind(stage).execute(db).await?.rows_affected();
    }
    if changed > 0 {
        sql::query("UPDATE schedule SET saved_checks = saved_checks + 1").execute(db).await?;
    }
    Ok(changed)
}
