//! What a verdict does to a rollout.

use transom_flags::Stage;

use super::{Progress, Rollout, Watched};
use crate::judge::{Action, Reason, Verdict};
use crate::wire::RolloutState;

impl Rollout<'_> {
    /// Its progress once the verdict is carried out. `None` for a hold that is no news.
    pub(crate) fn obey(&self, verdict: &Verdict, now: Watched) -> Option<Progress> {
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

    /// A hold that needs a person is news once for each stage and reason.
    fn announcing(&self, reason: Reason, now: Watched) -> Option<Progress> {
        let needs_a_person = match reason {
            Reason::AwaitingApproval
            | Reason::CannotFinish
            | Reason::GuardrailNoData
            | Reason::ReplayedEvidence
            | Reason::TooLittleTraffic
            | Reason::UsersOptingOut => true,
            // While agents take up a new stage, the split can be off and then right itself.
            Reason::SampleRatioMismatch => self.progress.clock.age(now) >= self.stage().map(Stage::bake)?,
            // By then, long turns will have ended and a run of bad luck will have passed.
            Reason::AwaitingTurns | Reason::SuspectSlice => {
                self.progress.clock.age(now) >= self.stage()?.bake().saturating_mul(2)
            }
            _ => false,
        };
        let mut progress = self.progress.clone();
        (needs_a_person && progress.announced.insert(reason.as_str().to_owned())).then_some(progress)
    }
}
