//! Reads a stage's evidence, and has its units measured.

use std::collections::BTreeMap;

use transom_events::Metric;

use super::engine::sql::Connection;
use super::units::{self, Totals, UnitRows};
use super::{Store, StoreError, splits};
use crate::judge::tripwire;
use crate::judge::{Measured, PerArm};
use crate::otel::WorkSpan;
use crate::rollout::{ArmTotals, Evidence, MetricEvidence, OpenedStage, Outlier, SplitTotals, StageId};
use crate::wire::{ScaledDown, SessionsToRead, SplitBy};

impl Store {
    /// Reads a stage's evidence in one transaction, so that it is consistent.
    pub(crate) async fn evidence(
        &self,
        stage: &OpenedStage,
        metrics: &[Metric],
    ) -> Result<Evidence, StoreError> {
        let span = WorkSpan::sum_stage();
        let evidence = self.sum(stage, metrics.to_vec()).await;
        span.summed(evidence.as_ref().map(|Evidence { arms, .. }| arms.treatment.units + arms.control.units));
        evidence
    }

    /// Whether anything has been reported that `evidence` lacks.
    pub(crate) async fn has_news(&self, stage: StageId, evidence: &Evidence) -> Result<bool, StoreError> {
        Ok(splits::load(&mut *self.engine.read().await?, stage).await? != evidence.splits)
    }

    async fn sum(&self, stage: &OpenedStage, metrics: Vec<Metric>) -> Result<Evidence, StoreError> {
        let (mut evidence, read) = read(&mut *self.engine.read().await?, stage, &metrics).await?;
        let measuring = tokio::task::spawn_blocking(move || {
            let measured = Vec::from_iter(metrics.iter().map(|&metric| (metric, read.units.measure(metric))));
            (read, measured)
        });
        let (read, measured) = measuring.await.map_err(|_| sqlx::Error::WorkerCrashed)?;

        let mut transaction = self.engine.read().await?;
        for (metric, measured) in measured {
            evidence.metrics.insert(metric, name_units(&mut *transaction, &read, metric, measured).await?);
        }
        Ok(evidence)
    }
}

/// All of the evidence but its metrics, and the units that those come from.
async fn read(
    db: &mut Connection,
    stage: &OpenedStage,
    metrics: &[Metric],
) -> sqlx::Result<(Evidence, UnitRows)> {
    let totals = Totals::load(db, stage).await?;
    let splits = splits::load(db, stage.id).await?;
    let census = units::census(db, stage.id).await?;
    let read = units::read(db, stage, totals.units, metrics).await?;
    let evidence = Evidence {
        arms: arm_totals(totals.units, &splits),
        metrics: BTreeMap::new(),
        sessions: SessionsToRead {
            failed: units::worst_sessions(db, stage, totals.sessions, Metric::FailedTurns).await?,
            blind: units::worst_sessions(db, stage, totals.sessions, Metric::BlindWindows).await?,
            repeating: units::worst_sessions(db, stage, totals.sessions, Metric::RepeatedCalls).await?,
        },
        splits,
        excluded: totals.excluded,
        replayed: totals.replayed,
        opt_outs: units::opt_outs(db, stage.first_of_attempt).await?,
        unfinished: tripwire::unfinished(&census),
        suspect_slice: tripwire::suspect_slice(&census),
        sampled: Some(read.len()).filter(|&read| read < totals.units.total()),
    };
    Ok((evidence, read))
}

/// Every event counts for one model, so a few rows of the split add up to what all the units' rows would.
fn arm_totals(units: PerArm<u64>, splits: &SplitTotals) -> PerArm<ArmTotals> {
    let mut arms = units.map(|units| ArmTotals { units, ..ArmTotals::default() });
    for model in splits.get(&SplitBy::Model).into_iter().flat_map(BTreeMap::values) {
        arms.treatment.counters += &model.treatment;
        arms.control.counters += &model.control;
    }
    arms
}

async fn name_units(
    db: &mut Connection,
    read: &UnitRows,
    metric: Metric,
    Measured { sums, outliers, scaled_down }: Measured,
) -> sqlx::Result<MetricEvidence> {
    let mut evidence =
        MetricEvidence { sums: sums.weighted, adjusted: Some(sums.adjusted), ..MetricEvidence::default() };
    for (is_treated, outlier) in [(true, outliers.treatment), (false, outliers.control)] {
        let Some(outlier) = outlier else { continue };
        let name = read.name(db, outlier.unit).await?;
        *evidence.outliers.arm_mut(is_treated) = Some(Outlier {
            unit: name.session.or(name.user).unwrap_or_default(),
            rate: outlier.rate,
            squared_residual: outlier.squared_residual,
        });
    }
    for scaled in scaled_down {
        let name = read.name(db, scaled.unit).await?;
        let session = name.session.filter(|_| !scaled.is_whole_user || name.user.is_none());
        let metric = metric.to_string();
        evidence.scaled_down.push(ScaledDown { user: name.user, session, metric, weight: scaled.weight });
    }
    Ok(evidence)
}
