//! Where a unit stands in a rollout.

use transom_events::{Arm, Assignment, Exclusion};

use super::FlagSet;
use crate::bucket::{Bucketing, Percent};
use crate::context::Context;
use crate::definitions::{SessionKey, Unit};

/// A serving rollout. Cohorts and flags are positions in the [`FlagSet`].
#[derive(Debug)]
pub(super) struct Rollout {
    pub(super) name: String,
    pub(super) attempt: u32,
    pub(super) stage: u32,
    pub(super) flags: Vec<usize>,
    pub(super) unit: Unit,
    pub(super) session_key: SessionKey,
    pub(super) audience: Option<usize>,
    pub(super) cohort: Option<usize>,
    pub(super) earlier_cohorts: Vec<usize>,
    pub(super) percent: Percent,
    pub(super) bucketing: Bucketing,
    /// This agent does not understand one of its values or cohorts.
    pub(super) unsupported: bool,
    /// This agent lacks a list that the arms depend on.
    pub(super) lacks_a_list: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Placement<'a> {
    OutsideAudience(&'a str),
    StageCohort(&'a str),
    EarlierCohort(&'a str),
    Bucket {
        bucket: u32,
        treated: bool,
        /// The user's id was bucketed, because the context names no session.
        stand_in: bool,
    },
}

impl Placement<'_> {
    pub(super) fn is_treated(self) -> bool {
        match self {
            Self::OutsideAudience(_) => false,
            Self::StageCohort(_) | Self::EarlierCohort(_) => true,
            Self::Bucket { treated, .. } => treated,
        }
    }
}

impl FlagSet {
    /// The context's arm in each serving rollout whose audience it is in.
    pub fn assignments(&self, context: &Context) -> Vec<Assignment> {
        self.rollouts.iter().filter_map(|rollout| self.assign(rollout, context)).collect()
    }

    /// The context's arm in the serving rollout that sets this flag, if it has one.
    pub fn assignment_for(&self, key: &str, context: &Context) -> Option<Assignment> {
        let (rollout, _) = self.flags[*self.positions.get(key)?].rollout.as_ref()?;
        self.assign(&self.rollouts[*rollout], context)
    }

    /// Whether a window must give up an assignment before its end: the attempt is over, or the unit has left
    /// the comparison or come back to it. A later stage voids nothing, and nor does a list that is on its way.
    pub fn is_void(&self, held: &Assignment, context: &Context) -> bool {
        let is_its = |rollout: &&Rollout| rollout.name == held.rollout && rollout.attempt == held.attempt;
        let Some(rollout) = self.rollouts.iter().find(is_its) else { return true };
        let Some(now) = self.assign(rollout, context) else { return !rollout.lacks_a_list };
        let was_compared = held.arm != Arm::Excluded;
        let is_off_by_a_kill = |&position: &usize| self.is_off_by_a_kill(&self.flags[position].key);
        match now.reason {
            Some(Exclusion::MissingList) => false,
            // Another rollout's stage can change these. Acting on that would move old sessions into one of its
            // arms and not the other.
            Some(Exclusion::NoEffect | Exclusion::Prerequisite) => {
                was_compared && rollout.flags.iter().any(is_off_by_a_kill)
            }
            None if matches!(held.reason, Some(Exclusion::NoEffect | Exclusion::Prerequisite)) => false,
            None | Some(Exclusion::EarlierCohort) if was_compared => false,
            None => true,
            reason => reason != held.reason,
        }
    }

    pub(super) fn place(&self, rollout: &Rollout, context: &Context) -> Placement<'_> {
        let is_member = |cohort: &usize| self.is_member(*cohort, context);
        if let Some(audience) = rollout.audience.filter(|audience| !is_member(audience)) {
            return Placement::OutsideAudience(&self.cohorts[audience].name);
        }
        if let Some(cohort) = rollout.cohort.filter(is_member) {
            return Placement::StageCohort(&self.cohorts[cohort].name);
        }
        if let Some(cohort) = rollout.earlier_cohorts.iter().copied().find(is_member) {
            return Placement::EarlierCohort(&self.cohorts[cohort].name);
        }
        let session = context.session_id(rollout.session_key);
        let id = session.filter(|_| rollout.unit == Unit::Session).unwrap_or(context.user());
        let bucket = rollout.bucketing.bucket(id);
        Placement::Bucket {
            bucket,
            treated: rollout.percent.includes(bucket),
            stand_in: rollout.unit == Unit::Session && session.is_none(),
        }
    }

    fn assign(&self, rollout: &Rollout, context: &Context) -> Option<Assignment> {
        let placement = self.place(rollout, context);
        let exclusion = match placement {
            Placement::OutsideAudience(_) => return None,
            Placement::EarlierCohort(_) => {
                self.exclusion(rollout, context).or(Some(Exclusion::EarlierCohort))
            }
            Placement::StageCohort(_) | Placement::Bucket { .. } => self.exclusion(rollout, context),
        };
        let arm = if placement.is_treated() { Arm::Treatment } else { Arm::Control };
        let assignment = Assignment::new(rollout.name.clone(), rollout.attempt, rollout.stage, arm);
        Some(match exclusion {
            Some(reason) => assignment.excluded(reason),
            None => assignment,
        })
    }
}
