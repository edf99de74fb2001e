//! A session's flags and turns, as `session show` gives them.

use std::collections::BTreeMap;

use serde::Serialize;
use transom_events::Assignment;
use transom_sdk::flags::{Context, FlagSet, Snapshot, Value};
use transom_sdk::mirror::TurnEnd;
use transom_sdk::{FlagsInForce, PastTurn};

/// The others are printed only where they differ from their shipped values.
const ALWAYS_PRINTED: [&str; 2] = ["token_budget", "use_history_notes_history"];
const LONGEST_VALUE: usize = 40;

#[derive(Serialize)]
pub(super) struct Flags {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after_item: Option<u64>,
    arms: Vec<Assignment>,
    flags: BTreeMap<&'static str, Value>,
}

impl From<&FlagsInForce> for Flags {
    fn from(flags: &FlagsInForce) -> Self {
        Self { after_item: flags.after_item, arms: flags.arms.clone(), flags: flags.values.clone() }
    }
}

impl Flags {
    pub(super) fn lines(&self) -> Vec<String> {
        let shipped = FlagSet::compile(&Snapshot::shipped(), &[]);
        let is_usual = |name: &str, value: &Value| {
            shipped.evaluate(name, &Context::new("")).is_some_and(|usual| usual.value() == value)
        };
        let printed =
            self.flags.iter().filter(|(name, value)| ALWAYS_PRINTED.contains(name) || !is_usual(name, value));
        let values = Vec::from_iter(printed.map(|(name, value)| format!("{name} = {}", brief(value))));

        let mut lines = Vec::from_iter(self.arms.iter().map(arm));
        lines.push(format!("Flags: {}", values.join(", ")));
        lines
    }
}

fn arm(Assignment { rollout, attempt, stage, arm, reason }: &Assignment) -> String {
    let reason = reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
    format!("Rollout {rollout}, attempt {attempt}, stage {stage}: {arm}{reason}")
}

fn brief(value: &Value) -> String {
    match value.as_str().map(|text| text.chars().count()) {
        Some(length) if length > LONGEST_VALUE => format!("a text of {length} characters"),
        _ => value.to_string(),
    }
}

#[derive(Serialize)]
pub(super) struct Turn {
    first_item: Option<u64>,
    pub last_item: u64,
    outcome: &'static str,
    error: Option<String>,
}

impl From<PastTurn> for Turn {
    fn from(PastTurn { request, last_item, end, error, .. }: PastTurn) -> Self {
        let outcome = match end {
            Some(TurnEnd::Finished) => "finished",
            Some(TurnEnd::Cancelled) => "cancelled",
            Some(TurnEnd::Failed) => "failed",
            None => "open",
        };
        Self { first_item: request, last_item, outcome, error }
    }
}

impl Turn {
    /// `None` for a turn that went well.
    pub(super) fn remark(&self) -> Option<String> {
        let ending = match self.outcome {
            "finished" if self.error.is_none() => return None,
            "finished" | "failed" => "failed",
            "cancelled" => "was cancelled",
            _ => "is still open",
        };
        let error = self.error.as_deref().map(|error| format!(": {}", super::show::one_line(error)));
        Some(format!("The turn {ending}{}", error.unwrap_or_else(|| ".".to_owned())))
    }
}
