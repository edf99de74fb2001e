//! Whom a rollout hurts: the models, versions and sessions that did worst by whatever fired.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use transom_events::{Better, Counter, Counters, Metric, Per, Scale};
use transom_flags::Limit;

use super::{ArmTotals, Evidence, MonitoredTime, Rollout, ScoresByMetric, plain_metrics};
use crate::judge::PerArm;
use crate::judge::numbers;
use crate::judge::tripwire::{Hits, WENT_SILENT};
use crate::wire::{Fired, Hurt, HurtSession, Split, SplitArm, SplitBy};

/// Sessions that show these are worth reading in any rollout.
const ALWAYS_SHOWN: [Metric; 3] = [Metric::FAILED_TURNS, Metric::BLIND_WINDOWS, Metric::REPEATED_CALLS];
const ALSO_TRIP_THE_WIRE: [Metric; 2] = [Metric::CANCELLED_TURNS, Metric::FAILED_COMPACTIONS];
/// What has fired may have no limit that can be put to a row. The row then stands out when it is this much worse than
/// control: in points for a share of mishaps, and otherwise as a part of control's value.
const FAR_WORSE: f64 = 0.1;

/// By metric.
type Values = BTreeMap<String, f64>;

/// A treated session, as a check stores it.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct WorstSession {
    pub(crate) session: String,
    pub(crate) user: Option<String>,
    /// The metric for this session alone.
    pub(crate) value: Option<f64>,
    pub(crate) agent: Option<String>,
    pub(crate) agent_id: Option<String>,
    pub(crate) version: Option<String>,
    pub(crate) model: Option<String>,
}

/// The metrics whose worst sessions a check names, since any of them may fire.
pub(crate) fn worth_naming(judged: &[Metric]) -> Vec<Metric> {
    let others = ALWAYS_SHOWN.into_iter().chain(ALSO_TRIP_THE_WIRE).filter(|metric| !judged.contains(metric));
    judged.iter().cloned().chain(others).collect()
}

impl Evidence {
    /// What an unharmed session has of the metric. `None` if no treated session can be worse than that.
    pub(crate) fn ordinary(&self, metric: &Metric, sessions: PerArm<u64>) -> Option<f64> {
        let value = |ArmTotals { counters, scores, .. }: &ArmTotals, sessions| {
            metric.value(counters, scores.get(&*metric.name).copied().unwrap_or_default(), sessions)
        };
        let treatment = value(&self.arms.treatment, sessions.treatment)?;
        let counts_mishaps =
            metric.better == Better::Lower && !metric.is_unbounded() && metric.per != Per::Value;
        if counts_mishaps {
            return (treatment > 0.0).then_some(0.0);
        }
        Some(value(&self.arms.control, sessions.control).unwrap_or(treatment))
    }
}

impl Rollout<'_> {
    /// What rolled it back, raised its alarm, or holds it as suspect.
    pub(crate) fn fired(&self, evidence: &Evidence, now: MonitoredTime) -> Option<Fired> {
        let fired = |metric: &str, stage| Some(Fired { metric: metric.to_owned(), stage });
        if let Some(harm) = &self.progress.harm {
            return fired(harm.culprit()?, harm.stage);
        }
        // A person who rolls back after an alarm still needs to see whom it hurt.
        let answered = self.progress.alarm.as_ref().filter(|_| !self.progress.state.serves());
        match self.sounding_alarm(now).or(answered) {
            Some(alarm) => alarm.fired.clone(),
            None => fired(evidence.suspect_slice.as_ref()?.culprit_metric(), self.progress.stage),
        }
    }

    /// What fired comes first.
    pub(super) fn split_metrics(&self, fired: Option<&Fired>) -> Vec<String> {
        let in_splits = |name: &str| {
            self.metrics
                .get(name)
                .map_or_else(|| name.to_owned(), |metric| metric.name_in_splits().into_owned())
        };
        let first = fired.map(|fired| in_splits(&fired.metric));
        let mut rest = BTreeSet::from_iter(self.plan.judged_metrics().into_iter().map(in_splits));
        if rest.is_empty() {
            rest.extend(ALWAYS_SHOWN.map(|metric| metric.name.into_owned()));
        }
        rest.retain(|name| Some(name) != first.as_ref());
        first.into_iter().chain(rest).collect()
    }

    /// What fired comes first.
    pub(crate) fn hurt(&self, evidence: &Evidence, fired: Option<&Fired>) -> Vec<Hurt> {
        let fired = fired.map(|fired| fired.metric.as_str());
        let always = ALWAYS_SHOWN;
        let others = always.iter().map(|metric| &*metric.name).filter(|name| Some(*name) != fired);
        let hurt = |metric: &str| {
            let scale = numbers::scale_of(self.metrics, metric);
            let sessions = evidence.worst.get(metric)?.iter().map(|worst| worst.describe(scale)).collect();
            Some(Hurt { metric: metric.to_owned(), sessions })
        };
        fired.into_iter().chain(others).filter_map(hurt).filter(|hurt| !hurt.sessions.is_empty()).collect()
    }

    /// A row for each value of the label, the busiest first.
    pub(crate) fn split(&self, evidence: &Evidence, by: SplitBy, fired: Option<&Fired>) -> Vec<Split> {
        let ArmTotals { counters, scores, .. } = &evidence.arms.control;
        let all_of_control = plain_metrics(self.metrics, counters, scores, 0);
        let row = |(value, counters): (&String, &PerArm<Counters>)| {
            let scores =
                evidence.split_scores.get(&by).and_then(|all| all.get(value)).cloned().unwrap_or_default();
            let silent = evidence.silent.get(&by).and_then(|all| all.get(value)).copied().unwrap_or_default();
            let treatment = self.split_arm(&counters.treatment, &scores.treatment, silent.treatment);
            let control = self.split_arm(&counters.control, &scores.control, silent.control);
            // Where a row has no control of its own, it is held against the whole arm.
            let mut against = all_of_control.clone();
            against.extend(control.metrics.clone());
            let past_limit = self.past_limit(&treatment.metrics, &against, fired);
            Split { value: value.clone(), treatment, control, past_limit }
        };
        let mut rows = Vec::from_iter(evidence.splits.get(&by).into_iter().flatten().map(row));
        rows.sort_by_key(|row| Reverse(row.treatment.turns.saturating_add(row.control.turns)));
        rows
    }

    fn split_arm(&self, counters: &Counters, scores: &ScoresByMetric, silent: Hits) -> SplitArm {
        let mut metrics = plain_metrics(self.metrics, counters, scores, 0);
        metrics.extend((silent.sessions > 0).then(|| (WENT_SILENT.to_owned(), silent.share())));
        let write = |(name, value): (&String, &f64)| {
            (name.clone(), numbers::value(numbers::scale_of(self.metrics, name), *value))
        };
        let written = BTreeMap::from_iter(metrics.iter().map(write));
        SplitArm { turns: counters[Counter::Turns], metrics, written }
    }

    fn past_limit(&self, treatment: &Values, control: &Values, fired: Option<&Fired>) -> Vec<String> {
        let values = |name: &str| Some((*treatment.get(name)?, control.get(name).copied()));
        let mut verdicts = BTreeMap::<String, bool>::new();
        for guardrail in self.plan.guardrails() {
            let Some(metric) = self.metrics.get(guardrail.metric()) else { continue };
            let name = metric.name_in_splits();
            let Some((treated, untreated)) = values(&name) else { continue };
            if let Some(is_past) = is_past(&metric, guardrail.limit(), treated, untreated) {
                *verdicts.entry(name.into_owned()).or_default() |= is_past;
            }
        }
        if let Some(Fired { metric, .. }) = fired {
            let metric = self.metrics.get(metric);
            let name = metric.as_ref().map_or(WENT_SILENT.into(), |metric| metric.name_in_splits());
            if let Some((treated, untreated)) = values(&name) {
                let is_far_worse = is_far_worse(metric.as_ref(), treated, untreated);
                verdicts.entry(name.into_owned()).or_insert(is_far_worse);
            }
        }
        verdicts.into_iter().filter_map(|(name, is_past)| is_past.then_some(name)).collect()
    }
}

/// `None` if the limit cannot be put to this row. A metric that is per unit is split per turn, so only a relative
/// limit can be put to its rows.
fn is_past(metric: &Metric, limit: Limit, treatment: f64, control: Option<f64>) -> Option<bool> {
    let harm = control.map(|control| metric.direction() * (treatment - control));
    match limit {
        Limit::RelativeMargin(share) => Some(harm? > share * control?.abs()),
        _ if metric.per == Per::Unit => None,
        Limit::Margin(margin) => Some(harm? > margin),
        Limit::Ceiling(ceiling) => Some(treatment > ceiling),
        _ => None,
    }
}

/// `metric` is absent for sessions that went silent.
fn is_far_worse(metric: Option<&Metric>, treatment: f64, control: Option<f64>) -> bool {
    match metric.filter(|metric| metric.scale != Scale::Share || metric.better == Better::Higher) {
        Some(metric) => is_past(metric, Limit::RelativeMargin(FAR_WORSE), treatment, control) == Some(true),
        None => treatment - control.unwrap_or(0.0) > FAR_WORSE,
    }
}

impl WorstSession {
    fn describe(&self, scale: Scale) -> HurtSession {
        HurtSession {
            session: self.session.clone(),
            value: self.value.map(|value| numbers::value(scale, value)),
            agent: self.agent.clone(),
            agent_id: self.agent_id.clone(),
            version: self.version.clone(),
            model: self.model.clone(),
        }
    }
}
