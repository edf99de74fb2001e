//! Where use cases run: on threads that each own one connection, and do nothing but run SQL on it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::{fmt, io};

use super::SessionKey;
use super::database::Database;

/// It gives what is left to do once its lane counts as free.
pub(super) type Job = Box<dyn FnOnce(&mut dyn Database) -> Box<dyn FnOnce()> + Send>;

pub(super) enum Runner {
    Lanes(Lanes),
    /// A database in memory or in a temporary file waits for no lock and no sync, so its jobs run at once. Handing
    /// one to a thread costs more than running it.
    Caller(Mutex<Box<dyn Database>>),
}

impl Runner {
    pub(super) fn send(&self, key: Option<SessionKey>, job: Job) {
        match self {
            Self::Lanes(lanes) => lanes.send(key, job),
            Self::Caller(database) => {
                let answer = job(database.lock().unwrap_or_else(PoisonError::into_inner).as_mut());
                answer();
            }
        }
    }

    /// Runs a job on each connection.
    pub(super) fn send_to_each(&self, mut job: impl FnMut() -> Job) {
        match self {
            Self::Lanes(lanes) => lanes.0.iter().for_each(|lane| lane.send(None, job())),
            Self::Caller(_) => self.send(None, job()),
        }
    }
}

impl fmt::Debug for Runner {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Lanes(lanes) => lanes.fmt(formatter),
            Self::Caller(_) => formatter.write_str("Caller"),
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Lanes(Vec<Lane>);

#[derive(Debug)]
struct Lane {
    jobs: mpsc::Sender<Job>,
    waiting: Arc<Waiting>,
}

/// For each job that a lane has not finished, the session that it is about.
#[derive(Debug, Default)]
struct Waiting(Mutex<VecDeque<Option<SessionKey>>>);

impl Waiting {
    fn keys(&self) -> MutexGuard<'_, VecDeque<Option<SessionKey>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Lanes {
    /// The thread ends when the lanes are dropped and its jobs are done.
    pub(super) fn add(&mut self, mut database: impl Database + 'static) -> io::Result<()> {
        let ((jobs, queue), waiting) = (mpsc::channel::<Job>(), Arc::<Waiting>::default());
        self.0.push(Lane { jobs, waiting: waiting.clone() });
        let serve = move || {
            for job in queue {
                let answer = job(&mut database);
                waiting.keys().pop_front();
                answer();
            }
        };
        std::thread::Builder::new().name("transom-store".into()).spawn(serve).map(drop)
    }

    /// A job follows any that waits for the same session. Otherwise it takes the first of the freest lanes, so
    /// that a quiet program uses one connection.
    fn send(&self, key: Option<SessionKey>, job: Job) {
        let same = self.0.iter().find(|lane| key.is_some() && lane.waiting.keys().contains(&key));
        if let Some(lane) = same.or_else(|| self.0.iter().min_by_key(|lane| lane.waiting.keys().len())) {
            lane.send(key, job);
        }
    }
}

impl Lane {
    fn send(&self, key: Option<SessionKey>, job: Job) {
        let mut keys = self.waiting.keys();
        keys.push_back(key);
        let _ = self.jobs.send(job);
    }
}
