//! The values that the shipped settings may take: `check` enforces them and the SDK clamps to them.
//! Also which of them the SDK does not read under which others.

use std::ops::RangeInclusive;

use crate::key::same_key;
use crate::value::Value;

const RANGES: [(&str, RangeInclusive<i64>); 3] = [
    ("compact_at_percent", 1..=100),
    ("compact_at_tokens", 0..=100_000_000),
    ("reminder_threshold_tokens", 0..=1_000_000),
];

const CHOICES: [(&str, &[&str]); 2] =
    [("summary_mode", &["summary", "provider", "incremental", "masking"]), ("carry_over", &["task", "none"])];

/// A setting, another flag, and the value of that flag under which the SDK never acts on the setting.
/// `summary_mode = "provider"` idles no wording, since it falls back to a summary.
const IDLE_WHILE: [(&str, &str, Value); 8] = [
    ("summary_mode", "token_budget", Value::Bool(true)),
    ("summary_prompt", "token_budget", Value::Bool(true)),
    ("handoff_prompt", "token_budget", Value::Bool(true)),
    ("carry_over", "token_budget", Value::Bool(false)),
    ("guidance_message", "token_budget", Value::Bool(false)),
    ("reminder_threshold_tokens", "token_budget", Value::Bool(false)),
    ("reminder_message_template", "token_budget", Value::Bool(false)),
    ("reminder_message_template", "reminder_threshold_tokens", Value::Integer(0)),
];

/// The range of a shipped integer setting.
pub fn setting_range(key: &str) -> Option<RangeInclusive<i64>> {
    let (_, range) = RANGES.into_iter().find(|(setting, _)| same_key(setting, key))?;
    Some(range)
}

/// The choices of a shipped string setting. Settings that hold free text have none.
pub fn setting_choices(key: &str) -> Option<&'static [&'static str]> {
    let (_, choices) = CHOICES.into_iter().find(|(setting, _)| same_key(setting, key))?;
    Some(choices)
}

/// Whether this build can act on the value. A newer server may know more choices, or a wider range.
pub(crate) fn is_known_value(key: &str, value: &Value) -> bool {
    match value {
        Value::String(text) => setting_choices(key).is_none_or(|choices| choices.contains(&text.as_str())),
        Value::Integer(integer) => setting_range(key).is_none_or(|range| range.contains(integer)),
        _ => true,
    }
}

/// The flags and values of which any one makes this setting idle.
pub(crate) fn idle_while(key: &str) -> impl Iterator<Item = (&'static str, Value)> {
    let rows = IDLE_WHILE.into_iter().filter(move |(setting, ..)| same_key(setting, key));
    rows.map(|(_, other, value)| (other, value))
}
