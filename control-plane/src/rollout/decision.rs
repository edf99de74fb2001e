//! What a verdict or an alarm does to a rollout.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use transom_flags::Stage;

use super::{MonitoredTime, Progress, Rollout};
use crate::judge::tripwire::Trip;
use crate::judge::{Action, Reason, Verdict};
use crate::wire::{Fired, RolloutState};

impl Rollout<'_> {
    /// The progress after carrying out the verdict. `None` for a hold that need not be recorded.
    pub(crate) fn apply_verdict(&self, verdict: &Verdict, now: MonitoredTime) -> Option<Progress> {
        let mut progress = match verdict.action {
            Action::Hold => return self.announcing(verdict.reason, now),
            Action::Advance | Action::Complete => self.moving_on(),
            Action::Rollback => {
                Progress { harm: Some(Box::new(verdict.clone())), ..self.becoming(RolloutState::RolledBack) }
            }
        };
        progress.note.clone_from(&verdict.why);
        Some(self.sync_clock(progress, now))
    }

    /// Records a hold that needs a person, or the start of a wait, once for each stage and reason.
    fn announcing(&self, reason: Reason, now: MonitoredTime) -> Option<Progress> {
        if reason == Reason::AwaitingFeedback {
            let waiting = Progress { ready_at: Some(self.progress.clock.age(now)), ..self.progress.clone() };
            return self.progress.ready_at.is_none().then_some(waiting);
        }
        let needs_a_person = match reason {
            Reason::AwaitingApproval
            | Reason::CannotFinish
            | Reason::GoalMissed
            | Reason::GuardrailNoData
            | Reason::ModelsDiffer
            | Reason::ReplayedEvidence
            | Reason::TooLittleTraffic
            | Reason::UsersOptingOut => true,
            // While agents take up a new stage, the split can be off and then right itself.
            Reason::SampleRatioMismatch => self.progress.clock.age(now) >= self.stage().map(Stage::bake)?,
            // Wait two bakes, so that long turns can end and a run of bad luck can pass.
            Reason::AwaitingTurns | Reason::SuspectSlice => {
                self.progress.clock.age(now) >= self.stage()?.bake().saturating_mul(2)
            }
            _ => false,
        };
        let mut progress = self.progress.clone();
        (needs_a_person && progress.announced.insert(reason.as_str().to_owned())).then_some(progress)
    }
}

/// An alarm sounds for this long, and no other begins meanwhile.
const SOUNDS_FOR: Duration = Duration::from_hours(1);

/// It calls a person and rolls nothing back: once everyone is treated, harm looks like an outage.
/// Its serde form is stored, so later releases must read it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Alarm {
    pub(crate) at: Timestamp,
    pub(crate) watched: MonitoredTime,
    pub(crate) why: String,
    #[serde(default)]
    pub(crate) fired: Option<Fired>,
}

impl Alarm {
    pub(crate) fn new(trip: &Trip, stage: u32, at: Timestamp, watched: MonitoredTime) -> Self {
        let why = format!(
            "Alarm: {} This may be harm or an outage, so nothing was rolled back. If the provider is well, roll \
             it back by hand.",
            trip.in_words()
        );
        Self { at, watched, why, fired: Some(Fired { metric: trip.culprit_metric().to_owned(), stage }) }
    }

    /// For harm that a compared stage has proven only after the rollout completed.
    pub(crate) fn of_late_harm(harm: &Verdict, at: Timestamp, watched: MonitoredTime) -> Self {
        let why = format!(
            "Alarm: late reports prove harm. {} It has completed, so roll it back by hand.",
            harm.why
        );
        let fired = harm.culprit().map(|metric| Fired { metric: metric.to_owned(), stage: harm.stage });
        Self { at, watched, why, fired }
    }
}

impl Rollout<'_> {
    pub(crate) fn sounding_alarm(&self, now: MonitoredTime) -> Option<&Alarm> {
        let alarm = self.progress.alarm.as_ref().filter(|_| self.progress.state.serves())?;
        (now.0.saturating_sub(alarm.watched.0) < SOUNDS_FOR).then_some(alarm)
    }
}
