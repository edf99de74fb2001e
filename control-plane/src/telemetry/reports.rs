//! Sorts a batch's events into the groups that Prometheus shows: by model for the fleet, and by arm.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Mutex, PoisonError};

use prometheus::{Registry, Result};
use transom_events::{Event, Strategy};

use super::activity::Activity;
use super::declare::Declare;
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

type Groups<'a, Key> = BTreeMap<(Strategy, Key), Vec<&'a Event>>;

impl Reports {
    pub(super) fn declare(registry: &Registry) -> Result<Self> {
        let family = |prefix, shared| {
            let activity = Activity::declare(&Declare { registry, prefix, shared })?;
            Result::Ok(Family { activity, opened: Mutex::default() })
        };
        Ok(Self {
            fleet: family("transom", &["strategy", "model"])?,
            by_arm: family("transom_rollout", &["strategy", "rollout", "arm"])?,
            model: BoundedLabel::new(&["unknown"]),
            rollout: BoundedLabel::new(&[]),
        })
    }

    /// Returns how many assignments named a stage that was never served.
    pub(super) fn count(&self, events: &[Event], stages: &Stages) -> usize {
        let (mut by_model, mut by_arm) = (Groups::new(), Groups::new());
        let mut unknown_assignments = 0;
        for event in events {
            by_model.entry((event.strategy, event.model.as_deref())).or_default().push(event);
            for assignment in &event.assignments {
                let place = (assignment.rollout.as_str(), assignment.arm);
                match stages.named_by(assignment) {
                    Some(_) => by_arm.entry((event.strategy, place)).or_default().push(event),
                    None => unknown_assignments += 1,
                }
            }
        }
        for ((strategy, model), events) in by_model {
            let model = self.model.admit(model.unwrap_or("unknown"));
            self.fleet.count(strategy, &[strategy.as_str(), model], &events);
        }
        for ((strategy, (rollout, arm)), events) in by_arm {
            let group = [strategy.as_str(), self.rollout.admit(rollout), arm.as_str()];
            self.by_arm.count(strategy, &group, &events);
        }
        unknown_assignments
    }
}

impl Family {
    fn count(&self, strategy: Strategy, group: &[&str], events: &[&Event]) {
        // No label holds a control character.
        let is_new = self.opened.lock().unwrap_or_else(PoisonError::into_inner).insert(group.join("\n"));
        if is_new {
            self.activity.open(group, strategy);
        }
        self.activity.count(group, events);
    }
}
