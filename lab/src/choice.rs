//! The flags that a measurement runs under.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, ensure};
use serde_json::{Value, json};
use transom_sdk::flags::{Definitions, FlagSet, Snapshot, same_key};
use transom_sdk::{Client, Strategy};

/// The strategies that can be measured.
pub const STRATEGIES: &[Strategy] =
    &[Strategy::Summary, Strategy::Provider, Strategy::Incremental, Strategy::Masking, Strategy::FreshWindow];

/// Values for some of the shipped flags.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings(BTreeMap<String, Value>);

impl Settings {
    /// Each of `assignments` is `FLAG=VALUE`. A value that is no number, `true` or `false` is a text.
    pub fn parse(assignments: &[String]) -> Result<Self> {
        let (shipped, mut settings) = (FlagSet::compile(&Snapshot::shipped(), &[]), Self::default());
        for assignment in assignments {
            let (key, text) =
                assignment.split_once('=').ok_or_else(|| anyhow!("write `{assignment}` as FLAG=VALUE"))?;
            let known = shipped.keys().find(|known| same_key(known, key.trim()));
            let key = known.ok_or_else(|| {
                anyhow!("`{key}` is not a flag; they are {}", Vec::from_iter(shipped.keys()).join(", "))
            })?;
            ensure!(
                !["token_budget", "summary_mode"].contains(&key),
                "choose the strategy with --strategy, and not with `{key}`"
            );
            let plain = text
                .trim()
                .to_ascii_lowercase()
                .parse()
                .ok()
                .filter(|value: &Value| value.is_boolean() || value.is_i64());
            settings.0.insert(key.to_owned(), plain.unwrap_or_else(|| json!(text)));
        }
        settings.flags()?;
        Ok(settings)
    }

    /// These, and the flags that choose `strategy`.
    pub fn choosing(&self, strategy: Strategy) -> Self {
        match strategy {
            Strategy::FreshWindow => self.or("token_budget", true).or("use_history_notes_history", true),
            mode => self.or("summary_mode", mode.as_str()),
        }
    }

    /// These, with `value` for a flag that they leave alone.
    pub(crate) fn or(&self, key: &str, value: impl Into<Value>) -> Self {
        let mut values = self.0.clone();
        values.entry(key.to_owned()).or_insert_with(|| value.into());
        Self(values)
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Value> {
        self.0.get(key)
    }

    pub(crate) fn change_a_default(&self) -> bool {
        let shipped = json!(Definitions::shipped());
        self.0.iter().any(|(key, value)| shipped["flags"][key]["default"] != *value)
    }

    /// As a plan's `set` has them.
    pub(crate) fn as_table(&self) -> String {
        let pairs = Vec::from_iter(self.0.iter().map(|(key, value)| format!("{key} = {value}")));
        format!("{{ {} }}", pairs.join(", "))
    }

    /// An in-memory client with no control plane, whose flags have these values.
    pub(crate) async fn client(&self) -> Result<Client> {
        Ok(Client::builder().in_memory().flags(self.flags()?).build().await?)
    }

    /// The shipped flags, with these values.
    pub fn flags(&self) -> Result<FlagSet> {
        let file: String =
            self.0.iter().map(|(key, value)| format!("flags.{key}.default = {value}\n")).collect();
        let checked = Definitions::check(&file).map_err(|mistakes| {
            anyhow!(Vec::from_iter(mistakes.diagnostics.iter().map(|found| found.message.clone())).join("; "))
        })?;
        let (snapshot, lists) = checked.definitions.snapshot().build();
        Ok(FlagSet::compile(&snapshot, &lists))
    }
}
