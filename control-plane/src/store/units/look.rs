//! Reads a stage's units for a look, many to a query.

use std::ops::Range;

use foldhash::HashMap;
use sqlx::{AssertSqlSafe, Row};
use transom_events::{Arm, Metric};
use transom_flags::Unit;

use super::feedback::Scored;
use super::keys;
use super::packed::{Fields, pack};
use crate::judge::{PerArm, Units};
use crate::rollout::{OpenedStage, UnitName};
use crate::store::engine::sql::{self, Connection};

/// Past this many units, a look reads a sample of half as many in each arm, so that it always ends.
const MOST_UNITS: u64 = 2_000_000;
const UNITS_PER_QUERY: u64 = 125_000;

/// The units of a look, and the key of each one's row.
pub(in crate::store) struct UnitRows {
    pub(in crate::store) units: Units,
    stage: OpenedStage,
    keys: Vec<i64>,
}

/// `totals` says how many units each arm has.
pub(in crate::store) async fn read(
    db: &mut Connection,
    stage: &OpenedStage,
    totals: PerArm<u64>,
    metrics: &[Metric],
) -> sqlx::Result<UnitRows> {
    let wanted = wanted(totals);
    let units = Units::for_metrics(metrics, wanted.total() as usize);
    let counters: String = units.counters().iter().map(|counter| format!(", {counter}")).collect();
    let sql = format!(
        "SELECT string_agg({}, '\n') FROM {} WHERE stage_id = $1 AND key >= $2 AND key < $3",
        pack(&format!("key, COALESCE(user_id, ''), COALESCE(hour, -1){counters}")),
        table(stage)
    );
    let mut read = UnitRows { units, stage: *stage, keys: Vec::new() };
    let arms = [
        (Arm::Treatment, totals.treatment, wanted.treatment),
        (Arm::Control, totals.control, wanted.control),
    ];
    for (arm, total, wanted) in arms {
        let sample = keys::sample(arm, total, wanted);
        for Range { start, end } in keys::parts(&sample, wanted.div_ceil(UNITS_PER_QUERY)) {
            let query = sql::query_scalar(AssertSqlSafe(sql.as_str())).bind(stage.id.0).bind(start).bind(end);
            let lines: Option<String> = query.fetch_one(&mut *db).await?;
            lines.unwrap_or_default().lines().try_for_each(|line| read.push(line))?;
        }
    }
    Ok(read)
}

pub(super) fn wanted(totals: PerArm<u64>) -> PerArm<u64> {
    if totals.total() <= MOST_UNITS { totals } else { totals.map(|units| units.min(MOST_UNITS / 2)) }
}

fn table(stage: &OpenedStage) -> &'static str {
    if stage.unit == Unit::Session { "session_counters" } else { "user_counters" }
}

impl UnitRows {
    fn push(&mut self, line: &str) -> sqlx::Result<()> {
        let mut fields = Fields::of(line);
        let key = fields.number()?;
        let (user, hour) = (fields.user(key), fields.number().ok());
        let mut read = Ok(());
        self.units.push(keys::is_treated(key), user, hour, |_| {
            fields.number().unwrap_or_else(|error| {
                read = Err(error);
                0
            })
        });
        self.keys.push(key);
        read
    }

    /// Gives each unit that was read its feedback.
    pub(in crate::store) fn add_scores(&mut self, scored: &[Scored<'_>]) {
        if scored.is_empty() {
            return;
        }
        let positions = HashMap::<i64, u32>::from_iter(self.keys.iter().copied().zip(0..));
        for Scored { unit, metric, scores, .. } in scored {
            if let Some(&position) = positions.get(unit) {
                self.units.add_scores(position, &metric.name, *scores);
            }
        }
    }

    /// How many units were read.
    pub(in crate::store) fn len(&self) -> u64 {
        self.keys.len() as u64
    }

    /// The ids of the unit at this position.
    pub(in crate::store) async fn name(&self, db: &mut Connection, unit: u32) -> sqlx::Result<UnitName> {
        let session = if self.stage.unit == Unit::Session { "session_id" } else { "CAST(NULL AS TEXT)" };
        let sql = format!(
            "SELECT user_id, {session} AS session_id FROM {} WHERE stage_id = $1 AND key = $2",
            table(&self.stage)
        );
        let query = sql::query(AssertSqlSafe(sql)).bind(self.stage.id.0);
        let Some(row) = query.bind(self.keys.get(unit as usize).copied()).fetch_optional(db).await? else {
            return Ok(UnitName::default());
        };
        Ok(UnitName { user: row.try_get("user_id")?, session: row.try_get("session_id")? })
    }
}
