//! The stages that have been served. An event counts only in one of these.

use std::collections::BTreeMap;

use transom_events::{Assignment, Event};
use transom_flags::{SessionKey, Unit, same_key};

use super::{Progress, Rollout};

/// The revision that opened the stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct StageId(pub(crate) i64);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct OpenedStage {
    pub(crate) id: StageId,
    pub(crate) first_of_attempt: StageId,
    pub(crate) attempt: u32,
    pub(crate) number: u32,
    /// The unit when the stage opened. A later attempt may count another unit.
    pub(crate) unit: Unit,
    /// The same in every stage of an attempt.
    pub(crate) session_key: SessionKey,
}

impl OpenedStage {
    /// Whether two users' sessions are two rows even if they have the same id.
    pub(crate) fn tells_sessions_by_user(&self) -> bool {
        self.unit == Unit::User || self.session_key == SessionKey::UserAndSession
    }
}

/// By the rollout's name, oldest first.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stages(BTreeMap<String, Vec<OpenedStage>>);

impl Stages {
    /// Adds a stage, unless it is there already.
    pub(crate) fn open(&mut self, rollout: &str, stage: OpenedStage) {
        if self.find(rollout, stage.attempt, stage.number).is_none() {
            self.0.entry(rollout.to_owned()).or_default().push(stage);
        }
    }

    pub(crate) fn named_by(&self, assignment: &Assignment) -> Option<&OpenedStage> {
        self.find(&assignment.rollout, assignment.attempt, assignment.stage)
    }

    pub(crate) fn has_all_of(&self, events: &[Event]) -> bool {
        events
            .iter()
            .flat_map(|event| &event.assignments)
            .all(|assignment| self.named_by(assignment).is_some())
    }

    pub(crate) fn current(&self, rollout: &Rollout<'_>) -> Option<&OpenedStage> {
        self.find(rollout.name, rollout.progress.attempt, rollout.progress.stage)
    }

    /// Those of the rollout's present attempt, oldest first.
    pub(crate) fn of_attempt(&self, rollout: &Rollout<'_>) -> Vec<&OpenedStage> {
        let Progress { attempt, stage, .. } = rollout.progress;
        (1..=stage).filter_map(|number| self.find(rollout.name, attempt, number)).collect()
    }

    /// Oldest first.
    pub(crate) fn in_attempt(&self, rollout: &str, attempt: u32) -> impl Iterator<Item = &OpenedStage> {
        self.0.get(rollout).into_iter().flatten().filter(move |stage| stage.attempt == attempt)
    }

    pub(crate) fn attempts(&self, rollout: &str) -> u32 {
        self.0.get(rollout).and_then(|stages| stages.last()).map_or(0, |last| last.attempt)
    }

    /// The name of a rollout that has had a stage, given in any spelling.
    pub(crate) fn rollout_named(&self, name: &str) -> Option<&str> {
        self.0.keys().map(String::as_str).find(|own| same_key(own, name))
    }

    pub(crate) fn first_of(&self, rollout: &str, attempt: u32) -> Option<&OpenedStage> {
        self.find(rollout, attempt, 1)
    }

    /// The key that an attempt began with, or will begin with.
    pub(crate) fn session_key(&self, rollout: &str, attempt: u32) -> SessionKey {
        self.first_of(rollout, attempt).map_or(SessionKey::UserAndSession, |first| first.session_key)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &OpenedStage> {
        self.0.values().flatten()
    }

    /// The stage with this id, and its rollout's name.
    pub(crate) fn by_id(&self, id: StageId) -> Option<(&str, &OpenedStage)> {
        self.0.iter().find_map(|(rollout, stages)| {
            let stage = stages.iter().rfind(|stage| stage.id == id)?;
            Some((rollout.as_str(), stage))
        })
    }

    fn find(&self, rollout: &str, attempt: u32, number: u32) -> Option<&OpenedStage> {
        let stages = self.0.get(rollout)?;
        stages.iter().rfind(|stage| stage.attempt == attempt && stage.number == number)
    }
}
