//! The one lifecycle of a compaction, for every strategy and trigger: pre-compact hook, *started*,
//! plan, calls, check, commit, *completed* or *failed*, post-compact hook.

mod ending;

use std::sync::Arc;

use transom_events::{CompactionOutcome, Trigger};

use super::Session;
use crate::agent::{Compaction, CompactionStatus, SessionEvent, Verdict};
use crate::clock::now_ms;
use crate::compaction::{self, Compactor, OldWindow, Rebuilt};
use crate::engine::reporting::Measured;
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
pub(super) use ending::Finished;

/// A window has room for no more notes than this.
const NEWEST_NOTES: usize = 20;

/// A compaction under way. Nothing of it is stored before its commit, so a crash simply forgets it.
#[derive(Debug)]
pub(super) struct Running {
    attempt: Attempt,
    /// The flags as they were when it began.
    settings: Settings,
    plan: Compactor,
    /// For a [trial](super::trial), the state as it would be if the window were known to be smaller.
    assumed: Option<State>,
}

#[derive(Clone, Debug)]
struct Attempt {
    shown: Compaction,
    started_ms: i64,
    summary_tokens: u64,
    has_called_model: bool,
    /// Why the last model call failed, if any other call would fail too.
    outage: Option<ProviderError>,
    /// Why the last model call failed, if the server refused it for no clear reason.
    refusal: Option<ProviderError>,
}

impl Running {
    fn old<'a>(&'a self, state: &'a State) -> OldWindow<'a> {
        let state = self.assumed.as_ref().unwrap_or(state);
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
        if !self.start_unless_vetoed(trigger, None).await? {
            self.fail_if(trigger == Trigger::Overflow, "the host vetoed the compaction").await?;
        }
        Ok(())
    }

    /// Starts a compaction whose window is kept only if the provider accepts it. A veto starts none.
    pub(super) async fn start_on_trial(&mut self, refused_size: u64, plan: Option<Compactor>) -> Result<()> {
        let mut assumed = self.journal.state.clone();
        assumed.carried.calibration.assume_too_long(&assumed.setup, refused_size);
        self.start_unless_vetoed(Trigger::Overflow, Some(assumed)).await?;
        if let (Some(running), Some(plan)) = (&mut self.compacting, plan) {
            running.plan = plan;
        }
        Ok(())
    }

    async fn start_unless_vetoed(&mut self, trigger: Trigger, assumed: Option<State>) -> Result<bool> {
        self.observer.begin_compaction(trigger, &self.journal.state);
        self.warn_if_model_is_unsuited();
        let offered = self.call.offered.take();
        let state = assumed.as_ref().unwrap_or(&self.journal.state);
        let old = OldWindow { state, settings: &self.settings, trigger };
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
        let mut attempt = Attempt {
            shown,
            started_ms: now_ms(),
            summary_tokens,
            has_called_model: false,
            outage: None,
            refusal: None,
        };
        for hooks in self.agent.0.hooks.clone() {
            if hooks.pre_compact(&attempt.shown).await == Verdict::Veto {
                self.observer.choose_strategy(attempt.shown.strategy);
                self.decline(&attempt, CompactionOutcome::Vetoed).await?;
                return Ok(false);
            }
        }
        // Read the flags again: a hook may have waited for a person, and a kill since then must take effect.
        self.follow_flags();
        let settings = self.settings.clone();
        let state = assumed.as_ref().unwrap_or(&self.journal.state);
        let old = OldWindow { state, settings: &settings, trigger };
        attempt.shown.strategy = old.strategy(offered.is_some());
        self.observer.choose_strategy(attempt.shown.strategy);

        let plan = Compactor::new(attempt.shown.strategy, &old, offered.as_ref());
        self.notify(SessionEvent::ContextCompaction(attempt.shown.clone()));
        self.compacting = Some(Running { attempt, settings, plan, assumed });
        Ok(true)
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
        let (attempt, is_on_trial) = (running.attempt.clone(), running.assumed.is_some());
        match self.rebuild(running).await? {
            Ok((setup, rebuilt)) => {
                // A fallback loses history for nothing if the turn's own request is refused too.
                let in_a_turn = self.journal.state.carried.turn.is_some();
                let refusal = attempt.refusal.clone().filter(|_| in_a_turn && rebuilt.fell_back.is_some());
                let finished = Finished { attempt, setup, rebuilt };
                if is_on_trial || refusal.is_some() {
                    self.put_on_trial(finished, refusal);
                } else {
                    self.complete(finished, |_| {}).await?;
                }
            }
            Err(problem) if is_on_trial => self.withdraw(&attempt, problem).await?,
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
        if let Some(Running { attempt, settings, plan, assumed }) = &mut self.compacting {
            attempt.summary_tokens = attempt.summary_tokens.saturating_add(usage.output_tokens);
            attempt.has_called_model = true;
            attempt.outage = reply.as_ref().err().filter(|error| error.is_general()).cloned();
            attempt.refusal = reply.as_ref().err().filter(|error| error.is_refused()).cloned();
            let state = assumed.as_ref().unwrap_or(&self.journal.state);
            plan.answer(&OldWindow { state, settings, trigger: attempt.shown.trigger }, reply.as_ref());
        }
        self.write(|writer| writer.record(record)).await
    }

    /// Tells the host that a compaction will not finish. It was interrupted, so it is not reported as failed.
    pub(super) fn drop_compaction(&mut self) {
        self.observer.drop_step();
        self.trial = None;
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
