//! Opens a SQLite file.

use std::path::{self, PathBuf};
use std::time::Duration;

use sqlx::sqlite::{SqliteConnectOptions, SqlitePoolOptions};
use sqlx::{ConnectOptions, Connection, SqliteConnection, SqlitePool};

use super::{OpenError, schema};
use crate::private_file;

/// How long a request waits for a connection before the database counts as down.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(10);
const READERS: u32 = 4;
/// A reply of 200 promises that a batch survives a power cut. A log of 32 MB, and a cache as large, let a
/// page take several batches before it is copied back.
const WRITER_SETTINGS: &str = "
    PRAGMA synchronous = FULL;
    PRAGMA wal_autocheckpoint = 8000;
    PRAGMA cache_size = -32000";
const READER_SETTINGS: &str = "PRAGMA query_only = TRUE";
/// A transaction that reads first can fail to get the write lock later.
pub(super) const BEGIN_WRITING: &str = "BEGIN IMMEDIATE";
const LIST_TABLES: &str = "SELECT DISTINCT tbl_name FROM sqlite_schema";

pub(super) struct Sqlite {
    pub(super) path: PathBuf,
    pub(super) writers: SqlitePool,
    pub(super) readers: SqlitePool,
}

pub(super) async fn open(database: &str) -> Result<Sqlite, OpenError> {
    let path = file_of(database)?;
    let created = private_file::create_if_missing(&path).and_then(|()| path::absolute(&path));
    let path = created.map_err(|source| OpenError::Create { path, source })?;
    let name = path.display().to_string();
    let unusable = |source| OpenError::unusable(&name, source);

    let options = SqliteConnectOptions::new().filename(&path).disable_statement_logging();
    let mut db = options.connect().await.map_err(unusable)?;
    let adopted = adopt(&mut db, &name).await;
    let closed = db.close().await;
    adopted?;
    closed.map_err(unusable)?;

    Ok(Sqlite {
        // SQLite has one writer at a time, and a pool of one queues them more fairly than its lock does.
        writers: pool(1, WRITER_SETTINGS).connect_with(options.clone()).await.map_err(unusable)?,
        readers: pool(READERS, READER_SETTINGS).connect_with(options).await.map_err(unusable)?,
        path,
    })
}

async fn adopt(db: &mut SqliteConnection, name: &str) -> Result<(), OpenError> {
    let unusable = |source| OpenError::unusable(name, source);
    schema::migrate(db, LIST_TABLES, transom_migrations::SQLITE, name).await?;

    if schema::is_unfinished(db, LIST_TABLES).await.map_err(unusable)? {
        let mut transaction = db.begin_with(BEGIN_WRITING).await.map_err(unusable)?;
        schema::finish(&mut *transaction, LIST_TABLES).await.map_err(unusable)?;
        transaction.commit().await.map_err(unusable)?;
    }

    // The journal mode is stored in the file, so it is set only once the file is known to be ours.
    sqlx::query("PRAGMA journal_mode = WAL").execute(db).await.map(drop).map_err(unusable)
}

fn pool(connections: u32, settings: &'static str) -> SqlitePoolOptions {
    SqlitePoolOptions::new()
        .max_connections(connections)
        .acquire_timeout(ACQUIRE_TIMEOUT)
        .test_before_acquire(false)
        .after_connect(move |db, _| {
            Box::pin(async move { sqlx::raw_sql(settings).execute(db).await.map(drop) })
        })
}

fn file_of(database: &str) -> Result<PathBuf, OpenError> {
    if database.is_empty() || database.ends_with(":memory:") || database.contains("mode=memory") {
        return Err(OpenError::NotAFile);
    }
    // libpq's `host=… dbname=…` form would otherwise become a file, with the password in its name.
    if database.starts_with("postgres:") || database.contains("dbname=") || database.starts_with("host=") {
        return Err(OpenError::BadUrl);
    }
    if database.starts_with("sqlite:") {
        let options: SqliteConnectOptions = database.parse().map_err(|_| OpenError::NotAFile)?;
        return Ok(options.get_filename().to_owned());
    }
    Ok(PathBuf::from(database))
}
