//! Connects to PostgreSQL, directly or through a pooler.
//!
//! A pooler may give each transaction another session. So every statement runs in a transaction, and settings
//! and locks end with it. Only a direct connection keeps prepared statements, or listens.

mod address;
mod notifications;

use std::io;
use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgPoolOptions, PgTransaction};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, PgConnection, PgPool, Row, SqlSafeStr, SqlStr};
use tokio::sync::Notify;
use tokio::time::timeout;

use self::address::Address;
pub(super) use self::notifications::notify;
use super::{OpenError, schema};

/// The size of the writers' pool, and of the readers'. With the listener, a replica has at most nine
/// connections.
const CONNECTIONS: u32 = 4;
/// How long a request waits for a connection before the database counts as down, unless the URL allows more.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(3);
const FIRST_CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

const LIST_TABLES: &str = "SELECT CAST(tablename AS TEXT) FROM pg_tables WHERE schemaname = current_schema()";
/// The driver sends these three settings as it logs in. A pooler logs in by itself, and sets them afterwards.
const DESCRIBE_SERVER: &str = "
    SELECT current_setting('server_encoding') AS encoding, COUNT(*) = 3 AS is_direct
    FROM pg_settings
    WHERE name IN ('application_name', 'DateStyle', 'TimeZone') AND source = 'client'";

const BEGIN_WRITING: &str = "BEGIN ISOLATION LEVEL READ COMMITTED";
const BEGIN_READING: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY";
/// A frozen replica must not hold its locks for ever, and compiling a query costs more than it saves here.
const LIMITS: &str = "
    SET LOCAL idle_in_transaction_session_timeout = '10s';
    SET LOCAL lock_timeout = '12s';
    SET LOCAL jit = off";
/// A reply of 200 promises that a batch is on disk.
const DURABLY: &str =
    "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'";
/// Replicas that start together wait here for the first. The number spells `transom` in ASCII.
const TAKE_TURNS: &str = "SELECT pg_advisory_xact_lock(32776860088889197)";

pub(super) struct Postgres {
    writers: PgPool,
    readers: PgPool,
    begin_writing: SqlStr,
    begin_reading: SqlStr,
    is_direct: bool,
}

pub(super) async fn open(url: &str) -> Result<Postgres, OpenError> {
    let address = Address::parse(url)?;
    let name = address.name();
    let unprepared = address.options.clone().statement_cache_capacity(0);

    let patience = address.connect_timeout.unwrap_or(FIRST_CONNECT_TIMEOUT);
    let connected = timeout(patience, connect(&unprepared)).await.unwrap_or_else(|_| Err(timed_out()));
    let (mut db, server) = connected.map_err(|source| address.unreachable(source))?;
    if address.wants_channel_binding {
        tracing::warn!(
            "Transom has no channel binding; for `channel_binding=require` it verifies the database's \
             certificate and name instead, as `sslmode=verify-full` does"
        );
    }
    // One id that the encoding cannot hold would fail every batch committed with it.
    if !matches!(server.encoding.as_str(), "UTF8" | "SQL_ASCII") {
        return Err(OpenError::Encoding { database: name, encoding: server.encoding });
    }
    adopt(&mut db, &address).await?;
    db.close().await.map_err(|source| OpenError::unusable(&name, source))?;

    if !server.is_direct {
        tracing::info!("the database is behind a pooler, so other replicas' changes are found by polling");
    }
    let options = if server.is_direct { address.options.clone() } else { unprepared };
    let patience = address.connect_timeout.unwrap_or_default().max(ACQUIRE_TIMEOUT);
    Ok(Postgres {
        writers: pool(patience).connect_lazy_with(options.clone()),
        readers: pool(patience).connect_lazy_with(options),
        begin_writing: opening(&[BEGIN_WRITING, LIMITS, DURABLY], &address),
        begin_reading: opening(&[BEGIN_READING, LIMITS], &address),
        is_direct: server.is_direct,
    })
}

impl Postgres {
    pub(super) async fn write(&self) -> sqlx::Result<PgTransaction<'static>> {
        self.writers.begin_with(self.begin_writing.clone()).await
    }

    pub(super) async fn read(&self) -> sqlx::Result<PgTransaction<'static>> {
        self.readers.begin_with(self.begin_reading.clone()).await
    }

    /// Behind a pooler, `LISTEN` could stay on a session that then serves other clients.
    pub(super) async fn listen(&self, news: &Notify) {
        if !self.is_direct {
            return std::future::pending().await;
        }
        notifications::listen(&self.readers.connect_options(), news).await;
    }

    pub(super) async fn close(&self) {
        self.readers.close().await;
        self.writers.close().await;
    }
}

struct Server {
    encoding: String,
    is_direct: bool,
}

/// A pooler may let a client in while the database is down, so connecting includes a first answer.
async fn connect(options: &PgConnectOptions) -> sqlx::Result<(PgConnection, Server)> {
    let mut db = options.connect().await?;
    let row = sqlx::raw_sql(DESCRIBE_SERVER).fetch_one(&mut db).await?;
    Ok((db, Server { encoding: row.try_get("encoding")?, is_direct: row.try_get("is_direct")? }))
}

/// It takes two transactions, so that the slow second holds none of the locks that altering a table takes.
async fn adopt(db: &mut PgConnection, address: &Address) -> Result<(), OpenError> {
    let name = address.name();
    let unusable = |source| OpenError::unusable(&name, source);
    let begin = opening(&[BEGIN_WRITING, TAKE_TURNS], address);

    let mut transaction = db.begin_with(begin.clone()).await.map_err(unusable)?;
    schema::migrate(&mut *transaction, LIST_TABLES, transom_migrations::POSTGRES, &name).await?;
    transaction.commit().await.map_err(unusable)?;

    let mut transaction = db.begin_with(begin).await.map_err(unusable)?;
    schema::finish(&mut *transaction, LIST_TABLES).await.map_err(unusable)?;
    transaction.commit().await.map_err(unusable)
}

/// The statements that open a transaction, to be sent at once.
fn opening(statements: &[&str], address: &Address) -> SqlStr {
    let mut script = statements.join(";");
    if let Some(path) = &address.search_path {
        script += &format!(";SELECT set_config('search_path', '{}', true)", path.replace('\'', "''"));
    }
    AssertSqlSafe(script).into_sql_str()
}

/// The pool pings a connection as it goes out and as it comes back. Here each ping gets a deadline, or
/// connections that a failover left hanging would use up the pool.
fn pool(patience: Duration) -> PgPoolOptions {
    PgPoolOptions::new()
        .max_connections(CONNECTIONS)
        .acquire_timeout(patience)
        .test_before_acquire(false)
        .before_acquire(|db, _| Box::pin(answers(db)))
        .after_release(|db, _| Box::pin(answers(db)))
}

async fn answers(db: &mut PgConnection) -> sqlx::Result<bool> {
    timeout(ACQUIRE_TIMEOUT, db.ping()).await.map_err(|_| timed_out())??;
    Ok(true)
}

fn timed_out() -> sqlx::Error {
    io::Error::from(io::ErrorKind::TimedOut).into()
}
