//! Statements that run on either engine.
//!
//! They take sqlx's portable values and rows, but not its `AnyConnection`. That can only be opened from a URL,
//! and then always sends `extra_float_digits`, which PgBouncer refuses.

use std::ops::{Deref, DerefMut};

use futures_util::TryStreamExt;
use sqlx::any::{AnyArguments, AnyQueryResult, AnyRow};
use sqlx::{Any, Arguments, Decode, Either, Encode, Postgres, Row, SqlSafeStr, SqlStr, Sqlite, Type};
use sqlx_core::any::AnyConnectionBackend;

pub(in crate::store) type Connection = dyn AnyConnectionBackend;

/// It is rolled back when dropped.
pub(in crate::store) enum Transaction {
    Sqlite(sqlx::Transaction<'static, Sqlite>),
    Postgres(sqlx::Transaction<'static, Postgres>),
}

impl Transaction {
    pub(in crate::store) async fn commit(self) -> sqlx::Result<()> {
        match self {
            Self::Sqlite(transaction) => transaction.commit().await,
            Self::Postgres(transaction) => transaction.commit().await,
        }
    }
}

impl Deref for Transaction {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        match self {
            Self::Sqlite(transaction) => &**transaction,
            Self::Postgres(transaction) => &**transaction,
        }
    }
}

impl DerefMut for Transaction {
    fn deref_mut(&mut self) -> &mut Connection {
        match self {
            Self::Sqlite(transaction) => &mut **transaction,
            Self::Postgres(transaction) => &mut **transaction,
        }
    }
}

/// A statement with its values, each of whose rows is read as an `Output`.
#[must_use]
pub(in crate::store) struct Query<Output> {
    sql: SqlStr,
    values: sqlx::Result<AnyArguments>,
    read: fn(AnyRow) -> sqlx::Result<Output>,
}

pub(in crate::store) fn query(sql: impl SqlSafeStr) -> Query<AnyRow> {
    Query { sql: sql.into_sql_str(), values: Ok(AnyArguments::default()), read: Ok }
}

/// Reads the first column alone.
pub(in crate::store) fn query_scalar<Output>(sql: impl SqlSafeStr) -> Query<Output>
where
    Output: Type<Any> + for<'row> Decode<'row, Any>,
{
    Query { sql: sql.into_sql_str(), values: Ok(AnyArguments::default()), read: |row| row.try_get(0) }
}

/// Runs several statements, which take no values.
pub(in crate::store) async fn run_script(db: &mut Connection, script: &'static str) -> sqlx::Result<()> {
    let mut results = db.fetch_many(script.into_sql_str(), false, None);
    while results.try_next().await?.is_some() {}
    Ok(())
}

impl<Output> Query<Output> {
    pub(in crate::store) fn bind<'a>(mut self, value: impl Encode<'a, Any> + Type<Any>) -> Self {
        if let Ok(values) = &mut self.values
            && let Err(error) = values.add(value)
        {
            self.values = Err(sqlx::Error::Encode(error));
        }
        self
    }

    pub(in crate::store) async fn execute(self, db: &mut Connection) -> sqlx::Result<AnyQueryResult> {
        let mut results = db.fetch_many(self.sql, true, Some(self.values?));
        let mut total = AnyQueryResult::default();
        while let Some(result) = results.try_next().await? {
            total.extend(result.left());
        }
        Ok(total)
    }

    pub(in crate::store) async fn fetch_all(self, db: &mut Connection) -> sqlx::Result<Vec<Output>> {
        let mut results = db.fetch_many(self.sql, true, Some(self.values?));
        let mut rows = Vec::new();
        while let Some(result) = results.try_next().await? {
            if let Either::Right(row) = result {
                rows.push((self.read)(row)?);
            }
        }
        Ok(rows)
    }

    pub(in crate::store) async fn fetch_optional(self, db: &mut Connection) -> sqlx::Result<Option<Output>> {
        let row = db.fetch_optional(self.sql, true, Some(self.values?)).await?;
        row.map(self.read).transpose()
    }

    pub(in crate::store) async fn fetch_one(self, db: &mut Connection) -> sqlx::Result<Output> {
        self.fetch_optional(db).await?.ok_or(sqlx::Error::RowNotFound)
    }
}
