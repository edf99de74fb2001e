//! The metrics over a stage's units, each weighing no more than the cap.
//!
//! One pass over each arm serves all metrics. Only a metric with a unit above the cap needs more.

use std::collections::BTreeMap;

use sqlx::AnyConnection;
use transom_events::{Arm, Metric};

use super::pass::{Found, Pass};
use crate::judge::{Cap, PerArm, Sums};
use crate::rollout::{DOMINANT_SHARE, MetricEvidence, Outlier, StageId};

/// How many units each arm has, and the evidence on each metric.
pub(super) async fn evidence(
    db: &mut AnyConnection,
    stage: StageId,
    metrics: &[Metric],
) -> sqlx::Result<(PerArm<u64>, BTreeMap<Metric, MetricEvidence>)> {
    let pass = |arm| Pass { stage, arm, metrics, cap: None };
    let (treated, in_treatment) = pass(Arm::Treatment).sum(db).await?;
    let (untreated, in_control) = pass(Arm::Control).sum(db).await?;

    let mut by_metric = BTreeMap::new();
    for (&metric, (treatment, control)) in metrics.iter().zip(in_treatment.into_iter().zip(in_control)) {
        let ratio = Ratio { stage, metric, cap: None };
        by_metric.insert(metric, ratio.settle(db, PerArm { treatment, control }).await?);
    }
    Ok((PerArm { treatment: treated, control: untreated }, by_metric))
}

struct Ratio {
    stage: StageId,
    metric: Metric,
    cap: Option<f64>,
}

impl Ratio {
    /// Goes on from the sums with no cap, as [`Cap`] describes.
    async fn settle(
        mut self,
        db: &mut AnyConnection,
        mut arms: PerArm<Found>,
    ) -> sqlx::Result<MetricEvidence> {
        let heaviest = PerArm { treatment: arms.treatment.largest_x, control: arms.control.largest_x };
        let mut next = Cap::first(&sums_of(&arms));
        next = next.filter(|cap| heaviest.treatment.max(heaviest.control) > cap.weight());
        while let Some(cap) = next {
            self.cap = Some(cap.weight());
            if heaviest.treatment > cap.weight() {
                arms.treatment = self.sum(db, Arm::Treatment).await?;
            }
            if heaviest.control > cap.weight() {
                arms.control = self.sum(db, Arm::Control).await?;
            }
            next = cap.lowered(&sums_of(&arms));
        }
        let outliers = PerArm {
            treatment: self.outlier(db, Arm::Treatment, &arms.treatment).await?,
            control: self.outlier(db, Arm::Control, &arms.control).await?,
        };
        Ok(MetricEvidence { sums: sums_of(&arms), broken: arms.treatment.broken, outliers })
    }

    fn pass(&self, arm: Arm) -> Pass<'_> {
        Pass { stage: self.stage, arm, metrics: std::slice::from_ref(&self.metric), cap: self.cap }
    }

    async fn sum(&self, db: &mut AnyConnection, arm: Arm) -> sqlx::Result<Found> {
        let (_, mut found) = self.pass(arm).sum(db).await?;
        Ok(found.pop().unwrap_or_default())
    }

    async fn outlier(
        &self,
        db: &mut AnyConnection,
        arm: Arm,
        found: &Found,
    ) -> sqlx::Result<Option<Outlier>> {
        match found.sums.rate().filter(|&rate| may_be_dominated(found, rate)) {
            Some(rate) => self.pass(arm).outlier(db, self.metric, rate).await.map(Some),
            None => Ok(None),
        }
    }
}

fn sums_of(arms: &PerArm<Found>) -> PerArm<Sums> {
    PerArm { treatment: arms.treatment.sums, control: arms.control.sums }
}

/// No residual exceeds the larger of its two terms, which spares most arms a search for their outlier.
fn may_be_dominated(found: &Found, rate: f64) -> bool {
    let farthest = found.largest_y.max(rate * found.largest_x);
    found.sums.squared_residuals().is_some_and(|all| farthest.powi(2) > DOMINANT_SHARE * all)
}
