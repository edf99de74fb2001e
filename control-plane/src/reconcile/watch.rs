//! Tries the tripwire on every stage of a rollout's attempt.

use jiff::Timestamp;
use transom_flags::Stage;

use super::{LONGEST_READING, Reconciler};
use crate::change::{self, Author, Cause};
use crate::judge::tripwire::{Census, SILENT_CHECKS, SignCounts, Sliced, Tripwire};
use crate::refusal::Refusal;
use crate::rollout::{Alarm, MonitoredTime, OpenedStage, Rollout};
use crate::state::State;
use crate::store::{with_deadline, within};

impl Reconciler {
    /// Returns whether the wire has tripped.
    pub(super) async fn watch(&self, state: &State, rollout: &Rollout<'_>) -> Result<bool, Refusal> {
        if !rollout.progress.state.serves() {
            return Ok(false);
        }
        let mut last_control = None;
        for opened in state.stages.of_attempt(rollout) {
            let Some(stage) = rollout.plan.stage(opened.number) else { continue };
            // With no control to fall back on, a stage at 100% is all the proof that there will be.
            let may_roll_back = rollout.progress.state.is_judged()
                && (stage.percent() != Some(100.0) || last_control.is_none());
            if may_roll_back {
                let silent_since =
                    self.checks.now().0.saturating_sub(self.every.saturating_mul(SILENT_CHECKS));
                within(LONGEST_READING, self.store.note_silence(opened.id, MonitoredTime(silent_since)))
                    .await?;
            }
            let census = with_deadline(self.store.census(opened.id)).await?;
            last_control = Tripwire::control(&census).or(last_control);
            let has_tripped = if may_roll_back {
                self.try_wire(rollout, opened, wire(opened, stage, &census)).await?
            } else {
                self.try_alarm(rollout, opened, wire(opened, stage, &census), last_control).await?
            };
            if has_tripped {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn try_wire(
        &self,
        rollout: &Rollout<'_>,
        stage: &OpenedStage,
        wire: Tripwire<'_>,
    ) -> Result<bool, Refusal> {
        let has_control = wire.census.all().control.sessions() > 0;
        let newest = with_deadline(self.store.newest_sessions(stage.id, has_control, None)).await?;
        let mut read = Sliced::new();
        for (slice, size) in wire.suspects() {
            let sessions = within(LONGEST_READING, self.store.sessions_in(stage.id, &slice, size)).await?;
            read.insert(slice, sessions);
        }
        let Some(trip) = wire.trip(&newest, &read) else { return Ok(false) };
        let check = with_deadline(self.store.check(stage.id)).await?;
        if let Some(verdict) = rollout.harm_in(stage.number, check.as_ref(), Some(trip), self.checks.now()) {
            self.carry_out(rollout, &verdict).await?;
        }
        Ok(true)
    }

    async fn try_alarm(
        &self,
        rollout: &Rollout<'_>,
        stage: &OpenedStage,
        wire: Tripwire<'_>,
        last_control: Option<SignCounts>,
    ) -> Result<bool, Refusal> {
        // Leave out the sessions that raised the last alarm: they stay hit after the trouble is over.
        let since = rollout.progress.alarm.as_ref().map(|alarm| alarm.at);
        let newest = with_deadline(self.store.newest_sessions(stage.id, false, since)).await?;
        let now = self.checks.now();
        let trip =
            wire.alarm(&newest, last_control.as_ref()).filter(|_| rollout.sounding_alarm(now).is_none());
        let Some(trip) = trip else { return Ok(false) };
        let alarm = Alarm::new(&trip, stage.number, Timestamp::now(), now);
        let sound = |state: &mut _, _| change::sound_alarm(state, rollout, Cause::Trip(&trip), alarm.clone());
        self.current.change(Author::judge(&alarm.why), sound).await?;
        Ok(true)
    }
}

fn wire<'a>(opened: &OpenedStage, stage: &'a Stage, census: &'a Census) -> Tripwire<'a> {
    Tripwire { unit: opened.unit, stage, census }
}
