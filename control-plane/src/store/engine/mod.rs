//! All that depends on which database is in use. Every other query in the store is portable: `$1`
//! parameters, `ON CONFLICT`, and columns that are integers, doubles or text.

mod error;
mod postgres;
mod schema;
pub(super) mod sql;
mod sqlite;
mod values;

use std::sync::Arc;

use jiff::Timestamp;
use tokio::sync::Notify;

pub(crate) use self::error::OpenError;
use self::sql::{Connection, Transaction};
pub(super) use self::values::{in_statements, placeholders};
use super::StoreError;
use super::columns::time;

/// Connections to a migrated database. Readers have a pool apart from the writers', so that a long read never
/// delays a kill.
#[derive(Clone)]
pub(super) struct Engine {
    kind: Arc<Kind>,
}

enum Kind {
    Sqlite(sqlite::Sqlite),
    Postgres(postgres::Postgres),
}

impl Engine {
    pub(super) async fn open(database: &str) -> Result<Self, OpenError> {
        let kind = match database.split_once("://") {
            Some(("postgres" | "postgresql", _)) => Kind::Postgres(postgres::open(database).await?),
            Some(("sqlite", _)) | None => Kind::Sqlite(sqlite::open(database).await?),
            Some(_) => return Err(OpenError::Unsupported),
        };
        Ok(Self { kind: Arc::new(kind) })
    }

    /// Refuses once a newer release has migrated the database, as happens during an upgrade.
    pub(super) async fn write(&self) -> Result<Transaction, StoreError> {
        let (mut transaction, migrations) = match &*self.kind {
            Kind::Sqlite(file) => {
                let transaction = file.writers.begin_with(sqlite::BEGIN_WRITING).await?;
                (Transaction::Sqlite(transaction), transom_migrations::SQLITE)
            }
            Kind::Postgres(server) => {
                (Transaction::Postgres(server.write().await?), transom_migrations::POSTGRES)
            }
        };
        if schema::is_newer_than(&mut *transaction, migrations).await? {
            return Err(StoreError::Outdated);
        }
        Ok(transaction)
    }

    /// A transaction whose reads all see the same moment.
    pub(super) async fn read(&self) -> sqlx::Result<Transaction> {
        match &*self.kind {
            Kind::Sqlite(file) => file.readers.begin().await.map(Transaction::Sqlite),
            Kind::Postgres(server) => server.read().await.map(Transaction::Postgres),
        }
    }

    /// The database's clock, on which all replicas agree.
    pub(super) async fn now(&self, db: &mut Connection) -> sqlx::Result<Timestamp> {
        let sql = match *self.kind {
            Kind::Sqlite(_) => "SELECT CAST(unixepoch('subsec') * 1000 AS INTEGER) AS now",
            Kind::Postgres(_) => "SELECT CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT) AS now",
        };
        time(&sql::query(sql).fetch_one(db).await?, "now")
    }

    /// Ends a `SELECT` of rows to delete, so that the deletion cannot deadlock with a writer.
    pub(super) fn skip_locked(&self) -> &'static str {
        match *self.kind {
            Kind::Sqlite(_) => "",
            Kind::Postgres(_) => "FOR UPDATE SKIP LOCKED",
        }
    }

    /// Waits for the batches and checks that are being stored, and keeps others waiting until the transaction ends.
    pub(super) async fn hold_back_counting(&self, db: &mut Connection) -> sqlx::Result<()> {
        match *self.kind {
            Kind::Sqlite(_) => Ok(()),
            // Ingest writes to `batches` before any other table.
            Kind::Postgres(_) => {
                sql::run_script(db, "LOCK TABLE batches, checks IN SHARE ROW EXCLUSIVE MODE").await
            }
        }
    }

    /// Follows a table's name. SQLite has no statistics here, and would scan the stage rather than use it.
    pub(super) fn using_index(&self, index: &str) -> String {
        match *self.kind {
            Kind::Sqlite(_) => format!("INDEXED BY {index}"),
            Kind::Postgres(_) => String::new(),
        }
    }

    /// Commits, and notifies the other replicas that there is something to read.
    pub(super) async fn commit_and_notify(&self, mut transaction: Transaction) -> sqlx::Result<()> {
        if let Kind::Postgres(_) = *self.kind {
            postgres::notify(&mut *transaction).await?;
        }
        transaction.commit().await
    }

    /// Wakes `news` when a replica notifies. It can miss any notification, and never returns.
    pub(super) async fn listen(&self, news: &Notify) {
        match &*self.kind {
            Kind::Sqlite(_) => std::future::pending().await,
            Kind::Postgres(server) => server.listen(news).await,
        }
    }

    /// `None` where that cannot be known, as for a database on another machine.
    pub(super) fn free_bytes(&self) -> Option<u64> {
        match &*self.kind {
            Kind::Sqlite(file) => fs4::available_space(&file.path).ok(),
            Kind::Postgres(_) => None,
        }
    }

    pub(super) async fn close(&self) {
        match &*self.kind {
            Kind::Sqlite(file) => {
                file.readers.close().await;
                file.writers.close().await;
            }
            Kind::Postgres(server) => server.close().await,
        }
    }
}
