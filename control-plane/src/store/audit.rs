//! Reads revisions as the audit log.

use sqlx::Row;
use sqlx::any::AnyRow;

use super::columns::{number, time};
use super::engine::sql;
use super::{Store, StoreError};
use crate::wire::AuditEntry;

impl Store {
    /// The newest entries below revision `before`, newest first. With a `subject`, only those about it.
    pub(crate) async fn entries_before(
        &self,
        before: Option<u64>,
        subject: Option<&str>,
        limit: u32,
    ) -> Result<Vec<AuditEntry>, StoreError> {
        // PostgreSQL refuses a NUL in text, and no subject holds one.
        if subject.is_some_and(|subject| subject.contains('\0')) {
            return Ok(Vec::new());
        }
        let before = before.and_then(|revision| i64::try_from(revision).ok()).unwrap_or(i64::MAX);
        let query = sql::query(
            "SELECT revision, made_at, author, action, subject, detail, why
             FROM revisions
             WHERE revision < $1 AND ($2 IS NULL OR subject = $2)
             ORDER BY revision DESC
             LIMIT $3",
        );
        let mut transaction = self.engine.read().await?;
        let rows =
            query.bind(before).bind(subject).bind(i64::from(limit)).fetch_all(&mut *transaction).await?;
        Ok(rows.iter().map(entry).collect::<sqlx::Result<_>>()?)
    }

    /// The entries that have moved a rollout or raised its alarm, oldest first.
    pub(crate) async fn moves_of(&self, rollout: &str) -> Result<Vec<AuditEntry>, StoreError> {
        let query = sql::query(
            "SELECT revision, made_at, author, action, subject, detail, why
             FROM revisions
             WHERE subject = $1 AND action LIKE 'rollout.%' AND action <> 'rollout.hold'
             ORDER BY revision",
        );
        let rows = query.bind(rollout).fetch_all(&mut *self.engine.read().await?).await?;
        Ok(rows.iter().map(entry).collect::<sqlx::Result<_>>()?)
    }

    /// The entries that follow revision `after`, oldest first.
    pub(crate) async fn entries_after(&self, after: u64, limit: u32) -> Result<Vec<AuditEntry>, StoreError> {
        let query = sql::query(
            "SELECT revision, made_at, author, action, subject, detail, why
             FROM revisions
             WHERE revision > $1
             ORDER BY revision
             LIMIT $2",
        );
        let mut transaction = self.engine.read().await?;
        let rows =
            query.bind(after.cast_signed()).bind(i64::from(limit)).fetch_all(&mut *transaction).await?;
        Ok(rows.iter().map(entry).collect::<sqlx::Result<_>>()?)
    }
}

fn entry(row: &AnyRow) -> sqlx::Result<AuditEntry> {
    let detail: String = row.try_get("detail")?;
    Ok(AuditEntry {
        revision: number(row, "revision")?,
        at: time(row, "made_at")?.to_string(),
        author: row.try_get("author")?,
        action: row.try_get("action")?,
        subject: row.try_get("subject")?,
        why: row.try_get("why")?,
        detail: serde_json::from_str(&detail).map_err(|error| sqlx::Error::Decode(error.into()))?,
    })
}
