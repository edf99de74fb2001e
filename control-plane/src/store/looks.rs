//! The `looks` table: each guardrail's interval over time.

use jiff::Timestamp;

use super::engine::sql;
use super::{Store, StoreError};
use crate::rollout::StageId;
use crate::wire::Look;

/// A slot is this share of the time since its stage opened, so a stage of a month keeps about 600 looks.
const SLOT_WIDTH: f64 = 1.0 / 80.0;
/// The looks of a stage's first seconds are spaced as if it were this old.
const YOUNGEST_MS: f64 = 20_000.0;

impl Store {
    /// Saves a look. It replaces any earlier one in its slot, so the latest is always kept.
    pub(crate) async fn save_look(
        &self,
        stage: StageId,
        at: Timestamp,
        look: &Look,
    ) -> Result<(), StoreError> {
        let json = serde_json::to_string(look).map_err(|error| sqlx::Error::Encode(error.into()))?;
        let opened = sql::query_scalar("SELECT made_at FROM revisions WHERE revision = $1");
        let save = sql::query(
            "INSERT INTO looks (stage_id, slot, json) VALUES ($1, $2, $3)
             ON CONFLICT (stage_id, slot) DO UPDATE SET json = excluded.json",
        );
        let mut transaction = self.engine.write().await?;
        let opened_ms: i64 = opened.bind(stage.0).fetch_one(&mut *transaction).await?;
        let slot = slot(at.as_millisecond() - opened_ms);
        save.bind(stage.0).bind(slot).bind(json).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// Oldest first.
    pub(crate) async fn looks(&self, rollout: &str, attempt: u32) -> Result<Vec<Look>, StoreError> {
        let query = sql::query_scalar(
            "SELECT json
             FROM looks JOIN stages ON stages.id = looks.stage_id
             WHERE rollout = $1 AND attempt = $2
             ORDER BY stage_id, slot",
        );
        let mut transaction = self.engine.read().await?;
        let rows: Vec<String> =
            query.bind(rollout).bind(i64::from(attempt)).fetch_all(&mut *transaction).await?;
        Ok(rows.iter().filter_map(|json| serde_json::from_str(json).ok()).collect())
    }
}

fn slot(since_opening_ms: i64) -> i64 {
    ((since_opening_ms.max(0) as f64 / YOUNGEST_MS).ln_1p() / SLOT_WIDTH) as i64
}
