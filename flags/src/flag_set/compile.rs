//! From a snapshot to a [`FlagSet`]. What cannot be understood is left out, and takes nothing else
//! with it.

use std::collections::{BTreeMap, VecDeque};

use foldhash::HashSet;

use super::{Cohort, Flag, FlagSet, Prerequisite, Rollout, Rule};
use crate::bucket::Bucketing;
use crate::condition::Matcher;
use crate::definitions::{self, Metrics, SessionKey};
use crate::id_list::{IdList, Salt};
use crate::key::KeyMap;
use crate::settings::{idle_while, is_known_value};
use crate::snapshot::{CohortPart, FlagPart, Part, RolloutPart, Snapshot};
use crate::value::Value;

impl FlagSet {
    /// Compiles a snapshot with whichever of its lists are at hand; others in `lists` are ignored.
    ///
    /// A missing list holds nothing up. Its members go unrecognised until it is supplied, and a rollout
    /// whose arms depend on it reports every unit as excluded, so that no evidence is misfiled.
    pub fn compile(snapshot: &Snapshot, lists: &[IdList]) -> Self {
        let parts: Vec<(&String, &FlagPart)> = known(&snapshot.flags).collect();
        let mut set = Self {
            revision: snapshot.revision(),
            salt: Salt::new(&snapshot.salt),
            positions: positions(&parts),
            flags: Vec::new(),
            cohorts: known(&snapshot.cohorts).map(|(name, part)| cohort(name, part, lists)).collect(),
            rollouts: Vec::new(),
            metrics: Metrics(
                known(&snapshot.metrics).map(|(name, own)| (name.clone(), own.clone())).collect(),
            ),
        };
        set.flags = parts.iter().map(|(key, part)| set.flag(key, part, &parts)).collect();
        for (name, part) in known(&snapshot.rollouts) {
            set.add_rollout(name, part);
        }
        for position in 0..set.rollouts.len() {
            set.rollouts[position].lacks_a_list = set.lacks_a_list(&set.rollouts[position]);
        }
        set
    }

    fn flag(&self, key: &str, part: &FlagPart, all: &[(&String, &FlagPart)]) -> Flag {
        let numbered = part.rules.iter().zip(1..);
        let rules = numbered.filter_map(|(rule, number)| self.rule(number, rule.known()?, &part.default));
        let idlers = idle_while(key).filter_map(|(other, value)| Some((*self.positions.get(other)?, value)));
        Flag {
            key: key.to_owned(),
            default: part.default.clone(),
            killed: part.killed,
            user_override: part.user_override,
            prerequisites: self.prerequisites(part, all),
            rules: rules.collect(),
            bucketing: Bucketing::new(key),
            rollout: None,
            idle_while: idlers.collect(),
        }
    }

    fn prerequisites(&self, part: &FlagPart, all: &[(&String, &FlagPart)]) -> Vec<Prerequisite> {
        let mut prerequisites = Vec::new();
        let mut seen = HashSet::default();
        let mut queue: VecDeque<&String> = part.requires.iter().collect();
        while let Some(key) = queue.pop_front() {
            match self.positions.get(key) {
                Some(&position) if seen.insert(position) => {
                    prerequisites.push(Prerequisite::Flag(position));
                    queue.extend(&all[position].1.requires);
                }
                Some(_) => {}
                None => prerequisites.push(Prerequisite::Unknown(key.clone())),
            }
        }
        prerequisites
    }

    fn rule(&self, number: usize, rule: &definitions::Rule, default: &Value) -> Option<Rule> {
        let cohort = match &rule.cohort {
            Some(name) => Some(self.cohort_position(name)?),
            None => None,
        };
        let matchers = rule.conditions.iter().map(Matcher::compile).collect::<Option<_>>()?;
        rule.value.has_type_of(default).then(|| Rule {
            number,
            cohort,
            matchers,
            percent: rule.percent,
            value: rule.value.clone(),
        })
    }

    fn add_rollout(&mut self, name: &str, part: &RolloutPart) {
        let position_of = |name: &String| self.cohort_position(name);
        let audience = part.audience.as_ref().and_then(position_of);
        if audience.is_none() && part.audience.is_some() {
            return;
        }
        let cohort = part.cohort.as_ref().and_then(position_of);
        let earlier_cohorts: Vec<usize> = part.earlier_cohorts.iter().filter_map(position_of).collect();
        let knows_cohorts =
            cohort.is_some() == part.cohort.is_some() && earlier_cohorts.len() == part.earlier_cohorts.len();

        let mut flags = Vec::new();
        let mut knows_values = true;
        for (key, value) in known(&part.set) {
            let Some(&position) = self.positions.get(key) else {
                continue;
            };
            let flag = &mut self.flags[position];
            if flag.rollout.is_none() && value.has_type_of(&flag.default) {
                flag.rollout = Some((self.rollouts.len(), value.clone()));
                flags.push(position);
                knows_values &= is_known_value(&flag.key, value);
            }
        }
        self.rollouts.push(Rollout {
            name: name.to_owned(),
            attempt: part.attempt,
            stage: part.stage,
            unsupported: !knows_cohorts || !knows_values || flags.len() < part.set.len(),
            lacks_a_list: false,
            flags,
            unit: part.unit,
            session_key: part.session_key.unwrap_or(SessionKey::Session),
            audience,
            cohort,
            earlier_cohorts,
            percent: part.percent,
            bucketing: Bucketing::new(&format!("{name}/{}", part.attempt)),
        });
    }

    /// Whether a missing list bears on any of the rollout's flags, their prerequisites or what idles them.
    fn lacks_a_list(&self, rollout: &Rollout) -> bool {
        let mut flags = rollout.flags.clone();
        for prerequisite in rollout.flags.iter().flat_map(|&flag| &self.flags[flag].prerequisites) {
            if let Prerequisite::Flag(position) = prerequisite {
                flags.push(*position);
            }
        }
        let idlers = rollout.flags.iter().flat_map(|&flag| &self.flags[flag].idle_while);
        flags.extend(idlers.map(|(position, _)| *position));
        let mut cohorts = Vec::new();
        for flag in flags.into_iter().map(|position| &self.flags[position]) {
            cohorts.extend(flag.rules.iter().filter_map(|rule| rule.cohort));
            if let Some((position, _)) = flag.rollout {
                let setter = &self.rollouts[position];
                cohorts.extend(setter.audience.iter().chain(&setter.cohort).chain(&setter.earlier_cohorts));
            }
        }
        cohorts.into_iter().any(|cohort| self.cohorts[cohort].incomplete)
    }

    /// Cohorts keep the snapshot's order, which is by name.
    fn cohort_position(&self, name: &str) -> Option<usize> {
        self.cohorts.binary_search_by(|cohort| cohort.name.as_str().cmp(name)).ok()
    }
}

fn known<T>(parts: &BTreeMap<String, Part<T>>) -> impl Iterator<Item = (&String, &T)> {
    parts.iter().filter_map(|(name, part)| Some((name, part.known()?)))
}

fn positions(flags: &[(&String, &FlagPart)]) -> KeyMap<usize> {
    let mut positions = KeyMap::new();
    for (position, (key, _)) in flags.iter().enumerate() {
        positions.insert(key, position);
    }
    for (position, (_, flag)) in flags.iter().enumerate() {
        for alias in &flag.aliases {
            positions.insert(alias, position);
        }
    }
    positions
}

fn cohort(name: &str, part: &CohortPart, lists: &[IdList]) -> Cohort {
    let list = lists.iter().find(|list| Some(list.hash()) == part.list.as_deref());
    let matchers = part.conditions.iter().map(|condition| Matcher::compile(condition.known()?));
    Cohort {
        name: name.to_owned(),
        inline: part.users.iter().filter_map(|id| u64::from_str_radix(id, 16).ok()).collect(),
        list: list.cloned(),
        incomplete: part.list.is_some() && list.is_none(),
        matchers: matchers.collect::<Option<_>>().unwrap_or_default(),
    }
}
