//! A rollout's life. Nothing here does IO or reads a clock.

mod check;
mod clock;
mod decision;
mod dominance;
mod edits;
mod evidence;
mod hurt;
mod measures;
mod mentions;
mod offers;
mod stages;
mod standing;
mod state;
mod status;
#[cfg(test)]
mod tests;
mod written;

use jiff::Timestamp;
use transom_flags::{Metrics, Plan, Stage};

pub(crate) use self::check::Check;
pub(crate) use self::clock::{Clock, MonitoredTime, Schedule};
pub(crate) use self::decision::Alarm;
pub(crate) use self::edits::objection;
pub(crate) use self::evidence::{
    ArmTotals, Evidence, MetricEvidence, Outlier, ScoresByMetric, SplitTotals, UnitName, plain_metrics,
};
pub(crate) use self::hurt::{WorstSession, worth_naming};
pub(crate) use self::stages::{OpenedStage, StageId, Stages};
pub(crate) use self::state::{Command, Progress, SteerError};

/// A plan, and how far it has got.
#[derive(PartialEq)]
pub(crate) struct Rollout<'a> {
    pub(crate) name: &'a str,
    /// After a rollback, this and `metrics` are as they were then.
    pub(crate) plan: &'a Plan,
    /// The plan that a start would follow. Absent for an attempt that is not the newest, or whose plan is deleted.
    pub(crate) defined: Option<&'a Plan>,
    pub(crate) metrics: &'a Metrics,
    pub(crate) progress: Progress,
    /// A killed flag that it sets, or that one of those requires.
    pub(crate) killed_flag: Option<&'a str>,
    /// Whether kills reach every flag that it sets.
    pub(crate) is_wholly_killed: bool,
    pub(crate) rolled_back_at: Option<Timestamp>,
}

impl Rollout<'_> {
    /// The stage that it serves.
    pub(crate) fn stage(&self) -> Option<&Stage> {
        self.plan.stage(self.progress.stage).filter(|_| self.progress.state.serves())
    }

    fn has_next_stage(&self) -> bool {
        self.plan.stage(self.progress.stage + 1).is_some()
    }

    /// Whom its stage reaches, such as `10% of sessions`, if no flag is killed.
    pub(crate) fn reach(&self) -> String {
        reach_of(self.plan, self.progress.stage)
    }
}

fn reach_of(plan: &Plan, stage: u32) -> String {
    let cohorts = plan.stages().iter().take(stage as usize).filter_map(Stage::cohort);
    let mut groups: Vec<_> = cohorts.map(|cohort| format!("the cohort `{cohort}`")).collect();
    if let Some(percent) = plan.stage(stage).and_then(Stage::percent) {
        groups.push(format!("{percent}% of {}s", plan.unit().as_str()));
    }
    let groups = groups.join(" and ");
    match plan.audience() {
        Some(audience) => format!("{groups} within `{audience}`"),
        None => groups,
    }
}
