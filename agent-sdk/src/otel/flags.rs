//! An event for each flag that a session reads.
//!
//! The convention makes it a log event, but the Rust API has no global logger provider. Taking one from
//! the host would tie the SDK's public types to one release of OpenTelemetry, so it is a span event.

use opentelemetry::KeyValue;
use opentelemetry::trace::{Span, Tracer};
use transom_flags::{Context, FlagSet, Reason, Value};

use super::{Observer, names, number};
use crate::window::settings::Settings;

/// What a session made of a flag.
enum Used<'a> {
    Switch(bool),
    Number(u64),
    Choice(&'static str),
    /// A part of a prompt, which is never exported.
    Wording(&'a str),
}

impl Observer {
    pub(crate) fn read_flags(&self, flags: &FlagSet, context: &Context, settings: &Settings) {
        let mut span = self.instruments.tracer.start_with_context(names::READ_FLAGS, &self.innermost());
        if !span.is_recording() {
            return;
        }
        span.set_attribute(self.session.clone());
        let common = [
            KeyValue::new(names::FLAG_PROVIDER, "transom"),
            KeyValue::new(names::FLAG_CONTEXT_ID, flags.opaque_user(context.user())),
            KeyValue::new(names::FLAG_VERSION, flags.revision().to_string()),
        ];
        for (key, used) in by_flag(settings) {
            let mut attributes = vec![KeyValue::new(names::FLAG_KEY, key), used.result()];
            attributes.extend(why(flags, context, key, &used));
            attributes.extend_from_slice(&common);
            span.add_event(names::FLAG_EVALUATION, attributes);
        }
        span.end();
    }
}

fn by_flag(settings: &Settings) -> [(&'static str, Used<'_>); 12] {
    // With no `..`, so that a new setting cannot be left out.
    let Settings {
        token_budget,
        history,
        history_killed: _,
        summary_mode,
        auto_recall,
        compact_at_percent,
        compact_at_tokens,
        reminder_threshold,
        carry_task,
        summary_prompt,
        handoff_prompt,
        guidance_message,
        reminder_template,
    } = settings;
    [
        ("token_budget", Used::Switch(*token_budget)),
        ("use_history_notes_history", Used::Switch(*history)),
        ("summary_mode", Used::Choice(summary_mode.as_str())),
        ("auto_recall", Used::Switch(*auto_recall)),
        ("compact_at_percent", Used::Number(*compact_at_percent)),
        ("compact_at_tokens", Used::Number(*compact_at_tokens)),
        ("reminder_threshold_tokens", Used::Number(*reminder_threshold)),
        ("carry_over", Used::Choice(if *carry_task { "task" } else { "none" })),
        ("summary_prompt", Used::Wording(summary_prompt)),
        ("handoff_prompt", Used::Wording(handoff_prompt)),
        ("guidance_message", Used::Wording(guidance_message)),
        ("reminder_message_template", Used::Wording(reminder_template)),
    ]
}

fn why(flags: &FlagSet, context: &Context, key: &str, used: &Used<'_>) -> Vec<KeyValue> {
    let failure = |error_type: &'static str| {
        vec![KeyValue::new(names::FLAG_REASON, "error"), KeyValue::new(names::ERROR_TYPE, error_type)]
    };
    let Some(evaluation) = flags.evaluate(key, context) else { return failure("flag_not_found") };
    if !used.is(evaluation.value()) {
        return failure("invalid_value");
    }
    let reason = match evaluation.reason() {
        Reason::Killed | Reason::Prerequisite => "disabled",
        Reason::UserOverride | Reason::Rule => "targeting_match",
        Reason::Rollout => "split",
        Reason::Default => "default",
        _ => "unknown",
    };
    let mut attributes = vec![
        KeyValue::new(names::FLAG_REASON, reason),
        KeyValue::new(names::EXACT_REASON, evaluation.reason().as_str()),
    ];
    if let Some(assignment) = flags.assignment_for(key, context) {
        attributes.push(KeyValue::new(names::ROLLOUT_NAME, assignment.rollout));
        attributes.push(KeyValue::new(names::ROLLOUT_ARM, assignment.arm.as_str()));
    }
    attributes
}

impl Used<'_> {
    fn result(&self) -> KeyValue {
        match *self {
            Self::Switch(on) => KeyValue::new(names::FLAG_VALUE, on),
            Self::Number(value) => number(names::FLAG_VALUE, value),
            Self::Choice(choice) => KeyValue::new(names::FLAG_VALUE, choice),
            Self::Wording("") => KeyValue::new(names::FLAG_VARIANT, "built_in"),
            Self::Wording(_) => KeyValue::new(names::FLAG_VARIANT, "custom"),
        }
    }

    /// Whether the session took the value that was served, and not a stand-in.
    fn is(&self, served: &Value) -> bool {
        match *self {
            Self::Switch(on) => served.as_bool() == Some(on),
            Self::Number(value) => {
                served.as_integer().is_some_and(|served| u64::try_from(served) == Ok(value))
            }
            Self::Choice(choice) => served.as_str() == Some(choice),
            Self::Wording(_) => served.as_str().is_some(),
        }
    }
}
