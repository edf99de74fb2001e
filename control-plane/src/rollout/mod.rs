//! A rollout's life. Nothing here does IO or reads a clock.

mod check;
mod clock;
mod decision;
mod dominance;
mod edits;
mod evidence;
mod measures;
mod mentions;
mod stages;
mod standing;
mod state;
mod status;
#[cfg(test)]
mod tests;

use transom_flags::{Metrics, Plan, Stage};

pub(crate) use self::check::Check;
pub(crate) use self::clock::{Clock, MonitoredTime, Schedule};
pub(crate) use self::decision::Alarm;
pub(crate) use self::edits::objection;
pub(crate) use self::evidence::{
    ArmTotals, Evidence, MetricEvidence, Outlier, ScoresByMetric, SplitTotals, UnitName, plain_metrics,
};
pub(crate) use self::stages::{OpenedStage, StageId, Stages};
pub(crate) use self::state::{Command, Progress, SteerError};

/// A plan, and how far it has got.
#[derive(PartialEq)]
pub(crate) struct Rollout<'a> {
    pub(crate) name: &'a str,
    pub(crate) plan: &'a Plan,
    pub(crate) metrics: &'a Metrics,
    pub(crate) progress: Progress,
    /// A killed flag that it sets, or that one of those requires.
    pub(crate) killed_flag: Option<&'a str>,
}

impl Rollout<'_> {
    /// The stage that it serves.
    pub(crate) fn stage(&self) -> Option<&Stage> {
        self.plan.stage(self.progress.stage).filter(|_| self.progress.state.serves())
    }

    fn has_next_stage(&self) -> bool {
        self.plan.stage(self.progress.stage + 1).is_some()
    }

    /// Who gets its values now, such as `10% of sessions`.
    pub(crate) fn reach(&self) -> String {
        let reached = self.plan.stages().iter().take(self.progress.stage as usize);
        let cohorts = reached.filter_map(Stage::cohort);
        let mut groups: Vec<_> = cohorts.map(|cohort| format!("the cohort `{cohort}`")).collect();
        if let Some(percent) = self.stage().and_then(Stage::percent) {
            groups.push(format!("{percent}% of {}s", self.plan.unit().as_str()));
        }
        let groups = groups.join(" and ");
        match self.plan.audience() {
            Some(audience) => format!("{groups} within `{audience}`"),
            None => groups,
        }
    }
}
