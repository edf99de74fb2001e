//! The one lifecycle of a compaction, for every strategy and trigger: pre-compact hook, *started*,
//! plan, calls, check, commit, *completed* or *failed*, post-compact hook.

use std::sync::Arc;

use transom_events::{CompactionOutcome, EventKind, Strategy, Trigger, WindowSwitch};

use super::log::{Cause, Record};
use super::overflow::Refused;
use super::prompt::Prompt;
use super::report::{count, milliseconds};
use super::settings::Settings;
use super::setup::Setup;
use super::slot::total;
use super::state::State;
use super::writer::Writer;
use super::{Session, reply};
use crate::client::now_ms;
use crate::compaction::{Ending, Plan, Rebuilt, identifiers_lost, provider_can_compact};
use crate::error::{Error, ErrorKind, Result, with_causes};
use crate::hooks::{Compaction, CompactionStatus, SessionEvent, Verdict};
use crate::item::Source;
use crate::provider::ProviderError;
use crate::request::{Reply, Request};

/// A window has room for no more notes than this.
const NEWEST_NOTES: u32 = 20;

/// A compaction under way. Nothing of it is stored before its commit, so a crash simply forgets it.
#[derive(Debug)]
pub(super) struct Running {
    progress: Progress,
    /// The flags as they were when it began.
    settings: Settings,
    plan: Plan,
}

#[derive(Clone, Debug)]
struct Progress {
    shown: Compaction,
    started_ms: i64,
    summary_tokens: u64,
    /// Why the last call failed, if any other would fail alike.
    outage: Option<ProviderError>,
}

impl Running {
    fn ending<'a>(&'a self, state: &'a State) -> Ending<'a> {
        Ending { state, settings: &self.settings, trigger: self.progress.shown.trigger }
    }
}

impl Progress {
    /// Reports the compaction under the window that it ends.
    fn report(
        &self,
        writer: &mut Writer<'_>,
        outcome: CompactionOutcome,
        after: u64,
        lost: Option<usize>,
    ) -> transom_events::Compaction {
        let mut event = transom_events::Compaction::default();
        event.trigger = self.shown.trigger;
        event.outcome = outcome;
        event.tokens_before = count(self.shown.tokens_before);
        event.tokens_after = count(after);
        event.summary_tokens = count(self.summary_tokens);
        event.duration_ms = milliseconds(self.started_ms, writer.changes.at_ms);
        event.identifiers_lost = lost.map(|lost| count(lost as u64));
        writer.report_under(self.shown.strategy, EventKind::Compaction(event.clone()));
        event
    }

    fn failed(&self, problem: String) -> Compaction {
        let outcome = Some(CompactionOutcome::Failed);
        Compaction { status: CompactionStatus::Failed, outcome, problem: Some(problem), ..self.shown.clone() }
    }
}

impl Session {
    pub(super) async fn start_compaction(&mut self, trigger: Trigger) -> Result<()> {
        self.observer.begin_compaction(trigger, &self.state);
        self.warn_if_provider_cannot_compact();
        let offered = self.step.offered.take();
        let ending = Ending { state: &self.state, settings: &self.settings, trigger };
        let shown = Compaction {
            status: CompactionStatus::Started,
            session: self.id().to_owned(),
            window: self.state.window,
            strategy: ending.strategy(offered.is_some()),
            trigger,
            tokens_before: self.state.size(),
            tokens_after: None,
            outcome: None,
            problem: None,
        };
        let summary_tokens = offered.as_ref().and_then(Reply::usage).map_or(0, |usage| usage.output_tokens);
        let mut progress = Progress { shown, started_ms: now_ms(), summary_tokens, outage: None };
        for hooks in self.agent.0.hooks.clone() {
            if hooks.pre_compact(&progress.shown).await == Verdict::Veto {
                self.observer.choose_strategy(progress.shown.strategy);
                self.decline(&progress, CompactionOutcome::Vetoed).await?;
                return self.fail_if(trigger == Trigger::Overflow, "the host vetoed the compaction").await;
            }
        }
        // A hook may have waited for a person, and a kill must not.
        self.follow_flags();
        let settings = self.settings.clone();
        let ending = Ending { state: &self.state, settings: &settings, trigger };
        progress.shown.strategy = ending.strategy(offered.is_some());
        self.observer.choose_strategy(progress.shown.strategy);

        let plan = Plan::new(progress.shown.strategy, &ending, offered.as_ref());
        self.notify(SessionEvent::ContextCompaction(progress.shown.clone()));
        self.compacting = Some(Running { progress, settings, plan });
        Ok(())
    }

    fn warn_if_provider_cannot_compact(&mut self) {
        let setup = &self.state.setup;
        if setup.strategy(&self.settings) == Strategy::Provider && !provider_can_compact(&setup.model) {
            let warning = "the model is not set up for provider compaction, so `summary` is used";
            self.warn_once(vec![warning.to_owned()]);
        }
    }

    /// The provider has compacted in place of answering. The lifecycle runs as ever, and can still veto.
    pub(super) async fn take_offer(&mut self, request: &Request, reply: Reply) -> Result<()> {
        let usage = reply::usage(request, &reply);
        self.step.offered = Some(reply);
        self.write(|writer| {
            writer.record(Record::Spent { usage });
            writer.record(Record::CompactionAsked { trigger: Trigger::Auto });
        })
        .await
    }

    /// Gives the plan's next prompt, or else brings the compaction to its end.
    pub(super) async fn advance_compaction(&mut self) -> Result<Option<Prompt>> {
        let Some(running) = &self.compacting else { return Ok(None) };
        if let Some(prompt) = running.plan.prompt(&running.ending(&self.state)) {
            return Ok(Some(prompt));
        }
        let progress = running.progress.clone();
        match self.rebuild(running).await? {
            Ok((setup, rebuilt)) => self.complete(progress, setup, rebuilt).await?,
            Err(problem) => {
                self.decline(&progress, CompactionOutcome::Failed).await?;
                self.conclude(progress.failed(problem.clone())).await;
                if let Some(outage) = progress.outage.filter(|_| self.state.lasting.turn.is_some()) {
                    return Err(self.fail_with(outage.into()).await);
                }
                let stuck = match progress.shown.trigger {
                    Trigger::Overflow => true,
                    // It gave nothing up, so one that falls back can still make room.
                    Trigger::Manual => false,
                    _ => self.state.size() > self.state.budget(&self.settings).limit,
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
        if let Some(Running { progress, settings, plan }) = &mut self.compacting {
            progress.summary_tokens = progress.summary_tokens.saturating_add(usage.output_tokens);
            progress.outage = reply.as_ref().err().filter(|error| error.is_general()).cloned();
            plan.answer(
                &Ending { state: &self.state, settings, trigger: progress.shown.trigger },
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
                running.progress.failed("it was interrupted".to_owned()),
            ));
        }
    }

    /// The next window, or why there can be none.
    async fn rebuild(&self, running: &Running) -> Result<Result<(Arc<Setup>, Rebuilt), String>> {
        let fresh = running.progress.shown.strategy == Strategy::FreshWindow;
        let setup = match self.next_setup(fresh).await {
            Ok(setup) => setup,
            Err(error) => return Ok(Err(with_causes(&error))),
        };
        let mut notes = Vec::new();
        if fresh && setup.offer.notes {
            let key = self.key;
            notes = self
                .client
                .0
                .store
                .run(move |database| database.shelf(key).newest_notes(NEWEST_NOTES))
                .await?;
        }
        Ok(running.plan.rebuild(&running.ending(&self.state), &setup, &notes).map(|rebuilt| (setup, rebuilt)))
    }

    async fn complete(&mut self, progress: Progress, setup: Arc<Setup>, rebuilt: Rebuilt) -> Result<()> {
        let Rebuilt { slots, size, fell_back } = rebuilt;
        let outcome = if fell_back.is_some() { CompactionOutcome::Fallback } else { CompactionOutcome::Ok };
        let lost = identifiers_lost(&self.state.slots, &slots, &setup);
        let strategy = progress.shown.strategy;
        let mut switch = WindowSwitch::default();
        switch.trigger = progress.shown.trigger;
        switch.notes_written = self.state.notes_written;
        // The SDK's own introduction comes first, unless the request left no room for it.
        let introduced = slots.first().is_some_and(|slot| slot.source() == Source::Guidance);
        switch.carried_tokens = count(total(&slots[usize::from(introduced)..]));

        let attribution = self.attribution();
        let stored = self.write(|writer| {
            let event = progress.report(writer, outcome, size, lost);
            writer.open_window(Cause::Compaction(strategy), attribution, setup, slots);
            // Under the new window, like the retrievals that it is compared with.
            if strategy == Strategy::FreshWindow {
                writer.report_under(strategy, EventKind::WindowSwitch(switch));
            }
            event
        });
        let event = stored.await?;
        self.observer.finish_compaction(&event);
        if self.state.setup.offer.history {
            // While the model thinks, so that its first search need not wait. A search would report a failure.
            let key = self.key;
            self.client.0.store.submit(move |database| drop(database.shelf(key).catch_up_index()));
        }
        let (status, tokens_after, outcome) = (CompactionStatus::Completed, Some(size), Some(outcome));
        self.conclude(Compaction { status, tokens_after, outcome, problem: fell_back, ..progress.shown })
            .await;
        Ok(())
    }

    /// Reports a compaction that leaves the window as it is.
    async fn decline(&mut self, progress: &Progress, outcome: CompactionOutcome) -> Result<()> {
        self.step.declined = true;
        let stored = self.write(|writer| {
            let event = progress.report(writer, outcome, progress.shown.tokens_before, None);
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
        if !stuck || self.state.lasting.turn.is_none() {
            return Ok(());
        }
        Err(self
            .fail_with(Error::new(ErrorKind::ContextFull, format!("the context is full: {problem}")))
            .await)
    }
}
