//! Numbers, as sentences give them.

const SIGNIFICANT_DIGITS: i32 = 3;
const MOST_DECIMALS: i32 = 9;

pub(super) fn count(amount: u64, noun: &str) -> String {
    let plural = if amount == 1 { "" } else { "s" };
    format!("{amount} {noun}{plural}")
}

/// Three significant digits, or every whole one: `0.0155`, `0.02`, `15234`.
pub(super) fn figure(number: f64) -> String {
    let text = format!("{number:.*}", decimals(number) as usize);
    let text = if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { &text };
    if text == "-0" { "0".to_owned() } else { text.to_owned() }
}

/// A suggested limit must still pass once it is printed.
pub(super) fn rounded_up(number: f64) -> f64 {
    let scale = 10_f64.powi(decimals(number));
    (number * scale).ceil() / scale
}

fn decimals(number: f64) -> i32 {
    let magnitude = number.abs().log10().floor() as i32;
    (SIGNIFICANT_DIGITS - 1).saturating_sub(magnitude).clamp(0, MOST_DECIMALS)
}
