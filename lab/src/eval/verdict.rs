//! What an eval shows, in a sentence, and the plan that follows from it.

use transom_sdk::Strategy;

use super::{Figures, statistics};
use crate::Settings;

/// A model that gets fewer right at its best says little about any strategy. That best need not be with everything in
/// view, since a small model overlooks things in a long prompt.
const LEAST_TELLING_PERCENT: f64 = 50.0;

/// `settings` has the flags of each of `strategies`.
pub(super) fn conclude(
    controls: [&Figures; 2],
    strategies: &[Figures],
    settings: &[(Strategy, Settings)],
) -> (String, Option<String>) {
    let (choice, plan) = choose(controls, strategies, settings);
    let caveat = unmeasured_masking(strategies, settings).unwrap_or_default();
    (format!("{choice} {caveat}").trim().to_owned(), plan)
}

fn choose(
    [whole, nothing]: [&Figures; 2],
    strategies: &[Figures],
    settings: &[(Strategy, Settings)],
) -> (String, Option<String>) {
    let all = strategies.iter().zip(settings).filter(|row| !is_unmeasured_masking(row));
    let best = all
        .clone()
        .max_by(|(one, _), (other, _)| one.right.cmp(&other.right).then(other.cost.total_cmp(&one.cost)));
    let Some((best, (strategy, flags))) = best else { return (String::new(), None) };
    let (name, percent, most) = (&best.strategy, best.percent(), whole.percent());
    if most.max(percent) < LEAST_TELLING_PERCENT {
        let is_mute = whole.misses.no_answer * 2 > whole.probes - whole.right;
        let advice = if is_mute {
            " It mostly gave no answer; if it thinks first, raise --max-output-tokens."
        } else {
            ""
        };
        return (
            format!(
                "This model gets only {most}% right with everything in view, so no strategy can be chosen on it.{advice}"
            ),
            None,
        );
    }
    if best.right <= nothing.right {
        return (
            format!(
                "No strategy did better than no history at all, where the whole conversation gives {most}%."
            ),
            None,
        );
    }
    let usual = strategies.iter().find(|figures| figures.strategy == Strategy::Summary.as_str());
    let place = if all.filter(|(other, _)| other.right == best.right).count() > 1 {
        "is the cheapest of those that got the most right"
    } else {
        "got the most right"
    };
    let mut verdict = format!("`{name}` {place}: {percent}%, where the whole conversation gives {most}%.");
    match usual {
        Some(usual) if usual.strategy != best.strategy => verdict.push_str(&against(best, usual)),
        Some(_) => {}
        None => verdict.push_str(" Plain `summary` was not measured, so this does not show a gain."),
    }
    (verdict, flags.change_a_default().then(|| plan(name, *strategy, flags)))
}

/// Masking falls back on a summary when it would free too little. Its rows must not then pass for its own.
fn is_unmeasured_masking((figures, (strategy, _)): &(&Figures, &(Strategy, Settings))) -> bool {
    *strategy == Strategy::Masking && figures.summaries >= figures.compactions
}

fn unmeasured_masking(strategies: &[Figures], settings: &[(Strategy, Settings)]) -> Option<String> {
    let unmeasured = strategies.iter().zip(settings).filter(is_unmeasured_masking);
    let names =
        Vec::from_iter(unmeasured.map(|(figures, _)| format!("`{}`", figures.strategy))).join(" and ");
    (!names.is_empty()).then(|| {
        format!("{names} had too little to mask, and summarised each time. Try a larger --context-window.")
    })
}

fn against(best: &Figures, usual: &Figures) -> String {
    let points = best.percent() - usual.percent();
    let standing = match statistics::lead(&best.shares, &usual.shares, best.probes) {
        Some([lower, upper]) if lower > 0.0 => format!("({:.0} to {:.0})", 100.0 * lower, 100.0 * upper),
        _ => "(not proven; try more --cases)".to_owned(),
    };
    let dearer = (100.0 * (best.cost / usual.cost - 1.0)).round();
    let way = if dearer < 0.0 { "less" } else { "more" };
    format!(" That is {points} points above `summary` {standing}, and it cost {}% {way}.", dearer.abs())
}

/// The gateway would only watch a conversation that has neither `token_budget` nor `gateway_summaries`.
fn plan(name: &str, strategy: Strategy, flags: &Settings) -> String {
    let flags =
        if strategy == Strategy::FreshWindow { flags.clone() } else { flags.or("gateway_summaries", true) };
    format!(
        r#"[rollouts.{}]
set = {}
unit = "session"
stages = [{{ percent = 1, bake = "1d" }}, {{ percent = 10, bake = "1d" }}, {{ percent = 50, bake = "2d" }}, {{ percent = 100 }}]
guardrails = [{{ metric = "failed_turns", margin = 0.01 }}, {{ metric = "cost", relative_margin = 0.15 }}]"#,
        name.replace(['_', '+'], "-"),
        flags.as_table()
    )
}
