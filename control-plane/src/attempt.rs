//! One attempt at a rollout as it ran, whatever has become of its plan since.

use std::sync::Arc;

use jiff::Timestamp;
use serde::Deserialize;
use transom_flags::Definitions;

use crate::change::Author;
use crate::judge::Verdict;
use crate::refusal::Refusal;
use crate::rollout::{Clock, OpenedStage, Progress, Rollout};
use crate::state::State;
use crate::store::{Store, StoreError};
use crate::wire::{AuditEntry, RolloutState};

pub(crate) struct Attempt {
    /// The rollout's name, as it was defined.
    pub(crate) name: String,
    /// From 1; 0 for a rollout that has never started.
    pub(crate) number: u32,
    /// How many attempts the rollout has had.
    pub(crate) of: u32,
    pub(crate) state: RolloutState,
    /// Those in force now if it is still judged, and otherwise when it last was.
    pub(crate) definitions: Arc<Definitions>,
    /// Oldest first, like `moves` and `alarms`.
    pub(crate) stages: Vec<OpenedStage>,
    pub(crate) moves: Vec<AuditEntry>,
    pub(crate) alarms: Vec<AuditEntry>,
}

impl Attempt {
    /// The newest attempt, unless `number` names another. The rollout's plan may have been deleted.
    pub(crate) async fn find(
        store: &Store,
        state: &State,
        name: &str,
        number: Option<u32>,
    ) -> Result<Self, Refusal> {
        let name = state.rollout_name(name)?;
        let attempts = state.stages.attempts(name);
        match number {
            Some(number) if !(1..=attempts).contains(&number) => {
                Err(Refusal::NotFound(format!("`{name}` has no attempt {number}; it has had {attempts}")))
            }
            _ => Ok(Self::load(store, state, name, number.unwrap_or(attempts)).await?),
        }
    }

    pub(crate) async fn of_stage(
        store: &Store,
        state: &State,
        stage: &OpenedStage,
    ) -> Result<Self, StoreError> {
        let name = state.stages.by_id(stage.id).map(|(name, _)| name);
        Self::load(store, state, name.unwrap_or_default(), stage.attempt).await
    }

    async fn load(store: &Store, state: &State, name: &str, number: u32) -> Result<Self, StoreError> {
        let mut moves = store.moves_of(name).await?;
        moves.retain(|entry| entry.detail["attempt"] == number && entry.revision <= state.revision);
        let (alarms, moves): (Vec<_>, Vec<_>) =
            moves.into_iter().partition(|entry| entry.action == "rollout.alarm");
        let progress = state.progress.get(name).filter(|progress| progress.attempt == number);
        let was_judged = |entry: &&AuditEntry| {
            entry.detail["from"]["state"] != "completed" || entry.action == "rollout.promote"
        };
        let mut definitions = state.definitions.clone();
        if !progress.is_some_and(|progress| progress.state.is_judged())
            && let Some(last) = moves.iter().rfind(was_judged)
            && let Some((_, then)) = store.definitions_at(last.revision).await?
        {
            definitions = Arc::new(then);
        }
        let last_state =
            moves.last().and_then(|last| serde_json::from_value(last.detail["state"].clone()).ok());
        Ok(Self {
            name: name.to_owned(),
            number,
            of: state.stages.attempts(name),
            state: last_state.unwrap_or_default(),
            definitions,
            stages: state.stages.in_attempt(name, number).copied().collect(),
            moves,
            alarms,
        })
    }

    /// The attempt as a rollout that is over, which nobody can steer. `None` if it never started.
    pub(crate) fn as_rollout(&self) -> Option<Rollout<'_>> {
        let (last, stage) = (self.moves.last()?, self.stages.last()?);
        let is_rolled_back = self.state == RolloutState::RolledBack;
        let harm = Verdict::deserialize(&last.detail["evidence"]).ok().filter(|_| is_rolled_back);
        let ended_at = last.at.parse::<Timestamp>().ok()?;
        let progress = Progress {
            // An attempt can also end by its plan being deleted while it serves.
            state: if is_rolled_back { self.state } else { RolloutState::Completed },
            attempt: self.number,
            stage: stage.number,
            clock: Clock {
                banked: ended_at.duration_since(self.opened_at(stage)?).unsigned_abs(),
                running_since: None,
            },
            note: match &harm {
                Some(harm) => harm.why.clone(),
                None => Author { name: last.author.clone(), why: last.why.clone() }.to_string(),
            },
            harm: harm.map(Box::new),
            ..Progress::default()
        };
        Some(Rollout {
            name: &self.name,
            plan: self.definitions.rollout(&self.name)?.1,
            defined: None,
            metrics: self.definitions.metrics(),
            progress,
            killed_flag: None,
            is_wholly_killed: false,
            rolled_back_at: is_rolled_back.then_some(ended_at),
        })
    }

    pub(crate) fn opened_at(&self, stage: &OpenedStage) -> Option<Timestamp> {
        self.moves.iter().find(|entry| entry.revision.cast_signed() == stage.id.0)?.at.parse().ok()
    }

    /// When the stage gave way to the next, or was rolled back.
    pub(crate) fn closed_at(&self, stage: &OpenedStage) -> Option<Timestamp> {
        match self.stages.iter().find(|next| next.number > stage.number) {
            Some(next) => self.opened_at(next),
            None => self.moves.last().filter(|_| self.state == RolloutState::RolledBack)?.at.parse().ok(),
        }
    }
}
