//! Numbers and durations, as sentences give them.

use std::time::Duration;

use jiff::fmt::friendly::{Designator, Spacing, SpanPrinter};
use jiff::{RoundMode, Span, SpanRound, Unit};

const SIGNIFICANT_DIGITS: i32 = 3;
const MOST_DECIMALS: i32 = 9;

pub(crate) fn count(amount: u64, noun: &str) -> String {
    let plural = if amount == 1 { "" } else { "s" };
    format!("{amount} {noun}{plural}")
}

/// Three significant digits, or every whole one: `0.0155`, `0.02`, `15234`.
pub(crate) fn figure(number: f64) -> String {
    let text = format!("{number:.*}", decimals(number) as usize);
    let text = if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { &text };
    if text == "-0" { "0".to_owned() } else { text.to_owned() }
}

/// Rounds up at the last printed digit, so that a suggested limit still passes as printed.
pub(super) fn rounded_up(number: f64) -> f64 {
    let scale = 10_f64.powi(decimals(number));
    (number * scale).ceil() / scale
}

fn decimals(number: f64) -> i32 {
    let magnitude = number.abs().log10().floor() as i32;
    (SIGNIFICANT_DIGITS - 1).saturating_sub(magnitude).clamp(0, MOST_DECIMALS)
}

/// Such as `45 days` or `3 h 20 min`: two units at most, rounded up.
pub(crate) fn in_words(left: Duration) -> String {
    let Ok(span) = rounded_span(left) else {
        return "centuries".to_owned();
    };
    let printer = SpanPrinter::new().designator(Designator::Short);
    let text = printer.spacing(Spacing::BetweenUnitsAndDesignators).span_to_string(&span);
    let words: Vec<&str> = text.split(' ').map(as_symbol).collect();
    words.join(" ")
}

fn rounded_span(left: Duration) -> Result<Span, jiff::Error> {
    let smallest = match left.as_secs() / 3600 {
        0 => Unit::Second,
        1..24 => Unit::Minute,
        _ => Unit::Hour,
    };
    let rounding = SpanRound::new().largest(Unit::Day).smallest(smallest).mode(RoundMode::Ceil);
    Span::try_from(left)?.round(rounding.days_are_24_hours())
}

fn as_symbol(word: &str) -> &str {
    match word {
        "hr" | "hrs" => "h",
        "mins" => "min",
        "sec" | "secs" => "s",
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_is_rounded_up_and_never_told_in_months() {
        for (left, expected) in [
            (Duration::from_hours(48) - Duration::from_secs(90), "2 days"),
            (Duration::from_hours(45 * 24), "45 days"),
            (Duration::from_hours(25), "1 day 1 h"),
            (Duration::from_mins(200), "3 h 20 min"),
            (Duration::from_millis(61_001), "1 min 2 s"),
            (Duration::MAX, "centuries"),
        ] {
            assert_eq!(in_words(left), expected);
        }
    }
}
