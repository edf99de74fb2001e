//! Sorts a batch's events into the groups that Prometheus shows: by model for the fleet, and by arm.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Mutex, PoisonError};

use prometheus::{Registry, Result};
use transom_events::{Arm, Charge, Event, EventKind, Strategy};

use super::activity::Activity;
use super::declare::MetricFactory;
use super::labels::BoundedLabel;
use crate::rollout::Stages;

pub(super) struct Reports {
    fleet: Family,
    /// Apart from `fleet`, because an event in two rollouts is counted in each.
    by_arm: Family,
    model: BoundedLabel,
    rollout: BoundedLabel,
}

struct Family {
    activity: Activity,
    opened: Mutex<HashSet<String>>,
}

/// A batch's events, without their ids, and the groups that each counts in.
pub(crate) struct GroupedEvents {
    events: Vec<(EventKind, Charge)>,
    by_model: Vec<(Strategy, String, Members)>,
    by_arm: Vec<(Strategy, String, Arm, Members)>,
    /// Those that named a stage which was never served.
    pub(super) unknown_assignments: usize,
}

/// Positions in the batch.
type Members = Vec<usize>;

impl GroupedEvents {
    pub(crate) fn of(events: Vec<Event>, charges: Vec<Charge>, stages: &Stages) -> Self {
        let (mut by_model, mut by_arm) = (BTreeMap::<_, Members>::new(), BTreeMap::<_, Members>::new());
        let mut unknown_assignments = 0;
        for (position, Event { strategy, model, assignments, .. }) in events.iter().enumerate() {
            by_model.entry((*strategy, model.as_deref().unwrap_or("unknown"))).or_default().push(position);
            for assignment in assignments {
                let group = (*strategy, assignment.rollout.as_str(), assignment.arm);
                match stages.named_by(assignment) {
                    Some(_) => by_arm.entry(group).or_default().push(position),
                    None => unknown_assignments += 1,
                }
            }
        }
        let by_model = by_model.into_iter().map(|((strategy, model), all)| (strategy, model.into(), all));
        let by_arm = by_arm.into_iter().map(|((strategy, name, arm), all)| (strategy, name.into(), arm, all));
        Self {
            by_model: by_model.collect(),
            by_arm: by_arm.collect(),
            events: events.into_iter().map(|event| event.kind).zip(charges).collect(),
            unknown_assignments,
        }
    }

    fn events(&self, members: &Members) -> impl Iterator<Item = &(EventKind, Charge)> {
        members.iter().filter_map(|&position| self.events.get(position))
    }
}

impl Reports {
    pub(super) fn declare(registry: &Registry) -> Result<Self> {
        let family = |prefix, shared| {
            let activity = Activity::declare(&MetricFactory { registry, prefix, shared })?;
            Result::Ok(Family { activity, opened: Mutex::default() })
        };
        Ok(Self {
            fleet: family("transom", &["strategy", "model"])?,
            by_arm: family("transom_rollout", &["strategy", "rollout", "arm"])?,
            model: BoundedLabel::new(&["unknown"]),
            rollout: BoundedLabel::new(&[]),
        })
    }

    pub(super) fn count(&self, sorted: &GroupedEvents) {
        for (strategy, model, members) in &sorted.by_model {
            let group = [strategy.as_str(), self.model.admit(model)];
            self.fleet.count(*strategy, &group, sorted.events(members));
        }
        for (strategy, rollout, arm, members) in &sorted.by_arm {
            let group = [strategy.as_str(), self.rollout.admit(rollout), arm.as_str()];
            self.by_arm.count(*strategy, &group, sorted.events(members));
        }
    }
}

impl Family {
    fn count<'a>(
        &self,
        strategy: Strategy,
        group: &[&str],
        events: impl Iterator<Item = &'a (EventKind, Charge)>,
    ) {
        // No label holds a control character.
        let is_new = self.opened.lock().unwrap_or_else(PoisonError::into_inner).insert(group.join("\n"));
        if is_new {
            self.activity.open(group, strategy);
        }
        self.activity.count(group, events);
    }
}
