//! A rollout's status, in words and tables.

use std::time::Duration;

use jiff::Timestamp;
use transom_control_plane::wire::{
    ArmCounts, Arms, Hurt, HurtSession, LastComparison, OptOuts, RolloutList, RolloutState, RolloutStatus,
    SplitBy,
};
use transom_events::{Metric, written_dollars};

use super::metrics;
use crate::output::table;

pub(super) fn list(list: &RolloutList) -> String {
    let row = |status: &RolloutStatus| {
        let stage = format!("{}/{}", status.stage, status.stages);
        [status.name.clone(), status.state.to_string(), stage, serving(status), status.why.clone()]
    };
    table(["ROLLOUT", "STATE", "STAGE", "SERVES", "WHY"], list.rollouts.iter().map(row))
}

pub(super) fn standing(status: &RolloutStatus) -> String {
    let RolloutStatus { name, state, attempt, stage, stages, why, .. } = status;
    let place = format!("stage {stage} of {stages}");
    let position = match state {
        RolloutState::Planned => format!("{name} is planned."),
        RolloutState::RolledBack => {
            let at = status.rolled_back_at.as_ref().and_then(|at| at.parse::<Timestamp>().ok());
            let at = at.map(|at| format!(", at {at:.0}")).unwrap_or_default();
            format!("{name} was rolled back from {place} (attempt {attempt}){at}.")
        }
        _ => format!("{name} is {state} at {place}, serving {} (attempt {attempt}).", serving(status)),
    };
    let edited =
        status.next_plan.as_ref().map(|_| "Its plan has been edited since. This is the attempt as it ran.");
    let lines = [Some(position), bake(status), Some(why.clone()), edited.map(str::to_owned)];
    Vec::from_iter(lines.into_iter().flatten()).join("\n")
}

pub(super) fn details(status: &RolloutStatus, by: Option<SplitBy>) -> String {
    let is_checked = status.checked_at.is_some();
    let parts = [
        Some(standing(status)),
        guardrails(status),
        metrics::dominant_units(status),
        metrics::scaled_down(status),
        is_checked.then(|| arms(&status.arms, &status.unit)),
        unpriced(status),
        left_out(status),
        by.filter(|_| is_checked).map(|by| metrics::split(status, by)),
        hurt(&status.hurt),
        last_comparison(status),
        freshness(status),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join("\n\n")
}

fn guardrails(status: &RolloutStatus) -> Option<String> {
    if status.last_comparison.is_some()
        && status.guardrails.iter().all(|guardrail| guardrail.status == "skipped")
    {
        return None;
    }
    let table = metrics::judged(status.goal.as_ref(), &status.guardrails)?;
    if status.state != RolloutState::RolledBack || status.reason == "rolled_back_by_hand" {
        return Some(table);
    }
    Some(format!("As they stood when it was rolled back:\n{table}"))
}

fn serving(status: &RolloutStatus) -> String {
    status.serving.replace('`', "")
}

/// Left out while the reason itself tells the time left.
fn bake(status: &RolloutStatus) -> Option<String> {
    let is_live = matches!(status.state, RolloutState::Running | RolloutState::Paused);
    if !is_live || status.bake_s == 0 || status.reason == "baking" {
        return None;
    }
    Some(match status.bake_s.saturating_sub(status.age_s) {
        0 => format!("The stage has run for {}, and its bake is over.", span(status.age_s)),
        left => format!("The stage's bake has {} left.", span(left)),
    })
}

/// A duration in its two largest units, such as `1day 3h`.
fn span(seconds: u64) -> String {
    let exact = humantime::format_duration(Duration::from_secs(seconds)).to_string();
    Vec::from_iter(exact.split(' ').take(2)).join(" ")
}

fn last_comparison(status: &RolloutStatus) -> Option<String> {
    let LastComparison { stage, arms: counts, guardrails, goal } = status.last_comparison.as_ref()?;
    let tables = metrics::judged(goal.as_ref(), guardrails).into_iter().chain([arms(counts, &status.unit)]);
    Some(format!(
        "The last stage with a control was stage {stage}. `transom rollout report {}` covers them all.\n{}",
        status.name,
        Vec::from_iter(tables).join("\n\n")
    ))
}

/// Left out where nothing has a price and nothing is judged in dollars, since then nobody has asked for them.
fn unpriced(status: &RolloutStatus) -> Option<String> {
    let is_wanted = status.arms.treatment.dollars + status.arms.control.dollars > 0.0
        || status.split_metrics.iter().any(|metric| *metric == Metric::DOLLARS_PER_TURN.name);
    let models = Vec::from_iter(status.unpriced.iter().map(|(model, turns)| format!("{turns} on {model}")));
    (is_wanted && !models.is_empty()).then(|| {
        format!("Turns with no price or no token counts: {}. Prices go under [prices].", models.join(", "))
    })
}

fn arms(arms: &Arms, unit: &str) -> String {
    let row = |name: &str, counts: &ArmCounts| {
        [
            name.to_owned(),
            counts.units.to_string(),
            counts.turns.to_string(),
            counts.compactions.to_string(),
            counts.window_switches.to_string(),
            counts.retrievals.to_string(),
            match counts.unpriced_turns {
                0 => written_dollars(counts.dollars),
                _ if counts.dollars > 0.0 => format!("over {}", written_dollars(counts.dollars)),
                _ => "-".to_owned(),
            },
        ]
    };
    let units = format!("{}S", unit.to_uppercase());
    let header = ["ARM", &units, "TURNS", "COMPACTIONS", "WINDOW SWITCHES", "RETRIEVALS", "DOLLARS"];
    table(header, [row("treatment", &arms.treatment), row("control", &arms.control)])
}

/// Who is in neither arm, and who has left.
fn left_out(status: &RolloutStatus) -> Option<String> {
    let reasons = status.excluded.iter().map(|(reason, units)| format!("{units} {reason}"));
    let OptOuts { treated_users, opted_out, .. } = status.opt_outs;
    let lines = [
        (!status.excluded.is_empty())
            .then(|| format!("Excluded {}s: {}.", status.unit, Vec::from_iter(reasons).join(", "))),
        (opted_out > 0).then(|| {
            format!(
                "Users who were treated in this attempt and then opted out: {opted_out} of {treated_users}."
            )
        }),
        status
            .sampled_units
            .map(|units| format!("The guardrails are measured on a sample of {units} {}s.", status.unit)),
    ];
    let lines = Vec::from_iter(lines.into_iter().flatten());
    (!lines.is_empty()).then(|| lines.join("\n"))
}

fn hurt(hurt: &[Hurt]) -> Option<String> {
    let row = |metric: &String,
               HurtSession { session, value, agent, agent_id, version, model }: &HurtSession| {
        let [value, model, agent, version, agent_id] = [value, model, agent, version, agent_id]
            .map(|cell| cell.clone().unwrap_or_else(|| "-".to_owned()));
        [metric.clone(), value, session.clone(), model, agent, version, agent_id]
    };
    let rows =
        hurt.iter().flat_map(|Hurt { metric, sessions }| sessions.iter().map(|session| row(metric, session)));
    let table = table(["METRIC", "VALUE", "SESSION", "MODEL", "AGENT", "VERSION", "AGENT ID"], rows);
    (!hurt.is_empty()).then(|| format!("Treated sessions worth reading:\n{table}"))
}

fn freshness(status: &RolloutStatus) -> Option<String> {
    match &status.checked_at {
        Some(time) => Some(format!("This stage's reports, as of {time}.")),
        None if status.state == RolloutState::Planned => None,
        None => Some(format!(
            "Nothing is summed yet for this stage. The next check is due at {}.",
            status.next_check_at
        )),
    }
}
