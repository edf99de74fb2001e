//! Applying a flags file.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::json;
use transom_flags::Definitions;

use super::{Change, Entry};
use crate::refusal::Refusal;
use crate::rollout::{Rollout, Watched, objection};
use crate::state::State;

/// The outcome is a sentence for each effect that the file does not show.
pub(crate) fn apply(
    state: &mut State,
    new: Arc<Definitions>,
    now: Watched,
) -> Result<Change<Vec<String>>, Refusal> {
    if state.definitions == new {
        return Ok(Change { outcome: Vec::new(), entry: None });
    }
    let objections: Vec<_> =
        state.serving().filter_map(|rollout| objection(&rollout, &state.definitions, &new)).collect();
    if !objections.is_empty() {
        return Err(Refusal::RolloutServing(objections));
    }

    let mut notices = deleted_rollouts(state, &new);
    let killed_before = killed_flags(state);
    let mut retired = Vec::new();
    for (name, progress) in &mut state.progress {
        if progress.state.serves() && new.rollout(name).is_none() {
            *progress = progress.retired();
            retired.push(name.clone());
        }
    }
    let detail = json!({
        "flags": new.flags().len(),
        "cohorts": new.cohorts().len(),
        "rollouts": new.rollouts().len(),
        "retired": retired,
    });
    state.definitions = new;
    // A new alias can bring a flag under an old kill.
    state.sync_clocks(now);
    for key in killed_flags(state).difference(&killed_before) {
        notices.push(format!(
            "`{key}` arrives killed: an earlier kill holds until `transom flag revive {key}`."
        ));
    }
    Ok(Change { outcome: notices, entry: Some(Entry::new("definitions.apply", "definitions", detail)) })
}

fn deleted_rollouts(state: &State, new: &Definitions) -> Vec<String> {
    let deleted = state.rollouts().filter(|rollout| new.rollout(rollout.name).is_none());
    let notice = |Rollout { name, progress, .. }| {
        format!("Deleted the rollout `{name}` ({}), which the file leaves out.", progress.state)
    };
    deleted.map(notice).collect()
}

fn killed_flags(state: &State) -> BTreeSet<String> {
    let flags = state.kills.iter().filter_map(|kill| state.definitions.flag(kill));
    flags.map(|(key, _)| key.to_owned()).collect()
}
