//! One pass over the units of one arm, which sums any number of metrics.

use std::collections::HashSet;

use sqlx::any::{AnyArguments, AnyRow};
use sqlx::query::Query;
use sqlx::{Any, AnyConnection, AssertSqlSafe, Row};
use transom_events::{Arm, CostWeights, Metric};

use super::columns::number;
use crate::judge::{BROKEN_FAILURES, BROKEN_SHARE, Sums};
use crate::rollout::{Outlier, StageId};

/// Keeps a subquery's expressions from being copied into each aggregate, which triples the time.
const EVALUATE_ONCE: &str = "LIMIT 9223372036854775807 OFFSET 0";

pub(super) struct Pass {
    pub(super) stage: StageId,
    pub(super) arm: Arm,
    /// Each with the most that a unit's denominator counts for. Those with one denominator have one cap.
    pub(super) metrics: Vec<(Metric, Option<f64>)>,
}

/// What a pass finds of one metric, among the units that have data for it.
#[derive(Clone, Copy, Default)]
pub(super) struct Found {
    pub(super) sums: Sums,
    /// True only of a pass with no cap.
    pub(super) broken: u64,
    pub(super) largest_y: f64,
    pub(super) largest_x: f64,
}

impl Pass {
    /// How many units the arm has, and what was found of each metric.
    pub(super) async fn sum(&self, db: &mut AnyConnection) -> sqlx::Result<(u64, Vec<Found>)> {
        let mut columns = vec!["COUNT(*) AS units".to_owned()];
        columns.extend(self.metrics.iter().map(|&(metric, _)| aggregates(metric)));
        let sql = format!("SELECT {} FROM ({}) AS units", columns.join(", "), self.units("stage_id"));
        let row = self.query(sql).fetch_one(db).await?;
        let found = self.metrics.iter().map(|&(metric, _)| Found::read(&row, metric));
        Ok((number(&row, "units")?, found.collect::<Result<_, _>>()?))
    }

    /// The unit that is farthest from `rate`.
    pub(super) async fn outlier(
        &self,
        db: &mut AnyConnection,
        metric: Metric,
        rate: f64,
    ) -> sqlx::Result<Outlier> {
        let (y, x) = columns_of(metric);
        let y = format!("CASE WHEN {y} > 0 THEN {y} ELSE 0 END");
        let residual = format!("({y} - {} * {x})", parameter(self.metrics.len()));
        let sql = format!(
            "SELECT unit, {y} / {x} AS rate, {residual} * {residual} AS squared_residual
             FROM ({}) AS units
             WHERE {x} > 0
             ORDER BY squared_residual DESC, unit
             LIMIT 1",
            self.units("unit"),
        );
        let row = self.query(sql).bind(rate).fetch_one(db).await?;
        Ok(Outlier {
            unit: row.try_get("unit")?,
            rate: row.try_get("rate")?,
            squared_residual: row.try_get("squared_residual")?,
        })
    }

    /// Binds the stage, the arm, and then each metric's cap.
    fn query(&self, sql: String) -> Query<'_, Any, AnyArguments> {
        let query = sqlx::query(AssertSqlSafe(sql)).bind(self.stage.0).bind(self.arm.as_str());
        self.metrics.iter().fold(query, |query, (_, cap)| query.bind(cap.unwrap_or(f64::MAX)))
    }

    /// Each unit's `key`, and its two numbers for each metric.
    fn units(&self, key: &str) -> String {
        let mut columns = vec![key.to_owned()];
        // Metrics with one denominator share its column, and so the database shares its aggregates.
        let mut denominators = HashSet::new();
        for (index, &(metric, cap)) in self.metrics.iter().enumerate() {
            let (y, x) = terms(metric, cap.map(|_| parameter(index)));
            let (y_column, x_column) = columns_of(metric);
            columns.push(format!("{y} AS {y_column}"));
            if denominators.insert(denominator(metric)) {
                columns.push(format!("{x} AS {x_column}"));
            }
        }
        format!(
            "SELECT {}
             FROM unit_counters
             WHERE stage_id = $1 AND arm = $2
             {EVALUATE_ONCE}",
            columns.join(", ")
        )
    }
}

/// Those after the stage and the arm, from 0.
fn parameter(index: usize) -> String {
    format!("${}", index + 3)
}

/// A unit's numerator and denominator, scaled down if the denominator is over the cap.
fn terms(metric: Metric, cap: Option<String>) -> (String, String) {
    let (y, count) = (numerator(metric), denominator(metric));
    let x = format!("CAST({count} AS DOUBLE PRECISION)");
    match cap {
        None => (format!("CASE WHEN {count} > 0 THEN {y} END"), x),
        Some(cap) => (
            format!("CASE WHEN {count} > {cap} THEN {y} / {x} * {cap} WHEN {count} > 0 THEN {y} END"),
            format!("CASE WHEN {count} > {cap} THEN {cap} ELSE {x} END"),
        ),
    }
}

fn columns_of(metric: Metric) -> (String, String) {
    (format!("y_{metric}"), format!("x_{}", denominator(metric)))
}

/// A numerator below zero counts as zero. Most are zero, and the filter spares their aggregates.
fn aggregates(metric: Metric) -> String {
    let (y, x) = columns_of(metric);
    let counted = format!("FILTER (WHERE {y} > 0)");
    let is_broken = format!("{y} >= {BROKEN_FAILURES} AND {y} >= {x} * {BROKEN_SHARE}");
    format!(
        "COUNT(*) FILTER (WHERE {x} > 0) AS {metric}_n,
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
