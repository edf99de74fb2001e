//! A rollout and its newest evidence, as the API shows them.

use jiff::Timestamp;
use transom_events::{Counter, Counters, Metric};
use transom_flags::{Limit, Plan, Stage};

use super::dominance::{dominant_unit, scaled_down};
use super::{ArmTotals, Check, Evidence, MonitoredTime, Rollout};
use crate::activity::plain_metrics;
use crate::judge::{Assessment, Status, Verdict};
use crate::wire::{
    Alarm, ArmCounts, Arms, Forecast, GuardrailStatus, Interval, LimitKind, Look, OptOuts, PlanOutline,
    RolloutState, RolloutStatus, Split, SplitArm, SplitBy, StageOutline,
};

impl Rollout<'_> {
    pub(crate) fn status(
        &self,
        check: Option<&Check>,
        next_check: Timestamp,
        revision: u64,
        now: MonitoredTime,
    ) -> RolloutStatus {
        let nothing = Evidence::default();
        let evidence = check.map_or(&nothing, |check| &check.evidence);
        let (stage, standing) = (self.stage(), self.standing(check, now));
        let verdict = standing.verdict.as_ref();
        let forecast = verdict.and_then(|verdict| verdict.forecast);
        let forecast = forecast.filter(|_| self.progress.state == RolloutState::Running);
        let alarm = self.sounding_alarm(now);
        let rest = check.and_then(|check| self.rest_after(check, next_check)).unwrap_or_default();
        RolloutStatus {
            name: self.name.to_owned(),
            state: self.progress.state,
            attempt: self.progress.attempt,
            stage: self.progress.stage,
            stages: self.plan.stages().len() as u32,
            percent: stage.and_then(Stage::percent).unwrap_or(0.0),
            cohort: stage.and_then(Stage::cohort).map(str::to_owned),
            unit: self.plan.unit().as_str().to_owned(),
            age_s: self.progress.clock.age(now).as_secs(),
            bake_s: stage.map_or(0, |stage| stage.bake().as_secs()),
            reach: stage.map(|_| self.reach()),
            plan: outline(self.plan),
            may_promote: standing.is_promotable,
            reason: standing.reason.to_owned(),
            forecast: forecast.map(|needs| Forecast { more_units: needs.more_units, more_s: needs.more_s }),
            guardrails: self.guardrails(verdict, evidence),
            scaled_down: verdict
                .map(|verdict| scaled_down(&verdict.guardrails, evidence))
                .unwrap_or_default(),
            why: standing.why,
            arms: Arms {
                treatment: counts(&evidence.arms.treatment),
                control: counts(&evidence.arms.control),
            },
            excluded: evidence.excluded.iter().map(|(reason, &units)| (reason.to_string(), units)).collect(),
            opt_outs: OptOuts {
                treated_users: evidence.opt_outs.treated_users,
                opted_out: evidence.opt_outs.opted_out,
            },
            sampled_units: evidence.sampled,
            alarm: alarm.map(|alarm| Alarm { at: format!("{:.3}", alarm.at), why: alarm.why.clone() }),
            sessions: evidence.sessions.clone(),
            split: None,
            checked_at: check.map(|check| format!("{:.3}", check.at)),
            next_check_at: format!("{:.0}", next_check.checked_add(rest).unwrap_or(Timestamp::MAX)),
            revision,
        }
    }

    /// After a rollback this shows the verdict's own evidence, which late reports or an edited plan must not
    /// change.
    fn guardrails(&self, verdict: Option<&Verdict>, evidence: &Evidence) -> Vec<GuardrailStatus> {
        let Some(verdict) = self.progress.harm.as_deref().or(verdict) else {
            let planned = self.plan.guardrails().iter();
            return planned
                .filter_map(|guardrail| unmeasured(guardrail.metric(), guardrail.limit()))
                .collect();
        };
        verdict.guardrails.iter().filter_map(|assessment| measured(assessment, evidence)).collect()
    }
}

impl Evidence {
    /// A row for each value of the label, the busiest first.
    pub(crate) fn split(&self, by: SplitBy) -> Vec<Split> {
        let own = self.splits.get(&by).into_iter().flatten();
        let mut rows: Vec<_> = own
            .map(|(value, arms)| Split {
                value: value.clone(),
                treatment: split_arm(&arms.treatment),
                control: split_arm(&arms.control),
            })
            .collect();
        rows.sort_by_key(|row| std::cmp::Reverse(row.treatment.turns.saturating_add(row.control.turns)));
        rows
    }
}

impl Look {
    pub(crate) fn of(verdict: &Verdict, at: Timestamp) -> Self {
        let interval = |&Assessment { metric, planned, estimate, lower, upper, limit, .. }: &Assessment| {
            let (kind, _) = kind_of(planned)?;
            Some(Interval { metric: metric.to_string(), kind, estimate, lower, upper, threshold: limit })
        };
        let guardrails = verdict.guardrails.iter().filter_map(interval).collect();
        Self { at: format!("{at:.3}"), stage: verdict.stage, guardrails }
    }
}

fn outline(plan: &Plan) -> PlanOutline {
    let stage = |stage: &Stage| StageOutline {
        percent: stage.percent(),
        cohort: stage.cohort().map(str::to_owned),
        bake_s: stage.bake().as_secs(),
        approve: stage.approve(),
        holdback: stage.is_holdback(),
    };
    PlanOutline {
        set: plan.set().iter().map(|(key, value)| (key.clone(), serde_json::json!(value))).collect(),
        audience: plan.audience().map(str::to_owned),
        stages: plan.stages().iter().map(stage).collect(),
    }
}

fn split_arm(counters: &Counters) -> SplitArm {
    SplitArm { turns: counters[Counter::Turns], metrics: plain_metrics(counters) }
}

fn counts(ArmTotals { units, counters }: &ArmTotals) -> ArmCounts {
    ArmCounts {
        units: *units,
        turns: counters[Counter::Turns],
        compactions: counters[Counter::Compactions],
        window_switches: counters[Counter::WindowSwitches],
        retrievals: counters[Counter::Retrievals],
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

fn unmeasured(metric: Metric, limit: Limit) -> Option<GuardrailStatus> {
    let (kind, limit) = kind_of(limit)?;
    Some(GuardrailStatus {
        metric: metric.to_string(),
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

fn measured(assessment: &Assessment, evidence: &Evidence) -> Option<GuardrailStatus> {
    let seen = evidence.metrics.get(&assessment.metric);
    Some(GuardrailStatus {
        status: assessment.status.as_str().to_owned(),
        treatment: assessment.treatment,
        control: assessment.control,
        estimate: assessment.estimate,
        lower: assessment.lower,
        upper: assessment.upper,
        threshold: assessment.limit,
        dominated_by: seen.and_then(|seen| dominant_unit(assessment, seen)),
        ..unmeasured(assessment.metric, assessment.planned)?
    })
}
