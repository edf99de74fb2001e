//! The flags, as typed settings.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};
use transom_events::Strategy;
use transom_flags::{Context, FlagSet, Snapshot, Value, setting_choices, setting_range};

pub(crate) const HISTORY_FLAG: &str = "use_history_notes_history";

/// What the flags say for one session at one moment. An empty text means the built-in wording.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Settings {
    pub token_budget: bool,
    pub history: bool,
    pub history_killed: bool,
    pub summary_mode: Strategy,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub auto_recall: bool,
    pub compact_at_percent: u64,
    pub compact_at_tokens: u64,
    pub reminder_threshold: u64,
    pub carry_task: bool,
    pub summary_prompt: String,
    pub handoff_prompt: String,
    pub guidance_message: String,
    pub reminder_template: String,
}

impl Settings {
    /// Evaluates the flags. A bad value is replaced, and each replacement or refusal gives a warning.
    pub(crate) fn read(flags: &FlagSet, context: &Context) -> (Self, Vec<String>) {
        let warnings = flags.refused_overrides(context).iter().map(ToString::to_string).collect();
        let mut reader = Reader { flags, context, warnings };
        let settings = Self {
            token_budget: reader.switch("token_budget"),
            history: reader.switch(HISTORY_FLAG),
            history_killed: flags.is_killed(HISTORY_FLAG),
            summary_mode: Strategy::from_name(&reader.choice("summary_mode")).unwrap_or(Strategy::Summary),
            auto_recall: reader.switch("auto_recall"),
            compact_at_percent: reader.number("compact_at_percent"),
            compact_at_tokens: reader.number("compact_at_tokens"),
            reminder_threshold: reader.number("reminder_threshold_tokens"),
            carry_task: reader.choice("carry_over") != "none",
            summary_prompt: reader.text("summary_prompt"),
            handoff_prompt: reader.text("handoff_prompt"),
            guidance_message: reader.text("guidance_message"),
            reminder_template: reader.text("reminder_message_template"),
        };
        (settings, reader.warnings)
    }

    /// The settings of a conversation that a proxy only watches, where the agent summarises for itself.
    pub(crate) fn for_watching(self) -> Self {
        Self {
            token_budget: false,
            history: false,
            auto_recall: false,
            summary_mode: Strategy::Summary,
            ..self
        }
    }

    /// The value of each flag, by its name.
    pub(crate) fn values(&self) -> BTreeMap<&'static str, Value> {
        let text = |text: &str| Value::String(text.to_owned());
        let number = |number: u64| Value::Integer(number.cast_signed());
        BTreeMap::from([
            ("token_budget", Value::Bool(self.token_budget)),
            (HISTORY_FLAG, Value::Bool(self.history)),
            ("summary_mode", text(&self.summary_mode.to_string())),
            ("auto_recall", Value::Bool(self.auto_recall)),
            ("compact_at_percent", number(self.compact_at_percent)),
            ("compact_at_tokens", number(self.compact_at_tokens)),
            ("reminder_threshold_tokens", number(self.reminder_threshold)),
            ("carry_over", text(if self.carry_task { "task" } else { "none" })),
            ("summary_prompt", text(&self.summary_prompt)),
            ("handoff_prompt", text(&self.handoff_prompt)),
            ("guidance_message", text(&self.guidance_message)),
            ("reminder_message_template", text(&self.reminder_template)),
        ])
    }

    pub(crate) fn strategy(&self) -> Strategy {
        if self.token_budget { Strategy::FreshWindow } else { self.summary_mode }
    }
}

/// The flags of an agent that has never heard from a control plane.
pub(crate) fn shipped_flags() -> &'static Arc<FlagSet> {
    static SHIPPED: LazyLock<Arc<FlagSet>> =
        LazyLock::new(|| Arc::new(FlagSet::compile(&Snapshot::shipped(), &[])));
    &SHIPPED
}

/// The flag's wording, or else ours.
pub(crate) fn wording<'a>(flag: &'a str, built_in: &'a str) -> &'a str {
    if flag.is_empty() { built_in.trim() } else { flag }
}

struct Reader<'a> {
    flags: &'a FlagSet,
    context: &'a Context,
    warnings: Vec<String>,
}

impl Reader<'_> {
    /// The flag's value if `accept` takes it, and otherwise its shipped default.
    fn get<T: Default>(&mut self, key: &str, accept: impl Fn(&Value) -> Option<T>) -> T {
        let served = self.flags.evaluate(key, self.context).map(|evaluation| evaluation.value());
        if let Some(value) = served.and_then(&accept) {
            return value;
        }
        if let Some(value) = served {
            self.warnings.push(format!("`{key}` cannot be {value}, so its default is used"));
        }
        let nobody = Context::new("");
        let shipped = shipped_flags().evaluate(key, &nobody);
        shipped.and_then(|evaluation| accept(evaluation.value())).unwrap_or_default()
    }

    fn switch(&mut self, key: &str) -> bool {
        self.get(key, Value::as_bool)
    }

    fn text(&mut self, key: &str) -> String {
        self.get(key, |value| value.as_str().map(|text| text.trim().to_owned()))
    }

    fn choice(&mut self, key: &str) -> String {
        let choices = setting_choices(key).unwrap_or_default();
        self.get(key, |value| value.as_str().filter(|text| choices.contains(text)).map(str::to_owned))
    }

    fn number(&mut self, key: &str) -> u64 {
        let served = self.get(key, Value::as_integer);
        let range = setting_range(key).unwrap_or(0..=i64::MAX);
        let clamped = served.clamp(*range.start(), *range.end());
        if clamped != served {
            self.warnings.push(format!("`{key}` cannot be {served}, so {clamped} is used"));
        }
        clamped.unsigned_abs()
    }
}
