//! The difference between two files, field by field.

use std::collections::{BTreeMap, BTreeSet};

use transom_events::Rates;

use super::{Edit, words};
use crate::condition::Condition;
use crate::definitions::{
    Cohort, Definitions, Flag, Gain, Goal, Guardrail, Limit, OwnMetric, Plan, Rule, Stage,
};

const MAX_FIELDS: usize = 40;
const MAX_IDS_NAMED: usize = 3;

pub(super) fn between(old: &Definitions, new: &Definitions) -> Vec<Edit> {
    let mut edits = section("cohort", &old.cohorts, &new.cohorts, cohort);
    edits.extend(section("flag", &old.flags, &new.flags, flag));
    edits.extend(section("metric", &old.metrics.0, &new.metrics.0, metric));
    edits.extend(section("price", &old.prices, &new.prices, price));
    edits.extend(section("rollout", &old.rollouts, &new.rollouts, plan));
    edits
}

fn section<T: PartialEq>(
    kind: &str,
    old: &BTreeMap<String, T>,
    new: &BTreeMap<String, T>,
    compare: fn(&mut Fields, Option<&T>, &T),
) -> Vec<Edit> {
    let names: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
    let edit = |name: &String| {
        let (old, new) = (old.get(name), new.get(name));
        let action = match (old, new) {
            _ if old == new => return None,
            (None, _) => "added",
            (_, None) => "removed",
            _ => "changed",
        };
        let mut fields = Fields::default();
        if let Some(new) = new {
            compare(&mut fields, old, new);
        }
        Some(Edit { kind: kind.into(), name: name.clone(), action: action.into(), fields: fields.finish() })
    };
    names.into_iter().filter_map(edit).collect()
}

fn cohort(fields: &mut Fields, old: Option<&Cohort>, new: &Cohort) {
    let empty = Cohort::default();
    let old = old.unwrap_or(&empty);
    fields.ids("added", new.users.difference(&old.users));
    fields.ids("removed", old.users.difference(&new.users));
    fields.list("condition", &old.conditions, &new.conditions, Condition::in_words);
}

fn flag(fields: &mut Fields, old: Option<&Flag>, new: &Flag) {
    match old {
        None => fields.push(format!("default: {}", words::value(&new.default))),
        Some(old) if old.default != new.default => {
            fields.push(format!("default: {}", words::value_change(&old.default, &new.default)));
        }
        Some(_) => {}
    }
    match old.map(Flag::description).unwrap_or_default() {
        same if same == new.description => {}
        "" => fields.push(format!("description: {}", words::quoted(&new.description))),
        old => fields.push(format!("description: {}", words::text_change(old, &new.description))),
    }
    fields.field("aliases", old, new, |flag| names(flag.aliases()));
    fields.field("user_override", old, new, |flag| flag.user_override.to_string());
    fields.field("requires", old, new, |flag| names(flag.requires()));
    fields.list("rule", old.map(Flag::rules).unwrap_or_default(), &new.rules, rule);
}

fn metric(fields: &mut Fields, old: Option<&OwnMetric>, new: &OwnMetric) {
    fields.field("better", old, new, |metric| metric.better.to_string());
    fields.field("range", old, new, |metric| format!("{} to {}", metric.range[0], metric.range[1]));
    match old.map(|old| old.description.as_str()).unwrap_or_default() {
        same if same == new.description => {}
        old => fields.push(format!("description: {}", words::text_change(old, &new.description))),
    }
}

fn price(fields: &mut Fields, old: Option<&Rates>, new: &Rates) {
    fields.field("input", old, new, |rates| rates.input.to_string());
    fields.field("cached", old, new, |rates| rates.cached.to_string());
    fields.field("cache_write", old, new, |rates| rates.cache_write.to_string());
    fields.field("output", old, new, |rates| rates.output.to_string());
}

fn plan(fields: &mut Fields, old: Option<&Plan>, new: &Plan) {
    let keys: BTreeSet<&String> = old.into_iter().chain([new]).flat_map(|plan| plan.set.keys()).collect();
    for key in keys {
        match (old.and_then(|old| old.set.get(key)), new.set.get(key)) {
            (Some(old), Some(new)) if old == new => {}
            (Some(old), Some(new)) => fields.push(format!("sets {key}: {}", words::value_change(old, new))),
            (None, Some(new)) => fields.push(format!("sets {key}: {}", words::value(new))),
            (_, None) => fields.push(format!("no longer sets {key}")),
        }
    }
    fields.field("unit", old, new, |plan| plan.unit.as_str().to_owned());
    fields.field("audience", old, new, |plan| names(plan.audience().into_iter()));
    fields.list("stage", old.map(Plan::stages).unwrap_or_default(), &new.stages, stage);
    fields.list("guardrail", old.map(Plan::guardrails).unwrap_or_default(), &new.guardrails, guardrail);
    fields.field("goal", old, new, |plan| plan.goal().map_or_else(|| "none".to_owned(), goal));
    fields.field("wait", old, new, |plan| plan.wait.clone().map_or_else(|| "none".to_owned(), String::from));
}

fn names<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let names: Vec<String> = names.map(|name| format!("`{name}`")).collect();
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}

fn rule(rule: &Rule) -> String {
    format!("{} for {}", words::value(&rule.value), rule.target())
}

fn stage(stage: &Stage) -> String {
    let mut text = stage.percent.map_or_else(|| names(stage.cohort().into_iter()), |it| it.to_string());
    if let Some(bake) = stage.bake.clone() {
        text += &format!(" for {}", String::from(bake).escape_debug());
    }
    if stage.holdback {
        text += ", as a holdback";
    }
    if stage.approve {
        text += ", then an approval";
    }
    text
}

fn guardrail(Guardrail { metric, limit }: &Guardrail) -> String {
    match limit {
        Limit::Margin(margin) => format!("{metric}, margin {margin}"),
        Limit::RelativeMargin(margin) => format!("{metric}, relative margin {margin}"),
        Limit::Ceiling(ceiling) => format!("{metric}, ceiling {ceiling}"),
    }
}

fn goal(Goal { metric, gain }: &Goal) -> String {
    match gain {
        Gain::Absolute(gain) => format!("{metric}, gain {gain}"),
        Gain::Relative(gain) => format!("{metric}, relative gain {gain}"),
    }
}

#[derive(Default)]
struct Fields {
    lines: Vec<String>,
    left_out: usize,
}

impl Fields {
    fn push(&mut self, line: String) {
        if self.lines.len() < MAX_FIELDS {
            self.lines.push(words::line(&line));
        } else {
            self.left_out += 1;
        }
    }

    /// Of something new, a field that is not set is not shown.
    fn field<T>(&mut self, name: &str, old: Option<&T>, new: &T, show: fn(&T) -> String) {
        match (old.map(show), show(new)) {
            (Some(old), new) if old != new => self.push(format!("{name}: {old} -> {new}")),
            (None, new) if new != "none" && new != "false" => self.push(format!("{name}: {new}")),
            _ => {}
        }
    }

    fn ids<'a>(&mut self, verb: &str, mut ids: impl Iterator<Item = &'a String>) {
        let named: Vec<String> = ids.by_ref().take(MAX_IDS_NAMED).map(|id| words::quoted(id)).collect();
        let count = named.len() + ids.count();
        if count > 0 {
            let more = if count > named.len() { ", …" } else { "" };
            self.push(format!("{} {verb}: {}{more}", words::counted(count, "id"), named.join(", ")));
        }
    }

    /// A shared tail is set aside first, so that an insertion does not show as an edit of all that follows.
    fn list<T: PartialEq>(&mut self, noun: &str, old: &[T], new: &[T], show: fn(&T) -> String) {
        let tail = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
        let (old, new) = (&old[..old.len() - tail], &new[..new.len() - tail]);
        for position in 0..old.len().max(new.len()) {
            let name = format!("{noun} {}", position + 1);
            match (old.get(position), new.get(position)) {
                (Some(old), Some(new)) if old != new => match (show(old), show(new)) {
                    (old, new) if old == new => self.push(format!("{name}, in what is abridged here: {new}")),
                    (old, new) => self.push(format!("{name}: {old} -> {new}")),
                },
                (Some(old), None) => self.push(format!("{name} removed: {}", show(old))),
                (None, Some(new)) => self.push(format!("{name} added: {}", show(new))),
                _ => {}
            }
        }
    }

    fn finish(mut self) -> Vec<String> {
        if self.left_out > 0 {
            self.lines.push(format!("and {} more", self.left_out));
        }
        self.lines
    }
}
