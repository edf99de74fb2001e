//! From definitions and the server's state to a snapshot.

use std::collections::{BTreeMap, BTreeSet};

use super::{CohortPart, FlagPart, Part, RolloutPart, Snapshot};
use crate::bucket::Percent;
use crate::definitions::{Cohort, Definitions, Flag, Plan, SessionKey, Unit};
use crate::id_list::{IdList, Salt, UserDigest};

/// A longer list travels apart, so that a change elsewhere does not resend it.
const MAX_INLINE_IDS: usize = 1_000;

/// Adds the server's state to [`Definitions`]. A name that they do not define is ignored.
#[derive(Debug)]
#[must_use]
pub struct SnapshotBuilder<'a> {
    pub(crate) definitions: &'a Definitions,
    revision: u64,
    salt: String,
    pub(crate) killed: BTreeSet<&'a str>,
    pub(crate) rollouts: BTreeMap<String, Part<RolloutPart>>,
}

impl<'a> SnapshotBuilder<'a> {
    pub(crate) fn new(definitions: &'a Definitions) -> Self {
        Self {
            definitions,
            revision: 0,
            salt: String::new(),
            killed: BTreeSet::new(),
            rollouts: BTreeMap::new(),
        }
    }

    /// Sets the revision, which is otherwise 0.
    pub fn revision(mut self, revision: u64) -> Self {
        self.revision = revision;
        self
    }

    /// Sets what user ids are hashed with. It must never change for a deployment.
    pub fn salt(mut self, salt: impl Into<String>) -> Self {
        self.salt = salt.into();
        self
    }

    /// Switches a flag off for everyone.
    pub fn kill(mut self, key: &str) -> Self {
        if let Some((key, _)) = self.definitions.flag(key) {
            self.killed.insert(key);
        }
        self
    }

    /// Has a rollout serve its values. Attempts and stages count from 1.
    pub fn serve(self, rollout: &str, attempt: u32, stage: u32) -> Self {
        self.serve_keyed(rollout, attempt, stage, SessionKey::UserAndSession)
    }

    /// As [`serve`](Self::serve), for an attempt that began with this key.
    pub fn serve_keyed(mut self, rollout: &str, attempt: u32, stage: u32, key: SessionKey) -> Self {
        if let Some((name, plan)) = self.definitions.rollout(rollout) {
            let part = rollout_part(plan, attempt, stage, key);
            self.rollouts.insert(name.to_owned(), Part::Known(part));
        }
        self
    }

    /// The snapshot and the lists that it refers to. Cohorts that nothing uses are left out.
    pub fn build(self) -> (Snapshot, Vec<IdList>) {
        self.build_with(|_, _| None)
    }

    /// As [`build`](Self::build), but hashes no long list again that is unchanged since `snapshot` and
    /// `lists` were built from `definitions`.
    pub fn build_after(
        self,
        definitions: &Definitions,
        snapshot: &Snapshot,
        lists: &[IdList],
    ) -> (Snapshot, Vec<IdList>) {
        let same_salt = self.salt == snapshot.salt;
        self.build_with(|name, cohort| {
            let hash = snapshot.cohorts.get(name)?.known()?.list.as_deref()?;
            let earlier = definitions.cohorts.get(name)?;
            let unchanged = same_salt && (std::ptr::eq(earlier, cohort) || earlier.users == cohort.users);
            lists.iter().find(|list| unchanged && list.hash() == hash).cloned()
        })
    }

    fn build_with(self, ready_list: impl Fn(&str, &Cohort) -> Option<IdList>) -> (Snapshot, Vec<IdList>) {
        let salt = Salt::new(&self.salt);
        let used = self.used_cohorts();
        let mut cohorts = BTreeMap::new();
        let mut lists = Vec::new();
        for (name, cohort) in self.definitions.cohorts().filter(|(name, _)| used.contains(name)) {
            let (part, list) = cohort_part(cohort, &salt, ready_list(name, cohort));
            cohorts.insert(name.to_owned(), Part::Known(part));
            lists.extend(list);
        }

        let mut flags = BTreeMap::new();
        for (key, flag) in self.definitions.flags() {
            flags.insert(key.to_owned(), Part::Known(flag_part(flag, self.killed.contains(key))));
        }

        let own = self.definitions.metrics.0.iter();
        let metrics = own.map(|(name, metric)| (name.clone(), Part::Known(metric.clone()))).collect();

        let Self { revision, salt, rollouts, .. } = self;
        (Snapshot { revision, salt, cohorts, flags, metrics, rollouts }, lists)
    }

    fn used_cohorts(&self) -> BTreeSet<&str> {
        let rules = self.definitions.flags.values().flat_map(|flag| &flag.rules);
        let mut used: BTreeSet<&str> = rules.filter_map(|rule| rule.cohort.as_deref()).collect();
        for rollout in self.rollouts.values().filter_map(Part::known) {
            used.extend(rollout.audience.as_deref());
            used.extend(rollout.cohort.as_deref());
            used.extend(rollout.earlier_cohorts.iter().map(String::as_str));
        }
        used
    }
}

fn cohort_part(cohort: &Cohort, salt: &Salt, ready: Option<IdList>) -> (CohortPart, Option<IdList>) {
    let ids = cohort.users().map(|user| salt.listed(UserDigest::of(user)));
    let mut part = CohortPart {
        conditions: cohort.conditions.iter().cloned().map(Part::Known).collect(),
        ..CohortPart::default()
    };
    if ids.len() <= MAX_INLINE_IDS {
        part.users = ids.map(|id| format!("{id:016x}")).collect();
        return (part, None);
    }
    let list = ready.unwrap_or_else(|| IdList::new(ids.collect()));
    part.list = Some(list.hash().to_owned());
    (part, Some(list))
}

fn flag_part(flag: &Flag, killed: bool) -> FlagPart {
    FlagPart {
        default: flag.default.clone(),
        killed,
        user_override: flag.user_override,
        aliases: flag.aliases.clone(),
        requires: flag.requires.clone(),
        rules: flag.rules.iter().cloned().map(Part::Known).collect(),
    }
}

fn rollout_part(plan: &Plan, attempt: u32, stage: u32, key: SessionKey) -> RolloutPart {
    let mut reached = plan.stages.iter().take(stage as usize);
    let current = reached.next_back();
    let set = plan.set.iter().map(|(key, value)| (key.clone(), Part::Known(value.clone())));
    RolloutPart {
        attempt,
        stage,
        set: set.collect(),
        unit: plan.unit,
        session_key: (plan.unit == Unit::Session).then_some(key),
        audience: plan.audience.clone(),
        percent: current.and_then(|stage| stage.percent).unwrap_or(Percent::NONE),
        cohort: current.and_then(|stage| stage.cohort.clone()),
        earlier_cohorts: reached.filter_map(|stage| stage.cohort.clone()).collect(),
    }
}
