//! The metrics over a stage's units, each weighing no more than the cap.
//!
//! Each pass over an arm serves all metrics that need one: the first has no cap, and more follow only while a
//! unit is above one.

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
    let pass = |arm| Pass { stage, arm, metrics: metrics.iter().map(|&metric| (metric, None)).collect() };
    let (treated, in_treatment) = pass(Arm::Treatment).sum(db).await?;
    let (untreated, in_control) = pass(Arm::Control).sum(db).await?;

    let mut ratios = Vec::new();
    for (&metric, (treatment, control)) in metrics.iter().zip(in_treatment.into_iter().zip(in_control)) {
        let sides = [Side::new(Arm::Treatment, treatment), Side::new(Arm::Control, control)];
        ratios.push(Ratio { metric, cap: None, sides });
    }
    settle_caps(db, stage, &mut ratios).await?;

    let mut by_metric = BTreeMap::new();
    for ratio in &ratios {
        by_metric.insert(ratio.metric, ratio.evidence(db, stage).await?);
    }
    Ok((PerArm { treatment: treated, control: untreated }, by_metric))
}

/// Takes all metrics, in step, through the loop that [`Cap`] describes.
async fn settle_caps(db: &mut AnyConnection, stage: StageId, ratios: &mut [Ratio]) -> sqlx::Result<()> {
    loop {
        let mut lowered: Vec<_> = ratios.iter_mut().filter_map(Ratio::lower_cap).collect();
        if lowered.is_empty() {
            return Ok(());
        }
        for arm in [Arm::Treatment, Arm::Control] {
            let (metrics, sides): (Vec<_>, Vec<_>) =
                lowered.iter_mut().filter_map(|ratio| ratio.side_over_cap(arm)).unzip();
            if metrics.is_empty() {
                continue;
            }
            let (_, found) = Pass { stage, arm, metrics }.sum(db).await?;
            for (side, found) in sides.into_iter().zip(found) {
                side.capped = found;
            }
        }
    }
}

struct Ratio {
    metric: Metric,
    cap: Option<Cap>,
    /// Treatment, then control.
    sides: [Side; 2],
}

/// What is known of one arm.
struct Side {
    arm: Arm,
    raw: Found,
    capped: Found,
}

impl Side {
    fn new(arm: Arm, raw: Found) -> Self {
        Self { arm, raw, capped: raw }
    }

    fn is_over(&self, cap: Cap) -> bool {
        self.raw.largest_x > cap.weight()
    }
}

impl Ratio {
    /// `None` once its sums are final.
    fn lower_cap(&mut self) -> Option<&mut Self> {
        let lower = match self.cap {
            None => Cap::first(&self.sums()).filter(|&cap| self.sides.iter().any(|side| side.is_over(cap))),
            Some(cap) => cap.lowered(&self.sums()),
        };
        self.cap = Some(lower?);
        Some(self)
    }

    /// What to ask of a pass, and where its answer goes.
    fn side_over_cap(&mut self, arm: Arm) -> Option<((Metric, Option<f64>), &mut Side)> {
        let cap = self.cap?;
        let side = self.sides.iter_mut().find(|side| side.arm == arm && side.is_over(cap))?;
        Some(((self.metric, Some(cap.weight())), side))
    }

    fn sums(&self) -> PerArm<Sums> {
        let [treatment, control] = &self.sides;
        PerArm { treatment: treatment.capped.sums, control: control.capped.sums }
    }

    async fn evidence(&self, db: &mut AnyConnection, stage: StageId) -> sqlx::Result<MetricEvidence> {
        let [treatment, control] = &self.sides;
        let outliers = PerArm {
            treatment: self.outlier(db, stage, treatment).await?,
            control: self.outlier(db, stage, control).await?,
        };
        Ok(MetricEvidence { sums: self.sums(), broken: treatment.raw.broken, outliers })
    }

    async fn outlier(
        &self,
        db: &mut AnyConnection,
        stage: StageId,
        side: &Side,
    ) -> sqlx::Result<Option<Outlier>> {
        let Some(rate) = side.capped.sums.rate().filter(|&rate| may_be_dominated(&side.capped, rate)) else {
            return Ok(None);
        };
        let pass = Pass { stage, arm: side.arm, metrics: vec![(self.metric, self.cap.map(Cap::weight))] };
        pass.outlier(db, self.metric, rate).await.map(Some)
    }
}

/// No residual exceeds the larger of its two terms, which spares most arms a search for their outlier.
fn may_be_dominated(found: &Found, rate: f64) -> bool {
    let farthest = found.largest_y.max(rate * found.largest_x);
    found.sums.squared_residuals().is_some_and(|all| farthest.powi(2) > DOMINANT_SHARE * all)
}
