//! Reads revisions as the audit log.

use jiff::Timestamp;
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, Row};

use super::columns::{number, time};
use super::engine::sql;
use super::{Store, StoreError};
use crate::wire::AuditEntry;

/// The actions that can change what agents get.
const CHANGES_FLAGS: &str = "(action LIKE 'definitions.%' OR action IN ('flag.kill', 'flag.revive', 'rollout.start', \
    'rollout.promote', 'rollout.advance', 'rollout.complete', 'rollout.rollback'))";

/// Which entries to read.
#[derive(Clone, Copy)]
pub(crate) enum About<'a> {
    Anything,
    Subject(&'a str),
    /// A rollout's own entries, and the kills of these flags.
    Rollout(&'a str, &'a [String]),
}

impl<'a> About<'a> {
    /// SQL whose parameters start at `$3`, and their values.
    fn condition(self) -> (String, Vec<&'a str>) {
        match self {
            Self::Anything => ("TRUE".to_owned(), Vec::new()),
            Self::Subject(subject) => ("subject = $3".to_owned(), vec![subject]),
            Self::Rollout(name, flags) => {
                let places: String = (4..).take(flags.len()).map(|place| format!(", ${place}")).collect();
                let condition = format!(
                    "(action LIKE 'rollout.%' AND subject = $3 OR action LIKE 'flag.%' AND subject IN (''{places}))"
                );
                (condition, [name].into_iter().chain(flags.iter().map(String::as_str)).collect())
            }
        }
    }
}

impl Store {
    /// The newest entries below revision `before`, newest first.
    pub(crate) async fn entries_before(
        &self,
        before: Option<u64>,
        about: About<'_>,
        limit: u32,
    ) -> Result<Vec<AuditEntry>, StoreError> {
        let (condition, values) = about.condition();
        // PostgreSQL refuses a NUL in text, and no subject holds one.
        if values.iter().any(|subject| subject.contains('\0')) {
            return Ok(Vec::new());
        }
        let before = before.and_then(|revision| i64::try_from(revision).ok()).unwrap_or(i64::MAX);
        let sql = format!(
            "SELECT revision, made_at, author, action, subject, detail, why
             FROM revisions
             WHERE revision < $1 AND {condition}
             ORDER BY revision DESC
             LIMIT $2"
        );
        let query = sql::query(AssertSqlSafe(sql)).bind(before).bind(i64::from(limit));
        let query = values.into_iter().fold(query, sql::Query::bind);
        let rows = query.fetch_all(&mut *self.engine.read().await?).await?;
        Ok(rows.iter().map(entry).collect::<sqlx::Result<_>>()?)
    }

    /// The entries between two times that a chart marks, oldest first. An edit's large detail is left out.
    pub(crate) async fn changes_between(
        &self,
        from_ms: i64,
        to_ms: i64,
        about: About<'_>,
    ) -> Result<Vec<AuditEntry>, StoreError> {
        let (condition, values) = about.condition();
        let sql = format!(
            "SELECT revision, made_at, author, action, subject, why,
                    CASE WHEN action LIKE 'rollout.%' THEN detail ELSE '{{}}' END AS detail
             FROM revisions
             WHERE made_at >= $1 AND made_at <= $2 AND revision > 1 AND {condition}
               AND ({CHANGES_FLAGS} OR action IN ('rollout.pause', 'rollout.resume', 'rollout.alarm'))
             ORDER BY revision"
        );
        let query = sql::query(AssertSqlSafe(sql)).bind(from_ms).bind(to_ms);
        let query = values.into_iter().fold(query, sql::Query::bind);
        let rows = query.fetch_all(&mut *self.engine.read().await?).await?;
        Ok(rows.iter().map(entry).collect::<sqlx::Result<_>>()?)
    }

    /// The revisions that can have changed what agents get, oldest first.
    pub(crate) async fn flag_revisions(&self) -> Result<Vec<u64>, StoreError> {
        let sql = format!("SELECT revision FROM revisions WHERE {CHANGES_FLAGS} ORDER BY revision");
        let query = sql::query_scalar::<i64>(AssertSqlSafe(sql));
        Ok(query
            .fetch_all(&mut *self.engine.read().await?)
            .await?
            .into_iter()
            .map(i64::unsigned_abs)
            .collect())
    }

    /// When the database was seeded.
    pub(crate) async fn began_at(&self) -> Result<Timestamp, StoreError> {
        let query = sql::query("SELECT made_at FROM revisions WHERE revision = 1");
        Ok(time(&query.fetch_one(&mut *self.engine.read().await?).await?, "made_at")?)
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
        written: None,
    })
}
