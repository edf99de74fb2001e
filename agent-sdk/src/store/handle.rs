//! Opens a store, and queues its use cases.

use std::path::PathBuf;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};

use futures_util::future::try_join_all;
use tokio::sync::oneshot;

use super::cases::Leases;
use super::database::{Database, Lock, Outcome};
use super::failure::{Failure, Place};
use super::lanes::{Job, Lanes, Runner};
use super::sqlite::Sqlite;
use super::{SessionKey, Spool};
use crate::error::{Error, ErrorKind, Result};
use crate::secret::Secret;

pub(crate) enum Location {
    Memory {
        /// Whether a large store may go on in a temporary file.
        may_spill: bool,
    },
    Folder {
        path: PathBuf,
        /// Whether a store that can only be read will do.
        may_be_read_only: bool,
    },
    Url(Secret),
}

#[derive(Clone, Debug)]
pub(crate) struct Store {
    runner: Arc<Runner>,
    pub(super) place: Arc<Place>,
    pub(super) leases: Arc<Leases>,
    /// `None` when nothing is reported.
    pub(super) spool: Option<Spool>,
}

/// The outcome of a use case that is already queued. Dropping it does not stop the work.
pub(crate) struct Pending<T>(oneshot::Receiver<Result<T>>);

impl Store {
    pub(crate) async fn open(location: Location, spool: Option<Spool>) -> Result<Self> {
        let (opened, outcome) = oneshot::channel();
        let open = move || {
            let leases = Arc::new(Leases::new());
            let store = |(place, runner)| Self {
                runner: Arc::new(runner),
                place: Arc::new(place),
                leases: leases.clone(),
                spool,
            };
            let _ = opened.send(connect(location, &leases).map(store));
        };
        let no_thread =
            |error| Error::new(ErrorKind::Store, "cannot start the store's thread").because(error);
        std::thread::Builder::new().spawn(open).map_err(no_thread)?;
        Pending(outcome).await
    }

    /// Waits for every use case that was queued before.
    pub(crate) fn settle(&self) -> impl Future<Output = Result<()>> + use<> {
        self.run_in_each_lane(|_| Ok(()))
    }

    pub(crate) fn prepare_for_exit(&self) -> impl Future<Output = Result<()>> + use<> {
        self.run_in_each_lane(|database| database.prepare_for_exit())
    }

    /// Also true of a store that spills to a temporary file.
    pub(crate) fn is_in_memory(&self) -> bool {
        matches!(*self.runner, Runner::Caller(_))
    }

    pub(crate) fn damaged(&self) -> Error {
        self.place.damaged()
    }

    fn run_in_each_lane(
        &self,
        job: fn(&mut dyn Database) -> Outcome<()>,
    ) -> impl Future<Output = Result<()>> + use<> {
        let mut outcomes = Vec::new();
        self.runner.send_to_each(|| {
            let (job, outcome) = self.job(job);
            outcomes.push(outcome);
            job
        });
        async { try_join_all(outcomes).await.map(drop) }
    }

    /// `key` is the session that the job is about, if it is about one.
    pub(super) fn run<T: Send + 'static>(
        &self,
        key: Option<SessionKey>,
        job: impl FnOnce(&mut dyn Database) -> Outcome<T> + Send + 'static,
    ) -> Pending<T> {
        let (job, outcome) = self.job(job);
        self.runner.send(key, job);
        outcome
    }

    pub(super) fn read<T: Send + 'static>(
        &self,
        key: impl Into<Option<SessionKey>>,
        job: impl FnOnce(&mut dyn Database) -> Outcome<T> + Send + 'static,
    ) -> Pending<T> {
        self.run(key.into(), |database| database.transaction(None, job))
    }

    pub(super) fn write<T: Send + 'static>(
        &self,
        lock: Lock,
        job: impl FnOnce(&mut dyn Database) -> Outcome<T> + Send + 'static,
    ) -> Pending<T> {
        let key = if let Lock::Session(key) = lock { Some(key) } else { None };
        self.run(key, move |database| database.transaction(Some(lock), job))
    }

    fn job<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut dyn Database) -> Outcome<T> + Send + 'static,
    ) -> (Job, Pending<T>) {
        let ((done, outcome), place) = (oneshot::channel(), self.place.clone());
        let job: Job = Box::new(move |database| {
            let result = job(database).map_err(|failure| place.explain(failure));
            Box::new(move || drop(done.send(result)))
        });
        (job, Pending(outcome))
    }
}

fn connect(location: Location, leases: &Arc<Leases>) -> Result<(Place, Runner)> {
    match location {
        Location::Memory { may_spill } => {
            let name = if may_spill { "the store in the temporary folder" } else { "the store in memory" };
            let place = Place::File(name.to_owned());
            let sqlite = Sqlite::in_memory(may_spill, leases).map_err(|failure| place.explain(failure))?;
            Ok((place, Runner::Caller(Mutex::new(Box::new(sqlite)))))
        }
        Location::Folder { path, may_be_read_only } => {
            let (place, mut lanes) = (Place::File(Sqlite::file_name(&path)), Lanes::default());
            let sqlite = Sqlite::in_folder(&path, may_be_read_only, leases);
            let added = sqlite.and_then(|sqlite| lanes.add(sqlite).map_err(Failure::from));
            added.map_err(|failure| place.explain(failure))?;
            Ok((place, Runner::Lanes(lanes)))
        }
        #[cfg(feature = "postgres")]
        Location::Url(url) => {
            let (place, lanes) = super::postgres::connect(url.expose(), leases)?;
            Ok((place, Runner::Lanes(lanes)))
        }
        #[cfg(not(feature = "postgres"))]
        Location::Url(_url) => {
            let message = "`store` is set, but this program was built without the Cargo feature `postgres`";
            Err(Error::new(ErrorKind::Config, message))
        }
    }
}

impl<T> Future for Pending<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        let stopped = |_| Err(Error::new(ErrorKind::Store, "the session store has stopped"));
        Pin::new(&mut self.0).poll(context).map(|outcome| outcome.unwrap_or_else(stopped))
    }
}
