//! Everything that one revision holds.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use jiff::Timestamp;
use transom_flags::{Definitions, Flag, Plan, SnapshotBuilder, nearest_key};

use crate::refusal::Refusal;
use crate::rollout::{MonitoredTime, Progress, Rollout, Stages};
use crate::token::{Token, TokenHash};

#[derive(Clone, Debug)]
pub(crate) struct State {
    pub(crate) revision: u64,
    pub(crate) made_at: Timestamp,
    pub(crate) salt: String,
    pub(crate) definitions: Arc<Definitions>,
    /// The revision that last changed the definitions.
    pub(crate) defined_in: u64,
    /// Keys as they were defined when killed, each with the revision that last gave a reason for that. A kill
    /// outlives its flag, and follows it to an alias.
    pub(crate) kills: BTreeMap<String, u64>,
    /// By name, for each rollout that has ever started.
    pub(crate) progress: BTreeMap<String, Progress>,
    /// By name, for each rollout that is rolled back.
    pub(crate) ended: BTreeMap<String, Ended>,
    pub(crate) stages: Stages,
    pub(crate) tokens: BTreeMap<TokenHash, Token>,
}

/// How things stood at a rollback. The failed attempt is shown by this, whatever becomes of its plan.
#[derive(Clone, Debug)]
pub(crate) struct Ended {
    pub(crate) at: Timestamp,
    pub(crate) definitions: Arc<Definitions>,
}

impl State {
    /// The first revision of a deployment.
    pub(crate) fn seed(salt: String) -> Self {
        Self {
            revision: 1,
            made_at: Timestamp::UNIX_EPOCH,
            salt,
            definitions: Arc::new(Definitions::shipped()),
            defined_in: 1,
            kills: BTreeMap::new(),
            progress: BTreeMap::new(),
            ended: BTreeMap::new(),
            stages: Stages::default(),
            tokens: BTreeMap::new(),
        }
    }

    pub(crate) fn snapshot(&self) -> SnapshotBuilder<'_> {
        let mut snapshot = self.definitions.snapshot().revision(self.revision).salt(&self.salt);
        for key in self.kills.keys() {
            snapshot = snapshot.kill(key);
        }
        for Rollout { name, progress, .. } in self.serving() {
            let key = self.stages.session_key(name, progress.attempt);
            snapshot = snapshot.serve_keyed(name, progress.attempt, progress.stage, key);
        }
        snapshot
    }

    /// The flag with this key or alias in any spelling, and its key as defined.
    pub(crate) fn flag(&self, key: &str) -> Result<(&str, &Flag), Refusal> {
        self.definitions.flag(key).ok_or_else(|| {
            let near = nearest_key(key, self.definitions.flags().map(|(key, _)| key));
            Refusal::not_found("flag", key, near, "transom flag list")
        })
    }

    /// The entries of `kills` that name the flag which is defined as `key`.
    pub(crate) fn kills_of(&self, key: &str) -> impl Iterator<Item = &String> {
        let names_it = move |kill: &&String| self.definitions.flag(kill).is_some_and(|(its, _)| its == key);
        self.kills.keys().filter(names_it)
    }

    pub(crate) fn is_killed(&self, key: &str) -> bool {
        self.kills_of(key).next().is_some()
    }

    /// A direct or indirect prerequisite that is killed.
    pub(crate) fn killed_prerequisite<'a>(&'a self, flag: &'a Flag) -> Option<&'a str> {
        self.killed_among(flag.requires().collect())
    }

    /// A flag that is killed, among these and all that they require.
    fn killed_among<'a>(&'a self, mut pending: VecDeque<&'a str>) -> Option<&'a str> {
        let mut seen = BTreeSet::new();
        while let Some(key) = pending.pop_front() {
            if self.is_killed(key) {
                return Some(key);
            }
            if seen.insert(key)
                && let Some((_, flag)) = self.definitions.flag(key)
            {
                pending.extend(flag.requires());
            }
        }
        None
    }

    /// The rollout with this name in any spelling.
    pub(crate) fn rollout(&self, name: &str) -> Result<Rollout<'_>, Refusal> {
        let (name, plan) = self.definitions.rollout(name).ok_or_else(|| {
            let near = nearest_key(name, self.definitions.rollouts().map(|(name, _)| name));
            Refusal::not_found("rollout", name, near, "transom rollout status")
        })?;
        Ok(self.rollout_of(name, plan))
    }

    /// As [`rollout`](Self::rollout), but also the name of one whose plan is deleted.
    pub(crate) fn rollout_name(&self, name: &str) -> Result<&str, Refusal> {
        match self.rollout(name) {
            Ok(rollout) => Ok(rollout.name),
            Err(unknown) => self.stages.rollout_named(name).ok_or(unknown),
        }
    }

    /// A rollout's name, and each flag whose kill reaches it or reached its last attempt.
    pub(crate) fn rollout_and_its_flags(&self, name: &str) -> Result<(&str, Vec<String>), Refusal> {
        let mut flags = BTreeSet::new();
        for Rollout { plan, defined, .. } in self.rollout(name).iter() {
            for key in defined.iter().chain([plan]).flat_map(|plan| plan.set().keys()) {
                flags.extend(
                    self.definitions.prerequisites(key).into_iter().map(str::to_owned).chain([key.clone()]),
                );
            }
        }
        Ok((self.rollout_name(name)?, Vec::from_iter(flags)))
    }

    pub(crate) fn rollouts(&self) -> impl Iterator<Item = Rollout<'_>> {
        self.definitions.rollouts().map(|(name, plan)| self.rollout_of(name, plan))
    }

    pub(crate) fn serving(&self) -> impl Iterator<Item = Rollout<'_>> {
        self.rollouts().filter(|rollout| rollout.progress.state.serves())
    }

    /// The one serving rollout that sets this flag.
    pub(crate) fn rollout_setting(&self, key: &str) -> Option<Rollout<'_>> {
        self.serving().find(|rollout| rollout.plan.set().contains_key(key))
    }

    /// Stops or starts each stage's clock to match the kill switches.
    pub(crate) fn sync_clocks(&mut self, now: MonitoredTime) {
        let synced: Vec<_> =
            self.serving().map(|rollout| (rollout.name.to_owned(), rollout.with_clock_synced(now))).collect();
        self.progress.extend(synced);
    }

    pub(crate) fn unrevoked_tokens(&self) -> impl Iterator<Item = &Token> {
        self.tokens.values().filter(|token| !token.is_revoked())
    }

    fn rollout_of<'a>(&'a self, name: &'a str, defined: &'a Plan) -> Rollout<'a> {
        let ended = self.ended.get(name);
        let as_it_ran = ended.and_then(|Ended { definitions, .. }| {
            Some((definitions.rollout(name)?.1, definitions.metrics()))
        });
        let (plan, metrics) = as_it_ran.unwrap_or((defined, self.definitions.metrics()));
        let keys = || defined.set().keys().map(String::as_str);
        Rollout {
            name,
            plan,
            defined: Some(defined),
            metrics,
            progress: self.progress.get(name).cloned().unwrap_or_default(),
            killed_flag: self.killed_among(keys().collect()),
            is_wholly_killed: keys().all(|key| self.killed_among([key].into()).is_some()),
            rolled_back_at: ended.map(|ended| ended.at),
        }
    }
}
