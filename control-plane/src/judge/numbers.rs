//! Numbers in their units, as every sentence and table gives them.

use transom_events::{Scale, written_dollars};
use transom_flags::Metrics;

use crate::judge::figure;
use crate::judge::tripwire::WENT_SILENT;

const MILLISECONDS_PER_SECOND: f64 = 1_000.0;

/// Stands where there is no measurement.
pub(crate) const ABSENT: &str = "-";

/// A metric that is no longer defined is written as a plain number.
pub(crate) fn scale_of(metrics: &Metrics, name: &str) -> Scale {
    match metrics.get(name) {
        Some(metric) => metric.scale,
        None if name == WENT_SILENT => Scale::Share,
        None => Scale::Score,
    }
}

pub(crate) fn value(scale: Scale, value: f64) -> String {
    match scale {
        Scale::Share => format!("{}%", figure(100.0 * value)),
        Scale::Dollars => written_dollars(value),
        Scale::Milliseconds if value.abs() < MILLISECONDS_PER_SECOND => format!("{} ms", figure(value)),
        Scale::Milliseconds => format!("{} s", figure(value / MILLISECONDS_PER_SECOND)),
        _ => transom_events::with_commas(&figure(value)),
    }
}

/// With its sign. A difference of two shares is in points.
pub(crate) fn difference(scale: Scale, difference: f64) -> String {
    let size = value(scale, difference.abs()).replace('%', " pt");
    match size.contains(|digit| ('1'..='9').contains(&digit)) {
        true => format!("{}{size}", if difference < 0.0 { '-' } else { '+' }),
        false => "0".to_owned(),
    }
}

/// A difference that a sentence gives the direction of, such as `3 pt` in `worse by 3 pt`.
pub(crate) fn amount(scale: Scale, amount: f64) -> String {
    difference(scale, amount).replace('+', "")
}

/// An interval's bound, within what can be: no share, and no difference of two, is over 100%.
pub(crate) fn possible(scale: Scale, bound: f64) -> f64 {
    if scale == Scale::Share { bound.clamp(-1.0, 1.0) } else { bound }
}

/// Such as `1,204 sessions`.
pub(crate) fn counted(amount: u64, noun: &str) -> String {
    let plural = if amount == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", transom_events::with_commas(&amount.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_unit_is_written_its_own_way() {
        for (scale, number, plain, signed) in [
            (Scale::Share, 0.0312, "3.12%", "+3.12 pt"),
            (Scale::Dollars, -0.004_213, "-$0.00421", "-$0.00421"),
            (Scale::Dollars, 0.009_999_9, "$0.0100", "+$0.0100"),
            (Scale::Dollars, 12.5, "$12.50", "+$12.50"),
            (Scale::Dollars, 48_213.7, "$48,214", "+$48,214"),
            (Scale::Tokens, -152_340.2, "-152,340", "-152,340"),
            (Scale::Milliseconds, 2_500.0, "2.5 s", "+2.5 s"),
            (Scale::Score, -1e-13, "0", "0"),
        ] {
            assert_eq!([value(scale, number), difference(scale, number)], [plain, signed]);
        }
    }
}
