//! A report's sentences. They are for a reader who has not seen the plan.

use std::collections::BTreeSet;
use std::time::Duration;

use transom_events::{PRICE_TABLE_DATE, written_dollars};
use transom_flags::{Gain, Plan, Stage, Unit, Value};

use crate::attempt::Attempt;
use crate::judge::numbers::{self, counted};
use crate::judge::{Bounds, Look, Savings, Status, figure, in_words, judge};
use crate::wire::{AuditEntry, ComparedMetric, Finding, RolloutState};

const LONGEST_VALUE: usize = 40;
const MOST_MODELS_NAMED: usize = 3;
/// A shorter time says too little of a month for a headline.
const TYPICAL_TRAFFIC: Duration = Duration::from_hours(24);

pub(super) fn headline(attempt: &Attempt, metrics: &[ComparedMetric], savings: Option<&Savings>) -> String {
    if attempt.number == 0 {
        return "It has not started, so there is nothing to compare.".to_owned();
    }
    if metrics.iter().all(|row| row.lower.is_none()) {
        return "Too little has been compared to tell anything.".to_owned();
    }
    let money = savings.map(bill);
    let named = |verdict| {
        listed(metrics.iter().filter(|row| row.verdict == verdict).map(|row| format!("`{}`", row.metric)))
    };
    let quality = match (named(Finding::Better), named(Finding::Worse)) {
        (Some(better), Some(worse)) => format!("It is proven better on {better}, and worse on {worse}."),
        (Some(better), None) => format!("It is proven better on {better}, and worse on nothing."),
        (None, Some(worse)) => format!("It is proven worse on {worse}, and better on nothing."),
        (None, None) => "It is proven neither better nor worse on any metric.".to_owned(),
    };
    money.unwrap_or_default() + &quality
}

fn bill(&Savings { per_month, share, sampled_time, .. }: &Savings) -> String {
    let percent = (100.0 * share.abs()).round();
    let amount = match sampled_time >= TYPICAL_TRAFFIC {
        true => format!(", about {} a month", written_dollars(per_month.estimate.abs())),
        false => String::new(),
    };
    match per_month {
        Bounds { lower, .. } if lower > 0.0 => format!("The change saves {percent}% of the bill{amount}. "),
        Bounds { upper, .. } if upper < 0.0 => format!("The change adds {percent}% to the bill{amount}. "),
        _ => "Neither a saving nor a higher bill is proven. ".to_owned(),
    }
}

/// Such as `a, b and c`.
fn listed(items: impl Iterator<Item = String>) -> Option<String> {
    let items = Vec::from_iter(items);
    let (last, others) = items.split_last()?;
    Some(if others.is_empty() { last.clone() } else { format!("{} and {last}", others.join(", ")) })
}

pub(super) fn reach(plan: &Plan, number: u32) -> String {
    match plan.stage(number).map(|stage| (stage.percent(), stage.cohort())) {
        Some((Some(percent), _)) => format!("{percent}% of {}s", plan.unit().as_str()),
        Some((_, Some(cohort))) => format!("the cohort {cohort}"),
        _ => String::new(),
    }
}

pub(super) fn story(attempt: &Attempt, plan: &Plan, looks: &[Look]) -> Vec<String> {
    let setting = |(key, value): (&String, &Value)| match value.as_str().map(|text| text.chars().count()) {
        Some(length) if length > LONGEST_VALUE => {
            format!("`{key}` to a text of {}", counted(length as u64, "character"))
        }
        _ => format!("`{key}` to {}", serde_json::json!(value)),
    };
    let audience =
        plan.audience().map(|cohort| format!(", within the cohort `{cohort}`")).unwrap_or_default();
    let change =
        format!("The change sets {}{audience}.", listed(plan.set().iter().map(setting)).unwrap_or_default());
    [Some(change), course(attempt, plan), goal(plan, looks), alarm(attempt)].into_iter().flatten().collect()
}

fn day(entry: &AuditEntry) -> &str {
    entry.at.split('T').next().unwrap_or_default()
}

fn alarm(attempt: &Attempt) -> Option<String> {
    let last = attempt.alarms.last()?;
    Some(format!(
        "It raised an alarm on {}: {}",
        day(last),
        last.why.as_deref()?.trim_start_matches("Alarm: ")
    ))
}

fn course(attempt: &Attempt, plan: &Plan) -> Option<String> {
    let (first, last) = (attempt.moves.first()?, attempt.moves.last()?);
    let reach = reach(plan, attempt.stages.last()?.number);
    let ending = match attempt.state {
        RolloutState::Completed => format!("completed on {}, at {reach}.", day(last)),
        RolloutState::RolledBack => {
            let why = last.why.as_ref().map(|why| format!(" The reason: {why}")).unwrap_or_default();
            format!("was rolled back from {reach} on {}, by {}.{why}", day(last), last.author)
        }
        state => format!("is {state} at {reach}, so these figures will change."),
    };
    Some(format!("Its rollout began on {}, and {ending}", day(first)))
}

fn goal(plan: &Plan, looks: &[Look]) -> Option<String> {
    let goal = plan.goal()?;
    let gain = match (goal.gain(), looks.first().and_then(|look| look.metrics.get(goal.metric()))) {
        (Gain::Relative(share), _) => format!("{}%", figure(100.0 * share)),
        (Gain::Absolute(gain), Some(metric)) => numbers::amount(metric.scale, gain),
        (Gain::Absolute(gain), None) => figure(gain),
    };
    let at_the_gate =
        looks.iter().find(|look| Some(look.stage) == plan.gate()).and_then(|look| judge(plan, look)?.goal);
    let standing = match at_the_gate.map(|goal| goal.status) {
        Some(Status::Passed) => "is proven",
        Some(Status::Missed) => "is proven missed",
        _ => "is not proven",
    };
    Some(format!("Its goal, to improve `{}` by at least {gain}, {standing}.", goal.metric()))
}

fn compared<'a>(plan: &'a Plan, looks: &'a [Look]) -> impl Iterator<Item = &'a Look> {
    looks.iter().filter(|look| plan.stage(look.stage).is_some_and(Stage::is_compared))
}

pub(super) fn money(savings: Option<&Savings>, plan: &Plan, looks: &[Look]) -> Vec<String> {
    let unpriced = looks.iter().filter(|look| !look.models.are_priced());
    let models = BTreeSet::from_iter(
        unpriced.flat_map(|look| look.models.unpriced().into_iter().map(|(model, _)| model)),
    );
    let others = models.len().saturating_sub(MOST_MODELS_NAMED);
    let named = models.into_iter().take(MOST_MODELS_NAMED).map(|model| format!("`{model}`"));
    let models = listed(named.chain((others > 0).then(|| format!("{others} more"))));
    let gap = models.map(|models| {
        format!(
            "Stages with turns on {models} are left out, since those turns had no price or no token counts. \
             A price that you add under [prices] applies to later turns, so start a new attempt after it."
        )
    });
    let Some(Savings { so_far, per_month, sampled_time, .. }) = savings else {
        let few = format!(
            "There is no figure until ten priced {}s are in each arm of a stage.",
            plan.unit().as_str()
        );
        return vec![gap.unwrap_or(few)];
    };
    let month = match *sampled_time >= TYPICAL_TRAFFIC {
        true => "in a month at 100%".to_owned(),
        false => format!("in a month at 100%, going by only {} of traffic", in_words(*sampled_time)),
    };
    [Some(amount("so far", so_far)), Some(amount(&month, per_month)), gap].into_iter().flatten().collect()
}

fn amount(when: &str, &Bounds { estimate, lower, upper }: &Bounds) -> String {
    let [size, least, most] = [estimate, lower, upper].map(|dollars| written_dollars(dollars.abs()));
    match estimate >= 0.0 {
        _ if lower > 0.0 => format!("Saved {when}: {size} ({least} to {most})."),
        _ if upper < 0.0 => format!("Extra cost {when}: {size} ({most} to {least})."),
        true => format!("Saved {when}: {size}, unproven (from {least} more spent to {most} saved)."),
        false => format!("Extra cost {when}: {size}, unproven (from {least} more spent to {most} saved)."),
    }
}

pub(super) fn assumptions(savings: Option<&Savings>, plan: &Plan, looks: &[Look]) -> Vec<String> {
    let unit = plan.unit().as_str();
    // A user can be in several stages, and a session hardly ever is.
    let (scope, stages) = match plan.unit() {
        Unit::User => (
            "Its largest stage",
            Vec::from_iter(
                compared(plan, looks).max_by_key(|look| look.units.treatment.min(look.units.control)),
            ),
        ),
        _ => ("It", compared(plan, looks).collect()),
    };
    let units = |arm: fn(&Look) -> u64| counted(stages.iter().copied().map(arm).sum(), unit);
    if compared(plan, looks).next().is_none() {
        return Vec::new();
    }
    let mut assumed = vec![
        format!(
            "{scope} compares {} that got the change with {} that did not, chosen at random. Each stage is compared \
             within itself, and larger stages count for more.",
            units(|look| look.units.treatment),
            units(|look| look.units.control)
        ),
        "Each interval holds the true figure at least 95 times in 100, whenever you look. Among many metrics, one \
         can still be called better or worse by chance."
            .to_owned(),
        String::from(
            "A user or a session that reports far more than the others counts for less in the metrics. Each \
             difference is also corrected for who the users were, and for the hour. So it may not be exactly one \
             column minus the other."
        ),
    ];
    let Some(Savings { assumed_turns, sampled_time, .. }) = savings else { return assumed };
    assumed.push(format!(
        "Totals count every dollar in full, at your own prices or else the published ones of {PRICE_TABLE_DATE}. \
         Long-context rates, discounts and fees for tools are left out."
    ));
    assumed.extend((*assumed_turns > 0).then(|| {
        format!(
            "{} had too little control beside them, and are taken to save what the others did.",
            counted(*assumed_turns, "treated turn")
        )
    }));
    assumed.push(format!(
        "A month is 30 days of traffic like that of the {} that it compares.",
        in_words(*sampled_time)
    ));
    assumed
}
