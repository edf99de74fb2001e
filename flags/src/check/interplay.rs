//! Checks that look at several parts at once: prerequisite cycles, and parts that defeat each other.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::report::{Report, Span};
use crate::definitions::{Definitions, Rule};
use crate::value::Value;

const ON: &Value = &Value::Bool(true);

/// Where parts of the definitions were written. What is inherited from the shipped file has no place.
#[derive(Default)]
pub(super) struct Places {
    /// By flag.
    pub(super) defaults: BTreeMap<String, Span>,
    /// By flag and prerequisite.
    pub(super) requires: BTreeMap<(String, String), Span>,
    /// By flag and position.
    pub(super) rules: BTreeMap<(String, usize), Span>,
    /// By rollout.
    pub(super) sets: BTreeMap<String, Span>,
}

pub(super) fn check(definitions: &Definitions, places: &Places, report: &mut Report) {
    refuse_cycles(definitions, places, report);
    warn_of_shadows(definitions, places, report);
    for span in fresh_windows_without_history(definitions, places).unwrap_or_default() {
        report.warning(span.clone(), "this turns `token_budget` on without the history tools").help(
            "turn `use_history_notes_history` on too, or the model cannot look back past a fresh window",
        );
    }
}

fn refuse_cycles(definitions: &Definitions, places: &Places, report: &mut Report) {
    let mut reported = BTreeSet::new();
    let in_cycles: BTreeSet<&str> = definitions
        .flags()
        .map(|(key, _)| key)
        .filter(|key| definitions.prerequisites(key).contains(key))
        .collect();
    for ((key, required), span) in &places.requires {
        if reported.contains(key.as_str()) || !in_cycles.contains(key.as_str()) {
            continue;
        }
        if let Some(chain) = chain_of_prerequisites(definitions, required, key) {
            let cycle = chain.join("`, which requires `");
            report.mistake(span.clone(), format!("a cycle of prerequisites: `{key}` requires `{cycle}`"));
            reported.extend(chain);
        }
    }
}

/// The shortest way from one flag to another through `requires`, with both ends.
fn chain_of_prerequisites<'a>(definitions: &'a Definitions, from: &'a str, to: &str) -> Option<Vec<&'a str>> {
    let mut reached_from = BTreeMap::from([(from, None)]);
    let mut queue = VecDeque::from([from]);
    while let Some(key) = queue.pop_front() {
        if key == to {
            let mut chain: Vec<&str> = std::iter::successors(Some(key), |key| reached_from[key]).collect();
            chain.reverse();
            return Some(chain);
        }
        for required in definitions.flags.get(key).into_iter().flat_map(|flag| flag.requires()) {
            reached_from.entry(required).or_insert_with(|| {
                queue.push_back(required);
                Some(key)
            });
        }
    }
    None
}

fn warn_of_shadows(definitions: &Definitions, places: &Places, report: &mut Report) {
    for ((key, position), span) in &places.rules {
        if report.has_enough_warnings() {
            return;
        }
        let Some(flag) = definitions.flags.get(key) else {
            continue;
        };
        if flag.rules[..*position].iter().any(Rule::is_unconditional) {
            report.warning(span.clone(), "this rule is never reached: an earlier one applies to everyone");
            continue;
        }
        for (rollout, _) in definitions.rollouts().filter(|(_, plan)| plan.set.contains_key(key)) {
            report
                .warning(span.clone(), format!("this rule shadows the rollout `{rollout}`"))
                .help("whoever it applies to gets the rule's value, and is left out of the comparison");
        }
    }
}

fn fresh_windows_without_history<'a>(definitions: &Definitions, places: &'a Places) -> Option<Vec<&'a Span>> {
    let (budget_key, budget) = definitions.flag("token_budget")?;
    let (history_key, history) = definitions.flag("use_history_notes_history")?;
    let history_rules = || history.rules.iter().filter(|rule| rule.value == *ON);
    let history_is_on = history.default == *ON || history_rules().any(Rule::is_unconditional);

    let mut spans = Vec::new();
    if budget.default == *ON && !history_is_on {
        spans.extend(places.defaults.get(budget_key));
    }
    for (position, rule) in budget.rules.iter().enumerate() {
        if rule.value == *ON && !history_is_on && !history_rules().any(|other| other.covers(rule)) {
            spans.extend(places.rules.get(&(budget_key.to_owned(), position)));
        }
    }
    for (name, plan) in definitions.rollouts() {
        let with_history = plan.set.get(history_key).map_or(history_is_on, |value| value == ON);
        if plan.set.get(budget_key) == Some(ON) && !with_history {
            spans.extend(places.sets.get(name));
        }
    }
    Some(spans)
}
