//! Sends a refused request again in other windows. One is stored only once the provider has accepted it, so a
//! refusal that has nothing to do with the window loses nothing.

use std::collections::VecDeque;

use super::Session;
use super::compact::Finished;
use crate::compaction::{self, Compactor};
use crate::engine::remedy::{self, Remedy};
use crate::error::Result;
use crate::model::ProviderError;
use crate::text::tokens::head;
use crate::window::prompt::Prompt;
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
    /// The window that is being tried.
    candidate: Option<Candidate>,
}

#[derive(Debug)]
enum Candidate {
    LeftOut(Vec<Slot>, String),
    Compacted(Box<Finished>),
}

impl Trial {
    pub(super) fn new(error: ProviderError, remedies: VecDeque<Remedy>) -> Self {
        Self { error, models_words: None, remedies, compactions: 0, candidate: None }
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
        let state = &self.journal.state;
        Some(match self.trial.as_ref()?.candidate.as_ref()? {
            Candidate::Compacted(finished) => finished.prompt(),
            Candidate::LeftOut(slots, _) => {
                let size = compaction::budget(state, &self.settings).size_of(total(slots));
                Prompt::of_draft(&state.setup, slots, size)
            }
        })
    }

    /// Fails the turn once there is none left.
    pub(super) async fn try_next_remedy(&mut self) -> Result<()> {
        let Some(trial) = &mut self.trial else { return Ok(()) };
        match trial.remedies.pop_front() {
            Some(Remedy::LeaveOut(slots, what)) => trial.candidate = Some(Candidate::LeftOut(slots, what)),
            Some(Remedy::Compact { size }) => {
                trial.compactions += 1;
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
            trial.candidate = Some(Candidate::Compacted(Box::new(finished)));
        }
    }

    /// Stores the window on trial, if there is one, since the provider has accepted it.
    pub(super) async fn keep_candidate(&mut self) -> Result<()> {
        let Some(Trial { error, candidate: Some(candidate), compactions, .. }) = self.trial.take() else {
            return Ok(());
        };
        match candidate {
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
        let Some(Candidate::Compacted(finished)) = trial.candidate.take() else { return Ok(()) };
        if trial.compactions < MOST_COMPACTIONS && self.journal.state.may_be_too_long(size) {
            trial.remedies.push_front(Remedy::Compact { size });
        }
        self.discard(*finished).await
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
        if self.trial.as_ref().is_some_and(|trial| trial.remedies.is_empty()) {
            return self.give_up_trial().await;
        }
        Ok(())
    }
}
