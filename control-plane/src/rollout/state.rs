//! Every transition of a rollout.

use std::collections::BTreeSet;
use std::time::Duration;

use transom_flags::Stage;

use super::standing::Standing;
use super::{Alarm, Clock, MonitoredTime, Rollout};
use crate::judge::Verdict;
use crate::wire::RolloutState::{self, Completed, Paused, Planned, RolledBack, Running};

impl RolloutState {
    /// Whether agents get the rollout's values.
    pub(crate) fn serves(self) -> bool {
        matches!(self, Running | Paused | Completed)
    }

    /// Whether verdicts act on it.
    pub(crate) fn is_judged(self) -> bool {
        matches!(self, Running | Paused)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Progress {
    pub(crate) state: RolloutState,
    /// From 1; 0 before the first start.
    pub(crate) attempt: u32,
    /// From 1; 0 while planned.
    pub(crate) stage: u32,
    pub(crate) clock: Clock,
    /// Who last steered it and why, or the words of the verdict that last moved it.
    pub(crate) note: String,
    /// The verdict that rolled it back. `None` if a person did.
    pub(crate) harm: Option<Box<Verdict>>,
    /// The reasons for holding that the audit log already has for this stage.
    pub(crate) announced: BTreeSet<String>,
    /// The last alarm of this stage.
    pub(crate) alarm: Option<Alarm>,
    /// The stage's age when it was first ready, if it then had to wait for feedback.
    pub(crate) ready_at: Option<Duration>,
}

impl Progress {
    /// The progress that remains when the plan is removed. If the name comes back, attempts go on counting.
    pub(crate) fn retired(&self) -> Self {
        Self { attempt: self.attempt, ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Command {
    Start,
    Pause,
    Resume,
    RollBack,
    /// `from` is the stage that its author saw.
    Promote {
        force: bool,
        from: Option<u32>,
    },
}

impl Command {
    /// Its action in the audit log.
    pub(crate) fn action(self) -> &'static str {
        match self {
            Self::Start => "rollout.start",
            Self::Pause => "rollout.pause",
            Self::Resume => "rollout.resume",
            Self::RollBack => "rollout.rollback",
            Self::Promote { .. } => "rollout.promote",
        }
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum SteerError {
    #[error("rollout `{name}` {}", what_can_follow(*state))]
    WrongState { name: String, state: RolloutState },
    #[error("rollout `{name}` holds. {why} To move on all the same, promote it with --force.")]
    Holds { name: String, why: String },
    #[error("rollout `{name}` has moved to stage {stage} meanwhile; look at it again")]
    MovedOn { name: String, stage: u32 },
    #[error(
        "nothing was done, because `{0}` or the definitions have changed since you looked; look at it again"
    )]
    Changed(String),
    #[error("rollout `{other}` already sets `{flag}`; roll it back, or clean it up if it has completed")]
    FlagInUse { flag: String, other: String },
    #[error("at most 32 rollouts serve at once; roll one back, or clean up a completed one")]
    TooManyServing,
}

fn what_can_follow(state: RolloutState) -> &'static str {
    match state {
        Planned => "has not started; start it first",
        Running => "is running; it can be paused, promoted or rolled back",
        Paused => "is paused; it can be resumed, promoted with --force or rolled back",
        Completed => "has completed; it can be rolled back, or promoted once its plan has a further stage",
        RolledBack => "is rolled back; start it again for a new attempt",
    }
}

pub(crate) struct Transition {
    pub(crate) progress: Progress,
    /// The reason code of the hold that was forced.
    pub(crate) overrode: Option<&'static str>,
}

impl Rollout<'_> {
    pub(crate) fn steer(
        &self,
        command: Command,
        standing: &Standing,
        now: MonitoredTime,
    ) -> Result<Transition, SteerError> {
        let Progress { attempt, stage, .. } = self.progress;
        let mut overrode = None;
        let progress = match (command, self.progress.state) {
            (Command::Start, Planned | RolledBack) => self.entering(attempt + 1, 1),
            (Command::Pause, Running) => self.becoming(Paused),
            (Command::Resume, Paused) => self.becoming(Running),
            (Command::RollBack, Running | Paused | Completed) => self.becoming(RolledBack),
            (Command::Promote { from: Some(seen), .. }, _) if seen != stage => {
                return Err(SteerError::MovedOn { name: self.name.to_owned(), stage });
            }
            (Command::Promote { force, .. }, Running | Paused) => {
                overrode = self.pass_hold(standing, force)?;
                self.moving_on()
            }
            (Command::Promote { force, .. }, Completed) if self.has_next_stage() => {
                overrode = self.pass_hold(standing, force)?;
                self.entering(attempt, stage + 1)
            }
            (_, state) => {
                let name = self.name.to_owned();
                return Err(SteerError::WrongState { name, state });
            }
        };
        let progress = self.sync_clock(progress, now);
        Ok(Transition { progress, overrode })
    }

    /// Its progress after a kill or a revival.
    pub(crate) fn with_clock_synced(&self, now: MonitoredTime) -> Progress {
        self.sync_clock(self.progress.clone(), now)
    }

    pub(super) fn sync_clock(&self, mut progress: Progress, now: MonitoredTime) -> Progress {
        let baking = progress.state == Running && self.killed_flag.is_none();
        progress.clock.set_running(baking, now);
        progress
    }

    fn pass_hold(&self, standing: &Standing, force: bool) -> Result<Option<&'static str>, SteerError> {
        match (standing.is_promotable, force) {
            (true, _) => Ok(None),
            (false, true) => Ok(Some(standing.reason)),
            (false, false) => {
                Err(SteerError::Holds { name: self.name.to_owned(), why: standing.why.clone() })
            }
        }
    }

    pub(super) fn moving_on(&self) -> Progress {
        if self.has_next_stage() {
            self.entering(self.progress.attempt, self.progress.stage + 1)
        } else {
            self.becoming(Completed)
        }
    }

    pub(super) fn becoming(&self, state: RolloutState) -> Progress {
        Progress { state, ..self.progress.clone() }
    }

    fn entering(&self, attempt: u32, stage: u32) -> Progress {
        let is_last = self.plan.stage(stage + 1).is_none();
        let ends_at_once = is_last && self.plan.stage(stage).is_some_and(waits_for_nothing);
        Progress {
            state: if ends_at_once { Completed } else { Running },
            attempt,
            stage,
            ..Progress::default()
        }
    }
}

/// Only a stage at 100% can be without a bake.
fn waits_for_nothing(stage: &Stage) -> bool {
    stage.bake().is_zero() && !stage.approve()
}
