//! Each stage's totals by model and by agent version.

use std::collections::{BTreeMap, HashMap, HashSet};

use sqlx::{AnyConnection, AssertSqlSafe, Row};
use transom_events::{Arm, Counter, Counters};

use super::columns::{arm_of, number, variant};
use super::counters::{NO_MORE, SPLITS};
use crate::rollout::{SplitTotals, StageId};
use crate::wire::SplitBy;

pub(super) const MAX_VALUES: usize = 50;
pub(super) const OTHER: &str = "other";

/// One row of `split_counters`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SplitKey {
    pub(crate) stage: StageId,
    pub(crate) label: SplitBy,
    pub(crate) value: String,
    pub(crate) arm: Arm,
}

/// The values that have rows of their own, remembered so that a group of batches need not read them.
#[derive(Default)]
pub(super) struct KnownValues(HashMap<(StageId, SplitBy), HashSet<String>>);

impl KnownValues {
    /// The key's value if it is among the first 50 of its stage and label, or else `other`.
    async fn admit<'a>(&mut self, db: &mut AnyConnection, key: &'a SplitKey) -> sqlx::Result<&'a str> {
        let known = self.0.entry((key.stage, key.label)).or_default();
        if !known.contains(&key.value) && known.len() < MAX_VALUES {
            // Another replica may have used up the room.
            known.extend(stored_values(db, key).await?);
        }
        if !known.contains(&key.value) {
            if known.len() >= MAX_VALUES {
                return Ok(OTHER);
            }
            known.insert(key.value.clone());
        }
        Ok(&key.value)
    }
}

async fn stored_values(db: &mut AnyConnection, key: &SplitKey) -> sqlx::Result<HashSet<String>> {
    let query = sqlx::query_scalar("SELECT value FROM split_counters WHERE stage_id = $1 AND label = $2");
    let values: Vec<String> = query.bind(key.stage.0).bind(key.label.as_str()).fetch_all(db).await?;
    Ok(values.into_iter().collect())
}

pub(super) async fn add(
    db: &mut AnyConnection,
    known: &mut KnownValues,
    sums: BTreeMap<&SplitKey, Counters>,
) -> sqlx::Result<()> {
    let mut admitted = BTreeMap::<_, Counters>::new();
    for (key, counters) in sums {
        let value = known.admit(db, key).await?;
        *admitted.entry((key.stage, [key.label.as_str(), value, key.arm.as_str()])).or_default() += &counters;
    }
    let rows = admitted.iter().map(|(&(stage, keys), counters)| (stage.0, keys, counters, NO_MORE)).collect();
    SPLITS.add(db, rows).await
}

pub(super) async fn load(db: &mut AnyConnection, stage: StageId) -> sqlx::Result<SplitTotals> {
    let columns: Vec<_> = Counter::ALL.iter().map(|counter| counter.as_str()).collect();
    let sql = format!(
        "SELECT label, value, arm, {}
         FROM split_counters
         WHERE stage_id = $1",
        columns.join(", ")
    );
    let mut totals = SplitTotals::new();
    for row in &sqlx::query(AssertSqlSafe(sql)).bind(stage.0).fetch_all(db).await? {
        let arms =
            totals.entry(variant(row, "label")?).or_default().entry(row.try_get("value")?).or_default();
        let Some(counters) = arm_of(row, arms)? else {
            continue;
        };
        for &counter in Counter::ALL {
            counters[counter] = number(row, counter.as_str())?;
        }
    }
    Ok(totals)
}
