//! The one lifecycle of a compaction, for every strategy and trigger: pre-compact hook, *started*,
//! plan, calls, check, commit, *completed* or *failed*, post-compact hook.

use std::sync::Arc;

use transom_events::{CompactionOutcome, Trigger};

use super::Session;
use crate::agent::{Compaction, CompactionStatus, SessionEvent, Verdict};
use crate::clock::now_ms;
use crate::compaction::{self, Compactor, OldWindow, Rebuilt};
use crate::engine::reporting::{Measured, NewWindow};
use crate::error::{Error, ErrorKind, Result, with_causes};
use crate::model::ProviderError;
use crate::request::{Reply, Request};
use crate::window::log::Record;
use crate::window::overflow::Refused;
use crate::window::prompt::Prompt;
use crate::window::reply;
use crate::window::report::milliseconds;
use crate::window::settings::Settings;
use crate::window::setup::Setup;
use crate::window::state::State;

/// A window has room for no more notes than this.
const NEWEST_NOTES: usize = 20;

/// A compaction under way. Nothing of it is stored before its commit, so a crash simply forgets it.
#[derive(Debug)]
pub(super) struct Running {
    attempt: Attempt,
    /// The flags as they were when it began.
    settings: Settings,
    plan: Compactor,
}

#[derive(Clone, Debug)]
struct Attempt {
    shown: Compaction,
    started_ms: i64,
    summary_tokens: u64,
    /// Why the last model call failed, if any other call would fail too.
    outage: Option<ProviderError>,
}

impl Running {
    fn old<'a>(&'a self, state: &'a State) -> OldWindow<'a> {
        OldWindow { state, settings: &self.settings, trigger: self.attempt.shown.trigger }
    }
}

impl Attempt {
    fn measured(&self, outcome: CompactionOutcome, tokens_after: u64) -> Measured {
        let Compaction { strategy, trigger, tokens_before, .. } = self.shown;
        let (summary_tokens, duration_ms) = (self.summary_tokens, milliseconds(self.started_ms, now_ms()));
        Measured { strategy, trigger, outcome, tokens_before, tokens_after, summary_tokens, duration_ms }
    }

    fn failed(&self, problem: String) -> Compaction {
        let outcome = Some(CompactionOutcome::Failed);
        Compaction { status: CompactionStatus::Failed, outcome, problem: Some(problem), ..self.shown.clone() }
    }
}

impl Session {
    pub(super) async fn start_compaction(&mut self, trigger: Trigger) -> Result<()> {
        self.observer.begin_compaction(trigger, &self.journal.state);
        self.warn_if_model_is_unsuited();
        let offered = self.call.offered.take();
        let old = OldWindow { state: &self.journal.state, settings: &self.settings, trigger };
        let shown = Compaction {
            status: CompactionStatus::Started,
            session: self.id().to_owned(),
            window: self.journal.state.window,
            strategy: old.strategy(offered.is_some()),
            trigger,
            tokens_before: self.journal.state.size(),
            tokens_after: None,
            outcome: None,
            problem: None,
        };
        let summary_tokens = offered.as_ref().and_then(Reply::usage).map_or(0, |usage| usage.output_tokens);
        let mut attempt = Attempt { shown, started_ms: now_ms(), summary_tokens, outage: None };
        for hooks in self.agent.0.hooks.clone() {
            if hooks.pre_compact(&attempt.shown).await == Verdict::Veto {
                self.observer.choose_strategy(attempt.shown.strategy);
                self.decline(&attempt, CompactionOutcome::Vetoed).await?;
                return self.fail_if(trigger == Trigger::Overflow, "the host vetoed the compaction").await;
            }
        }
        // Read the flags again: a hook may have waited for a person, and a kill since then must take effect.
        self.follow_flags();
        let settings = self.settings.clone();
        let old = OldWindow { state: &self.journal.state, settings: &settings, trigger };
        attempt.shown.strategy = old.strategy(offered.is_some());
        self.observer.choose_strategy(attempt.shown.strategy);

        let plan = Compactor::new(attempt.shown.strategy, &old, offered.as_ref());
        self.notify(SessionEvent::ContextCompaction(attempt.shown.clone()));
        self.compacting = Some(Running { attempt, settings, plan });
        Ok(())
    }

    fn warn_if_model_is_unsuited(&mut self) {
        let setup = &self.journal.state.setup;
        let strategy = setup.strategy(&self.settings);
        if !(compaction::row(strategy).suits_model)(&setup.model) {
            self.warn_once(vec![format!(
                "the model is not set up for {strategy} compaction, so `summary` is used"
            )]);
        }
    }

    /// Handles a provider that compacted instead of answering. The usual lifecycle runs, and a hook can still
    /// veto.
    pub(super) async fn take_offer(&mut self, request: &Request, reply: Reply) -> Result<()> {
        let usage = reply::usage(request, &reply);
        self.call.offered = Some(reply);
        self.write(|writer| {
            writer.record(Record::Spent { usage });
            writer.record(Record::CompactionAsked { trigger: Trigger::Auto });
        })
        .await
    }

    /// Gives the plan's next prompt, or else brings the compaction to its end.
    pub(super) async fn advance_compaction(&mut self) -> Result<Option<Prompt>> {
        let Some(running) = &self.compacting else { return Ok(None) };
        if let Some(prompt) = running.plan.prompt(&running.old(&self.journal.state)) {
            return Ok(Some(prompt));
        }
        let attempt = running.attempt.clone();
        match self.rebuild(running).await? {
            Ok((setup, rebuilt)) => self.complete(attempt, setup, rebuilt).await?,
            Err(problem) => {
                self.decline(&attempt, CompactionOutcome::Failed).await?;
                self.conclude(attempt.failed(problem.clone())).await;
                if let Some(outage) = attempt.outage.filter(|_| self.journal.state.carried.turn.is_some()) {
                    return Err(self.fail_with(outage.into()).await);
                }
                let stuck = match attempt.shown.trigger {
                    Trigger::Overflow => true,
                    // A manual compaction never falls back, so an automatic one may still make room.
                    Trigger::Manual => false,
                    _ => {
                        self.journal.state.size()
                            > compaction::budget(&self.journal.state, &self.settings).limit
                    }
                };
                self.fail_if(stuck, &problem).await?;
            }
        }
        Ok(None)
    }

    pub(super) async fn answer_compaction(
        &mut self,
        request: &Request,
        reply: Result<Reply, ProviderError>,
    ) -> Result<()> {
        let usage = reply.as_ref().map(|reply| reply::usage(request, reply)).unwrap_or_default();
        let record = match &reply {
            Err(error) if error.is_overflow() => Record::SummaryOverflowed(Refused::new(request, error)),
            _ => Record::Spent { usage },
        };
        if let Some(Running { attempt, settings, plan }) = &mut self.compacting {
            attempt.summary_tokens = attempt.summary_tokens.saturating_add(usage.output_tokens);
            attempt.outage = reply.as_ref().err().filter(|error| error.is_general()).cloned();
            plan.answer(
                &OldWindow { state: &self.journal.state, settings, trigger: attempt.shown.trigger },
                reply.as_ref(),
            );
        }
        self.write(|writer| writer.record(record)).await
    }

    /// Tells the host that a compaction will not finish. It was interrupted, so it is not reported as failed.
    pub(super) fn drop_compaction(&mut self) {
        self.observer.drop_step();
        if let Some(running) = self.compacting.take() {
            self.notify(SessionEvent::ContextCompaction(
                running.attempt.failed("it was interrupted".to_owned()),
            ));
        }
    }

    /// The next window, or why there can be none.
    async fn rebuild(&self, running: &Running) -> Result<Result<(Arc<Setup>, Rebuilt), String>> {
        let fresh = compaction::row(running.attempt.shown.strategy).starts_afresh;
        let setup = match self.next_setup(fresh).await {
            Ok(setup) => setup,
            Err(error) => return Ok(Err(with_causes(&error))),
        };
        let mut notes = Vec::new();
        if fresh && setup.offer.notes {
            notes = self.journal.history.newest_notes(NEWEST_NOTES).await?;
        }
        Ok(running
            .plan
            .rebuild(&running.old(&self.journal.state), &setup, &notes)
            .map(|rebuilt| (setup, rebuilt)))
    }

    async fn complete(&mut self, attempt: Attempt, setup: Arc<Setup>, rebuilt: Rebuilt) -> Result<()> {
        let Rebuilt { slots, size, fell_back } = rebuilt;
        let outcome = if fell_back.is_some() { CompactionOutcome::Fallback } else { CompactionOutcome::Ok };
        let new = NewWindow { attribution: self.attribution(), setup, slots, is_readable: true };
        let event =
            self.write(|writer| writer.end_compaction(&attempt.measured(outcome, size), Some(new))).await?;
        self.observer.finish_compaction(&event);
        if self.journal.state.setup.offer.history {
            self.journal.history.index_in_background();
        }
        let (status, tokens_after, outcome) = (CompactionStatus::Completed, Some(size), Some(outcome));
        self.conclude(Compaction { status, tokens_after, outcome, problem: fell_back, ..attempt.shown })
            .await;
        Ok(())
    }

    /// Reports a compaction that leaves the window as it is.
    async fn decline(&mut self, attempt: &Attempt, outcome: CompactionOutcome) -> Result<()> {
        self.call.declined = true;
        let stored = self.write(|writer| {
            let event = writer.end_compaction(&attempt.measured(outcome, attempt.shown.tokens_before), None);
            writer.record(Record::CompactionDropped);
            event
        });
        stored.await.map(|event| self.observer.finish_compaction(&event))
    }

    async fn conclude(&mut self, compaction: Compaction) {
        self.compacting = None;
        self.notify(SessionEvent::ContextCompaction(compaction.clone()));
        for hooks in self.agent.0.hooks.clone() {
            hooks.post_compact(&compaction).await;
        }
    }

    /// Fails the turn if it is `stuck` without the compaction.
    async fn fail_if(&mut self, stuck: bool, problem: &str) -> Result<()> {
        if !stuck || self.journal.state.carried.turn.is_none() {
            return Ok(());
        }
        Err(self
            .fail_with(Error::new(ErrorKind::ContextFull, format!("the context is full: {problem}")))
            .await)
    }
}
