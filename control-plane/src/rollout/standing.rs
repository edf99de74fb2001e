//! Why a rollout stands where it does, and what a person can do about it.

use transom_flags::Stage;

use super::{Check, Evidence, MonitoredTime, Rollout};
use crate::judge::{Action, Reason, Verdict};
use crate::wire::RolloutState::{Completed, Paused, Planned, RolledBack, Running};

pub(crate) struct Standing {
    pub(crate) reason: &'static str,
    pub(super) why: String,
    /// Whether a promotion needs no force.
    pub(super) is_promotable: bool,
    pub(crate) verdict: Option<Verdict>,
}

impl Rollout<'_> {
    /// From the newest check of its stage, if there has been one, at the stage's present age.
    pub(crate) fn standing(&self, check: Option<&Check>, now: MonitoredTime) -> Standing {
        let nothing = Evidence::default();
        let verdict = self.verdict(check.map_or(&nothing, |check| &check.evidence), now);
        let name = self.name;
        let mut is_promotable = false;
        let (reason, why) = match (self.progress.state, self.killed_flag, &verdict) {
            (RolledBack, ..) => self.rolled_back(),
            (Planned, ..) | (.., None) => {
                ("not_started", format!("It serves nothing until `transom rollout start {name}`."))
            }
            _ if self.defined.is_none() => ("cleaned_up", "Its plan has since been deleted.".to_owned()),
            (_, Some(flag), _) => ("killed", killed(flag)),
            (Completed, ..) if self.has_next_stage() => {
                is_promotable = true;
                let why =
                    format!("Its plan now has a further stage: `transom rollout promote {name}` opens it.");
                ("awaiting_promotion", why)
            }
            (Completed, ..) => ("fully_rolled_out", self.completed()),
            (Paused, ..) => ("paused", self.paused()),
            (Running, _, Some(verdict)) if check.is_none() && verdict.reason == Reason::TooLittleTraffic => {
                ("awaiting_check", "Its reports have not been summed yet.".to_owned())
            }
            (Running, _, Some(verdict)) if is_ready(verdict) && !self.was_ready_at(check, now) => {
                ("awaiting_check", "Its reports have not been summed since its bake ended.".to_owned())
            }
            (Running, _, Some(verdict)) => {
                is_promotable = is_ready(verdict);
                (verdict.reason.as_str(), self.running(verdict))
            }
        };
        let why = match self.sounding_alarm(now) {
            Some(alarm) => format!("{} {why}", alarm.why),
            None => why,
        };
        Standing { reason, why, is_promotable, verdict }
    }

    /// Whether the stage was already ready when `check` was taken. Sums from early in a bake say nothing of
    /// the rest of it.
    fn was_ready_at(&self, check: Option<&Check>, now: MonitoredTime) -> bool {
        check.is_none_or(|check| {
            self.verdict_at_age(&check.evidence, check.age, now).is_some_and(|then| is_ready(&then))
        })
    }

    fn running(&self, Verdict { action, reason, why, .. }: &Verdict) -> String {
        match (action, reason) {
            (Action::Hold, Reason::AwaitingApproval) => {
                format!("{why} `transom rollout promote {}` gives it.", self.name)
            }
            (Action::Hold, _) => why.clone(),
            (Action::Rollback, _) => format!("{why} It is being rolled back."),
            (Action::Advance | Action::Complete, _) => format!("{why} It moves on at the next check."),
        }
    }

    fn rolled_back(&self) -> (&'static str, String) {
        let note = &self.progress.note;
        let next =
            self.defined.map(|_| format!(" `transom rollout start {}` begins a new attempt.", self.name));
        let next = next.unwrap_or_default();
        match &self.progress.harm {
            Some(verdict) => (verdict.reason.as_str(), format!("{note}{next}")),
            None => ("rolled_back_by_hand", format!("Rolled back by {note}.{next}")),
        }
    }

    fn completed(&self) -> String {
        if self.stage().and_then(Stage::percent) == Some(100.0) {
            return format!("On for {}.", self.reach());
        }
        format!("On for {}. To go further, add a stage to its plan and promote it.", self.reach())
    }

    fn paused(&self) -> String {
        format!(
            "Paused by {}. It goes on serving and guardrails still act, but the stage does not age until \
             `transom rollout resume {}`.",
            self.progress.note, self.name
        )
    }
}

fn is_ready(verdict: &Verdict) -> bool {
    matches!(verdict.action, Action::Advance | Action::Complete) || verdict.reason == Reason::AwaitingApproval
}

fn killed(flag: &str) -> String {
    format!(
        "`{flag}` is killed, so it is off for everyone and the stage does not age until \
         `transom flag revive {flag}`."
    )
}
