//! What follows from the outcome of a turn's request: a reply, a refusal or an error.

use super::Session;
use super::trial::Trial;
use crate::engine::remedy::remedies;
use crate::engine::writer::Writer;
use crate::error::{Error, ErrorKind, Result};
use crate::item::{Item, Source, ToolCall};
use crate::model::ProviderError;
use crate::request::{Reply, Request, Usage};
use crate::text::frame::Frame;
use crate::window::log::{Count, Record};
use crate::window::overflow::Refused;
use crate::window::reply::{self, Outcome};
use crate::window::report::TurnEnd;

/// Each overflow shrinks the next window, so this many in a row means that nothing will fit.
const MOST_OVERFLOWS: u32 = 4;
/// The model is told of calls that were cut off, and may try again this often.
const MOST_CUT_OFF: u32 = 2;
const CALLS_NOT_RUN: &str = "Your reply ran into the output cap, so none of its tool calls was run. \
                             Make fewer or smaller calls.";

impl Session {
    /// `cut_off` counts the replies just before this one whose calls were cut off.
    pub(super) async fn take_reply(
        &mut self,
        request: &Request,
        reply: Reply,
        cut_off: u32,
    ) -> Result<Vec<ToolCall>> {
        self.keep_candidate().await?;
        let (usage, count) = (reply::usage(request, &reply), reply::judge_count(&self.journal.state, &reply));
        if count == Count::Truncated {
            self.warn(format!(
                "the server read only {} of about {} tokens, so its window is smaller than configured; \
                 compacting sooner from now on",
                usage.input_tokens, request.estimated_tokens
            ));
        }
        if let Some(flaw) = reply::flaw(&reply, &usage) {
            self.warn(flaw);
        }
        let outcome = reply::outcome(request, &reply);
        let ended = self.log_reply(reply, usage, count, |writer| {
            if outcome == Outcome::CallsCutOff {
                writer.show(Item::written(Source::Guidance, Frame::ContextWindow.around(&[], CALLS_NOT_RUN)));
            }
            let is_over = outcome == Outcome::Answered && writer.state.round.is_empty();
            is_over.then(|| writer.end_turn(TurnEnd::Finished, writer.changes.at_ms))
        });
        if let Some(report) = ended.await? {
            report.iter().for_each(|report| self.observer.finish_turn(report));
            self.announce_end(report);
            self.journal.release().await;
            return Ok(Vec::new());
        }
        let problem = match outcome {
            Outcome::Answered | Outcome::Paused => return self.start_round().await,
            Outcome::CallsCutOff if cut_off < MOST_CUT_OFF => {
                self.call.cut_off = cut_off + 1;
                return Ok(Vec::new());
            }
            Outcome::CallsCutOff => format!(
                "the model's tool calls keep running into the cap of {} output tokens; raise `max_output_tokens`",
                request.max_output_tokens
            ),
            Outcome::Empty(problem) => problem,
        };
        Err(self.fail_with(ProviderError::fatal(problem).into()).await)
    }

    /// Stores a reply, with whatever `then` changes.
    pub(super) async fn log_reply<T>(
        &mut self,
        reply: Reply,
        usage: Usage,
        count: Count,
        then: impl FnOnce(&mut Writer<'_>) -> T,
    ) -> Result<T> {
        let items = reply::usable_items(reply, self.journal.state.last_item);
        let repeated_calls = self.count_repeated(&items).await?;
        let logged = self.write(|writer| {
            let items = items.into_iter().map(|item| writer.log_item(item)).collect();
            writer.record(Record::Replied { items, usage, count, repeated_calls });
            then(writer)
        });
        logged.await
    }

    /// Nothing of a refusal is logged, and none of its calls is run.
    pub(super) async fn take_refusal(&mut self, request: &Request, reply: &Reply) -> Result<()> {
        self.write(|writer| writer.record(Record::Spent { usage: reply::usage(request, reply) })).await?;
        self.reject_candidate(0).await?;
        if self.trial.is_none() {
            self.trial = Some(Trial::of_models_refusal(&reply.said(), &self.journal.state));
        }
        self.end_trial_if_hopeless().await
    }

    /// Recovers from an overflow by compacting, from a stale block by opening a plain window, and from any
    /// other refusal by a trial. `was_refused` says that this very request was refused before.
    pub(super) async fn recover(
        &mut self,
        request: &Request,
        error: ProviderError,
        was_refused: bool,
    ) -> Result<()> {
        let may_be_the_window = error.is_overflow() || error.is_stale_block() || error.is_refused();
        if error.is_overflow() && self.trial.is_none() {
            return self.recover_from_overflow(request, error).await;
        }
        self.write(|writer| writer.record(Record::Spent { usage: Usage::default() })).await?;
        if let Some(trial) = &self.trial {
            let goes_on = may_be_the_window || trial.expects(&error);
            self.reject_candidate(request.estimated_tokens).await?;
            if !goes_on {
                return Err(self.fail_with(error.into()).await);
            }
            return self.end_trial_if_hopeless().await;
        }
        let state = &self.journal.state;
        if error.is_stale_block() && state.slots.iter().any(|slot| slot.shown.native.is_some()) {
            self.warn(format!("going on without the provider's own blocks: {error}"));
            return self.reopen_plain(true).await;
        }
        // An error that reads as the server's own is put down to the window only if it fails turn after turn.
        let is_doubted = error.may_hide_a_refusal && state.carried.last_turn_failed;
        match remedies(state) {
            remedies if is_doubted && !remedies.is_empty() => self.trial = Some(Trial::new(error, remedies)),
            remedies if !may_be_the_window || remedies.is_empty() => {
                return Err(self.fail_with(error.into()).await);
            }
            remedies if was_refused => self.trial = Some(Trial::new(error, remedies)),
            // A refusal that does not come again would seem to be cured by any window.
            _ => self.call.was_refused = true,
        }
        Ok(())
    }

    async fn recover_from_overflow(&mut self, request: &Request, error: ProviderError) -> Result<()> {
        let refused = Refused::new(request, &error);
        self.write(|writer| writer.record(Record::Overflowed(refused))).await?;
        let configured = self.journal.state.setup.model.context_window;
        if let Some(window) = refused.window.filter(|&window| window < configured) {
            self.warn_once(vec![format!(
                "the server says that its window is {window} tokens, not {configured}"
            )]);
        }
        if self.journal.state.carried.overflows_in_a_row < MOST_OVERFLOWS {
            return Ok(());
        }
        let full = Error::new(ErrorKind::ContextFull, "the context is full, even after compaction");
        Err(self.fail_with(full.because(error)).await)
    }
}
