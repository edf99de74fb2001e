//! The local store: one SQLite file for sessions, spooled events and cached flags. All SQL is here.
//!
//! One thread owns the connection and runs jobs in the order given. A job runs to its end even if its
//! caller has gone, and whatever is asked next sees the result.

mod cache;
mod index;
mod items;
mod lock;
mod log;
#[cfg(feature = "unstable-bridge")]
mod mirrors;
mod notes;
mod open;
mod outbox;
mod search;
mod sessions;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Weak, mpsc};

use rusqlite::{Connection, Transaction, TransactionBehavior};
use tokio::sync::{Notify, oneshot};

use crate::error::{Error, ErrorKind, Result};
pub(crate) use cache::CachedFlags;
pub(crate) use items::Filter;
pub(crate) use lock::TurnLock;
pub(crate) use log::Loaded;
pub(crate) use outbox::SealedBatch;

const FILE_NAME: &str = "sessions.db";

type Job = Box<dyn FnOnce(&mut Database) + Send>;

#[derive(Clone, Debug)]
pub(crate) struct Store {
    jobs: mpsc::Sender<Job>,
}

/// The store, as its jobs see it.
pub(crate) struct Database {
    connection: Connection,
    /// `None` in memory.
    folder: Option<PathBuf>,
    /// `None` when nothing is reported.
    spool: Option<Spool>,
    /// Stands in for lock files where there is no folder.
    turns_in_memory: HashMap<i64, Weak<()>>,
}

/// Where events are bound, and whom to wake when there are some.
#[derive(Clone, Debug)]
pub(crate) struct Spool {
    pub url: String,
    pub filled: Arc<Notify>,
}

/// A session's row in the store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SessionKey(i64);

/// One session's history and notes, to read. Nothing reached through it belongs to another session.
pub(crate) struct Shelf<'a> {
    connection: &'a Connection,
    session: i64,
}

impl Store {
    /// Opens the store in `folder`, or else in memory.
    pub(crate) async fn open(folder: Option<PathBuf>, spool: Option<Spool>) -> Result<Self> {
        let (jobs, queue) = mpsc::channel::<Job>();
        let (opened, outcome) = oneshot::channel();
        let serve = move || {
            let connection = match &folder {
                Some(folder) => open::file(&folder.join(FILE_NAME)),
                None => open::in_memory(),
            };
            match connection {
                Ok(connection) => {
                    let _ = opened.send(Ok(()));
                    let mut database =
                        Database { connection, folder, spool, turns_in_memory: HashMap::new() };
                    queue.into_iter().for_each(|job| job(&mut database));
                }
                Err(error) => drop(opened.send(Err(error))),
            }
        };
        std::thread::Builder::new().name("transom-store".into()).spawn(serve).map_err(failed)?;
        outcome.await.map_err(failed)??;
        Ok(Self { jobs })
    }

    pub(crate) async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Database) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (done, outcome) = oneshot::channel();
        self.submit(move |database| drop(done.send(job(database))));
        outcome.await.map_err(failed)?
    }

    /// Queues a job without waiting for it, as a destructor must.
    pub(crate) fn submit(&self, job: impl FnOnce(&mut Database) + Send + 'static) {
        let _ = self.jobs.send(Box::new(job));
    }
}

impl Database {
    pub(crate) fn shelf(&self, SessionKey(session): SessionKey) -> Shelf<'_> {
        Shelf { connection: &self.connection, session }
    }

    /// Takes the write lock at once. A transaction that reads first fails outright if another process
    /// writes meanwhile, whatever the busy timeout.
    fn write(&mut self) -> Result<Transaction<'_>> {
        Ok(self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?)
    }
}

fn failed(cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::new(ErrorKind::Store, "the session store failed; check that its folder is writable and has room")
        .because(cause)
}

fn to_json(value: &impl serde::Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(failed)
}

fn from_json<T: serde::de::DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| damaged().because(error))
}

fn damaged() -> Error {
    Error::new(ErrorKind::Store, "the session is damaged, or a newer release of Transom wrote it")
}

/// SQLite has only signed integers.
fn signed(number: u64) -> i64 {
    i64::try_from(number).unwrap_or(i64::MAX)
}

// For `?` in this module. Hidden, since rusqlite's version is no part of the API.
#[doc(hidden)]
impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        failed(error)
    }
}
