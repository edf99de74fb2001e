//! Reads `[rollouts]`.

use std::collections::BTreeMap;

use super::interplay::Places;
use super::limits;
use super::names::{Names, Namespace};
use super::node::{self, Entry, Fields, Node};
use super::report::{Report, Span};
use crate::bucket::Percent;
use crate::definitions::{Bake, Guardrail, Plan, Stage, Unit};
use crate::value::Value;

const MAX_STAGES: usize = 20;
const KEYS: [&str; 7] = ["set", "unit", "audience", "stages", "guardrails", "goal", "wait"];

pub(super) fn read(
    section: Option<&Node<'_>>,
    names: &Names,
    places: &mut Places,
    report: &mut Report,
) -> BTreeMap<String, Plan> {
    let mut taken = Namespace::new("rollout");
    let mut plans = BTreeMap::new();
    for entry in node::entries(section, report) {
        taken.define(entry.key, entry.key, entry.span.clone(), report);
        if let Some(plan) = report.if_clean(|report| plan(&entry, names, places, report)) {
            plans.insert(entry.key.to_owned(), plan);
        }
    }
    plans
}

fn plan(entry: &Entry<'_>, names: &Names, places: &mut Places, report: &mut Report) -> Option<Plan> {
    let fields = Fields::read(entry.value, "a rollout", &KEYS, report)?;
    let set = fields.require("set", report).map(|node| {
        places.sets.insert(entry.key.to_owned(), node.span());
        set(node, names, report)
    });
    let unit = fields.get("unit").and_then(|node| unit(node, report));
    let audience = fields.get("audience").and_then(|node| names.cohorts.reference(node, report));
    let stages = report.if_clean(|report| stages(fields.require("stages", report)?, names, report));
    let guardrails = if fields.mentions("guardrails") {
        limits::guardrails(fields.list("guardrails", report), names, report)
    } else {
        Guardrail::defaults()
    };
    let goal = fields.get("goal").and_then(|node| limits::goal(node, names, report));
    let wait = fields.get("wait").and_then(|node| bake(node, report));

    let stages = stages?;
    if !stages.iter().any(Stage::is_compared) {
        for (key, node) in ["goal", "wait"].into_iter().filter_map(|key| Some((key, fields.get(key)?))) {
            report
                .mistake(node.span(), format!("a `{key}` needs a gate"))
                .help("add a percent stage below 100");
        }
        report
            .warning(entry.span.clone(), format!("`{}` has no gate, so nothing is ever compared", entry.key))
            .help("add a percent stage below 100, in which guardrails can be proven against a control");
    }
    Some(Plan { set: set?, unit: unit.unwrap_or_default(), audience, stages, guardrails, goal, wait })
}

fn set(node: &Node<'_>, names: &Names, report: &mut Report) -> BTreeMap<String, Value> {
    if node.get_ref().as_table().is_some_and(|table| table.is_empty()) {
        report.mistake(node.span(), "a rollout must set at least one flag");
    }
    let mut set = BTreeMap::new();
    for entry in node::entries(Some(node), report) {
        let Some(key) = names.flags.resolve(entry.key, entry.span.clone(), report) else {
            continue;
        };
        if set.contains_key(&key) {
            report.mistake(entry.span, format!("`{key}` is set twice"));
        }
        if let Some(value) = names.value_for(&key, entry.value, report) {
            set.insert(key, value);
        }
    }
    set
}

fn unit(node: &Node<'_>, report: &mut Report) -> Option<Unit> {
    const UNITS: [Unit; 2] = [Unit::User, Unit::Session];
    let written = node::string(node, report)?;
    let unit = UNITS.into_iter().find(|unit| unit.as_str() == written);
    if unit.is_none() {
        let mistake = report.mistake(node.span(), format!("unknown unit `{written}`"));
        mistake.suggest(written, &UNITS.map(Unit::as_str));
    }
    unit
}

fn stages(node: &Node<'_>, names: &Names, report: &mut Report) -> Option<Vec<Stage>> {
    let nodes = node::array(node, report)?;
    if !(1..=MAX_STAGES).contains(&nodes.len()) {
        let message = format!("a rollout has 1 to {MAX_STAGES} stages, and this one has {}", nodes.len());
        report.mistake(node.span(), message);
    }
    let mut stages = Vec::new();
    let mut reached = None;
    for node in nodes {
        let Some(stage) = stage(node, names, report) else {
            continue;
        };
        if let Some(reached) = reached {
            check_growth(reached, &stage, node.span(), report);
        }
        check_holdback(&stages, &stage, node.span(), report);
        reached = stage.percent.or(reached);
        stages.push(stage);
    }
    Some(stages)
}

fn check_growth(reached: Percent, next: &Stage, span: Span, report: &mut Report) {
    match next.percent {
        Some(percent) if percent < reached => {
            report.mistake(span, format!("stages may not shrink, and {percent} follows {reached}"));
        }
        None => {
            report
                .mistake(span, format!("stages may not shrink, and a cohort follows {reached}"))
                .help("put cohort stages before percent stages");
        }
        Some(_) => {}
    }
}

fn check_holdback(earlier: &[Stage], next: &Stage, span: Span, report: &mut Report) {
    if next.holdback && !next.is_compared() {
        report
            .mistake(span, "a holdback keeps a control arm, so it needs a `percent` below 100")
            .help("write it like `{ percent = 95, bake = \"7d\", holdback = true }`");
    } else if next.holdback && !earlier.iter().any(Stage::is_compared) {
        report
            .mistake(span, "a holdback proves nothing, so it must come after the gate")
            .help("put a percent stage without `holdback` before it");
    } else if !next.holdback && next.is_compared() && earlier.iter().any(Stage::is_holdback) {
        report
            .mistake(span, "only another holdback, or 100%, can follow a holdback")
            .help("add `holdback = true` here, or move this stage before the holdback");
    }
}

fn stage(node: &Node<'_>, names: &Names, report: &mut Report) -> Option<Stage> {
    let fields =
        Fields::read(node, "a stage", &["cohort", "percent", "bake", "approve", "holdback"], report)?;
    let bake = fields.get("bake").and_then(|node| bake(node, report));
    let approve = fields.switch("approve", report);
    let holdback = fields.switch("holdback", report);
    let (cohort, percent) = match fields.one_of(&["cohort", "percent"], report)? {
        ("cohort", node) => (Some(names.cohorts.reference(node, report)?), None),
        (_, node) => (None, Some(node::percent(node, report)?)),
    };

    if percent == Some(Percent::NONE) {
        report.mistake(node.span(), "a stage of 0% treats nobody, so it would never end");
    }
    let unbaked = !fields.mentions("bake") || bake.as_ref().is_some_and(|bake| bake.duration.is_zero());
    if unbaked && percent != Some(Percent::ALL) {
        report
            .mistake(node.span(), "a stage below 100% needs a `bake` above zero")
            .help("say how long it runs at least, such as `bake = \"1d\"`");
    }
    Some(Stage { cohort, percent, bake, approve, holdback })
}

fn bake(node: &Node<'_>, report: &mut Report) -> Option<Bake> {
    let text = node::string(node, report)?;
    let bake = Bake::try_from(text.to_owned()).ok();
    if bake.is_none() {
        report
            .mistake(node.span(), format!("`{text}` is not a duration"))
            .help("write it like \"90s\", \"30m\", \"12h\" or \"2d\"");
    }
    bake
}
