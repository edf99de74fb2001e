//! What a person can do to a rollout now, what each of those would do, and a pin that says whether that still holds.

use serde_json::json;
use transom_flags::Plan;
use xxhash_rust::xxh3::xxh3_64;

use super::standing::Standing;
use super::{Progress, Rollout, reach_of};
use crate::wire::RolloutState::{Completed, Paused, Planned, RolledBack, Running};
use crate::wire::{Offer, Step};

impl Rollout<'_> {
    /// It changes whenever the rollout is steered or moves, or a kill reaches it or is lifted. So it does with any
    /// change to the definitions, which `defined_in` names, since cohorts and rules decide whom a step reaches.
    pub(crate) fn pin(&self, defined_in: u64) -> String {
        let Progress { state, attempt, stage, note, .. } = &self.progress;
        let seen = json!([state, stage, note, defined_in, self.killed_flag, self.is_wholly_killed]);
        format!("{attempt}-{:016x}", xxh3_64(seen.to_string().as_bytes()))
    }

    pub(crate) fn is_same_attempt(&self, pin: &str) -> bool {
        pin.starts_with(&format!("{}-", self.progress.attempt))
    }

    /// Who gets its values now, kills included.
    pub(super) fn serving(&self) -> String {
        match self.stage().and(self.defined) {
            Some(_) => self.unless_killed(self.reach()),
            None => "nobody".to_owned(),
        }
    }

    fn unless_killed(&self, reach: String) -> String {
        match self.killed_flag {
            Some(flag) if self.is_wholly_killed => {
                format!("nobody while `{flag}` is killed, and then {reach}")
            }
            Some(flag) => format!("{reach}, but for what the kill of `{flag}` switches off"),
            None => reach,
        }
    }

    pub(super) fn offers(&self, standing: &Standing) -> Vec<Offer> {
        let Some(defined) = self.defined else { return Vec::new() };
        let offer = |step, effect| Offer { step, effect };
        let (state, serving) = (self.progress.state, self.serving());
        if matches!(state, Planned | RolledBack) {
            return vec![offer(Step::Start, self.starting(defined))];
        }
        let next = self.progress.stage + 1;
        let onward = match self.has_next_stage() {
            true => format!("It will serve {}.", self.unless_killed(reach_of(self.plan, next))),
            false => format!("It will be completed, and go on serving {serving}."),
        };
        let mut offers = Vec::new();
        if standing.is_promotable {
            offers.push(offer(Step::Promote, onward));
        } else if state == Running {
            offers.push(offer(Step::Force, format!("{onward} This overrides its hold: {}", standing.why)));
        }
        match state {
            Running => offers.push(offer(
                Step::Pause,
                format!("It stops moving on, and still serves {serving}. To stop harm, roll it back."),
            )),
            Paused => offers.push(offer(
                Step::Resume,
                format!("It moves on again when it is ready. It serves {serving}."),
            )),
            Completed | Planned | RolledBack => {}
        }
        let ending = format!("It serves {serving}. That stops at once, and starting again is a new attempt.");
        offers.push(offer(Step::Rollback, ending));
        offers
    }

    fn starting(&self, defined: &Plan) -> String {
        let flags = Vec::from_iter(defined.set().keys().map(|key| format!("`{key}`"))).join(" and ");
        let (reach, unit) = (self.unless_killed(reach_of(defined, 1)), defined.unit().as_str());
        let edited =
            if defined == self.plan { "" } else { "Its plan has been edited since the last attempt. " };
        format!("{edited}It will set {flags} for {reach}. Each attempt draws its {unit}s anew.")
    }
}
