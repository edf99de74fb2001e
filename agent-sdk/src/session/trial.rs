//! Sends a refused request again in other windows. One is stored only once the provider has accepted it, so a
//! refusal that has nothing to do with the window loses nothing.

use std::collections::VecDeque;

use super::Session;
use super::compact::Finished;
use crate::compaction::{self, Compactor};
use crate::engine::remedy::{self, Remedy};
use crate::error::Result;
use crate::model::ProviderError;
use crate::request::{Purpose, Reply, Request};
use crate::text::tokens::head;
use crate::window::log::Record;
use crate::window::prompt::Prompt;
use crate::window::reply;
use crate::window::slot::{Slot, total};
use crate::window::state::State;

/// Each compaction on trial plans for a quarter less than the last, and may cost a summary.
const MOST_COMPACTIONS: u32 = 4;
/// The most tokens of a refusal that its error quotes.
const LONGEST_REASON: u64 = 100;

/// None of it is stored, so a cancel or a crash leaves the window as it was.
#[derive(Debug)]
pub(super) struct Trial {
    /// What the turn fails with if nothing helps.
    error: ProviderError,
    /// What the model said, if it was the model that refused. It is conversation, so it reaches no log.
    models_words: Option<String>,
    remedies: VecDeque<Remedy>,
    compactions: u32,
    /// The size of the last prompt that a compaction on trial set out to shorten.
    compacted_from: u64,
    /// The window that is being tried.
    candidate: Option<Candidate>,
    /// What is sent ahead of the candidate.
    check: Option<Check>,
}

/// An error that has passed would seem to be cured by any window. These requests rule that out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Check {
    /// A tiny prompt, which shows whether the server works at all.
    Server,
    /// The window as it is, which shows whether it is still refused.
    Window,
}

#[derive(Debug)]
enum Candidate {
    LeftOut(Vec<Slot>, String),
    Compacted(Box<Finished>),
}

impl Trial {
    pub(super) fn new(error: ProviderError, remedies: VecDeque<Remedy>) -> Self {
        let check = error.may_hide_a_refusal.then_some(Check::Server);
        Self {
            error,
            models_words: None,
            remedies,
            compactions: 0,
            compacted_from: 0,
            candidate: None,
            check,
        }
    }

    pub(super) fn is_probing(&self) -> bool {
        self.check == Some(Check::Server)
    }

    /// Whether `error` is of the kind that began this trial, although no clear refusal.
    pub(super) fn expects(&self, error: &ProviderError) -> bool {
        self.error.may_hide_a_refusal && error.may_hide_a_refusal
    }

    /// A model's refusal is paid for, so other windows are tried only if the last turn failed too.
    pub(super) fn of_models_refusal(words: &str, state: &State) -> Self {
        let remedies = if remedy::is_stranded(state) { remedy::remedies(state) } else { VecDeque::new() };
        let error = ProviderError::fatal("the model refused the request, or a content filter did");
        Self {
            models_words: Some(head(words.trim(), LONGEST_REASON).to_owned()),
            ..Self::new(error, remedies)
        }
    }
}

impl Session {
    pub(super) fn prompt_on_trial(&self) -> Option<Prompt> {
        let (state, trial) = (&self.journal.state, self.trial.as_ref()?);
        match trial.check {
            Some(Check::Server) => return Some(Prompt::probe()),
            Some(Check::Window) => return Some(Prompt::of_window(state, Purpose::Turn, state.slots.len())),
            None => {}
        }
        Some(match trial.candidate.as_ref()? {
            Candidate::Compacted(finished) => finished.prompt(state),
            Candidate::LeftOut(slots, _) => {
                let size = compaction::budget(state, &self.settings).size_of(total(slots));
                Prompt::of_draft(&state.setup, slots, size)
            }
        })
    }

    /// Fails the turn if the server takes no prompt at all.
    pub(super) async fn take_probe(
        &mut self,
        request: &Request,
        reply: Result<Reply, ProviderError>,
    ) -> Result<()> {
        let usage = reply.as_ref().map(|reply| reply::usage(request, reply)).unwrap_or_default();
        self.write(|writer| writer.record(Record::Spent { usage })).await?;
        match &mut self.trial {
            Some(trial) if reply.is_ok() => trial.check = Some(Check::Window),
            _ => self.give_up_trial().await?,
        }
        Ok(())
    }

    /// Fails the turn once there is none left.
    pub(super) async fn try_next_remedy(&mut self) -> Result<()> {
        let Some(trial) = &mut self.trial else { return Ok(()) };
        match trial.remedies.pop_front() {
            Some(Remedy::LeaveOut(slots, what)) => trial.candidate = Some(Candidate::LeftOut(slots, what)),
            Some(Remedy::Compact { size }) => {
                trial.compactions += 1;
                trial.compacted_from = size;
                self.start_on_trial(size, None).await?;
            }
            Some(Remedy::Bare) => {
                trial.compactions = MOST_COMPACTIONS;
                self.start_on_trial(self.journal.state.size(), Some(Compactor::bare())).await?;
            }
            None => return self.give_up_trial().await,
        }
        Ok(())
    }

    /// `refusal` is why a compaction that was due fell back, if that is what puts it on trial.
    pub(super) fn put_on_trial(&mut self, finished: Finished, refusal: Option<ProviderError>) {
        if let (None, Some(error)) = (&self.trial, refusal) {
            let mut remedies = remedy::remedies(&self.journal.state);
            remedies.retain(|remedy| !matches!(remedy, Remedy::Compact { .. }));
            self.trial = Some(Trial::new(error, remedies));
        }
        if let Some(trial) = &mut self.trial {
            // A summary takes long enough for a passing fault to end.
            if trial.compactions > 0 && finished.has_called_model() {
                trial.check = Some(Check::Window);
            }
            trial.candidate = Some(Candidate::Compacted(Box::new(finished)));
        }
    }

    /// Stores the window on trial, if there is one, since the provider has accepted it.
    pub(super) async fn keep_candidate(&mut self) -> Result<()> {
        let Some(Trial { error, candidate: Some(candidate), compactions, check, .. }) = self.trial.take()
        else {
            return Ok(());
        };
        match candidate {
            Candidate::Compacted(finished) if check.is_some() => {
                self.discard(*finished, "the provider accepted the old window after all").await?;
            }
            Candidate::LeftOut(slots, what) => {
                self.write(|writer| writer.replace_window(slots)).await?;
                self.warn(format!("going on without {what}, after a refusal: {error}"));
            }
            Candidate::Compacted(finished) if compactions == 0 => self.complete(*finished, |_| {}).await?,
            Candidate::Compacted(finished) => {
                self.complete(*finished, State::suspect_overflow).await?;
                self.warn(format!("going on in a smaller window, after a refusal: {error}"));
            }
        }
        Ok(())
    }

    /// Drops the window on trial, which the provider did not accept either. It held `size` tokens.
    pub(super) async fn reject_candidate(&mut self, size: u64) -> Result<()> {
        let Some(trial) = &mut self.trial else { return Ok(()) };
        if trial.check.take().is_some() {
            return Ok(());
        }
        let Some(Candidate::Compacted(finished)) = trial.candidate.take() else { return Ok(()) };
        let has_shrunk = trial.compactions == 0 || size < trial.compacted_from;
        if trial.compactions < MOST_COMPACTIONS && has_shrunk && self.journal.state.may_be_too_long(size) {
            trial.remedies.push_front(Remedy::Compact { size });
        }
        self.discard(*finished, "the provider refused the smaller window too").await
    }

    async fn give_up_trial(&mut self) -> Result<()> {
        let Some(Trial { mut error, models_words, .. }) = self.trial.take() else { return Ok(()) };
        // A model that has refused goes on refusing for as long as the cause is in view.
        if let Some(words) = models_words {
            if !words.is_empty() {
                error = ProviderError::fatal(format!("{error}: {words}"));
            }
            let slots = remedy::without_unanswered(&self.journal.state, false);
            self.write(|writer| writer.replace_window(slots)).await?;
        }
        Err(self.fail_with(error.into()).await)
    }

    /// Fails the turn at once if nothing is left to try, so that the host hears of it from `record_reply`.
    pub(super) async fn end_trial_if_hopeless(&mut self) -> Result<()> {
        if self.trial.as_ref().is_some_and(|trial| trial.remedies.is_empty() && trial.candidate.is_none()) {
            return self.give_up_trial().await;
        }
        Ok(())
    }
}
