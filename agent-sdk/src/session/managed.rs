//! The managed loop: the own loop with the agent's provider and tools plugged in.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::future::BoxFuture;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::Session;
use crate::agent::SessionEvent;
use crate::error::{Error, ErrorKind, Result};
use crate::item::{ToolCall, ToolOutput};
use crate::model::ProviderError;
use crate::provider::{BoxedProvider, Deltas};
use crate::request::{Input, Purpose, Reply, Request};
use crate::window::report::TurnEnd;

/// Warnings kept for a managed loop that has yet to run, and may never.
const MOST_EARLY_WARNINGS: usize = 32;

/// A turn in progress. It runs only while it is polled, and dropping it cancels it.
#[must_use = "a turn does nothing until `next` or `finish` is awaited"]
pub struct Turn<'a> {
    work: Option<BoxFuture<'a, Result<String>>>,
    events: UnboundedReceiver<SessionEvent>,
    outcome: Result<String>,
}

/// Who receives a session's events, besides its hooks.
#[derive(Debug, Default)]
pub(super) struct Listeners {
    turn: Option<UnboundedSender<SessionEvent>>,
    early_warnings: Vec<SessionEvent>,
}

impl Turn<'_> {
    /// The next event, or `None` when the turn is over. A failure comes after the last event.
    /// It is safe in `select!`: dropping this future loses nothing.
    pub async fn next(&mut self) -> Result<Option<SessionEvent>> {
        if let Some(work) = &mut self.work {
            self.outcome = tokio::select! {
                biased;
                Some(event) = self.events.recv() => return Ok(Some(event)),
                outcome = work => outcome,
            };
            self.work = None;
        }
        match self.events.try_recv() {
            Ok(event) => Ok(Some(event)),
            Err(_) if self.outcome.is_ok() => Ok(None),
            Err(_) => std::mem::replace(&mut self.outcome, Ok(String::new())).map(|_| None),
        }
    }

    /// Runs the turn to its end, and gives the model's last words.
    pub async fn finish(mut self) -> Result<String> {
        while self.next().await?.is_some() {}
        self.outcome
    }
}

impl fmt::Debug for Turn<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Turn").field("running", &self.work.is_some()).finish_non_exhaustive()
    }
}

/// A guard that ends the turn however the loop stops, even by being dropped.
struct Managed<'a> {
    session: &'a mut Session,
    failed: bool,
}

impl Drop for Managed<'_> {
    fn drop(&mut self) {
        self.session.abandon_turn(if self.failed { TurnEnd::Failed } else { super::end_on_drop() });
        self.session.listeners.turn = None;
    }
}

impl Session {
    /// Answers `input` with the agent's provider and tools, compacting as needed. Tools run one at a
    /// time, in the order called.
    pub fn turn(&mut self, input: impl Into<Input>) -> Turn<'_> {
        self.manage(Some(input.into()))
    }

    /// Compacts the window now, with the agent's provider.
    pub fn compact(&mut self) -> Turn<'_> {
        self.manage(None)
    }

    fn manage(&mut self, input: Option<Input>) -> Turn<'_> {
        let (sender, events) = unbounded_channel();
        for warning in self.listeners.early_warnings.drain(..) {
            let _ = sender.send(warning);
        }
        self.listeners.turn = Some(sender);
        let mut managed = Managed { session: self, failed: false };
        let work = Box::pin(async move {
            let outcome = managed.session.run(input).await;
            if let Err(error) = &outcome {
                managed.failed = true;
                managed.session.observer.note_failure(error.kind());
            }
            drop(managed);
            outcome
        });
        Turn { work: Some(work), events, outcome: Ok(String::new()) }
    }

    async fn run(&mut self, input: Option<Input>) -> Result<String> {
        let misconfigured = |message: String| Error::new(ErrorKind::Config, message);
        let agent = self.agent.0.clone();
        let provider = agent.provider.as_deref();
        let provider = provider
            .ok_or_else(|| misconfigured("give the agent a provider, or keep your own loop".into()))?;
        if let Some((spec, _)) = agent.tools.iter().find(|(_, tool)| tool.is_none()) {
            return Err(misconfigured(format!(
                "`{}` has only a spec; add it with `Agent::tool`",
                spec.name()
            )));
        }
        match input {
            Some(input) => self.begin_turn(input).await?,
            None => self.request_compaction().await?,
        }

        let mut last_words = String::new();
        while let Some(request) = self.next_request().await? {
            let reply = self.observer.within(self.call_model(provider, &request)).await;
            if let (Purpose::Turn, Ok(reply)) = (request.purpose, &reply) {
                last_words = reply.said();
            }
            for call in self.record_reply(&request, reply).await? {
                let output = self.observer.within(self.call_tool(&call)).await;
                self.record_output(&call, output).await?;
            }
        }
        Ok(last_words)
    }

    async fn call_model(
        &self,
        provider: &dyn BoxedProvider,
        request: &Request,
    ) -> Result<Reply, ProviderError> {
        let streamed = AtomicBool::new(false);
        let pass_on = |delta: &str| {
            streamed.store(true, Ordering::Relaxed);
            if request.purpose == Purpose::Turn {
                self.notify(SessionEvent::Text { delta: delta.to_owned() });
            }
        };
        let deltas = Deltas(&pass_on);
        let timed_out = |_| ProviderError::transient(format!("no reply within {:?}", request.timeout()));
        let reply = tokio::time::timeout(request.timeout(), provider.complete(request, &deltas));
        let reply = reply.await.map_err(timed_out)??;
        if !streamed.load(Ordering::Relaxed) {
            deltas.text(&reply.said());
        }
        Ok(reply)
    }

    async fn call_tool(&self, call: &ToolCall) -> ToolOutput {
        let tool = self.agent.0.tools.iter().find(|(spec, _)| spec.name() == call.name());
        match tool.and_then(|(_, tool)| tool.as_ref()) {
            Some(tool) => tool.call(call).await,
            None => ToolOutput::error("That tool is no longer available."),
        }
    }

    pub(super) fn notify(&self, event: SessionEvent) {
        self.agent.0.hooks.iter().for_each(|hooks| hooks.on_event(&event));
        if let Some(turn) = &self.listeners.turn {
            let _ = turn.send(event);
        }
    }

    pub(super) fn warn(&mut self, message: String) {
        tracing::warn!(target: "transom_sdk::session", session = %self.id(), "{message}");
        let warning = SessionEvent::Warning { message };
        if self.listeners.turn.is_none() && self.listeners.early_warnings.len() < MOST_EARLY_WARNINGS {
            self.listeners.early_warnings.push(warning.clone());
        }
        self.notify(warning);
    }
}
