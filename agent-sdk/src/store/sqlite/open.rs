//! Opens the store's file, which many processes may do at once, and brings its schema up to date.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use backon::{BlockingRetryable, ConstantBuilder};
use reqwest::Url;
use rusqlite::backup::Backup;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

use super::Sqlite;
use crate::store::cases::Leases;
use crate::store::failure::Failure;

/// `PRAGMA user_version` counts how many of these have run. A released one is never edited.
const MIGRATIONS: [&str; 2] = [include_str!("../schema.sql"), include_str!("0002_leases_and_forks.sql")];
const FILE_NAME: &str = "sessions.db";
const LOG_NAME: &str = "sessions.db-wal";
const LOG_INDEX_NAME: &str = "sessions.db-shm";
pub(super) const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

/// The files that the connection writes to, and the identity that each had when it was opened.
#[derive(Default)]
pub(super) struct OpenFiles(Vec<(PathBuf, Option<u64>)>);

impl OpenFiles {
    pub(super) fn in_folder(folder: &Path) -> Self {
        let paths = [FILE_NAME, LOG_NAME].map(|name| folder.join(name));
        Self(paths.into_iter().map(|path| (path.clone(), inode(&path))).collect())
    }

    /// Fails if a file was deleted or replaced. SQLite would go on writing to the old one without an error.
    pub(super) fn check(&self) -> Result<(), Failure> {
        let is_same = self.0.iter().all(|(path, opened)| inode(path) == *opened);
        if is_same { Ok(()) } else { Err(Failure::Replaced) }
    }
}

#[cfg(unix)]
fn inode(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|metadata| std::os::unix::fs::MetadataExt::ino(&metadata))
}

/// Windows refuses to delete a file that is open.
#[cfg(not(unix))]
fn inode(_: &Path) -> Option<u64> {
    None
}

impl Sqlite {
    pub(in crate::store) fn file_name(folder: &Path) -> String {
        folder.join(FILE_NAME).display().to_string()
    }

    pub(in crate::store) fn in_memory(may_spill: bool, leases: &Arc<Leases>) -> Result<Self, Failure> {
        // A database without a name gets a temporary file, which nothing else can open.
        let connection = prepare(Connection::open(if may_spill { "" } else { ":memory:" })?)?;
        connection.pragma_update(None, "secure_delete", false)?;
        connection.pragma_update(None, "journal_mode", "MEMORY")?;
        Ok(Self::new(connection, None, leases))
    }

    pub(in crate::store) fn in_folder(
        folder: &Path,
        may_be_read_only: bool,
        leases: &Arc<Leases>,
    ) -> Result<Self, Failure> {
        let connection = match writable(folder) {
            Err(failure) if may_be_read_only && is_read_only(&failure) => read_only(folder),
            opened => opened,
        };
        Ok(Self::new(connection?, Some(folder), leases))
    }
}

fn is_read_only(failure: &Failure) -> bool {
    let Failure::Unusable(_, cause) = failure else { return false };
    let code = cause.downcast_ref().and_then(rusqlite::Error::sqlite_error_code);
    matches!(code, Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen))
}

fn writable(folder: &Path) -> Result<Connection, Failure> {
    std::fs::create_dir_all(folder)?;
    let path = folder.join(FILE_NAME);
    create_private(folder)?;
    let connection = Connection::open(path)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    // The switch to WAL ignores the busy timeout.
    let pauses =
        ConstantBuilder::new().with_delay(Duration::from_millis(20)).with_jitter().with_max_times(250);
    (|| connection.pragma_update(None, "journal_mode", "WAL"))
        .retry(pauses)
        .sleep(std::thread::sleep)
        .when(|error| error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy))
        .call()?;
    // A crash of the process loses nothing; a power cut may lose the last commits, each whole.
    connection.pragma_update(None, "synchronous", "NORMAL")?;
    prepare(connection)
}

/// A store of an older release is migrated in memory.
fn read_only(folder: &Path) -> Result<Connection, Failure> {
    let path = std::path::absolute(folder.join(FILE_NAME))?;
    let mut url = Url::from_file_path(path).map_err(|()| io::Error::from(io::ErrorKind::InvalidFilename))?;
    // SQLite creates side files even to read, unless it is told that nobody writes. An empty log shows that
    // nobody does.
    if !folder.join(LOG_NAME).metadata().is_ok_and(|log| log.len() > 0) {
        url.set_query(Some("immutable=1"));
    }
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let connection = Connection::open_with_flags(url.as_str(), flags)?;
    if pending(&connection)?.is_empty() {
        return prepare(connection);
    }
    let mut copy = Connection::open_in_memory()?;
    Backup::new(&connection, &mut copy)?.run_to_completion(i32::MAX, Duration::ZERO, None)?;
    let copy = prepare(copy)?;
    copy.pragma_update(None, "query_only", true)?;
    Ok(copy)
}

/// SQLite gives its side files the mode of the main one.
fn create_private(folder: &Path) -> io::Result<()> {
    // The lock keeps a second first start from making side files before they are cleared. Windows cannot open a
    // folder, and needs no clearing.
    let lock = File::open(folder).ok().filter(|folder| folder.lock().is_ok());
    let mut options = OpenOptions::new();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    // An existing file is left unopened: closing it would drop the locks of this process's other connections.
    match options.open(folder.join(FILE_NAME)) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
        Err(error) => return Err(error),
        // A program may still have the side files of a deleted store open, and sharing them would lose writes.
        Ok(_) if lock.is_some() => {
            for name in [LOG_NAME, LOG_INDEX_NAME] {
                let _ = std::fs::remove_file(folder.join(name));
            }
        }
        Ok(_) => {}
    }
    Ok(())
}

fn prepare(mut connection: Connection) -> Result<Connection, Failure> {
    connection.pragma_update(None, "foreign_keys", true)?;
    connection.pragma_update(None, "secure_delete", true)?;
    connection.set_prepared_statement_cache_capacity(96);
    // Without this, a statement whose `LIMIT` is a parameter is compiled again each time that it runs.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    if pending(&connection)?.is_empty() {
        return Ok(connection);
    }
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for migration in pending(&transaction)? {
        transaction.execute_batch(migration)?;
    }
    transaction.pragma_update(None, "user_version", MIGRATIONS.len() as i64)?;
    transaction.commit()?;
    Ok(connection)
}

fn pending(connection: &Connection) -> Result<&'static [&'static str], Failure> {
    let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    MIGRATIONS.get(version as usize..).ok_or(Failure::TooNew)
}
