//! A rollout's guardrails, and its metrics split by model, version or kind of agent.

use transom_control_plane::wire::{
    GoalStatus, GuardrailStatus, RolloutStatus, ScaledDown, Split, SplitArm, SplitBy, WrittenFigures,
};

use crate::output::table;

/// The goal's table and the guardrails', if there is either.
pub(in crate::commands) fn judged(
    goal: Option<&GoalStatus>,
    guardrails: &[GuardrailStatus],
) -> Option<String> {
    let header = ["GOAL", "TREATMENT", "CONTROL", "BETTER BY", "INTERVAL", "TARGET", "STATUS"];
    let mut tables =
        Vec::from_iter(goal.map(|goal| table(header, [row(&goal.metric, &goal.written, &goal.status)])));
    let header = ["GUARDRAIL", "TREATMENT", "CONTROL", "WORSE BY", "INTERVAL", "LIMIT", "STATUS"];
    let rows =
        guardrails.iter().map(|guardrail| row(&guardrail.metric, &guardrail.written, &guardrail.status));
    tables.extend((!guardrails.is_empty()).then(|| table(header, rows)));
    (!tables.is_empty()).then(|| tables.join("\n\n"))
}

fn row(metric: &str, written: &WrittenFigures, status: &str) -> [String; 7] {
    let WrittenFigures { treatment, control, difference, interval, limit, .. } = written.clone();
    [metric.to_owned(), treatment, control, difference, interval, limit, status.replace('_', " ")]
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
            dominant.written,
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

pub(super) fn split(status: &RolloutStatus, by: SplitBy) -> String {
    let splits = status.split.as_deref().unwrap_or_default();
    if splits.is_empty() {
        return format!("There is nothing to split by {} yet.", by.as_str());
    }
    let header = [&by.as_str().to_uppercase(), "METRIC", "TREATMENT", "CONTROL", ""];
    let table = table(header, splits.iter().flat_map(|split| split_rows(split, &status.split_metrics)));
    match status.fired.as_ref().filter(|fired| fired.stage != status.stage) {
        Some(fired) => format!("In stage {}, whose reports show the harm:\n{table}", fired.stage),
        None => table,
    }
}

fn split_rows(
    Split { value, treatment, control, past_limit }: &Split,
    metrics: &[String],
) -> Vec<[String; 5]> {
    let [treated, untreated] = [treatment, control].map(|arm| arm.turns.to_string());
    let mut rows = vec![[value.clone(), "turns".to_owned(), treated, untreated, String::new()]];
    for metric in metrics {
        let written = |arm: &SplitArm| arm.written.get(metric).cloned();
        if written(treatment).or(written(control)).is_some() {
            let [treated, untreated] =
                [treatment, control].map(|arm| written(arm).unwrap_or_else(|| "-".to_owned()));
            let mark = if past_limit.contains(metric) { "stands out" } else { "" };
            rows.push([value.clone(), metric.clone(), treated, untreated, mark.to_owned()]);
        }
    }
    rows
}
