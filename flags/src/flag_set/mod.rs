//! A snapshot compiled for evaluation. Names are resolved to positions once, in `compile`.

mod arms;
mod compile;
mod evaluation;
mod exclusion;
mod refusal;

use foldhash::HashSet;

use self::arms::{Placement, Rollout};
use self::evaluation::Cause;
pub use self::evaluation::{Evaluation, Reason};
pub use self::refusal::Refusal;
use crate::bucket::{Bucketing, Percent};
use crate::condition::Matcher;
use crate::context::{Context, Override};
use crate::definitions::Metrics;
use crate::id_list::{IdList, Salt};
use crate::key::KeyMap;
use crate::value::Value;

/// Flags, ready to evaluate. Evaluation never fails, never allocates and always says why.
#[derive(Debug)]
pub struct FlagSet {
    revision: u64,
    salt: Salt,
    /// Positions in `flags`, by key and by alias.
    positions: KeyMap<usize>,
    flags: Vec<Flag>,
    cohorts: Vec<Cohort>,
    rollouts: Vec<Rollout>,
    metrics: Metrics,
}

#[derive(Debug)]
struct Flag {
    key: String,
    default: Value,
    killed: bool,
    user_override: bool,
    /// Direct and indirect ones, nearest first, so that evaluation need not recurse.
    prerequisites: Vec<Prerequisite>,
    rules: Vec<Rule>,
    bucketing: Bucketing,
    /// The position of the serving rollout that sets it, and the value for treated units.
    rollout: Option<(usize, Value)>,
    /// Other flags, each with the value that makes this one idle.
    idle_while: Vec<(usize, Value)>,
}

#[derive(Debug)]
enum Prerequisite {
    Flag(usize),
    /// A flag that the snapshot lacks or that could not be read. It is never met.
    Unknown(String),
}

#[derive(Debug)]
struct Rule {
    /// From 1, counting the rules that could not be read.
    number: usize,
    cohort: Option<usize>,
    matchers: Vec<Matcher>,
    percent: Option<Percent>,
    value: Value,
}

#[derive(Debug)]
struct Cohort {
    name: String,
    inline: HashSet<u64>,
    list: Option<IdList>,
    /// Its list has not been fetched, so some members go unrecognised.
    incomplete: bool,
    /// Empty if nobody is a member by attribute.
    matchers: Vec<Matcher>,
}

impl FlagSet {
    /// The revision of the snapshot that it was compiled from.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The metrics that the snapshot's deployment has.
    pub fn metrics(&self) -> &Metrics {
        &self.metrics
    }

    /// The key of every flag as it is defined, in order.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.flags.iter().map(|flag| flag.key.as_str())
    }

    /// A flag's value for this context, by key or alias in any spelling. `None` for an unknown key.
    pub fn evaluate<'a>(&'a self, key: &str, context: &'a Context) -> Option<Evaluation<'a>> {
        Some(self.evaluate_at(*self.positions.get(key)?, context))
    }

    /// The value that a serving rollout gives this flag for the units that it treats.
    pub fn rollout_value(&self, key: &str) -> Option<&Value> {
        self.treated_value(*self.positions.get(key)?)
    }

    /// Whether this flag's kill switch is on.
    pub fn is_killed(&self, key: &str) -> bool {
        self.positions.get(key).is_some_and(|&position| self.flags[position].killed)
    }

    /// Whether a kill switches this flag off: its own, or a prerequisite's.
    pub fn is_off_by_a_kill(&self, key: &str) -> bool {
        let Some(flag) = self.positions.get(key).map(|&position| &self.flags[position]) else { return false };
        let is_killed = |required: &Prerequisite| match required {
            Prerequisite::Flag(position) => self.flags[*position].killed,
            Prerequisite::Unknown(_) => false,
        };
        flag.killed || flag.prerequisites.iter().any(is_killed)
    }

    /// How a user appears in events: a hash of the id, salted for the deployment.
    pub fn opaque_user(&self, user: &str) -> String {
        self.salt.reported(user)
    }

    /// The deployment's id, as it appears in events.
    pub fn deployment(&self) -> String {
        self.salt.deployment()
    }

    fn evaluate_at<'a>(&'a self, position: usize, context: &'a Context) -> Evaluation<'a> {
        let flag = &self.flags[position];
        let unmet = flag.prerequisites.iter().find_map(|required| self.unmet(required, context));
        let (value, cause) = match unmet {
            Some(required) if !flag.killed => (flag.default.off(), Cause::Prerequisite(required)),
            _ => self.decide(position, context),
        };
        Evaluation { key: &flag.key, value, cause }
    }

    /// Decides a flag's value in the order of precedence, ignoring prerequisites.
    fn decide<'a>(&'a self, position: usize, context: &'a Context) -> (&'a Value, Cause<'a>) {
        let flag = &self.flags[position];
        if let Some(decided) = self.decide_ahead_of_rollout(position, context) {
            return decided;
        }
        let Some((rollout, value)) = &flag.rollout else {
            return (&flag.default, Cause::Default);
        };
        let rollout = &self.rollouts[*rollout];
        let placement = self.place(rollout, context);
        let value = if placement.is_treated() { value } else { &flag.default };
        (value, Cause::Rollout(rollout, placement))
    }

    fn decide_ahead_of_rollout<'a>(
        &'a self,
        position: usize,
        context: &'a Context,
    ) -> Option<(&'a Value, Cause<'a>)> {
        let flag = &self.flags[position];
        if flag.killed {
            return Some((flag.default.off(), Cause::Killed));
        }
        if flag.user_override
            && let Some(requested) = self.last_override(position, context)
            && let Some(value) = requested.typed_like(&flag.default)
        {
            return Some((value, Cause::UserOverride));
        }
        let rule = flag.rules.iter().find(|rule| self.applies(rule, flag, context))?;
        let cohort = rule.cohort.map(|cohort| self.cohorts[cohort].name.as_str());
        Some((&rule.value, Cause::Rule(rule, cohort)))
    }

    /// The prerequisite's key, if it is off.
    fn unmet<'a>(&'a self, prerequisite: &'a Prerequisite, context: &Context) -> Option<&'a str> {
        match prerequisite {
            Prerequisite::Unknown(key) => Some(key),
            Prerequisite::Flag(position) => {
                let (value, _) = self.decide(*position, context);
                (value.as_bool() != Some(true)).then_some(&self.flags[*position].key)
            }
        }
    }

    fn last_override<'a>(&self, position: usize, context: &'a Context) -> Option<&'a Override> {
        context.overrides.iter().rfind(|requested| self.positions.get(&requested.key) == Some(&position))
    }

    fn applies(&self, rule: &Rule, flag: &Flag, context: &Context) -> bool {
        rule.matchers.iter().all(|matcher| matcher.matches(context))
            && rule.cohort.is_none_or(|cohort| self.is_member(cohort, context))
            && rule.percent.is_none_or(|percent| percent.includes(flag.bucketing.bucket(context.user())))
    }

    fn is_member(&self, cohort: usize, context: &Context) -> bool {
        let Cohort { inline, list, matchers, .. } = &self.cohorts[cohort];
        let id = self.salt.listed(context.digest());
        inline.contains(&id)
            || list.as_ref().is_some_and(|list| list.contains(id))
            || (!matchers.is_empty() && matchers.iter().all(|matcher| matcher.matches(context)))
    }
}
