//! The core of the own loop: it hands out requests and records replies.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use tokio::time::{Instant, sleep_until};

use super::Session;
use super::trial::Trial;
use crate::compaction;
use crate::engine::next::{Next, next};
use crate::error::{Error, ErrorKind, Result};
use crate::item::ToolCall;
use crate::item::{Item, Source};
use crate::model::ProviderError;
use crate::request::{Purpose, Reply, Request, StopReason, Usage};
use crate::window::log::Record;
use crate::window::prompt::Prompt;

/// A provider that asks for a longer wait is down, as far as a waiting user is concerned.
const LONGEST_WAIT: Duration = Duration::from_mins(2);

/// What is known of the model call at hand. None of it is stored.
#[derive(Debug, Default)]
pub(super) struct CallState {
    /// The id of the request that awaits its reply.
    outstanding: Option<String>,
    /// When that request times out, if it is a compaction's.
    deadline: Option<Instant>,
    retries: u32,
    not_before: Option<Instant>,
    /// The server has refused this very request once.
    pub was_refused: bool,
    /// Replies in a row whose calls were cut off by the output cap.
    pub cut_off: u32,
    /// A compaction was vetoed or failed, so the call goes ahead without one if it can.
    pub declined: bool,
    /// What a provider returned on passing its threshold, for the compaction that is about to start.
    pub offered: Option<Reply>,
}

impl Session {
    /// The next request to send to the model, or `None` when the turn is over.
    ///
    /// Compaction happens in here, and its model calls come out as requests like any other. After a
    /// transient error it waits, then gives the request again. Asking again without recording a
    /// reply withdraws the last request.
    pub async fn next_request(&mut self) -> Result<Option<Request>> {
        self.refresh().await?;
        if let Some(not_before) = self.call.not_before {
            sleep_until(not_before).await;
        }
        loop {
            if let Some(prompt) = self.prompt_on_trial() {
                return Ok(Some(self.issue(prompt)));
            }
            if self.compacting.is_some() {
                match self.advance_compaction().await? {
                    Some(prompt) => return Ok(Some(self.issue(prompt))),
                    None => continue,
                }
            }
            if self.trial.is_some() {
                self.try_next_remedy().await?;
                continue;
            }
            match next(&self.journal.state, &self.settings, self.agent.0.max_model_calls, self.call.declined)
            {
                Next::Idle => return Ok(None),
                Next::Send { threshold } => {
                    let prompt =
                        Prompt::of_window(&self.journal.state, Purpose::Turn, self.journal.state.slots.len());
                    return Ok(Some(self.issue(Prompt { compaction_threshold: threshold, ..prompt })));
                }
                Next::Answer(call) => self.answer_built_in(call).await?,
                Next::Compact(trigger) => self.start_compaction(trigger).await?,
                Next::SkipCompaction => self.write(|writer| writer.record(Record::CompactionDropped)).await?,
                Next::Remind(text) => {
                    self.write(|writer| {
                        let item = writer.log_item(Item::written(Source::Guidance, text));
                        writer.record(Record::Reminded { item });
                    })
                    .await?;
                }
                Next::Recall => self.recall().await?,
                Next::AwaitOutput(call) => {
                    let name = call.tool_name().unwrap_or_default();
                    return Err(Error::new(
                        ErrorKind::OutOfOrder,
                        format!("record the output of `{name}` first, or cancel the turn"),
                    ));
                }
                Next::Full => {
                    let error =
                        Error::new(ErrorKind::ContextFull, "the request does not fit the window; shorten it");
                    return Err(self.fail_with(error).await);
                }
                Next::OutOfCalls => {
                    let message =
                        format!("the turn reached its limit of {} model calls", self.agent.0.max_model_calls);
                    return Err(self.fail_with(Error::new(ErrorKind::Limit, message)).await);
                }
            }
        }
    }

    /// Takes the outcome of `request`, and returns the calls to the host's own tools. Give each to
    /// [`record_output`](Self::record_output), then ask for the next request.
    ///
    /// An error that the session can recover from is not returned. Any other ends the turn as failed.
    pub async fn record_reply(
        &mut self,
        request: &Request,
        reply: Result<Reply, ProviderError>,
    ) -> Result<Vec<ToolCall>> {
        self.refresh().await?;
        if self.call.outstanding.take_if(|id| *id == request.id).is_none() {
            return Err(Error::new(
                ErrorKind::OutOfOrder,
                "that request was withdrawn, or has its reply already",
            ));
        }
        let reply = reply.and_then(within_limit);
        self.observer.finish_call(&reply);
        if let Some(wait) = reply.as_ref().err().and_then(|error| self.wait_for_retry(error)) {
            self.call.not_before = Some(Instant::now() + wait);
            self.write(|writer| writer.record(Record::Spent { usage: Usage::default() })).await?;
            return Ok(Vec::new());
        }
        let CallState { was_refused, cut_off, .. } = std::mem::take(&mut self.call);

        match reply {
            reply if self.trial.as_ref().is_some_and(Trial::is_probing) => {
                self.take_probe(request, reply).await?
            }
            reply if request.purpose != Purpose::Turn => self.answer_compaction(request, reply).await?,
            Ok(reply) if reply.stop == StopReason::Refusal => self.take_refusal(request, &reply).await?,
            Ok(reply) if request.compaction_threshold.is_some() && reply.is_compaction() => {
                self.take_offer(request, reply).await?;
            }
            Ok(reply) => return self.take_reply(request, reply, cut_off).await,
            Err(error) => self.recover(request, error, was_refused).await?,
        }
        Ok(Vec::new())
    }

    fn issue(&mut self, prompt: Prompt) -> Request {
        let agent = &self.agent.0;
        let timeout =
            if prompt.purpose == Purpose::Turn { agent.turn_timeout } else { agent.compaction_timeout };
        let id = format!("{:032x}", fastrand::u128(..));
        self.call.outstanding = Some(id.clone());
        self.call.deadline = Instant::now().checked_add(timeout).filter(|_| prompt.purpose != Purpose::Turn);
        let request = prompt.into_request(
            id,
            &self.journal.state,
            &compaction::budget(&self.journal.state, &self.settings),
            timeout,
        );
        self.observer.begin_call(&request, &self.journal.state);
        request
    }

    /// How long to wait before the request is made again, if it is to be.
    fn wait_for_retry(&mut self, error: &ProviderError) -> Option<Duration> {
        // A compaction can fall back without the model, so a call that timed out is not retried.
        let hung = self.call.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        if hung || !error.is_transient() || self.call.retries >= self.agent.0.retries {
            return None;
        }
        let backoff = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(500))
            .with_max_delay(Duration::from_secs(8))
            .with_jitter()
            .without_max_times();
        let wait = error.retry_after().or_else(|| backoff.build().nth(self.call.retries as usize))?;
        if wait > LONGEST_WAIT {
            return None;
        }
        self.call.retries += 1;
        self.warn(format!("trying the model again in {:.1} s: {error}", wait.as_secs_f64()));
        Some(wait)
    }
}

fn within_limit(reply: Reply) -> Result<Reply, ProviderError> {
    if reply.items.iter().any(Item::is_oversized) {
        return Err(ProviderError::fatal("the reply is over the limit of 16 MiB an item"));
    }
    Ok(reply)
}
