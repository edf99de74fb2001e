//! Why a unit may not be compared. Nothing here looks at the rollout's bucket, or the arms would lose
//! different kinds of unit.

use transom_events::Exclusion;

use super::{Cause, FlagSet, Prerequisite, Rollout};
use crate::context::Context;
use crate::value::Value;

/// The first reason that applies is given. Those that depend on cohorts rank below `MissingList`.
const PRECEDENCE: [Exclusion; 8] = [
    Exclusion::Killed,
    Exclusion::OptedOut,
    Exclusion::OptedIn,
    Exclusion::Unsupported,
    Exclusion::MissingList,
    Exclusion::Rule,
    Exclusion::Prerequisite,
    Exclusion::NoEffect,
];

impl FlagSet {
    pub(super) fn exclusion(&self, rollout: &Rollout, context: &Context) -> Option<Exclusion> {
        let of_the_whole = [
            (rollout.unsupported || self.cannot_follow(rollout, context)).then_some(Exclusion::Unsupported),
            rollout.lacks_a_list.then_some(Exclusion::MissingList),
            self.has_no_effect(rollout, context).then_some(Exclusion::NoEffect),
        ];
        let of_flags = rollout.flags.iter().map(|&position| self.decided_elsewhere(position, context));
        let prerequisites = rollout.flags.iter().flat_map(|&position| &self.flags[position].prerequisites);
        let of_prerequisites = prerequisites.map(|required| self.blocked_by(required, rollout, context));

        let reasons = of_the_whole.into_iter().chain(of_flags).chain(of_prerequisites).flatten();
        reasons.min_by_key(|reason| PRECEDENCE.iter().position(|ranked| ranked == reason))
    }

    fn decided_elsewhere(&self, position: usize, context: &Context) -> Option<Exclusion> {
        let (value, cause) = self.decide_ahead_of_rollout(position, context)?;
        Some(match cause {
            Cause::Killed => Exclusion::Killed,
            Cause::UserOverride if self.treated_value(position) == Some(value) => Exclusion::OptedIn,
            Cause::UserOverride => Exclusion::OptedOut,
            _ => Exclusion::Rule,
        })
    }

    fn blocked_by(&self, required: &Prerequisite, rollout: &Rollout, context: &Context) -> Option<Exclusion> {
        match required {
            Prerequisite::Unknown(_) => Some(Exclusion::Prerequisite),
            Prerequisite::Flag(position) if rollout.flags.contains(position) => None,
            Prerequisite::Flag(position) => match self.decide(*position, context) {
                (Value::Bool(true), _) => None,
                (_, Cause::UserOverride) => Some(Exclusion::OptedOut),
                _ => Some(Exclusion::Prerequisite),
            },
        }
    }

    fn cannot_follow(&self, rollout: &Rollout, context: &Context) -> bool {
        context.unsupported.iter().any(|(key, value)| {
            let set = self.positions.get(key).filter(|position| rollout.flags.contains(position));
            set.is_some_and(|&position| value.is_none() || value.as_ref() == self.treated_value(position))
        })
    }

    fn has_no_effect(&self, rollout: &Rollout, context: &Context) -> bool {
        let idles = |(other, value): &(usize, Value)| {
            !rollout.flags.contains(other) && self.evaluate_at(*other, context).value == value
        };
        rollout.flags.iter().all(|&position| self.flags[position].idle_while.iter().any(idles))
    }

    pub(super) fn treated_value(&self, position: usize) -> Option<&Value> {
        self.flags[position].rollout.as_ref().map(|(_, value)| value)
    }
}
