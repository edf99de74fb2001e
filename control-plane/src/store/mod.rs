//! The database. Each method is one use case in one transaction, and no SQL is written outside here.

mod activity;
mod audit;
mod checks;
mod columns;
mod ended;
mod engine;
mod evidence;
mod flags;
mod fleet;
mod forget;
mod ingest;
mod leases;
mod looks;
mod retention;
mod revisions;
mod rollouts;
mod sign_in;
mod splits;
#[cfg(test)]
mod tests;
mod tokens;
mod units;
mod upgrade;
mod upsert;
mod webhook;

use std::time::Duration;

use tokio::sync::Notify;

pub(crate) use self::audit::About;
use self::engine::Engine;
pub(crate) use self::engine::OpenError;
pub(crate) use self::fleet::AgentPresence;
pub(crate) use self::ingest::{Arrival, FoldedBatch, IngestMemory};
pub(crate) use self::revisions::{Commit, Head, Stored};
pub(crate) use self::units::feedback::Feedback;
pub(crate) use self::units::{Labels, SessionProgress, SessionReport, UNKNOWN};

/// The deadline for any use of the store, except summing a stage and deleting old rows.
pub(crate) const DEADLINE: Duration = Duration::from_secs(15);

/// A failed use of the store. Nothing was written, unless it was the commit's own answer that got lost.
#[derive(Debug, thiserror::Error)]
pub(crate) enum StoreError {
    #[error(transparent)]
    Query(Cause),
    #[error("the database did not answer within {0:?}")]
    Silent(Duration),
    #[error("a newer release has migrated the database, so this server no longer writes to it: upgrade it")]
    Outdated,
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        Self::Query(error.into())
    }
}

#[derive(Clone)]
pub(crate) struct Store {
    engine: Engine,
}

impl Store {
    /// Opens a database, creating and migrating it as needed.
    pub(crate) async fn open(database: &str) -> Result<Self, OpenError> {
        let engine = Engine::open(database).await?;
        Ok(Self { engine })
    }

    /// Wakes `news` when another replica stores a revision or a check. It can miss some, and never returns.
    pub(crate) async fn listen(&self, news: &Notify) {
        self.engine.listen(news).await;
    }

    /// The room left on the database's disk, where that can be known.
    pub(crate) fn free_bytes(&self) -> Option<u64> {
        self.engine.free_bytes()
    }

    pub(crate) async fn close(&self) {
        self.engine.close().await;
    }
}

/// Gives a short use of the store a deadline. A database that is cut off gives no error of its own.
pub(crate) async fn with_deadline<T>(
    work: impl Future<Output = Result<T, StoreError>>,
) -> Result<T, StoreError> {
    within(DEADLINE, work).await
}

pub(crate) async fn within<T, E: From<StoreError>>(
    patience: Duration,
    work: impl Future<Output = Result<T, E>>,
) -> Result<T, E> {
    tokio::time::timeout(patience, work).await.map_err(|_| StoreError::Silent(patience))?
}

/// The driver's message alone. Its own errors repeat their sources, and name lines of PostgreSQL's code.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Cause(String);

impl From<sqlx::Error> for Cause {
    fn from(error: sqlx::Error) -> Self {
        Self(match &error {
            sqlx::Error::Database(refusal) => refusal.message().to_owned(),
            sqlx::Error::PoolTimedOut => "no connection to the database could be made in time".to_owned(),
            other => other.to_string(),
        })
    }
}
