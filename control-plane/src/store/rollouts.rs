//! The `rollouts` and `stages` tables.

use std::collections::BTreeMap;
use std::time::Duration;

use sqlx::Row;

use super::columns::{duration, milliseconds, number, optional_json, variant};
use super::engine::sql::{self, Connection};
use crate::rollout::{Clock, MonitoredTime, OpenedStage, Progress, StageId, Stages};

pub(super) async fn load_progress(db: &mut Connection) -> sqlx::Result<BTreeMap<String, Progress>> {
    let query = sql::query(
        "SELECT name, state, attempt, stage, baked_ms, baking_since, note, harm, announced, alarm, ready_at_ms
         FROM rollouts",
    );
    let mut rollouts = BTreeMap::new();
    for row in &query.fetch_all(db).await? {
        let baking_since: Option<i64> = row.try_get("baking_since")?;
        let announced: String = row.try_get("announced")?;
        let progress = Progress {
            state: variant(row, "state")?,
            attempt: number(row, "attempt")?,
            stage: number(row, "stage")?,
            clock: Clock {
                banked: duration(row, "baked_ms")?,
                running_since: baking_since
                    .map(|since| MonitoredTime(Duration::from_millis(since.unsigned_abs()))),
            },
            note: row.try_get("note")?,
            harm: optional_json(row, "harm")?,
            announced: announced.split_whitespace().map(str::to_owned).collect(),
            alarm: optional_json(row, "alarm")?,
            ready_at: row
                .try_get::<Option<i64>, _>("ready_at_ms")?
                .map(|age| Duration::from_millis(age.unsigned_abs())),
        };
        rollouts.insert(row.try_get("name")?, progress);
    }
    Ok(rollouts)
}

pub(super) async fn save_progress(db: &mut Connection, name: &str, progress: &Progress) -> sqlx::Result<()> {
    sql::query(
        "INSERT INTO rollouts
             (name, state, attempt, stage, baked_ms, baking_since, note, harm, announced, alarm, ready_at_ms)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
         ON CONFLICT (name) DO UPDATE SET
             state = excluded.state,
             attempt = excluded.attempt,
             stage = excluded.stage,
             baked_ms = excluded.baked_ms,
             baking_since = excluded.baking_since,
             note = excluded.note,
             harm = excluded.harm,
             announced = excluded.announced,
             alarm = excluded.alarm,
             ready_at_ms = excluded.ready_at_ms",
    )
    .bind(name)
    .bind(progress.state.to_string())
    .bind(i64::from(progress.attempt))
    .bind(i64::from(progress.stage))
    .bind(milliseconds(progress.clock.banked))
    .bind(progress.clock.running_since.map(|since| milliseconds(since.0)))
    .bind(&progress.note)
    .bind(progress.harm.as_ref().map(|verdict| serde_json::json!(verdict).to_string()))
    .bind(Vec::from_iter(progress.announced.iter().map(String::as_str)).join(" "))
    .bind(progress.alarm.as_ref().map(|alarm| serde_json::json!(alarm).to_string()))
    .bind(progress.ready_at.map(milliseconds))
    .execute(db)
    .await?;
    Ok(())
}

pub(super) async fn load_stages(db: &mut Connection) -> sqlx::Result<Stages> {
    let query = sql::query("SELECT id, rollout, attempt, stage, unit, session_key FROM stages ORDER BY id");
    let mut stages = Stages::default();
    for row in &query.fetch_all(db).await? {
        let (id, attempt) = (StageId(row.try_get("id")?), number(row, "attempt")?);
        let rollout: String = row.try_get("rollout")?;
        let stage = OpenedStage {
            id,
            first_of_attempt: stages.first_of(&rollout, attempt).map_or(id, |first| first.id),
            attempt,
            number: number(row, "stage")?,
            unit: variant(row, "unit")?,
            session_key: variant(row, "session_key")?,
        };
        stages.open(&rollout, stage);
    }
    Ok(stages)
}

pub(super) async fn save_stage(db: &mut Connection, rollout: &str, stage: &OpenedStage) -> sqlx::Result<()> {
    sql::query(
        "INSERT INTO stages (id, rollout, attempt, stage, unit, session_key) VALUES ($1, $2, $3, $4, $5, $6)",
    )
    .bind(stage.id.0)
    .bind(rollout)
    .bind(i64::from(stage.attempt))
    .bind(i64::from(stage.number))
    .bind(stage.unit.as_str())
    .bind(stage.session_key.as_str())
    .execute(db)
    .await?;
    Ok(())
}
