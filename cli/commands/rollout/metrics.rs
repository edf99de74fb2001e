//! A rollout's guardrails, and its metrics split by model or version.

use transom_control_plane::wire::{GuardrailStatus, LimitKind, RolloutStatus, ScaledDown, Split, SplitBy};
use transom_events::Metric;

use crate::output::{figure, interval, measured, table};

pub(super) fn guardrails(status: &RolloutStatus) -> Option<String> {
    let header = ["GUARDRAIL", "TREATMENT", "CONTROL", "WORSE BY", "INTERVAL", "LIMIT", "STATUS"];
    (!status.guardrails.is_empty()).then(|| table(header, status.guardrails.iter().map(guardrail)))
}

fn guardrail(guardrail: &GuardrailStatus) -> [String; 7] {
    // A margin acts as a ceiling where control has nothing to compare with.
    let is_difference = guardrail.kind != LimitKind::Ceiling && guardrail.control.is_some();
    let worse_by = guardrail.estimate.filter(|_| is_difference);
    [
        guardrail.metric.clone(),
        measured(guardrail.treatment),
        measured(guardrail.control),
        measured(worse_by),
        interval(guardrail.lower, guardrail.upper),
        limit(guardrail),
        guardrail.status.replace('_', " "),
    ]
}

fn limit(&GuardrailStatus { kind, limit, threshold, .. }: &GuardrailStatus) -> String {
    let share = format!("{}% of control", figure(limit * 100.0));
    match (kind, threshold) {
        (LimitKind::RelativeMargin, Some(threshold)) => format!("{} ({share})", figure(threshold)),
        (LimitKind::RelativeMargin, None) => share,
        (LimitKind::Ceiling, _) => format!("{limit} (ceiling)"),
        _ => limit.to_string(),
    }
}

pub(super) fn dominant_units(status: &RolloutStatus) -> Option<String> {
    let line = |guardrail: &GuardrailStatus| {
        let dominant = guardrail.dominated_by.as_ref()?;
        Some(format!(
            "The {} {} `{}` makes up {:.0}% of the variance of {}; its own value is {}.\n",
            dominant.arm,
            status.unit,
            dominant.unit,
            (dominant.share * 100.0).floor(),
            guardrail.metric,
            figure(dominant.value),
        ))
    };
    let lines: String = status.guardrails.iter().filter_map(line).collect();
    let warning = format!("One such {} widens the interval, which can hold the stage.", status.unit);
    (!lines.is_empty()).then(|| lines + &warning)
}

pub(super) fn scaled_down(status: &RolloutStatus) -> Option<String> {
    let line = |ScaledDown { user, session, metric, weight, .. }: &ScaledDown| {
        let who = match (session, user) {
            (Some(session), _) => format!("the session `{session}`"),
            (None, user) => format!("the user `{}`", user.as_deref().unwrap_or_default()),
        };
        format!("\n  {who} counts for 1/{:.0} of what it reported, in {metric}", weight.recip())
    };
    let lines: String = status.scaled_down.iter().map(line).collect();
    (!lines.is_empty()).then(|| format!("Scaled down, so as not to outweigh the fleet:{lines}"))
}

/// The guarded metrics, or every metric if the plan guards none.
pub(super) fn split(status: &RolloutStatus, by: SplitBy) -> String {
    let mut metrics: Vec<_> = status.guardrails.iter().map(|guardrail| guardrail.metric.as_str()).collect();
    if metrics.is_empty() {
        metrics.extend(Metric::ALL.iter().map(|metric| metric.as_str()));
    }
    let splits = status.split.as_deref().unwrap_or_default();
    if splits.is_empty() {
        return format!("There is nothing to split by {} yet.", by.as_str());
    }
    let header = [&by.as_str().to_uppercase(), "METRIC", "TREATMENT", "CONTROL"];
    table(header, splits.iter().flat_map(|split| split_rows(split, &metrics)))
}

fn split_rows(Split { value, treatment, control, .. }: &Split, metrics: &[&str]) -> Vec<[String; 4]> {
    let turns = [value.clone(), "turns".to_owned(), treatment.turns.to_string(), control.turns.to_string()];
    let mut rows = vec![turns];
    for &metric in metrics {
        let [treated, untreated] = [treatment, control].map(|arm| arm.metrics.get(metric).copied());
        if treated.or(untreated).is_some() {
            rows.push([value.clone(), metric.to_owned(), measured(treated), measured(untreated)]);
        }
    }
    rows
}
