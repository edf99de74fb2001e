//! What new definitions may do to a rollout that is serving.

use transom_flags::{Definitions, Flag, Plan, Stage, Value};

use super::Rollout;

/// Why `new` cannot replace `old` while this rollout serves, with the cure.
pub(crate) fn objection(rollout: &Rollout<'_>, old: &Definitions, new: &Definitions) -> Option<String> {
    let problem = match new.rollout(rollout.name) {
        // Renaming would reshuffle the arms, because the name salts the buckets.
        Some((name, _)) if name != rollout.name => {
            format!("spelling it `{name}` would reshuffle its arms: keep the name")
        }
        Some((_, plan)) if let Some(metric) = redefined_metric(plan, old, new) => format!(
            "the `better` and `range` of its metric `{metric}` cannot change: define a metric of another name, or \
             roll it back first"
        ),
        Some((_, plan)) => format!(
            "{} cannot change: edit only later stages and guardrails, or roll it back first",
            fixed_part_changed(rollout, plan)?
        ),
        None => {
            let mut values = rollout.plan.set().iter();
            let (key, _) = values.find(|(key, value)| !is_redundant(rollout, key, value, old, new))?;
            format!(
                "dropping it would change who gets `{key}`: keep it in the file, roll it back first, or \
                 once it is on for everyone make its values the defaults"
            )
        }
    };
    Some(format!("rollout `{}` is {}, and {problem}", rollout.name, rollout.progress.state))
}

/// A metric that the new plan judges by, and that means something else than it did.
fn redefined_metric<'a>(plan: &'a Plan, old: &Definitions, new: &Definitions) -> Option<&'a str> {
    plan.judged_metrics().into_iter().find(|name| {
        let [old, new] =
            [old, new].map(|file| file.metrics().get(name).map(|metric| (metric.better, metric.range)));
        old.is_some() && old != new
    })
}

fn fixed_part_changed(rollout: &Rollout<'_>, new: &Plan) -> Option<String> {
    let old = rollout.plan;
    if old.set() != new.set() {
        return Some("its `set`".to_owned());
    }
    if old.unit() != new.unit() {
        return Some("its `unit`".to_owned());
    }
    if old.audience() != new.audience() {
        return Some("its `audience`".to_owned());
    }
    let edited = (1..=rollout.progress.stage).find(|&number| old.stage(number) != new.stage(number))?;
    Some(format!("its stage {edited}, which it has reached,"))
}

/// Whether the new default, or a rule for everyone, gives treated and untreated units what they have now.
fn is_redundant(
    rollout: &Rollout<'_>,
    key: &str,
    value: &Value,
    old: &Definitions,
    new: &Definitions,
) -> bool {
    let (Some((_, old)), Some((_, new))) = (old.flag(key), new.flag(key)) else {
        return false;
    };
    let after = ruled_for_everyone(new).unwrap_or(new.default_value());
    if let Some(shadowing) = ruled_for_everyone(old) {
        return after == shadowing;
    }
    let treats_everyone =
        rollout.plan.audience().is_none() && rollout.stage().and_then(Stage::percent) == Some(100.0);
    after == value && (treats_everyone || old.default_value() == value)
}

fn ruled_for_everyone(flag: &Flag) -> Option<&Value> {
    let rule = flag.rules().iter().find(|rule| rule.is_unconditional())?;
    Some(rule.value())
}
