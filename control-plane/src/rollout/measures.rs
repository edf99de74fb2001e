//! A stage's guardrails, goal and totals, as the API shows them.

use jiff::Timestamp;
use transom_events::{Counter, Scale};
use transom_flags::{Gain, Limit, Metrics};

use super::dominance::dominant_unit;
use super::{ArmTotals, Check, Evidence, Rollout, plain_metrics};
use crate::judge::{Assessment, GoalAssessment, Status, Verdict, judge, numbers};
use crate::wire::{
    ArmCounts, Arms, GainKind, GoalStatus, GuardrailStatus, Interval, LastComparison, LimitKind, Look,
    WrittenFigures,
};

impl Rollout<'_> {
    pub(super) fn guardrails(&self, verdict: Option<&Verdict>, evidence: &Evidence) -> Vec<GuardrailStatus> {
        let Some(verdict) = verdict else {
            let planned = self.plan.guardrails().iter();
            let planned = planned.filter_map(|guardrail| unmeasured(guardrail.metric(), guardrail.limit()));
            return planned
                .map(|guardrail| {
                    let scale = self.scale_of(&guardrail.metric);
                    guardrail.with_words(scale)
                })
                .collect();
        };
        let measured = |assessment: &Assessment| {
            let seen = self.metrics.get(&assessment.metric).zip(evidence.metrics.get(&assessment.metric));
            let dominated_by = seen.and_then(|(metric, seen)| dominant_unit(assessment, &metric, seen));
            Some(GuardrailStatus { dominated_by, ..assessment.describe(self.scale_of(&assessment.metric))? })
        };
        verdict.guardrails.iter().filter_map(measured).collect()
    }

    pub(super) fn goal(&self, verdict: Option<&Verdict>) -> Option<GoalStatus> {
        match verdict {
            Some(verdict) => verdict.goal.as_ref().map(|goal| goal.describe(self.scale_of(&goal.metric))),
            None => self.plan.goal().map(|goal| {
                unmeasured_goal(goal.metric(), goal.gain()).with_words(self.scale_of(goal.metric()))
            }),
        }
    }

    fn scale_of(&self, metric: &str) -> Scale {
        numbers::scale_of(self.metrics, metric)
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
}

impl Assessment {
    pub(crate) fn describe(&self, scale: Scale) -> Option<GuardrailStatus> {
        let &Self { status, treatment, control, estimate, lower, upper, limit: threshold, .. } = self;
        let (status, unmeasured) = (status.as_str().to_owned(), unmeasured(&self.metric, self.planned)?);
        let measured =
            GuardrailStatus { status, treatment, control, estimate, lower, upper, threshold, ..unmeasured };
        Some(measured.with_words(scale))
    }
}

impl GoalAssessment {
    pub(crate) fn describe(&self, scale: Scale) -> GoalStatus {
        let &Self { status, treatment, control, gain, lower, upper, target: threshold, .. } = self;
        let (status, unmeasured) = (status.as_str().to_owned(), unmeasured_goal(&self.metric, self.planned));
        GoalStatus { status, treatment, control, gain, lower, upper, threshold, ..unmeasured }
            .with_words(scale)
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
        written: WrittenFigures::default(),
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
        written: WrittenFigures::default(),
    }
}
