//! The arms of a conversation that goes through a proxy.
//!
//! A watched conversation can never become a managed one. So that the arms stay alike, neither kind joins a
//! rollout that began after it did.

use transom_events::{Arm, Assignment, Exclusion};
use transom_flags::{Context, FlagSet};

use crate::window::log::Attribution;
use crate::window::settings::shipped_flags;
use crate::window::state::State;

/// A conversation is managed if it begins with one of these on.
const MANAGING_FLAGS: [&str; 2] = ["token_budget", "gateway_summaries"];

/// Whether a new conversation is managed, and whom it counts under. `drawn` is what the flags give.
pub(crate) fn assigned(
    mut drawn: Attribution,
    flags: &FlagSet,
    context: &Context,
    can_be_managed: bool,
) -> (bool, Attribution) {
    let is_on =
        |key: &&str| flags.evaluate(key, context).and_then(|flag| flag.value().as_bool()) == Some(true);
    let is_managed = can_be_managed && MANAGING_FLAGS.iter().any(is_on);
    for assignment in drawn.assignments.iter_mut().filter(|assignment| assignment.arm != Arm::Excluded) {
        let is_set = |key: &str| {
            flags.assignment_for(key, context).is_some_and(|its| its.rollout == assignment.rollout)
        };
        let reason = match shipped_flags().keys().any(is_set) {
            true if !can_be_managed => Exclusion::Unsupported,
            true if !is_managed && !MANAGING_FLAGS.into_iter().any(is_set) => Exclusion::NoEffect,
            _ => continue,
        };
        *assignment = assignment.clone().excluded(reason);
    }
    (is_managed, drawn)
}

/// Whom a conversation that is under way counts under, now that the flags give `drawn`.
pub(crate) fn reassigned(
    state: &State,
    drawn: Attribution,
    flags: &FlagSet,
    context: &Context,
) -> Attribution {
    let held = if state.attribution.user == drawn.user { &state.attribution.assignments[..] } else { &[] };
    let reassign = |now: Assignment| {
        let held = held.iter().find(|held| (&held.rollout, held.attempt) == (&now.rollout, now.attempt));
        match (held, now.arm) {
            (None, Arm::Excluded) => now,
            (None, _) => now.excluded(Exclusion::Other),
            (Some(held), _) if held.arm == Arm::Excluded => held.clone(),
            (Some(held), Arm::Excluded) if flags.is_void(held, context) => now,
            // A later stage changes what a managed conversation is served, and so its arm.
            (Some(held), Arm::Treatment | Arm::Control)
                if held.arm != now.arm && state.setup.is_managed() =>
            {
                now
            }
            (Some(held), _) => held.clone(),
        }
    };
    Attribution { assignments: drawn.assignments.into_iter().map(reassign).collect(), ..drawn }
}
