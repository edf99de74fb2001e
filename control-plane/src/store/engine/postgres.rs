//! Connects to PostgreSQL, and passes notifications between the replicas that share it.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use sqlx::any::{AnyConnectOptions, AnyPoolOptions};
use sqlx::postgres::{PgConnectOptions, PgListener};
use sqlx::{AnyConnection, ConnectOptions, Connection};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use super::{Engine, Kind, OpenError, schema};

/// The size of the writers' pool, and of the readers'. With the listener, a replica has at most nine
/// connections.
const CONNECTIONS: u32 = 4;
/// How long a request waits for a connection before the database counts as down.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(3);
const FIRST_CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const CHANNEL: &str = "transom";
/// Each check is announced, so a listener that hears nothing for this long has probably been cut off.
const LISTENER_SILENCE: Duration = Duration::from_mins(5);
const LISTENER_RETRY: Duration = Duration::from_secs(1);

const LIST_TABLES: &str = "SELECT CAST(tablename AS TEXT) FROM pg_tables WHERE schemaname = current_schema()";
/// A frozen replica must not hold its locks for ever, compiling a query costs more than it saves here,
/// and a reply of 200 promises that a batch is on disk.
const SESSION_SETTINGS: &str = "
    SET idle_in_transaction_session_timeout = '10s';
    SET lock_timeout = '12s';
    SET jit = off;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";
/// The URL parameters that are accepted. The driver would log any other with its value and go on, so a
/// misspelt `sslmode` would verify nothing.
const PARAMETERS: [&str; 12] = [
    "sslmode",
    "sslrootcert",
    "sslcert",
    "sslkey",
    "host",
    "hostaddr",
    "port",
    "dbname",
    "user",
    "password",
    "application_name",
    "options",
];

pub(super) async fn open(url: &str) -> Result<Engine, OpenError> {
    let options =
        url.parse::<AnyConnectOptions>().map_err(|_| OpenError::BadUrl)?.disable_statement_logging();
    let name = describe(&options)?;
    let connecting = timeout(FIRST_CONNECT_TIMEOUT, options.connect()).await;
    let connected = connecting.unwrap_or_else(|_| Err(timed_out()));
    let mut db = connected
        .map_err(|source| OpenError::Unreachable { database: name.clone(), source: source.into() })?;

    check_encoding(&mut db, &name).await?;
    schema::adopt(&mut db, LIST_TABLES, transom_migrations::POSTGRES, name.clone()).await?;
    db.close().await.map_err(|source| OpenError::unusable(&name, source))?;
    Ok(Engine {
        kind: Arc::new(Kind::Postgres { url: url.to_owned() }),
        writers: pool().connect_lazy_with(options.clone()),
        readers: pool().connect_lazy_with(options),
    })
}

/// Names the database without its credentials.
fn describe(options: &AnyConnectOptions) -> Result<String, OpenError> {
    let url = &options.database_url;
    // An unescaped `/`, `?` or `#` in the password moves part of it to where it would be shown.
    if url.path().contains('@') || url.fragment().is_some() {
        return Err(OpenError::BadUrl);
    }
    if url.query_pairs().any(|(name, _)| !PARAMETERS.contains(&name.as_ref())) {
        return Err(OpenError::UnknownParameter(PARAMETERS.join(", ")));
    }
    let options = PgConnectOptions::try_from(options).map_err(|_| OpenError::BadUrl)?;
    let name = options.get_database().unwrap_or(options.get_username());
    let host = options.get_socket().map_or(options.get_host().into(), |folder| folder.to_string_lossy());
    Ok(format!("the database {name} at {host}:{}", options.get_port()))
}

/// Refuses an encoding that cannot hold every id, since one such id would fail every batch committed with it.
async fn check_encoding(db: &mut AnyConnection, name: &str) -> Result<(), OpenError> {
    let database = name.to_owned();
    match sqlx::query_scalar::<_, String>("SELECT current_setting('server_encoding')").fetch_one(db).await {
        Ok(encoding) if matches!(encoding.as_str(), "UTF8" | "SQL_ASCII") => Ok(()),
        Ok(encoding) => Err(OpenError::Encoding { database, encoding }),
        Err(source) => Err(OpenError::unusable(&database, source)),
    }
}

/// The pool pings a connection as it goes out and as it comes back. Here each ping gets a deadline, or
/// connections that a failover left hanging would use up the pool.
fn pool() -> AnyPoolOptions {
    AnyPoolOptions::new()
        .max_connections(CONNECTIONS)
        .acquire_timeout(ACQUIRE_TIMEOUT)
        .after_connect(|db, _| {
            Box::pin(async move { sqlx::raw_sql(SESSION_SETTINGS).execute(db).await.map(drop) })
        })
        .after_release(|db, _| {
            Box::pin(async move {
                timeout(ACQUIRE_TIMEOUT, db.ping()).await.map_err(|_| timed_out())??;
                Ok(true)
            })
        })
}

fn timed_out() -> sqlx::Error {
    io::Error::from(io::ErrorKind::TimedOut).into()
}

/// Notifies the other replicas, once the transaction commits.
pub(super) async fn notify(db: &mut AnyConnection) -> sqlx::Result<()> {
    sqlx::query("SELECT 1 FROM pg_notify($1, '')").bind(CHANNEL).execute(db).await.map(drop)
}

pub(super) async fn listen(url: &str, news: &Notify) {
    loop {
        if let Err(error) = listen_until_cut_off(url, news).await {
            tracing::debug!(%error, "not listening for other replicas; polling alone");
        }
        sleep(LISTENER_RETRY).await;
    }
}

async fn listen_until_cut_off(url: &str, news: &Notify) -> sqlx::Result<()> {
    let mut listener = PgListener::connect(url).await?;
    listener.eager_reconnect(false);
    timeout(ACQUIRE_TIMEOUT, listener.listen(CHANNEL)).await.map_err(|_| timed_out())??;
    loop {
        // Notify on connecting too, to cover whatever was committed while this replica was not listening.
        news.notify_one();
        if timeout(LISTENER_SILENCE, listener.try_recv()).await.map_err(|_| timed_out())??.is_none() {
            return Ok(());
        }
    }
}
