//! Reads a stage's evidence, and has its units measured.

use transom_events::Metric;
use transom_flags::Metrics;

use super::engine::sql::Connection;
use super::units::feedback::{self, Scored};
use super::units::{self, Totals, UnitRows, Worst};
use super::{Store, StoreError, splits};
use crate::judge::Measured;
use crate::judge::tripwire::{self, Sign, WENT_SILENT};
use crate::otel::WorkSpan;
use crate::rollout::{Evidence, MetricEvidence, OpenedStage, Outlier, StageId};
use crate::wire::ScaledDown;

impl Store {
    /// Reads a stage's evidence in one transaction, so that it is consistent. Of all the `defined` metrics, only
    /// the `measured` ones get the sums that an interval needs, and only the `named` ones their worst sessions.
    pub(crate) async fn evidence(
        &self,
        stage: &OpenedStage,
        defined: &Metrics,
        measured: &[Metric],
        named: &[Metric],
    ) -> Result<Evidence, StoreError> {
        let span = WorkSpan::sum_stage();
        let evidence = self.sum(stage, defined, measured.to_vec(), named).await;
        span.summed(evidence.as_ref().map(|Evidence { arms, .. }| arms.treatment.units + arms.control.units));
        evidence
    }

    /// A stage's evidence as far as its running totals give it, which is quick and outlasts its units' rows.
    pub(crate) async fn totals(&self, stage: &OpenedStage) -> Result<Evidence, StoreError> {
        let mut transaction = self.engine.read().await?;
        let totals = Totals::load(&mut *transaction, stage).await?;
        Ok(Evidence::of_totals(totals.units, splits::load(&mut *transaction, stage.id).await?))
    }

    /// Whether anything has been reported that `evidence` lacks. Any feedback at all may be for this stage.
    pub(crate) async fn has_news(
        &self,
        stage: StageId,
        evidence: &Evidence,
        minds_feedback: bool,
    ) -> Result<bool, StoreError> {
        let mut transaction = self.engine.read().await?;
        let has_feedback =
            minds_feedback && feedback::version(&mut *transaction).await? != evidence.feedback_version;
        Ok(has_feedback || splits::load(&mut *transaction, stage).await? != evidence.splits)
    }

    async fn sum(
        &self,
        stage: &OpenedStage,
        defined: &Metrics,
        metrics: Vec<Metric>,
        named: &[Metric],
    ) -> Result<Evidence, StoreError> {
        let (mut evidence, read) =
            read(&mut *self.engine.read().await?, stage, defined, &metrics, named).await?;
        let measuring = tokio::task::spawn_blocking(move || {
            let measure = |metric: &Metric| (metric.name.to_string(), read.units.measure(metric));
            let measured = Vec::from_iter(metrics.iter().map(measure));
            (read, measured)
        });
        let (read, measured) = measuring.await.map_err(|_| sqlx::Error::WorkerCrashed)?;

        let mut transaction = self.engine.read().await?;
        for (metric, measured) in measured {
            let named = name_units(&mut *transaction, &read, &metric, measured).await?;
            evidence.metrics.insert(metric, named);
        }
        Ok(evidence)
    }
}

/// All of the evidence but its metrics, and the units that those come from.
async fn read(
    db: &mut Connection,
    stage: &OpenedStage,
    defined: &Metrics,
    metrics: &[Metric],
    named: &[Metric],
) -> sqlx::Result<(Evidence, UnitRows)> {
    let totals = Totals::load(db, stage).await?;
    let splits = splits::load(db, stage.id).await?;
    let census = units::census(db, stage.id).await?;
    let taking_feedback = Vec::from_iter(defined.all().filter(|metric| metric.range.is_some()));
    let scored = feedback::of_stage(db, stage, &taking_feedback).await?;
    let mut read = units::read(db, stage, totals.units, metrics).await?;
    read.add_scores(&scored);
    let mut evidence = Evidence {
        excluded: totals.excluded,
        replayed: totals.replayed,
        opt_outs: units::opt_outs(db, stage.first_of_attempt).await?,
        unfinished: tripwire::unfinished(&census),
        suspect_slice: tripwire::suspect_slice(&census),
        sampled: Some(read.len()).filter(|&read| read < totals.units.total()),
        feedback_version: feedback::version(db).await?,
        ..Evidence::of_totals(totals.units, splits)
    };
    for Scored { is_treated, labels, agent, metric, scores, .. } in &scored {
        let labels = labels.as_ref().map(|labels| [&*labels.model, &*labels.version, agent]);
        evidence.add_scores(*is_treated, labels, &metric.name, *scores);
    }
    evidence.add_silent(&census);

    let worst = Worst::among(stage.id, totals.sessions);
    for metric in named {
        if let Some(ordinary) = evidence.ordinary(metric, totals.sessions) {
            evidence.add_worst(&metric.name, worst.by(db, metric, ordinary, &scored).await?);
        }
    }
    if !named.is_empty() && census.all().treatment[Sign::Silent].hit > 0 {
        evidence.add_worst(WENT_SILENT, worst.silent(db).await?);
    }
    Ok((evidence, read))
}

async fn name_units(
    db: &mut Connection,
    read: &UnitRows,
    metric: &str,
    Measured { sums, outliers, scaled_down }: Measured,
) -> sqlx::Result<MetricEvidence> {
    let mut evidence = MetricEvidence {
        sums: sums.weighted,
        adjusted: Some(sums.adjusted),
        plain: Some(sums.plain),
        ..MetricEvidence::default()
    };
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
        let metric = metric.to_owned();
        evidence.scaled_down.push(ScaledDown { user: name.user, session, metric, weight: scaled.weight });
    }
    Ok(evidence)
}
