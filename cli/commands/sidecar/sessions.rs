//! A task and a queue for each session: its calls stay in order, and hold up no other's.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use serde_json::json;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::task::JoinSet;
use transom_sdk::{Client, ErrorKind};

use super::call::{Call, Step};
use super::fault::Fault;
use super::hosted::Hosted;
use super::rpc::{self, Json, Responder};
use super::stdio::Outgoing;

/// Why the sidecar stops.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    /// Open turns are cancelled.
    Asked,
    /// Open turns have crashed, except those that a signal fell in.
    HostGone,
}

struct Job {
    call: Call,
    responder: Responder,
    arrived: Instant,
}

#[derive(Default)]
struct Shared {
    queues: HashMap<String, UnboundedSender<Job>>,
    signalled: Option<Instant>,
    ending: Option<Ending>,
}

#[derive(Clone)]
struct Context {
    client: Client,
    outgoing: Outgoing,
    shared: Arc<Mutex<Shared>>,
}

impl Context {
    fn shared(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) struct Sessions {
    context: Context,
    workers: JoinSet<()>,
}

impl Sessions {
    pub(super) fn new(client: Client, outgoing: Outgoing) -> Self {
        Self { context: Context { client, outgoing, shared: Arc::default() }, workers: JoinSet::new() }
    }

    pub(super) fn submit(&mut self, id: String, call: Call, responder: Responder) {
        while self.workers.try_join_next().is_some() {}
        let mut shared = self.context.shared();
        let queue = shared.queues.entry(id).or_insert_with_key(|id| {
            let (sender, arriving) = mpsc::unbounded_channel();
            let queue = Queue { arriving, seen: VecDeque::new() };
            let (id, context) = (id.clone(), self.context.clone());
            self.workers.spawn(Worker { id, context, queue, hosted: None, began: Instant::now() }.run());
            sender
        });
        let _ = queue.send(Job { call, responder, arrived: Instant::now() });
    }

    pub(super) fn note_signal(&self) {
        self.context.shared().signalled = Some(Instant::now());
    }

    /// Carries out the calls that have arrived, and closes every session.
    pub(super) async fn end(mut self, ending: Ending) {
        {
            let mut shared = self.context.shared();
            shared.ending = Some(ending);
            shared.queues.clear();
        }
        while self.workers.join_next().await.is_some() {}
    }
}

struct Queue {
    arriving: UnboundedReceiver<Job>,
    /// Those that were looked at ahead of their turn.
    seen: VecDeque<Job>,
}

impl Queue {
    async fn next(&mut self) -> Option<Job> {
        match self.seen.pop_front() {
            Some(job) => Some(job),
            None => self.arriving.recv().await,
        }
    }

    fn is_empty(&self) -> bool {
        self.seen.is_empty() && self.arriving.is_empty()
    }

    /// Returns once the turn is bound to end, by a later call or with the sidecar.
    async fn end_of_turn(&mut self) {
        while !self.seen.iter().any(|job| job.call.ends_turn()) {
            let Some(job) = self.arriving.recv().await else { return };
            self.seen.push_back(job);
        }
    }
}

/// Serves one id, for as long as it is open or has calls waiting.
struct Worker {
    id: String,
    context: Context,
    queue: Queue,
    hosted: Option<Hosted>,
    /// When the last turn was asked for.
    began: Instant,
}

impl Worker {
    async fn run(mut self) {
        while let Some(Job { call, responder, arrived }) = self.queue.next().await {
            if matches!(call, Call::Step(Step::BeginTurn(_))) {
                self.began = arrived;
            }
            responder.answer(self.carry_out(call).await);
            // Under the lock, so that no call joins a queue that is about to go.
            let mut shared = self.context.shared();
            if self.hosted.is_none() && self.queue.is_empty() {
                shared.queues.remove(&self.id);
                return;
            }
        }
        let failed = self.has_crashed();
        if let Some(hosted) = self.hosted {
            // Nobody is left to tell.
            let _ = hosted.close(failed).await;
        }
    }

    fn has_crashed(&self) -> bool {
        let shared = self.context.shared();
        shared.ending == Some(Ending::HostGone) && shared.signalled.is_none_or(|at| at < self.began)
    }

    async fn carry_out(&mut self, call: Call) -> Result<Json, Fault> {
        let not_open = || Fault::of_kind(ErrorKind::NotFound, "that session is not open; call `open` first");
        match call {
            Call::Open(_) if self.hosted.is_some() => {
                Err(Fault::of_kind(ErrorKind::Conflict, "that session is open already; close it first"))
            }
            Call::Open(opening) => {
                let Context { client, outgoing, .. } = &self.context;
                self.hosted = Some(Hosted::open(&self.id, *opening, client, outgoing).await?);
                rpc::json(&json!({"session": self.id}))
            }
            Call::Close { failed } => {
                self.hosted.take().ok_or_else(not_open)?.close(failed).await?;
                Ok(rpc::nothing())
            }
            Call::Step(step) => {
                let hosted = self.hosted.as_mut().ok_or_else(not_open)?;
                if !hosted.would_wait(&step) {
                    return hosted.take(step).await;
                }
                // The wait before a retry can last minutes, and neither a cancel nor the exit should.
                tokio::select! {
                    biased;
                    () = self.queue.end_of_turn() => Ok(rpc::nothing()),
                    request = hosted.take(step) => request,
                }
            }
        }
    }
}
