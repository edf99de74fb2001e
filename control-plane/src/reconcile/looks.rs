//! Sums a rollout's stages, and carries out what they call for.

use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;
use transom_flags::Stage;

use super::{LONGEST_READING, Reconciler};
use crate::change::{self, Author, Cause, LATE_HARM};
use crate::judge::{Action, judged_metrics};
use crate::refusal::Refusal;
use crate::rollout::{Alarm, Check, OpenedStage, Rollout, worth_naming};
use crate::state::State;
use crate::store::{with_deadline, within};
use crate::wire::{Look, RolloutState};

impl Reconciler {
    /// Checks one rollout. It advances only after every stage of the attempt and the tripwire have been
    /// checked. A server's first check skips a large stage's rest, so a restart brings the status up to date.
    pub(super) async fn look_at(
        &self,
        state: &State,
        rollout: &Rollout<'_>,
        is_first: bool,
    ) -> Result<(), Refusal> {
        let stages = state.stages.of_attempt(rollout);
        let Some((current, earlier)) = stages.split_last() else { return Ok(()) };
        // The age is taken first, so that the evidence covers all of the bake that it is credited with.
        let (last, now) = (self.checks.of(state, rollout), self.checks.now());
        let is_judged = rollout.progress.state.is_judged();
        let mut check = None;
        if (is_first && is_judged) || last.as_ref().is_none_or(|last| is_rested(rollout, last)) {
            check = Some(self.sum(rollout, current, rollout.progress.clock.age(now), last.as_deref()).await?);
        }
        let verdict =
            check.as_ref().filter(|_| is_judged).and_then(|check| rollout.verdict(&check.evidence, now));
        if let (Some(check), Some(verdict)) = (&check, &verdict) {
            with_deadline(self.store.save_look(current.id, check.at, &Look::of(verdict, check.at))).await?;
        }

        let mut harm = verdict.clone().filter(|verdict| verdict.action == Action::Rollback);
        let is_moving_on = verdict.as_ref().is_some_and(|verdict| verdict.action != Action::Hold);
        for stage in earlier.iter().filter(|_| is_judged) {
            let check = self.catch_up(rollout, stage, is_moving_on).await?;
            harm = harm.or_else(|| rollout.harm_in(stage.number, Some(&check), None, now));
        }
        if self.watch(state, rollout).await? {
            return Ok(());
        }
        if rollout.progress.state == RolloutState::Completed {
            return self.look_back(rollout, &stages).await;
        }
        match harm.or(verdict) {
            Some(verdict) => self.carry_out(rollout, &verdict).await,
            None => Ok(()),
        }
    }

    /// Sounds an alarm if late reports to a compared stage prove that a completed rollout does harm.
    async fn look_back(&self, rollout: &Rollout<'_>, stages: &[&OpenedStage]) -> Result<(), Refusal> {
        let is_compared =
            |stage: &&&OpenedStage| rollout.plan.stage(stage.number).is_some_and(Stage::is_compared);
        for stage in stages.iter().filter(is_compared) {
            let (check, now) = (self.catch_up(rollout, stage, false).await?, self.checks.now());
            if !rollout.progress.announced.contains(LATE_HARM)
                && let Some(harm) = rollout.harm_in(stage.number, Some(&check), None, now)
            {
                let alarm = Alarm::of_late_harm(&harm, Timestamp::now(), now);
                let sound = |state: &mut _, _| {
                    change::sound_alarm(state, rollout, Cause::LateHarm(&harm), alarm.clone())
                };
                return self.current.change(Author::judge(&alarm.why), sound).await.map(drop);
            }
        }
        Ok(())
    }

    /// The check of a stage that is over, summed again if late reports or an edited plan call for that.
    /// A large stage waits out its rest, unless the matter `is_urgent`.
    async fn catch_up(
        &self,
        rollout: &Rollout<'_>,
        stage: &OpenedStage,
        is_urgent: bool,
    ) -> Result<Check, Refusal> {
        let Some(last) = with_deadline(self.store.check(stage.id)).await? else {
            return self.sum(rollout, stage, Duration::ZERO, None).await;
        };
        let may_sum = !last.is_final && (is_urgent || is_rested(rollout, &last));
        let minds_feedback =
            judged_metrics(rollout.plan, rollout.metrics).iter().any(|metric| metric.range.is_some());
        let has_news = || with_deadline(self.store.has_news(stage.id, &last.evidence, minds_feedback));
        if may_sum && (!last.covers(rollout) || has_news().await?) {
            return self.sum(rollout, stage, last.age, Some(&last)).await;
        }
        Ok(last)
    }

    async fn sum(
        &self,
        rollout: &Rollout<'_>,
        stage: &OpenedStage,
        age: Duration,
        last: Option<&Check>,
    ) -> Result<Check, Refusal> {
        let (started, at) = (Instant::now(), Timestamp::now());
        let judged = judged_metrics(rollout.plan, rollout.metrics);
        let named = worth_naming(&judged);
        let evidence =
            within(LONGEST_READING, self.store.evidence(stage, rollout.metrics, &judged, &named)).await?;
        let took_before = last.map_or(Duration::ZERO, |last| last.took);
        let check = Check { at, age, took: started.elapsed(), took_before, is_final: false, evidence };
        with_deadline(self.store.save_check(stage.id, &check)).await?;
        Ok(check)
    }
}

fn is_rested(rollout: &Rollout<'_>, last: &Check) -> bool {
    rollout.rest_after(last, Timestamp::now()) == Some(Duration::ZERO)
}
