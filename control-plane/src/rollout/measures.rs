//! A stage's guardrails, goal and totals, as the API shows them.

use std::collections::BTreeSet;

use jiff::Timestamp;
use transom_events::{Counter, Counters};
use transom_flags::{Gain, Limit, Metrics};

use super::dominance::dominant_unit;
use super::{ArmTotals, Check, Evidence, Rollout, ScoresByMetric, plain_metrics};
use crate::judge::{Assessment, GoalAssessment, PerArm, Status, Verdict, judge};
use crate::wire::{
    ArmCounts, Arms, GainKind, GoalStatus, GuardrailStatus, Interval, LastComparison, LimitKind, Look, Split,
    SplitArm, SplitBy,
};

impl Rollout<'_> {
    pub(super) fn guardrails(&self, verdict: Option<&Verdict>, evidence: &Evidence) -> Vec<GuardrailStatus> {
        let Some(verdict) = verdict else {
            let planned = self.plan.guardrails().iter();
            return planned
                .filter_map(|guardrail| unmeasured(guardrail.metric(), guardrail.limit()))
                .collect();
        };
        verdict.guardrails.iter().filter_map(|assessment| self.measured(assessment, evidence)).collect()
    }

    pub(super) fn goal(&self, verdict: Option<&Verdict>) -> Option<GoalStatus> {
        let Some(verdict) = verdict else {
            return self.plan.goal().map(|goal| unmeasured_goal(goal.metric(), goal.gain()));
        };
        let &GoalAssessment {
            ref metric,
            planned,
            status,
            treatment,
            control,
            gain,
            lower,
            upper,
            target,
            ..
        } = verdict.goal.as_ref()?;
        let (status, unmeasured) = (status.as_str().to_owned(), unmeasured_goal(metric, planned));
        Some(GoalStatus { status, treatment, control, gain, lower, upper, threshold: target, ..unmeasured })
    }

    pub(super) fn split_metrics(&self) -> Vec<String> {
        let judged = self.plan.judged_metrics().into_iter().filter_map(|name| self.metrics.get(name));
        BTreeSet::from_iter(judged.map(|metric| metric.name_in_splits().into_owned())).into_iter().collect()
    }

    /// What the check of an earlier stage shows.
    pub(crate) fn comparison(&self, stage: u32, check: &Check) -> LastComparison {
        let verdict = judge(self.plan, &check.evidence.look(self.metrics, stage, check.age));
        LastComparison {
            stage,
            arms: check.evidence.counts(self.metrics),
            guardrails: self.guardrails(verdict.as_ref(), &check.evidence),
            goal: self.goal(verdict.as_ref()),
        }
    }

    fn measured(&self, assessment: &Assessment, evidence: &Evidence) -> Option<GuardrailStatus> {
        let seen = self.metrics.get(&assessment.metric).zip(evidence.metrics.get(&assessment.metric));
        Some(GuardrailStatus {
            status: assessment.status.as_str().to_owned(),
            treatment: assessment.treatment,
            control: assessment.control,
            estimate: assessment.estimate,
            lower: assessment.lower,
            upper: assessment.upper,
            threshold: assessment.limit,
            dominated_by: seen.and_then(|(metric, seen)| dominant_unit(assessment, &metric, seen)),
            ..unmeasured(&assessment.metric, assessment.planned)?
        })
    }
}

impl Evidence {
    pub(super) fn counts(&self, metrics: &Metrics) -> Arms {
        let counts = |ArmTotals { units, counters, scores }: &ArmTotals| ArmCounts {
            units: *units,
            turns: counters[Counter::Turns],
            compactions: counters[Counter::Compactions],
            window_switches: counters[Counter::WindowSwitches],
            retrievals: counters[Counter::Retrievals],
            dollars: counters.dollars(),
            unpriced_turns: counters[Counter::UnpricedTurns],
            metrics: plain_metrics(metrics, counters, scores, *units),
        };
        Arms { treatment: counts(&self.arms.treatment), control: counts(&self.arms.control) }
    }

    /// A row for each value of the label, the busiest first.
    pub(crate) fn split(&self, by: SplitBy, metrics: &Metrics) -> Vec<Split> {
        let arm = |counters: &Counters, scores: &ScoresByMetric| SplitArm {
            turns: counters[Counter::Turns],
            metrics: plain_metrics(metrics, counters, scores, 0),
        };
        let row = |(value, PerArm { treatment, control }): (&String, &PerArm<Counters>)| {
            let scores =
                self.split_scores.get(&by).and_then(|scores| scores.get(value)).cloned().unwrap_or_default();
            Split {
                value: value.clone(),
                treatment: arm(treatment, &scores.treatment),
                control: arm(control, &scores.control),
            }
        };
        let own = self.splits.get(&by).into_iter().flatten();
        let mut rows = Vec::from_iter(own.map(row));
        rows.sort_by_key(|row| std::cmp::Reverse(row.treatment.turns.saturating_add(row.control.turns)));
        rows
    }
}

impl Look {
    pub(crate) fn of(verdict: &Verdict, at: Timestamp) -> Self {
        let interval =
            |&Assessment { ref metric, planned, estimate, lower, upper, limit, .. }: &Assessment| {
                let (kind, _) = kind_of(planned)?;
                Some(Interval { metric: metric.clone(), kind, estimate, lower, upper, threshold: limit })
            };
        let guardrails = verdict.guardrails.iter().filter_map(interval).collect();
        Self { at: format!("{at:.3}"), stage: verdict.stage, guardrails }
    }
}

fn kind_of(limit: Limit) -> Option<(LimitKind, f64)> {
    match limit {
        Limit::Margin(limit) => Some((LimitKind::Margin, limit)),
        Limit::RelativeMargin(limit) => Some((LimitKind::RelativeMargin, limit)),
        Limit::Ceiling(limit) => Some((LimitKind::Ceiling, limit)),
        _ => None,
    }
}

fn unmeasured(metric: &str, limit: Limit) -> Option<GuardrailStatus> {
    let (kind, limit) = kind_of(limit)?;
    Some(GuardrailStatus {
        metric: metric.to_owned(),
        kind,
        limit,
        status: Status::NoData.as_str().to_owned(),
        treatment: None,
        control: None,
        estimate: None,
        lower: None,
        upper: None,
        threshold: None,
        dominated_by: None,
    })
}

fn unmeasured_goal(metric: &str, gain: Gain) -> GoalStatus {
    let (kind, target) = match gain {
        Gain::Absolute(target) => (GainKind::Gain, target),
        Gain::Relative(target) => (GainKind::RelativeGain, target),
    };
    GoalStatus {
        metric: metric.to_owned(),
        kind,
        target,
        status: Status::NoData.as_str().to_owned(),
        treatment: None,
        control: None,
        gain: None,
        lower: None,
        upper: None,
        threshold: None,
    }
}
