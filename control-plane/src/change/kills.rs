//! Kill switches, and whom they affect.

use std::collections::BTreeSet;

use serde_json::json;
use transom_flags::Flag;

use super::{Change, Entry};
use crate::refusal::Refusal;
use crate::rollout::MonitoredTime;
use crate::state::State;

/// The users whose value a kill of the flag changes.
pub(crate) struct Impact {
    pub(crate) key: String,
    pub(crate) affects: Vec<String>,
    pub(crate) warning: Option<String>,
}

pub(crate) fn set_killed(
    state: &mut State,
    key: &str,
    killed: bool,
    now: MonitoredTime,
) -> Result<Change<Impact>, Refusal> {
    let (key, flag) = state.flag(key)?;
    let impact = impact(state, key, flag);
    let key = impact.key.as_str();
    if state.is_killed(key) == killed {
        return Ok(Change { outcome: impact, entry: None });
    }

    if killed {
        state.kills.insert(key.to_owned());
    } else {
        let lifted: BTreeSet<_> = state.kills_of(key).cloned().collect();
        state.kills = &state.kills - &lifted;
    }
    state.sync_clocks(now);
    let action = if killed { "flag.kill" } else { "flag.revive" };
    Ok(Change { entry: Some(Entry::new(action, key, json!({ "affects": impact.affects }))), outcome: impact })
}

pub(crate) fn impact(state: &State, key: &str, flag: &Flag) -> Impact {
    let mut impact = Impact { key: key.to_owned(), affects: Vec::new(), warning: None };
    if let Some(required) = state.killed_prerequisite(flag) {
        impact.warning =
            Some(format!("this affects nobody now: `{key}` requires `{required}`, which is killed"));
        return impact;
    }

    impact.affects = groups_served_centrally(state, key, flag);
    if impact.affects.is_empty() {
        let except = if flag.user_override() { " but users who set it themselves" } else { "" };
        impact.warning = Some(format!(
            "this affects nobody{except}: \
             no default, rule or rollout gives `{key}` any value but its off value"
        ));
    }
    if flag.user_override() {
        impact.affects.push("users who set it in their own config".to_owned());
    }
    if !impact.affects.is_empty() {
        let dependents = state.definitions.flags().filter(|(_, other)| other.requires().any(|it| it == key));
        impact.affects.extend(dependents.map(|(other, _)| format!("users of `{other}`, which requires it")));
    }
    impact
}

fn groups_served_centrally(state: &State, key: &str, flag: &Flag) -> Vec<String> {
    let off = flag.off_value();
    let mut groups = Vec::new();
    if flag.default_value() != off {
        groups.push("everyone who has its default".to_owned());
    }
    for (number, rule) in (1..).zip(flag.rules()) {
        if rule.value() != off {
            groups.push(format!("{}, through its rule {number}", rule.target()));
        }
    }
    if let Some(rollout) = state.rollout_setting(key)
        && rollout.plan.set().get(key) != Some(off)
    {
        groups.push(format!("{}, through the rollout `{}`", rollout.reach(), rollout.name));
    }
    groups
}
