//! A finding, as a colleague would tell it.

use std::time::Duration;

use transom_flags::{Limit, Plan, Unit};

use super::forecast::{Bottleneck, Forecast};
use super::rules::{Finding, Ready};
use super::statistics::ENOUGH_UNITS;
use super::tripwire::Tripped;
use super::{Assessment, Look, in_words};

const SIGNIFICANT_DIGITS: i32 = 3;
const MOST_DECIMALS: i32 = 9;

impl Finding<'_> {
    pub(super) fn in_words(self, plan: &Plan, look: &Look, guardrails: &[Assessment]) -> String {
        let unit = plan.unit();
        let suspect = guardrails.iter().find(|guardrail| guardrail.is_over_limit());
        match self {
            Self::Tripwire(tripped) => tripwire(tripped, unit),
            Self::Breached(guardrail) => breach(guardrail),
            Self::Killed => {
                "One of its flags is killed, so the stage does not age. Guardrails still act.".to_owned()
            }
            Self::Paused => "It is paused, so the stage does not age. Guardrails still act.".to_owned(),
            Self::SplitIsOff { percent } => {
                let seen = figure(100.0 * look.units.treatment as f64 / look.units.total() as f64);
                format!("Expected {percent}% treated, saw {seen}%: look for lost events.")
            }
            Self::Baking { left } => format!("The stage bakes for {} more.", in_words(left)),
            Self::TooLittleTraffic { compared: true } => format!(
                "Too little traffic: {} reported, and a comparison needs {}.",
                count(look.units.total(), unit),
                2 * ENOUGH_UNITS
            ),
            Self::TooLittleTraffic { compared: false } => {
                format!("Too little traffic: no treated {} has reported.", unit.as_str())
            }
            Self::RampWaiting { gate, left } => {
                format!(
                    "{} This stage watches for up to {} more.",
                    ramp(gate, look, unit, suspect),
                    in_words(left)
                )
            }
            Self::NoData(metric) => {
                format!("No data for `{metric}`: report it, drop the guardrail or promote by hand.")
            }
            Self::CannotFinish(bottleneck) => {
                suspect.map_or_else(|| cannot_finish(bottleneck), cannot_clear) + advice_on(unit)
            }
            Self::Collecting(bottleneck, forecast) => {
                collecting(bottleneck, forecast, unit) + advice_on(unit)
            }
            Self::Ready(ready) => ready.in_words(plan, look, suspect),
        }
    }
}

impl Ready {
    fn in_words(self, plan: &Plan, look: &Look, suspect: Option<&Assessment>) -> String {
        match self {
            Self::FullyRolledOut => match plan.audience() {
                Some(audience) => format!("On for everyone in `{audience}`."),
                None => "On for everyone.".to_owned(),
            },
            Self::BakedUncompared => "The stage baked with no alarm, but nothing was compared.".to_owned(),
            Self::HoldbackBaked => "The holdback baked, and no harm was proven.".to_owned(),
            Self::GuardrailsPassed if plan.guardrails().is_empty() => {
                "The stage baked with no alarm, and the plan has no guardrail to prove.".to_owned()
            }
            Self::GuardrailsPassed => "All guardrails are within their limits.".to_owned(),
            Self::RampInconclusive { gate } => ramp(gate, look, plan.unit(), suspect),
        }
    }
}

fn tripwire(Tripped { metric, broken, treatment, control }: Tripped, unit: Unit) -> String {
    let against = match control {
        Some(control) => format!(" against {} in control", figure(control)),
        None => ", with no control".to_owned(),
    };
    format!("`{metric}` is {}{against}; {} are badly hit.", figure(treatment), count(broken, unit))
}

fn breach(guardrail: &Assessment) -> String {
    let [estimate, lower, upper, limit] =
        [guardrail.estimate, guardrail.lower, guardrail.upper, guardrail.limit]
            .map(|number| number.map_or_else(|| "unknown".to_owned(), figure));
    let is = verb(guardrail);
    let share = match guardrail.planned {
        Limit::RelativeMargin(share) => format!(", {}% of control", figure(100.0 * share)),
        _ => String::new(),
    };
    format!("`{}` {is} {estimate} ({lower} to {upper}); the limit is {limit}{share}.", guardrail.metric)
}

fn unproven_harm(guardrail: &Assessment) -> String {
    let [estimate, limit] = [guardrail.estimate, guardrail.limit]
        .map(|number| number.map_or_else(|| "unknown".to_owned(), figure));
    format!(
        "`{}` {} {estimate}, over the limit of {limit}, though not yet proven.",
        guardrail.metric,
        verb(guardrail)
    )
}

fn verb(guardrail: &Assessment) -> &'static str {
    if guardrail.is_ceiling() { "is" } else { "is worse by" }
}

fn ramp(gate: u32, look: &Look, unit: Unit, suspect: Option<&Assessment>) -> String {
    let treated = count(look.units.treatment, unit);
    let warning = suspect.map(|guardrail| format!(" {}", unproven_harm(guardrail))).unwrap_or_default();
    format!(
        "No harm proven in the {treated} treated, which says little; stage {gate} must prove it safe.{warning}"
    )
}

/// Widening a limit that the estimate is already over would ship the harm.
fn cannot_clear(suspect: &Assessment) -> String {
    format!("{} Unlikely to finish at this traffic: consider rolling it back.", unproven_harm(suspect))
}

fn cannot_finish(bottleneck: Bottleneck<'_>) -> String {
    let remedy = match (bottleneck.guardrail, bottleneck.passing_limit()) {
        (Some(Assessment { metric, planned, .. }), Some(limit)) => {
            let to = if matches!(planned, Limit::RelativeMargin(_)) { "to at least" } else { "to" };
            format!("widen the limit of `{metric}` {to} {}", figure(rounded_up(limit)))
        }
        (Some(Assessment { metric, .. }), None) => {
            format!("`{metric}` has too little to go on, so drop the guardrail")
        }
        (None, _) => "one arm is too small, so add a stage nearer 50%".to_owned(),
    };
    format!("Unlikely to finish at this traffic: {remedy} or promote by hand.")
}

fn collecting(bottleneck: Bottleneck<'_>, forecast: Option<Forecast>, unit: Unit) -> String {
    let subject = match bottleneck.guardrail {
        Some(guardrail) => format!("`{}`", guardrail.metric),
        None => "the comparison".to_owned(),
    };
    let Some(Forecast { more_units, more_s }) = forecast else {
        return format!("There is no forecast: at today's rates, no amount of data would pass {subject}.");
    };
    let wait = more_s.map(|seconds| format!(", about {} more", in_words(Duration::from_secs(seconds))));
    let plural = if more_units == 1 { "" } else { "s" };
    format!(
        "If the change is harmless, {subject} needs about {more_units} more {}{plural}{}.",
        unit.as_str(),
        wait.unwrap_or_default()
    )
}

fn advice_on(unit: Unit) -> &'static str {
    match unit {
        Unit::Session => "",
        _ => " Waiting adds few users: `unit = \"session\"` gathers evidence faster.",
    }
}

fn count(units: u64, unit: Unit) -> String {
    let plural = if units == 1 { "" } else { "s" };
    format!("{units} {}{plural}", unit.as_str())
}

/// Three significant digits, or every whole one: `0.0155`, `0.02`, `15234`.
fn figure(number: f64) -> String {
    let text = format!("{number:.*}", decimals(number) as usize);
    let text = if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { &text };
    if text == "-0" { "0".to_owned() } else { text.to_owned() }
}

/// A suggested limit must still pass once it is printed.
fn rounded_up(number: f64) -> f64 {
    let scale = 10_f64.powi(decimals(number));
    (number * scale).ceil() / scale
}

fn decimals(number: f64) -> i32 {
    let magnitude = number.abs().log10().floor() as i32;
    (SIGNIFICANT_DIGITS - 1).saturating_sub(magnitude).clamp(0, MOST_DECIMALS)
}
