//! A guardrail's and a goal's figures in their units, so that the console and the command give the same ones.

use transom_events::Scale;

use crate::judge::numbers::{self, ABSENT};
use crate::wire::{GainKind, GoalStatus, GuardrailStatus, LimitKind, WrittenFigures};

type Writer = fn(Scale, f64) -> String;

impl GuardrailStatus {
    pub(super) fn with_words(self, scale: Scale) -> Self {
        // A margin acts as a ceiling where control has nothing to compare with.
        let is_ceiling =
            self.kind == LimitKind::Ceiling || (self.estimate.is_some() && self.control.is_none());
        let limit = match self.kind {
            LimitKind::RelativeMargin => share_of_control(scale, self.limit, self.threshold),
            _ if is_ceiling => format!("{} (ceiling)", numbers::value(scale, self.limit)),
            _ => numbers::amount(scale, self.limit),
        };
        let written = WrittenFigures {
            unit: Some(scale),
            treatment: figure(numbers::value, scale, self.treatment),
            control: figure(numbers::value, scale, self.control),
            difference: figure(numbers::difference, scale, self.estimate.filter(|_| !is_ceiling)),
            interval: match is_ceiling {
                true => interval(
                    numbers::value,
                    scale,
                    self.lower.map(|lower| at_least_none(scale, lower)),
                    self.upper,
                ),
                false => interval(numbers::difference, scale, self.lower, self.upper),
            },
            limit,
        };
        Self { written, ..self }
    }
}

impl GoalStatus {
    pub(super) fn with_words(self, scale: Scale) -> Self {
        let written = WrittenFigures {
            unit: Some(scale),
            treatment: figure(numbers::value, scale, self.treatment),
            control: figure(numbers::value, scale, self.control),
            difference: figure(numbers::difference, scale, self.gain),
            interval: interval(numbers::difference, scale, self.lower, self.upper),
            limit: match self.kind {
                GainKind::Gain => numbers::amount(scale, self.target),
                GainKind::RelativeGain => share_of_control(scale, self.target, self.threshold),
            },
        };
        Self { written, ..self }
    }
}

fn figure(write: Writer, scale: Scale, number: Option<f64>) -> String {
    number.map_or_else(|| ABSENT.to_owned(), |number| write(scale, number))
}

/// Only a score can be below zero.
fn at_least_none(scale: Scale, value: f64) -> f64 {
    if scale == Scale::Score { value } else { value.max(0.0) }
}

fn interval(write: Writer, scale: Scale, lower: Option<f64>, upper: Option<f64>) -> String {
    let possible = |bound: f64| numbers::possible(scale, bound);
    match lower.map(possible).zip(upper.map(possible)) {
        Some((lower, upper)) => format!("{} to {}", write(scale, lower), write(scale, upper)),
        None => ABSENT.to_owned(),
    }
}

/// `amount` is what the share comes to, once control has reported.
fn share_of_control(scale: Scale, share: f64, amount: Option<f64>) -> String {
    let share = format!("{} of control", numbers::value(Scale::Share, share));
    amount.map(|amount| format!("{} ({share})", numbers::amount(scale, amount))).unwrap_or(share)
}
