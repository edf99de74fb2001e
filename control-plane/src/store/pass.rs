//! One pass over the units of one arm, which sums any number of metrics.

use sqlx::any::AnyRow;
use sqlx::{AnyConnection, AssertSqlSafe, Row};
use transom_events::{Arm, CostWeights, Metric};

use super::columns::number;
use crate::judge::{BROKEN_FAILURES, BROKEN_SHARE, Sums};
use crate::rollout::{Outlier, StageId};

/// Keeps a subquery's expressions from being copied into each aggregate, which triples the time.
const EVALUATE_ONCE: &str = "LIMIT 9223372036854775807 OFFSET 0";

pub(super) struct Pass<'a> {
    pub(super) stage: StageId,
    pub(super) arm: Arm,
    pub(super) metrics: &'a [Metric],
    /// The most that a unit's denominator counts for.
    pub(super) cap: Option<f64>,
}

/// What a pass finds of one metric, among the units that have data for it.
#[derive(Clone, Copy, Default)]
pub(super) struct Found {
    pub(super) sums: Sums,
    pub(super) broken: u64,
    pub(super) largest_y: f64,
    pub(super) largest_x: f64,
}

/// A unit's numerator and denominator for one metric, in SQL: as reported, and under the cap.
struct Terms {
    raw_y: String,
    raw_x: String,
    y: String,
    x: String,
}

impl Pass<'_> {
    /// How many units the arm has, and what was found of each metric.
    pub(super) async fn sum(&self, db: &mut AnyConnection) -> sqlx::Result<(u64, Vec<Found>)> {
        let mut columns = vec!["COUNT(*) AS units".to_owned()];
        columns.extend(self.metrics.iter().map(|&metric| self.aggregates(metric)));
        let sql = format!("SELECT {} FROM ({}) AS units", columns.join(", "), self.units("stage_id"));
        let mut query = sqlx::query(AssertSqlSafe(sql)).bind(self.stage.0).bind(self.arm.as_str());
        if let Some(cap) = self.cap {
            query = query.bind(cap);
        }
        let row = query.fetch_one(db).await?;
        let found = self.metrics.iter().map(|&metric| Found::read(&row, metric));
        Ok((number(&row, "units")?, found.collect::<Result<_, _>>()?))
    }

    /// The unit that is farthest from `rate`.
    pub(super) async fn outlier(
        &self,
        db: &mut AnyConnection,
        metric: Metric,
        rate: f64,
    ) -> sqlx::Result<Outlier> {
        let Terms { raw_y, raw_x, y, x } = Terms::of(metric).capped();
        let clamped = |y| format!("CASE WHEN {raw_y} > 0 THEN {y} ELSE 0 END");
        let residual = format!("({} - $4 * {x})", clamped(&y));
        let sql = format!(
            "SELECT unit, {reported} / {raw_x} AS rate, {residual} * {residual} AS squared_residual
             FROM ({units}) AS units
             WHERE {raw_x} > 0
             ORDER BY squared_residual DESC, unit
             LIMIT 1",
            reported = clamped(&raw_y),
            units = self.units("unit"),
        );
        let query = sqlx::query(AssertSqlSafe(sql)).bind(self.stage.0).bind(self.arm.as_str());
        let row = query.bind(self.cap.unwrap_or(f64::MAX)).bind(rate).fetch_one(db).await?;
        Ok(Outlier {
            unit: row.try_get("unit")?,
            rate: row.try_get("rate")?,
            squared_residual: row.try_get("squared_residual")?,
        })
    }

    /// Each unit's `key` and raw terms, for the stage `$1` and the arm `$2`.
    fn units(&self, key: &str) -> String {
        let mut columns = vec![key.to_owned()];
        for &metric in self.metrics {
            let Terms { raw_y, raw_x, .. } = Terms::of(metric);
            let x = denominator(metric);
            columns.push(format!("CASE WHEN {x} > 0 THEN {} END AS {raw_y}", numerator(metric)));
            columns.push(format!("CAST({x} AS DOUBLE PRECISION) AS {raw_x}"));
        }
        // Metrics with one denominator share its column, and so the database shares its aggregates.
        columns.sort();
        columns.dedup();
        format!(
            "SELECT {}
             FROM unit_counters
             WHERE stage_id = $1 AND arm = $2
             {EVALUATE_ONCE}",
            columns.join(", ")
        )
    }

    /// A numerator below zero counts as zero. Most are zero, and the filter spares their aggregates.
    fn aggregates(&self, metric: Metric) -> String {
        let terms = Terms::of(metric);
        let Terms { raw_y, raw_x, y, x } = if self.cap.is_some() { terms.capped() } else { terms };
        let counted = format!("FILTER (WHERE {raw_y} > 0)");
        let is_broken = format!("{raw_y} >= {BROKEN_FAILURES} AND {raw_y} >= {raw_x} * {BROKEN_SHARE}");
        format!(
            "COUNT(*) FILTER (WHERE {raw_x} > 0) AS {metric}_n,
             SUM({x}) AS {metric}_x,
             SUM({x} * {x}) AS {metric}_xx,
             MAX({x}) AS {metric}_largest_x,
             SUM({y}) {counted} AS {metric}_y,
             SUM({y} * {y}) {counted} AS {metric}_yy,
             SUM({x} * {y}) {counted} AS {metric}_xy,
             MAX({y}) {counted} AS {metric}_largest_y,
             COUNT(*) FILTER (WHERE {is_broken}) AS {metric}_broken"
        )
    }
}

impl Terms {
    fn of(metric: Metric) -> Self {
        let (raw_y, raw_x) = (format!("y_{metric}"), format!("x_{}", denominator(metric)));
        Self { y: raw_y.clone(), x: raw_x.clone(), raw_y, raw_x }
    }

    /// Under the cap `$3`.
    fn capped(self) -> Self {
        let Self { raw_y, raw_x, .. } = self;
        let y = format!("CASE WHEN {raw_x} > $3 THEN {raw_y} / {raw_x} * $3 ELSE {raw_y} END");
        let x = format!("CASE WHEN {raw_x} > $3 THEN $3 ELSE {raw_x} END");
        Self { raw_y, raw_x, y, x }
    }
}

/// A row's numerator, which may be below zero. Each counter is cast first: a product of integers overflows.
pub(super) fn numerator(metric: Metric) -> String {
    let term = |(counter, weight)| format!("CAST({counter} AS DOUBLE PRECISION) * ({weight})");
    let terms: Vec<_> = metric.numerator(&CostWeights::default()).into_iter().map(term).collect();
    format!("({})", terms.join(" + "))
}

fn denominator(metric: Metric) -> &'static str {
    metric.denominator().map_or("1", |counter| counter.as_str())
}

impl Found {
    fn read(row: &AnyRow, metric: Metric) -> sqlx::Result<Self> {
        let count = |name| number(row, &format!("{metric}_{name}"));
        // An aggregate of no rows is null.
        let sum = |name| row.try_get(format!("{metric}_{name}").as_str()).map(Option::unwrap_or_default);
        let (yy, xy, xx) = (sum("yy")?, sum("xy")?, sum("xx")?);
        Ok(Self {
            sums: Sums { n: count("n")?, y: sum("y")?, x: sum("x")?, yy, xy, xx },
            broken: count("broken")?,
            largest_y: sum("largest_y")?,
            largest_x: sum("largest_x")?,
        })
    }
}
