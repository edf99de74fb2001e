//! A task and a queue for each session: its calls stay in order, and never delay another session's.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::task::JoinSet;
use transom_sdk::{Client, ErrorKind};

use super::call::{Call, Operation};
use super::error::RpcError;
use super::flags::FlagQuery;
use super::rpc::{self, Json, Responder};
use super::session::OpenSession;
use super::stdio::Outgoing;

/// Why the sidecar stops.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shutdown {
    /// Open turns are cancelled.
    Requested,
    /// Open turns have crashed, unless a signal arrived during them.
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
    shutdown: Option<Shutdown>,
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

pub(super) struct Workers {
    context: Context,
    tasks: JoinSet<()>,
}

impl Workers {
    pub(super) fn new(client: Client, outgoing: Outgoing) -> Self {
        Self { context: Context { client, outgoing, shared: Arc::default() }, tasks: JoinSet::new() }
    }

    pub(super) fn submit(&mut self, id: String, call: Call, responder: Responder) {
        while self.tasks.try_join_next().is_some() {}
        let mut shared = self.context.shared();
        let queue = shared.queues.entry(id).or_insert_with_key(|id| {
            let (sender, arriving) = mpsc::unbounded_channel();
            let queue = Queue { arriving, peeked: VecDeque::new() };
            let (id, context) = (id.clone(), self.context.clone());
            self.tasks.spawn(Worker { id, context, queue, session: None, began: Instant::now() }.run());
            sender
        });
        let _ = queue.send(Job { call, responder, arrived: Instant::now() });
    }

    /// It joins no session's queue, where it could wait for a retry.
    pub(super) fn evaluate(&mut self, query: FlagQuery, responder: Responder) {
        while self.tasks.try_join_next().is_some() {}
        let Context { client, outgoing, .. } = self.context.clone();
        self.tasks.spawn(async move { responder.answer(query.evaluate(&client, &outgoing).await) });
    }

    pub(super) fn note_signal(&self) {
        self.context.shared().signalled = Some(Instant::now());
    }

    /// Carries out the calls that have arrived, and closes every session.
    pub(super) async fn end(mut self, shutdown: Shutdown) {
        {
            let mut shared = self.context.shared();
            shared.shutdown = Some(shutdown);
            shared.queues.clear();
        }
        while self.tasks.join_next().await.is_some() {}
    }
}

struct Queue {
    arriving: UnboundedReceiver<Job>,
    /// Jobs that `end_of_turn` has received early.
    peeked: VecDeque<Job>,
}

impl Queue {
    async fn next(&mut self) -> Option<Job> {
        match self.peeked.pop_front() {
            Some(job) => Some(job),
            None => self.arriving.recv().await,
        }
    }

    fn is_empty(&self) -> bool {
        self.peeked.is_empty() && self.arriving.is_empty()
    }

    /// Returns once the turn is bound to end, by a later call or with the sidecar.
    async fn end_of_turn(&mut self) {
        while !self.peeked.iter().any(|job| job.call.ends_turn()) {
            let Some(job) = self.arriving.recv().await else { return };
            self.peeked.push_back(job);
        }
    }
}

/// Serves one id, for as long as it is open or has calls waiting.
struct Worker {
    id: String,
    context: Context,
    queue: Queue,
    session: Option<OpenSession>,
    /// When the last turn was asked for.
    began: Instant,
}

impl Worker {
    async fn run(mut self) {
        while let Some(Job { call, responder, arrived }) = self.queue.next().await {
            if matches!(call, Call::Operation(Operation::BeginTurn(_))) {
                self.began = arrived;
            }
            responder.answer(self.perform(call).await);
            // Under the lock, so that no call joins a queue that is about to go.
            let mut shared = self.context.shared();
            if self.session.is_none() && self.queue.is_empty() {
                shared.queues.remove(&self.id);
                return;
            }
        }
        let failed = self.has_crashed();
        if let Some(session) = self.session {
            // The host has gone or is shutting down, so an error has no reader.
            let _ = session.close(failed).await;
        }
    }

    fn has_crashed(&self) -> bool {
        let shared = self.context.shared();
        shared.shutdown == Some(Shutdown::HostGone) && shared.signalled.is_none_or(|at| at < self.began)
    }

    async fn perform(&mut self, call: Call) -> Result<Json, RpcError> {
        let not_open =
            || RpcError::of_kind(ErrorKind::NotFound, "that session is not open; call `open` first");
        match call {
            Call::Open(params) => {
                if let Some(session) = &self.session {
                    return Err(session.refuse(&params));
                }
                let Context { client, outgoing, .. } = &self.context;
                let session = OpenSession::open(&self.id, *params, client, outgoing).await?;
                self.session.insert(session).opened()
            }
            Call::Close { failed } => {
                self.session.take().ok_or_else(not_open)?.close(failed).await?;
                Ok(rpc::null())
            }
            Call::Operation(operation) => {
                let session = self.session.as_mut().ok_or_else(not_open)?;
                if !session.would_wait(&operation) {
                    return session.perform(operation).await;
                }
                // The wait before a retry can last minutes, and neither a cancel nor the exit should.
                tokio::select! {
                    biased;
                    () = self.queue.end_of_turn() => Ok(rpc::null()),
                    request = session.perform(operation) => request,
                }
            }
        }
    }
}
