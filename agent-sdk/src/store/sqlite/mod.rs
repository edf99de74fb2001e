//! The store as one SQLite file. A thread owns the connection, and does nothing but run SQL on it.

mod delete;
mod failure;
mod flags;
mod forks;
mod index;
mod items;
mod leases;
mod log;
mod marks;
mod notes;
mod open;
mod outbox;
mod sessions;

use std::pin::Pin;
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll};

use rusqlite::{Connection, TransactionBehavior};
use tokio::sync::oneshot;

use super::Spool;
use crate::error::{Error, ErrorKind, Result};
use failure::Failure;
pub(crate) use leases::Lease;
use leases::Leases;
pub(crate) use open::Location;
use open::OpenFiles;

type Job = Box<dyn FnOnce(&mut Database) + Send>;

#[derive(Clone, Debug)]
pub(crate) struct Store {
    jobs: mpsc::Sender<Job>,
    /// The file's path, for errors.
    name: Arc<str>,
    /// `None` when nothing is reported.
    spool: Option<Spool>,
}

/// What the store's thread owns.
struct Database {
    connection: Connection,
    files: OpenFiles,
    leases: Leases,
}

/// The outcome of a use case that is already queued. Dropping it does not stop the work.
pub(crate) struct Pending<T>(oneshot::Receiver<Result<T>>);

impl Store {
    pub(crate) async fn open(location: Location, spool: Option<Spool>) -> Result<Self> {
        let name: Arc<str> = location.name().into();
        let (jobs, queue) = mpsc::channel::<Job>();
        let (opened, outcome) = oneshot::channel();
        let store = Self { jobs, name: name.clone(), spool };
        let serve = move || match open::database(&location) {
            Ok(mut database) => {
                let _ = opened.send(Ok(()));
                queue.into_iter().for_each(|job| job(&mut database));
            }
            Err(failure) => drop(opened.send(Err(failure.explain(&name)))),
        };
        let thread = std::thread::Builder::new().name("transom-store".into());
        thread.spawn(serve).map_err(|error| Failure::from(error).explain(&store.name))?;
        Pending(outcome).await?;
        Ok(store)
    }

    /// Waits for every use case that was queued before.
    pub(crate) fn settle(&self) -> Pending<()> {
        self.run(|_| Ok(()))
    }

    /// Leaves the folder as a stopped program should: all in the main file, and no needless lock file. A process
    /// may exit before this store's thread has closed the connection.
    pub(crate) fn prepare_for_exit(&self) -> Pending<bool> {
        self.run(|database| {
            database.leases.remove_file_if_idle();
            database.empty_the_log()
        })
    }

    pub(crate) fn damaged(&self) -> Error {
        failure::damaged(&self.name)
    }

    fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Database) -> Result<T, Failure> + Send + 'static,
    ) -> Pending<T> {
        let ((done, outcome), name) = (oneshot::channel(), self.name.clone());
        let job = move |database: &mut Database| {
            let _ = done.send(job(database).map_err(|failure| failure.explain(&name)));
        };
        let _ = self.jobs.send(Box::new(job));
        Pending(outcome)
    }

    fn read<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Connection) -> Result<T, Failure> + Send + 'static,
    ) -> Pending<T> {
        self.run(|database| database.read(job))
    }

    fn write<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Connection) -> Result<T, Failure> + Send + 'static,
    ) -> Pending<T> {
        self.run(|database| database.write(|connection, _| job(connection)))
    }
}

impl Database {
    /// The job sees the store as of one moment.
    fn read<T>(&mut self, job: impl FnOnce(&Connection) -> Result<T, Failure>) -> Result<T, Failure> {
        let snapshot = self.connection.transaction()?;
        job(&snapshot)
    }

    /// Takes the write lock at once. A transaction that reads first fails outright if another process
    /// writes meanwhile, whatever the busy timeout.
    fn write<T>(
        &mut self,
        job: impl FnOnce(&Connection, &mut Leases) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        self.files.check()?;
        let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let outcome = job(&transaction, &mut self.leases)?;
        transaction.commit()?;
        self.files.check()?;
        Ok(outcome)
    }
}

impl<T> Future for Pending<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        let stopped = |_| Err(Error::new(ErrorKind::Store, "the session store has stopped"));
        Pin::new(&mut self.0).poll(context).map(|outcome| outcome.unwrap_or_else(stopped))
    }
}

/// SQLite has only signed integers.
fn signed(number: u64) -> i64 {
    i64::try_from(number).unwrap_or(i64::MAX)
}
