//! What a check has read of one stage.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use transom_events::{Counters, Exclusion, Metric, Scale, Scores};
use transom_flags::Metrics;

use super::WorstSession;
use crate::judge::tripwire::{Census, Hits, Sign, Slice, Trip};
use crate::judge::{Look, MetricSums, Models, OptOuts, PerArm, Sums};
use crate::wire::{ScaledDown, SessionsToRead, SplitBy};

const SESSIONS_TO_READ: usize = 3;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Evidence {
    pub(crate) arms: PerArm<ArmTotals>,
    pub(crate) metrics: BTreeMap<String, MetricEvidence>,
    pub(crate) sessions: SessionsToRead,
    /// By metric, the worst first. Absent from the checks of release 0.1.
    pub(crate) worst: BTreeMap<String, Vec<WorstSession>>,
    pub(crate) splits: SplitTotals,
    /// The compacted sessions and those of them that went silent, by model and by version.
    pub(crate) silent: BTreeMap<SplitBy, BTreeMap<String, PerArm<Hits>>>,
    /// By label and value, like `splits`.
    pub(crate) split_scores: BTreeMap<SplitBy, BTreeMap<String, PerArm<ScoresByMetric>>>,
    /// Tells whether any feedback has come since.
    pub(crate) feedback_version: i64,
    pub(crate) excluded: BTreeMap<Exclusion, u64>,
    /// As in a [`Look`].
    pub(crate) replayed: u64,
    pub(crate) opt_outs: OptOuts,
    pub(crate) unfinished: Option<Hits>,
    pub(crate) suspect_slice: Option<Trip>,
    /// How many units the metrics come from, if that is not all.
    pub(crate) sampled: Option<u64>,
}

/// Plain sums, with no cap.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct ArmTotals {
    pub(crate) units: u64,
    pub(crate) counters: Counters,
    #[serde(default)]
    pub(crate) scores: ScoresByMetric,
}

pub(crate) type ScoresByMetric = BTreeMap<String, Scores>;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct MetricEvidence {
    /// Weighted.
    pub(crate) sums: PerArm<Sums>,
    /// Absent from the checks of release 0.1, like `plain`.
    pub(crate) adjusted: Option<PerArm<Sums>>,
    pub(crate) plain: Option<PerArm<Sums>>,
    pub(crate) scaled_down: Vec<ScaledDown>,
    /// Absent where no unit is far enough out to dominate its arm.
    pub(crate) outliers: PerArm<Option<Outlier>>,
}

/// The unit that adds most to its arm's variance.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Outlier {
    pub(crate) unit: String,
    /// The metric for this unit alone.
    pub(crate) rate: f64,
    /// Its term in [`Sums::squared_residuals`].
    pub(crate) squared_residual: f64,
}

/// The ids of a unit, as its agent sent them.
#[derive(Debug, Default)]
pub(crate) struct UnitName {
    pub(crate) user: Option<String>,
    pub(crate) session: Option<String>,
}

/// By label and value.
pub(crate) type SplitTotals = BTreeMap<SplitBy, BTreeMap<String, PerArm<Counters>>>;

impl Evidence {
    /// Every event counts for one model, so a few rows of the split add up to what all the units' rows would.
    pub(crate) fn of_totals(units: PerArm<u64>, splits: SplitTotals) -> Self {
        let mut evidence = Self { splits, ..Self::default() };
        let PerArm { treatment, control } = evidence.models().totals();
        let arm = |units, counters| ArmTotals { units, counters, scores: ScoresByMetric::new() };
        evidence.arms =
            PerArm { treatment: arm(units.treatment, treatment), control: arm(units.control, control) };
        evidence
    }

    /// Adds one session's feedback. `labels` are its model, its version and its kind of agent.
    pub(crate) fn add_scores(
        &mut self,
        is_treated: bool,
        labels: Option<[&str; 3]>,
        metric: &str,
        scores: Scores,
    ) {
        *self.arms.arm_mut(is_treated).scores.entry(metric.to_owned()).or_default() += scores;
        for (label, value) in SplitBy::ALL.into_iter().zip(labels.into_iter().flatten()) {
            let arms = self.split_scores.entry(label).or_default().entry(value.to_owned()).or_default();
            *arms.arm_mut(is_treated).entry(metric.to_owned()).or_default() += scores;
        }
    }

    pub(crate) fn add_silent(&mut self, census: &Census) {
        for (slice, counts) in census.slices() {
            let (label, value) = match slice {
                Slice::Model(model) => (SplitBy::Model, model),
                Slice::Version(version) => (SplitBy::Version, version),
                _ => continue,
            };
            self.silent.entry(label).or_default().insert(value.clone(), counts.map(|arm| arm[Sign::Silent]));
        }
    }

    /// Keeps a metric's worst sessions, which come the worst first.
    pub(crate) fn add_worst(&mut self, metric: &str, worst: Vec<WorstSession>) {
        let SessionsToRead { failed, blind, repeating } = &mut self.sessions;
        let lists = [
            (Metric::FAILED_TURNS, failed),
            (Metric::BLIND_WINDOWS, blind),
            (Metric::REPEATED_CALLS, repeating),
        ];
        if let Some((_, ids)) = lists.into_iter().find(|(listed, _)| listed.name == metric) {
            *ids = worst.iter().take(SESSIONS_TO_READ).map(|worst| worst.session.clone()).collect();
        }
        self.worst.insert(metric.to_owned(), worst);
    }

    pub(crate) fn models(&self) -> Models {
        Models(self.splits.get(&SplitBy::Model).cloned().unwrap_or_default())
    }

    pub(crate) fn look(&self, metrics: &Metrics, stage: u32, age: Duration) -> Look {
        let sums = |seen: &MetricEvidence| MetricSums {
            plain: seen.plain.unwrap_or(seen.sums),
            weighted: seen.sums,
            adjusted: seen.adjusted.unwrap_or(seen.sums),
        };
        Look {
            stage,
            age,
            units: PerArm { treatment: self.arms.treatment.units, control: self.arms.control.units },
            sums: self.metrics.iter().map(|(metric, seen)| (metric.clone(), sums(seen))).collect(),
            metrics: metrics.clone(),
            models: self.models(),
            unfinished: self.unfinished,
            suspect_slice: self.suspect_slice.clone(),
            opt_outs: self.opt_outs,
            replayed: self.replayed,
            ..Look::default()
        }
    }
}

/// Each metric that has data, with nothing weighed. With no `units`, what is per unit is left out.
pub(crate) fn plain_metrics(
    metrics: &Metrics,
    counters: &Counters,
    scores: &ScoresByMetric,
    units: u64,
) -> BTreeMap<String, f64> {
    let value = |metric: Metric| {
        let value = metric.value(counters, scores.get(&*metric.name).copied().unwrap_or_default(), units)?;
        (metric.scale != Scale::Dollars || counters.is_priced()).then(|| (metric.name.into_owned(), value))
    };
    metrics.all().filter_map(value).collect()
}
