//! The `definitions` and `kills` tables.

use std::collections::BTreeMap;

use sqlx::Row;
use transom_flags::Definitions;

use super::columns::number;
use super::engine::sql::{self, Connection};
use super::{Store, StoreError};
use crate::state::State;

impl Store {
    /// The definitions that were in force at a revision, after the number of the revision that made them.
    pub(crate) async fn definitions_at(
        &self,
        revision: u64,
    ) -> Result<Option<(u64, Definitions)>, StoreError> {
        Ok(definitions_at(&mut *self.engine.read().await?, revision).await?)
    }
}

pub(super) async fn definitions_at(
    db: &mut Connection,
    revision: u64,
) -> sqlx::Result<Option<(u64, Definitions)>> {
    let Ok(revision) = i64::try_from(revision) else { return Ok(None) };
    let query = sql::query(
        "SELECT revision, json
         FROM definitions
         WHERE revision <= $1 AND EXISTS (SELECT 1 FROM revisions WHERE revisions.revision = $1)
         ORDER BY revision DESC
         LIMIT 1",
    );
    let Some(row) = query.bind(revision).fetch_optional(db).await? else { return Ok(None) };
    Ok(Some((number(&row, "revision")?, decode(&row.try_get::<String, _>("json")?)?)))
}

pub(super) async fn load_definitions(db: &mut Connection) -> sqlx::Result<Definitions> {
    let query = sql::query_scalar("SELECT json FROM definitions ORDER BY revision DESC LIMIT 1");
    let json: String = query.fetch_one(db).await?;
    decode(&json)
}

/// Stored definitions are not checked again, so that a release with stricter checks can still start.
fn decode(json: &str) -> sqlx::Result<Definitions> {
    let stored = serde_json::from_str(json).map_err(|error| sqlx::Error::Decode(error.into()));
    stored.map(Definitions::with_newer_shipped_flags)
}

pub(super) async fn save_definitions(db: &mut Connection, state: &State) -> sqlx::Result<()> {
    let json =
        serde_json::to_string(&state.definitions).map_err(|error| sqlx::Error::Encode(error.into()))?;
    sql::query("INSERT INTO definitions (revision, json) VALUES ($1, $2)")
        .bind(state.revision.cast_signed())
        .bind(json)
        .execute(db)
        .await?;
    Ok(())
}

pub(super) async fn load_kills(db: &mut Connection) -> sqlx::Result<BTreeMap<String, u64>> {
    let query = sql::query(
        "SELECT flag, (SELECT COALESCE(MAX(revision), 0) FROM revisions
                       WHERE subject = flag AND action IN ('flag.kill', 'flag.kill_again')) AS revision
         FROM kills",
    );
    let rows = query.fetch_all(db).await?;
    rows.iter().map(|row| Ok((row.try_get("flag")?, number(row, "revision")?))).collect()
}

pub(super) async fn save_kills(
    db: &mut Connection,
    before: &BTreeMap<String, u64>,
    after: &BTreeMap<String, u64>,
) -> sqlx::Result<()> {
    for flag in after.keys().filter(|flag| !before.contains_key(*flag)) {
        sql::query("INSERT INTO kills (flag) VALUES ($1)").bind(flag).execute(&mut *db).await?;
    }
    for flag in before.keys().filter(|flag| !after.contains_key(*flag)) {
        sql::query("DELETE FROM kills WHERE flag = $1").bind(flag).execute(&mut *db).await?;
    }
    Ok(())
}
