//! All that depends on which database is in use. Every other query in the store is portable: `$1`
//! parameters, `ON CONFLICT`, and columns that are integers, doubles or text.

mod error;
mod postgres;
mod schema;
mod sqlite;
mod values;

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use sqlx::{Any, AnyConnection, AnyPool, Transaction};
use tokio::sync::Notify;

pub(crate) use self::error::OpenError;
pub(super) use self::values::{in_statements, placeholders};
use super::StoreError;
use super::columns::time;

/// Connections to a migrated database.
#[derive(Clone)]
pub(super) struct Engine {
    kind: Arc<Kind>,
    writers: AnyPool,
    /// A pool apart from the writers', so that a long read never delays a kill.
    readers: AnyPool,
}

enum Kind {
    Sqlite { path: PathBuf },
    Postgres { url: String },
}

impl Engine {
    pub(super) async fn open(database: &str) -> Result<Self, OpenError> {
        sqlx::any::install_default_drivers();
        match database.split_once("://") {
            Some(("postgres" | "postgresql", _)) => postgres::open(database).await,
            Some(("sqlite", _)) | None => sqlite::open(database).await,
            Some(_) => Err(OpenError::Unsupported),
        }
    }

    /// Refuses once a newer release has migrated the database, as happens during an upgrade.
    pub(super) async fn write(&self) -> Result<Transaction<'static, Any>, StoreError> {
        let (begin, migrations) = match *self.kind {
            // A SQLite transaction that reads first can fail to get the write lock later.
            Kind::Sqlite { .. } => ("BEGIN IMMEDIATE", transom_migrations::SQLITE),
            Kind::Postgres { .. } => ("BEGIN ISOLATION LEVEL READ COMMITTED", transom_migrations::POSTGRES),
        };
        let mut transaction = self.writers.begin_with(begin).await?;
        if schema::is_newer_than(&mut transaction, migrations).await? {
            return Err(StoreError::Outdated);
        }
        Ok(transaction)
    }

    /// A transaction whose reads all see the same moment.
    pub(super) async fn read(&self) -> sqlx::Result<Transaction<'static, Any>> {
        let begin = match *self.kind {
            Kind::Sqlite { .. } => "BEGIN",
            Kind::Postgres { .. } => "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY",
        };
        self.readers.begin_with(begin).await
    }

    /// The database's clock, on which all replicas agree.
    pub(super) async fn now(&self, db: &mut AnyConnection) -> sqlx::Result<Timestamp> {
        let sql = match *self.kind {
            Kind::Sqlite { .. } => "SELECT CAST(unixepoch('subsec') * 1000 AS INTEGER) AS now",
            Kind::Postgres { .. } => {
                "SELECT CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT) AS now"
            }
        };
        time(&sqlx::query(sql).fetch_one(db).await?, "now")
    }

    /// Ends a `SELECT` of rows to delete, so that the deletion cannot deadlock with a writer.
    pub(super) fn skip_locked(&self) -> &'static str {
        match *self.kind {
            Kind::Sqlite { .. } => "",
            Kind::Postgres { .. } => "FOR UPDATE SKIP LOCKED",
        }
    }

    /// Follows a table's name. SQLite has no statistics here, and would scan the stage rather than use it.
    pub(super) fn using_index(&self, index: &str) -> String {
        match *self.kind {
            Kind::Sqlite { .. } => format!("INDEXED BY {index}"),
            Kind::Postgres { .. } => String::new(),
        }
    }

    /// Commits, and notifies the other replicas that there is something to read.
    pub(super) async fn commit_and_notify(
        &self,
        mut transaction: Transaction<'static, Any>,
    ) -> sqlx::Result<()> {
        if let Kind::Postgres { .. } = *self.kind {
            postgres::notify(&mut transaction).await?;
        }
        transaction.commit().await
    }

    /// Wakes `news` when a replica notifies. It can miss some notifications, and never returns.
    pub(super) async fn listen(&self, news: &Notify) {
        match &*self.kind {
            Kind::Sqlite { .. } => std::future::pending().await,
            Kind::Postgres { url } => postgres::listen(url, news).await,
        }
    }

    /// `None` where that cannot be known, as for a database on another machine.
    pub(super) fn free_bytes(&self) -> Option<u64> {
        match &*self.kind {
            Kind::Sqlite { path } => fs4::available_space(path).ok(),
            Kind::Postgres { .. } => None,
        }
    }

    pub(super) async fn close(&self) {
        self.readers.close().await;
        self.writers.close().await;
    }
}
