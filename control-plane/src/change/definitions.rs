//! Applying a flags file, or the definitions of an earlier revision.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};
use transom_flags::{Definitions, Difference, LeftOut, Move};

use super::{Change, Entry};
use crate::refusal::Refusal;
use crate::rollout::{MonitoredTime, Rollout, objection};
use crate::state::State;

/// The most JSON that an audit entry keeps of a difference's edits, and again of its moves.
const MAX_LOGGED_BYTES: usize = 16 * 1024;

/// Definitions that someone wants in force.
pub(crate) struct Proposal {
    pub(crate) definitions: Arc<Definitions>,
    /// The revision that must be the newest.
    pub(crate) expect_revision: Option<u64>,
    /// The revision that they are taken from, for a revert.
    pub(crate) reverts_to: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Effects {
    pub(crate) difference: Difference,
    /// A sentence for each effect that the file does not show.
    pub(crate) notices: Vec<String>,
}

pub(crate) fn apply(
    state: &mut State,
    proposal: &Proposal,
    now: MonitoredTime,
) -> Result<Change<Effects>, Refusal> {
    let found = state.revision - 1;
    if let Some(expected) = proposal.expect_revision.filter(|&expected| expected != found) {
        return Err(Refusal::UnexpectedRevision { expected, found });
    }
    let new = &proposal.definitions;
    if state.definitions == *new {
        return Ok(Change { outcome: Effects::default(), entry: None });
    }
    let objections: Vec<_> =
        state.serving().filter_map(|rollout| objection(&rollout, &state.definitions, new)).collect();
    if !objections.is_empty() {
        return Err(Refusal::RolloutServing(objections));
    }

    let before = state.clone();
    let mut retired = Vec::new();
    for (name, progress) in &mut state.progress {
        if progress.state.serves() && new.rollout(name).is_none() {
            *progress = progress.retired();
            retired.push(name.clone());
        }
    }
    state.definitions = new.clone();
    state.defined_in = state.revision;
    // A new alias can make an existing kill apply to another flag, which stops that flag's rollout.
    state.sync_clocks(now);

    let difference = Difference::between(&before.snapshot(), &state.snapshot());
    let entry = entry(proposal, &difference, &retired);
    Ok(Change { outcome: Effects { difference, notices: notices(&before, state) }, entry: Some(entry) })
}

fn entry(proposal: &Proposal, Difference { edits, moves, .. }: &Difference, retired: &[String]) -> Entry {
    let logged_edits = as_many_as_fit(edits);
    let logged_moves = as_many_as_fit(&Vec::from_iter(moves.iter().map(Move::abridged)));
    let mut detail = json!({
        "retired": retired,
        "left_out": LeftOut { edits: edits.len() - logged_edits.len(), moves: moves.len() - logged_moves.len() },
        "difference": { "edits": logged_edits, "moves": logged_moves },
    });
    let Some(revision) = proposal.reverts_to else {
        return Entry::new("definitions.apply", "definitions", detail);
    };
    detail["reverts_to"] = revision.into();
    Entry::new("definitions.revert", "definitions", detail)
}

fn as_many_as_fit(items: &[impl Serialize]) -> Vec<Value> {
    let mut room = MAX_LOGGED_BYTES;
    let fitting = items.iter().filter_map(|item| {
        let item = serde_json::to_value(item).ok()?;
        room = room.checked_sub(item.to_string().len())?;
        Some(item)
    });
    fitting.collect()
}

fn notices(before: &State, after: &State) -> Vec<String> {
    let mut notices = Vec::new();
    for Rollout { name, progress, .. } in before.rollouts() {
        if after.definitions.rollout(name).is_none() {
            let state = progress.state.to_string().replace('_', " ");
            notices.push(format!("The rollout `{name}` ({state}) is left out, which deletes it."));
        }
    }
    for old in before.definitions.metrics().all() {
        if after.definitions.metrics().get(&old.name).is_none_or(|new| new.range != old.range) {
            notices.push(format!(
                "The feedback so far for `{}` no longer counts, until it has its old `range` again.",
                old.name
            ));
        }
    }
    for key in killed_flags(after).difference(&killed_flags(before)) {
        notices.push(format!(
            "`{key}` arrives killed: an earlier kill holds until `transom flag revive {key}`."
        ));
    }
    notices
}

fn killed_flags(state: &State) -> BTreeSet<&str> {
    let flags = state.kills.keys().filter_map(|kill| state.definitions.flag(kill));
    flags.map(|(key, _)| key).collect()
}
