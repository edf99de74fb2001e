//! A rollout and its newest evidence, as the API shows them.

use jiff::Timestamp;
use transom_flags::{Plan, Stage};

use super::dominance::scaled_down;
use super::{Check, Evidence, MonitoredTime, Rollout};
use crate::wire::{Alarm, Forecast, OptOuts, PlanOutline, RolloutState, RolloutStatus, StageOutline};

impl Rollout<'_> {
    pub(crate) fn status(
        &self,
        check: Option<&Check>,
        next_check: Timestamp,
        revision: u64,
        defined_in: u64,
        now: MonitoredTime,
    ) -> RolloutStatus {
        let nothing = Evidence::default();
        let evidence = check.map_or(&nothing, |check| &check.evidence);
        let (stage, standing) = (self.stage(), self.standing(check, now));
        let verdict = standing.verdict.as_ref();
        // After a rollback this is the verdict's own evidence, which late reports or an edited plan must not change.
        let shown = self.progress.harm.as_deref().or(verdict);
        let forecast = verdict.and_then(|verdict| verdict.forecast);
        let forecast = forecast.filter(|_| self.progress.state == RolloutState::Running);
        let alarm = self.sounding_alarm(now);
        let fired = self.fired(evidence, now);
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
            serving: self.serving(),
            plan: outline(self.plan),
            next_plan: self.defined.filter(|defined| *defined != self.plan).map(outline),
            attempts: self.progress.attempt,
            rolled_back_at: self.rolled_back_at.map(|at| format!("{at:.3}")),
            offers: self.offers(&standing),
            pin: self.pin(defined_in),
            may_promote: standing.is_promotable,
            reason: standing.reason.to_owned(),
            forecast: forecast.map(|needs| Forecast { more_units: needs.more_units, more_s: needs.more_s }),
            guardrails: self.guardrails(shown, evidence),
            goal: self.goal(shown),
            split_metrics: self.split_metrics(fired.as_ref()),
            last_comparison: None,
            scaled_down: verdict
                .map(|verdict| scaled_down(&verdict.guardrails, evidence))
                .unwrap_or_default(),
            why: standing.why,
            arms: evidence.counts(self.metrics),
            unpriced: evidence
                .models()
                .unpriced()
                .into_iter()
                .map(|(model, turns)| (model.to_owned(), turns))
                .collect(),
            excluded: evidence.excluded.iter().map(|(reason, &units)| (reason.to_string(), units)).collect(),
            opt_outs: OptOuts {
                treated_users: evidence.opt_outs.treated_users,
                opted_out: evidence.opt_outs.opted_out,
            },
            sampled_units: evidence.sampled,
            alarm: alarm.map(|alarm| Alarm { at: format!("{:.3}", alarm.at), why: alarm.why.clone() }),
            sessions: evidence.sessions.clone(),
            hurt: self.hurt(evidence, fired.as_ref()),
            fired,
            split: None,
            checked_at: check.map(|check| format!("{:.3}", check.at)),
            next_check_at: format!("{:.0}", next_check.checked_add(rest).unwrap_or(Timestamp::MAX)),
            revision,
        }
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
        wait_s: plan.wait().as_secs(),
    }
}
