//! Reads a rollout's `guardrails` and `goal`.

use std::mem::discriminant;

use transom_events::{Better, Metric};

use super::names::Names;
use super::node::{self, Fields, Node};
use super::report::Report;
use crate::definitions::{Gain, Goal, Guardrail, Limit};

/// `metric`, then the kinds of limit.
const GUARDRAIL_KEYS: [&str; 4] = ["metric", "margin", "relative_margin", "ceiling"];
const GOAL_KEYS: [&str; 3] = ["metric", "gain", "relative_gain"];

pub(super) fn guardrails(nodes: &[Node<'_>], names: &Names, report: &mut Report) -> Vec<Guardrail> {
    let mut guardrails: Vec<Guardrail> = Vec::new();
    for node in nodes {
        let Some(guardrail) = guardrail(node, names, report) else {
            continue;
        };
        let repeats = |earlier: &Guardrail| {
            earlier.metric == guardrail.metric
                && discriminant(&earlier.limit) == discriminant(&guardrail.limit)
        };
        if guardrails.iter().any(repeats) {
            report.mistake(node.span(), format!("`{}` already has a limit of this kind", guardrail.metric));
        } else {
            guardrails.push(guardrail);
        }
    }
    guardrails
}

fn guardrail(node: &Node<'_>, names: &Names, report: &mut Report) -> Option<Guardrail> {
    let fields = Fields::read(node, "a guardrail", &GUARDRAIL_KEYS, report)?;
    let metric = fields.require("metric", report).and_then(|node| names.metric(node, report));
    let (kind, bound) = fields.one_of(&GUARDRAIL_KEYS[1..], report)?;
    let number = node::number(bound, report)?;
    if number <= 0.0 {
        report
            .mistake(bound.span(), format!("a `{kind}` must be above 0"))
            .help("no amount of traffic can prove that a change does no harm at all");
    }
    let limit = match kind {
        "margin" => Limit::Margin(number),
        "relative_margin" => Limit::RelativeMargin(number),
        _ => Limit::Ceiling(number),
    };

    let metric = metric?;
    let (name, is_ceiling) = (&metric.name, matches!(limit, Limit::Ceiling(_)));
    if is_ceiling && metric.better == Better::Higher {
        report
            .mistake(node.span(), format!("`{name}` takes no `ceiling`, as more of it is better"))
            .help("limit how far it may fall below control with `margin` or `relative_margin`");
    }
    if !is_ceiling && metric.lacks_control {
        report
            .mistake(node.span(), format!("`{name}` takes no `{kind}`, as the control arm never reports it"))
            .help("give it a `ceiling`");
    }
    check_share(&metric, kind, node, report);
    Some(Guardrail { metric: name.to_string(), limit })
}

pub(super) fn goal(node: &Node<'_>, names: &Names, report: &mut Report) -> Option<Goal> {
    let fields = Fields::read(node, "a goal", &GOAL_KEYS, report)?;
    let metric = fields.require("metric", report).and_then(|node| names.metric(node, report));
    let (kind, bound) = fields.one_of(&GOAL_KEYS[1..], report)?;
    let (number, metric) = (node::number(bound, report)?, metric?);
    let (name, gain) =
        (&metric.name, if kind == "gain" { Gain::Absolute(number) } else { Gain::Relative(number) });
    if number < 0.0 {
        report
            .mistake(bound.span(), format!("a `{kind}` cannot be negative"))
            .help(format!("a gain is an improvement, and `{name}` improves as it gets {}", metric.better));
    } else if kind == "relative_gain" && number >= 1.0 && metric.better == Better::Lower {
        report
            .mistake(bound.span(), format!("`{name}` cannot fall by 100% or more"))
            .help("write 5% as 0.05");
    } else if kind == "gain" && metric.range.is_some() && number >= metric.step() {
        report.mistake(bound.span(), format!("`{name}` cannot gain {number} within its range"));
    }
    if metric.lacks_control {
        report
            .mistake(node.span(), format!("`{name}` cannot be a goal, as the control arm never reports it"));
    }
    check_share(&metric, kind, node, report);
    Some(Goal { metric: name.to_string(), gain })
}

fn check_share(metric: &Metric, kind: &str, node: &Node<'_>, report: &mut Report) {
    if let Some(absolute) = kind.strip_prefix("relative_")
        && metric.range.is_some_and(|[least, _]| least < 0.0)
    {
        report
            .mistake(node.span(), format!("`{}` takes no `{kind}`, as it can be zero or below", metric.name))
            .help(format!("give it a `{absolute}`"));
    }
}
