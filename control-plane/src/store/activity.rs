//! The `activity` table.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use jiff::Timestamp;
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, Row};
use transom_events::Counter;

use super::columns::variant;
use super::engine::sql::{self, Connection};
use super::splits::{MAX_VALUES, OTHER};
use super::upsert::{Upsert, amount, bind_counters};
use super::{Store, StoreError};
use crate::activity::{ActivitySums, Group, RESOLUTIONS, SIZES, Stepped, Steps};
use crate::wire::SplitBy;

static ADD: LazyLock<Upsert> = LazyLock::new(|| {
    let key = ["starts_at", "resolution", "strategy", "model", "version", "agent"];
    Upsert::new("activity", &key).adding_counters().adding(&SIZES)
});

/// The models, versions and kinds of agent that this server has given their own rows in this hour. The list restarts each
/// hour, so that new versions can replace old ones.
#[derive(Default)]
pub(super) struct ListedLabels {
    hour: i64,
    models: HashSet<String>,
    versions: HashSet<String>,
    agents: HashSet<String>,
}

fn admit<'a>(admitted: &mut HashSet<String>, value: &'a str) -> &'a str {
    if admitted.len() < MAX_VALUES && !admitted.contains(value) {
        admitted.insert(value.to_owned());
    }
    if admitted.contains(value) { value } else { OTHER }
}

pub(super) async fn add(
    db: &mut Connection,
    admitted: &mut ListedLabels,
    groups: &BTreeMap<Group, ActivitySums>,
    now: Timestamp,
) -> sqlx::Result<()> {
    let hour = now.as_second() / 3_600;
    if admitted.hour != hour {
        *admitted = ListedLabels { hour, ..ListedLabels::default() };
    }
    let mut rows = BTreeMap::<_, ActivitySums>::new();
    for (group, sums) in groups {
        let model = admit(&mut admitted.models, &group.model);
        let version = admit(&mut admitted.versions, &group.version);
        let agent = admit(&mut admitted.agents, &group.agent);
        for resolution in &RESOLUTIONS {
            let keys = [resolution.name, group.strategy.as_str(), model, version, agent];
            *rows.entry((resolution.bucket(now), keys)).or_default() += sums;
        }
    }
    let rows = Vec::from_iter(rows);
    let adding = ADD.run(db, &rows, |statement, ((bucket, labels), sums)| {
        let statement =
            labels.iter().fold(statement.bind(*bucket), |statement, &label| statement.bind(label));
        let statement = bind_counters(statement, &sums.counters);
        sums.sizes.iter().fold(statement, |statement, &size| statement.bind(amount(size)))
    });
    adding.await.map(drop)
}

impl Store {
    /// The sums of one model, version and kind of agent, or of all; and each of those that the span has.
    pub(crate) async fn activity(
        &self,
        steps: &Steps,
        only: [Option<&str>; 3],
    ) -> Result<(Stepped, [Vec<String>; 3]), StoreError> {
        let columns = Counter::ALL.iter().map(|counter| counter.as_str()).chain(SIZES);
        let totals = columns.map(|column| format!("SUM(CAST({column} AS DOUBLE PRECISION)) AS {column}"));
        let sql = format!(
            "SELECT strategy, (starts_at - $2) / $3 AS step, {}
             FROM activity
             WHERE resolution = $1 AND starts_at >= $2
               AND ($4 IS NULL OR model = $4) AND ($5 IS NULL OR version = $5) AND ($6 IS NULL OR agent = $6)
             GROUP BY 1, 2",
            Vec::from_iter(totals).join(", ")
        );
        // PostgreSQL refuses a NUL in text. No name holds that or any other control character.
        let [model, version, agent] = only.map(|name| name.map(|name| name.replace('\0', "\u{1}")));
        let query = sql::query(AssertSqlSafe(sql)).bind(steps.resolution.name).bind(steps.first_ms);
        let query = query.bind(steps.step_ms).bind(model).bind(version).bind(agent);

        let mut transaction = self.engine.read().await?;
        let db = &mut *transaction;
        let mut stepped = Stepped::new();
        for row in &query.fetch_all(&mut *db).await? {
            stepped.entry(variant(row, "strategy")?).or_default().insert(row.try_get("step")?, sums(row)?);
        }
        let mut listed = <[Vec<String>; 3]>::default();
        for (listed, by) in listed.iter_mut().zip(SplitBy::ALL) {
            *listed = values(db, steps, by.as_str()).await?;
        }
        Ok((stepped, listed))
    }
}

fn sums(row: &AnyRow) -> sqlx::Result<ActivitySums> {
    let total = |column| row.try_get::<f64, _>(column).map(|total| total as u64);
    let mut sums = ActivitySums::default();
    for &counter in Counter::ALL {
        sums.counters[counter] = total(counter.as_str())?;
    }
    for (size, column) in sums.sizes.iter_mut().zip(SIZES) {
        *size = total(column)?;
    }
    Ok(sums)
}

/// The busiest first.
async fn values(db: &mut Connection, steps: &Steps, column: &str) -> sqlx::Result<Vec<String>> {
    let sql = format!(
        "SELECT {column}
         FROM activity
         WHERE resolution = $1 AND starts_at >= $2
         GROUP BY {column}
         ORDER BY SUM(CAST(turns AS DOUBLE PRECISION)) DESC, {column}"
    );
    let query = sql::query_scalar(AssertSqlSafe(sql)).bind(steps.resolution.name).bind(steps.first_ms);
    query.fetch_all(db).await
}
