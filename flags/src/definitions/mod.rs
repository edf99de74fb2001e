//! The definitions file once it has been checked. Every reference is spelt as its target is defined,
//! and the serde form has the shape of the file.

mod export;
mod flag;
mod limits;
mod metrics;
mod plan;
mod rule;

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use transom_events::Rates;

pub use self::flag::Flag;
pub use self::limits::{Gain, Goal, Guardrail, Limit};
pub use self::metrics::Metrics;
pub(crate) use self::metrics::OwnMetric;
pub(crate) use self::plan::Bake;
pub use self::plan::{Plan, SessionKey, Stage, Unit};
pub use self::rule::Rule;
use crate::check::{self, Checked, Mistakes};
use crate::condition::Condition;
use crate::key::same_key;
use crate::snapshot::SnapshotBuilder;

/// Cohorts, flags, metrics, prices and rollout plans, free of mistakes. The shipped flags are always among them.
///
/// Make them with [`str::parse`], from the text of a file that names no `users_file`. The serde form is for
/// storing what was checked: deserialising does not check it again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Definitions {
    pub(crate) cohorts: BTreeMap<String, Cohort>,
    pub(crate) flags: BTreeMap<String, Flag>,
    #[serde(default, skip_serializing_if = "Metrics::has_none_of_its_own")]
    pub(crate) metrics: Metrics,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) prices: BTreeMap<String, Rates>,
    pub(crate) rollouts: BTreeMap<String, Plan>,
}

static SHIPPED: LazyLock<Definitions> = LazyLock::new(|| {
    let checked = check::check(crate::SHIPPED, &Definitions::EMPTY, &mut no_files);
    // A test holds the shipped file free of mistakes.
    checked.map_or(Definitions::EMPTY, |checked| checked.definitions)
});

fn no_files(_path: &str) -> Result<String, String> {
    Err("files are not read here; `transom apply` sends their ids inline".to_owned())
}

impl Definitions {
    /// The most that a definitions file may hold, with the ids of its `users_file`s written inline.
    pub const MAX_BYTES: usize = 16 << 20;

    const EMPTY: Self = Self {
        cohorts: BTreeMap::new(),
        flags: BTreeMap::new(),
        metrics: Metrics::NONE,
        prices: BTreeMap::new(),
        rollouts: BTreeMap::new(),
    };

    /// What [`SHIPPED`](crate::SHIPPED) defines.
    pub fn shipped() -> Self {
        SHIPPED.clone()
    }

    /// Checks a file that stands alone, where a `users_file` is a mistake. [`str::parse`] does the
    /// same and drops the warnings.
    pub fn check(text: &str) -> Result<Checked, Mistakes> {
        Self::check_with_files(text, no_files)
    }

    /// Checks a file. `read_file` is given each `users_file` as written, and returns its text or says
    /// why it cannot.
    pub fn check_with_files(
        text: &str,
        mut read_file: impl FnMut(&str) -> Result<String, String>,
    ) -> Result<Checked, Mistakes> {
        check::check(text, &SHIPPED, &mut read_file)
    }

    /// Adds the shipped flags that are newer than these stored definitions. A name that is taken stays as it is.
    #[must_use]
    pub fn with_newer_shipped_flags(mut self) -> Self {
        for (key, flag) in SHIPPED.flags() {
            if self.flag(key).is_none() {
                self.flags.insert(key.to_owned(), flag.clone());
            }
        }
        self
    }

    /// A file that stands alone and checks back into equal definitions. Listed ids are in the clear.
    pub fn to_toml(&self) -> String {
        export::to_toml(self)
    }

    /// Starts a snapshot of these definitions, with nothing killed and no rollout serving.
    pub fn snapshot(&self) -> SnapshotBuilder<'_> {
        SnapshotBuilder::new(self)
    }

    /// Every flag, ordered by key.
    pub fn flags(&self) -> impl ExactSizeIterator<Item = (&str, &Flag)> {
        self.flags.iter().map(|(key, flag)| (key.as_str(), flag))
    }

    /// The flag with this key or alias in any spelling, and its key as defined.
    pub fn flag(&self, key: &str) -> Option<(&str, &Flag)> {
        self.flags().find(|(defined, flag)| {
            same_key(defined, key) || flag.aliases().any(|alias| same_key(alias, key))
        })
    }

    /// What a listing says of a flag: its own description, or else that of the shipped flag that it redefines.
    pub fn description(&self, key: &str) -> &str {
        match self.flag(key) {
            Some((key, flag)) if flag.description.is_empty() => {
                SHIPPED.redefined_by(key).map_or("", Flag::description)
            }
            Some((_, flag)) => flag.description(),
            None => "",
        }
    }

    /// The flag that a definition under `key` would replace. An alias replaces none.
    pub(crate) fn redefined_by(&self, key: &str) -> Option<&Flag> {
        self.flags().find(|(defined, _)| same_key(defined, key)).map(|(_, flag)| flag)
    }

    /// All that the flag defined as `key` requires, directly or not.
    pub fn prerequisites(&self, key: &str) -> BTreeSet<&str> {
        prerequisites(&self.flags, key)
    }

    /// Every cohort, ordered by name.
    pub fn cohorts(&self) -> impl ExactSizeIterator<Item = (&str, &Cohort)> {
        self.cohorts.iter().map(|(name, cohort)| (name.as_str(), cohort))
    }

    /// The file's own metrics, and the shipped ones.
    pub fn metrics(&self) -> &Metrics {
        &self.metrics
    }

    /// The rates that the file gives the model with this name, in any letter case.
    pub fn price(&self, model: &str) -> Option<Rates> {
        self.prices.iter().find(|(name, _)| name.eq_ignore_ascii_case(model)).map(|(_, rates)| *rates)
    }

    /// Every rollout's plan, ordered by name.
    pub fn rollouts(&self) -> impl ExactSizeIterator<Item = (&str, &Plan)> {
        self.rollouts.iter().map(|(name, plan)| (name.as_str(), plan))
    }

    /// The plan with this name in any spelling, and its name as defined.
    pub fn rollout(&self, name: &str) -> Option<(&str, &Plan)> {
        self.rollouts().find(|(defined, _)| same_key(defined, name))
    }
}

/// As [`Definitions::prerequisites`], among flags that are still being checked.
pub(crate) fn prerequisites<'a>(flags: &'a BTreeMap<String, Flag>, key: &str) -> BTreeSet<&'a str> {
    let direct = |key: &str| flags.get(key).into_iter().flat_map(Flag::requires);
    let mut found = BTreeSet::new();
    let mut pending: Vec<&str> = direct(key).collect();
    while let Some(required) = pending.pop() {
        if found.insert(required) {
            pending.extend(direct(required));
        }
    }
    found
}

impl FromStr for Definitions {
    type Err = Mistakes;

    fn from_str(text: &str) -> Result<Self, Mistakes> {
        Self::check(text).map(|checked| checked.definitions)
    }
}

/// A group of users: those who are listed, and those who meet every condition.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cohort {
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) users: BTreeSet<String>,
    #[serde(default, rename = "match", skip_serializing_if = "Vec::is_empty")]
    pub(crate) conditions: Vec<Condition>,
}

impl Cohort {
    /// The listed ids in order, from `users` and `users_file` together.
    pub fn users(&self) -> impl ExactSizeIterator<Item = &str> {
        self.users.iter().map(String::as_str)
    }
}
