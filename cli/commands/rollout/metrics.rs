//! A rollout's guardrails, and its metrics split by model or version.

use std::collections::BTreeSet;

use transom_control_plane::wire::{
    GainKind, GoalStatus, GuardrailStatus, LimitKind, RolloutStatus, ScaledDown, Split, SplitBy,
};

use crate::output::{figure, interval, measured, table};

/// The goal's table and the guardrails', if there is either.
pub(super) fn judged(goal: Option<&GoalStatus>, guardrails: &[GuardrailStatus]) -> Option<String> {
    let header = ["GOAL", "TREATMENT", "CONTROL", "BETTER BY", "INTERVAL", "TARGET", "STATUS"];
    let mut tables = Vec::from_iter(goal.map(|goal| table(header, [goal_row(goal)])));
    let header = ["GUARDRAIL", "TREATMENT", "CONTROL", "WORSE BY", "INTERVAL", "LIMIT", "STATUS"];
    tables.extend((!guardrails.is_empty()).then(|| table(header, guardrails.iter().map(guardrail))));
    (!tables.is_empty()).then(|| tables.join("\n\n"))
}

fn goal_row(goal: &GoalStatus) -> [String; 7] {
    let target = match goal.kind {
        GainKind::Gain => goal.target.to_string(),
        GainKind::RelativeGain => share_of_control(goal.target, goal.threshold),
    };
    [
        goal.metric.clone(),
        measured(goal.treatment),
        measured(goal.control),
        measured(goal.gain),
        interval(goal.lower, goal.upper),
        target,
        goal.status.replace('_', " "),
    ]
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
    match kind {
        LimitKind::RelativeMargin => share_of_control(limit, threshold),
        LimitKind::Ceiling => format!("{limit} (ceiling)"),
        _ => limit.to_string(),
    }
}

/// `amount` is what the share comes to, once control has reported.
fn share_of_control(share: f64, amount: Option<f64>) -> String {
    let share = format!("{}% of control", figure(share * 100.0));
    amount.map(|amount| format!("{} ({share})", figure(amount))).unwrap_or(share)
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

/// The judged metrics, or every metric if the plan judges none.
pub(super) fn split(status: &RolloutStatus, by: SplitBy) -> String {
    let splits = status.split.as_deref().unwrap_or_default();
    let mut metrics = Vec::from_iter(status.split_metrics.iter().map(String::as_str));
    if metrics.is_empty() {
        let measured = splits
            .iter()
            .flat_map(|split| split.treatment.metrics.keys().chain(split.control.metrics.keys()));
        metrics.extend(BTreeSet::from_iter(measured.map(String::as_str)));
    }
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
