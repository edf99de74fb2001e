//! Kill switches, and whom they affect.

use std::collections::BTreeSet;

use serde_json::json;
use transom_flags::Flag;
use xxhash_rust::xxh3::xxh3_64;

use super::{Author, Change, Entry};
use crate::refusal::Refusal;
use crate::rollout::{MonitoredTime, SteerError};
use crate::state::State;

/// The users whose value a kill of the flag changes.
pub(crate) struct Impact {
    pub(crate) key: String,
    pub(crate) affects: Vec<String>,
    pub(crate) warning: Option<String>,
}

/// Returns also whether the flag was live. A second kill changes nothing, but its reason is kept in the log.
pub(crate) fn kill(
    state: &mut State,
    key: &str,
    author: &Author,
    now: MonitoredTime,
) -> Result<Change<(Impact, bool)>, Refusal> {
    let (key, flag) = state.flag(key)?;
    let impact = impact(state, key, flag);
    if state.is_killed(&impact.key) {
        let entry = author.why.as_ref().map(|_| Entry::new("flag.kill_again", &impact.key, json!({})));
        if let Some(last_given) = state.kills.get_mut(&impact.key) {
            *last_given = state.revision;
        }
        return Ok(Change { outcome: (impact, false), entry });
    }
    state.kills.insert(impact.key.clone(), state.revision);
    Ok(switched(state, "flag.kill", impact, now))
}

/// Returns also whether the flag was killed.
pub(crate) fn revive(
    state: &mut State,
    key: &str,
    pin: Option<&str>,
    now: MonitoredTime,
) -> Result<Change<(Impact, bool)>, Refusal> {
    let (key, flag) = state.flag(key)?;
    let impact = impact(state, key, flag);
    if !state.is_killed(key) {
        return Ok(Change { outcome: (impact, false), entry: None });
    }
    if pin.is_some_and(|pin| pin != flag_pin(state, &impact)) {
        return Err(SteerError::Changed(impact.key).into());
    }
    let lifted: BTreeSet<_> = state.kills_of(key).cloned().collect();
    state.kills.retain(|kill, _| !lifted.contains(kill));
    Ok(switched(state, "flag.revive", impact, now))
}

fn switched(
    state: &mut State,
    action: &'static str,
    impact: Impact,
    now: MonitoredTime,
) -> Change<(Impact, bool)> {
    state.sync_clocks(now);
    let entry = Entry::new(action, &impact.key, json!({ "affects": impact.affects }));
    Change { outcome: (impact, true), entry: Some(entry) }
}

/// It changes whenever a revival would lift a newer kill, or might reach other users or give them other values.
pub(crate) fn flag_pin(state: &State, impact: &Impact) -> String {
    let killed_in = state.kills_of(&impact.key).filter_map(|kill| state.kills.get(kill)).max();
    let seen = json!([state.defined_in, killed_in, impact.affects]);
    format!("{:016x}", xxh3_64(seen.to_string().as_bytes()))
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
        let dependents = dependents.filter(|(other, _)| !state.is_killed(other));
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
