//! Reads a stage's units for a look. They come packed into text, a line each, which is several times
//! quicker than a row each.

use std::ops::Range;

use sqlx::{AnyConnection, AssertSqlSafe, Row};
use transom_events::{Arm, CostWeights, Metric};
use transom_flags::Unit;

use super::keys;
use crate::judge::{PerArm, Units};
use crate::rollout::{OpenedStage, UnitName};

/// Past this many units, a look reads a sample of half as many in each arm, so that it always ends.
const MOST_UNITS: u64 = 2_000_000;
const UNITS_PER_QUERY: u64 = 125_000;
/// Of each kind.
const SESSIONS_TO_READ: i64 = 3;

/// The units of a look, and the key of each one's row.
pub(in crate::store) struct Read {
    pub(in crate::store) units: Units,
    stage: OpenedStage,
    keys: Vec<i64>,
}

/// `totals` says how many units each arm has.
pub(in crate::store) async fn read(
    db: &mut AnyConnection,
    stage: &OpenedStage,
    totals: PerArm<u64>,
    metrics: &[Metric],
) -> sqlx::Result<Read> {
    let wanted = wanted(totals);
    let units = Units::for_metrics(metrics, wanted.total() as usize);
    let counters: String = units.counters().iter().map(|counter| format!(", {counter}")).collect();
    // No id holds a tab or a line break. A null would be skipped, and so shift the fields after it.
    let sql = format!(
        "SELECT string_agg(concat_ws('\t', key, COALESCE(hour, -1), COALESCE(user_id, ''){counters}), '\n')
         FROM {}
         WHERE stage_id = $1 AND key >= $2 AND key < $3",
        table(stage)
    );
    let mut read = Read { units, stage: *stage, keys: Vec::new() };
    let arms = [
        (Arm::Treatment, totals.treatment, wanted.treatment),
        (Arm::Control, totals.control, wanted.control),
    ];
    for (arm, total, wanted) in arms {
        let sample = keys::sample(arm, total, wanted);
        for Range { start, end } in keys::parts(&sample, wanted.div_ceil(UNITS_PER_QUERY)) {
            let query =
                sqlx::query_scalar(AssertSqlSafe(sql.as_str())).bind(stage.id.0).bind(start).bind(end);
            let lines: Option<String> = query.fetch_one(&mut *db).await?;
            lines.unwrap_or_default().lines().try_for_each(|line| read.push(line))?;
        }
    }
    Ok(read)
}

fn wanted(totals: PerArm<u64>) -> PerArm<u64> {
    if totals.total() <= MOST_UNITS { totals } else { totals.map(|units| units.min(MOST_UNITS / 2)) }
}

fn table(stage: &OpenedStage) -> &'static str {
    if stage.unit == Unit::Session { "sessions" } else { "users" }
}

impl Read {
    fn push(&mut self, line: &str) -> sqlx::Result<()> {
        let damaged = || sqlx::Error::Decode("a unit's row is damaged".into());
        let mut fields = line.split('\t');
        let key: i64 = fields.next().and_then(|key| key.parse().ok()).ok_or_else(damaged)?;
        let hour = fields.next().and_then(|hour| hour.parse().ok());
        // A row without a user is a user of its own.
        let user = fields.next().filter(|user| !user.is_empty()).map_or(key, keys::hash).cast_unsigned();
        let mut is_whole = true;
        self.units.push(keys::is_treated(key), user, hour, |_| {
            let value = fields.next().and_then(|value| value.parse().ok());
            is_whole &= value.is_some();
            value.unwrap_or_default()
        });
        self.keys.push(key);
        if is_whole { Ok(()) } else { Err(damaged()) }
    }

    /// How many units were read.
    pub(in crate::store) fn len(&self) -> u64 {
        self.keys.len() as u64
    }

    /// The ids of the unit at this position.
    pub(in crate::store) async fn name(&self, db: &mut AnyConnection, unit: u32) -> sqlx::Result<UnitName> {
        let session = if self.stage.unit == Unit::Session { "session_id" } else { "CAST(NULL AS TEXT)" };
        let sql = format!(
            "SELECT user_id, {session} AS session_id FROM {} WHERE stage_id = $1 AND key = $2",
            table(&self.stage)
        );
        let query = sqlx::query(AssertSqlSafe(sql)).bind(self.stage.id.0);
        let Some(row) = query.bind(self.keys.get(unit as usize).copied()).fetch_optional(db).await? else {
            return Ok(UnitName::default());
        };
        Ok(UnitName { user: row.try_get("user_id")?, session: row.try_get("session_id")? })
    }
}

/// The treated sessions with the most of what the metric counts. `totals` says how many each arm has.
pub(in crate::store) async fn worst_sessions(
    db: &mut AnyConnection,
    stage: &OpenedStage,
    totals: PerArm<u64>,
    metric: Metric,
) -> sqlx::Result<Vec<String>> {
    let term = |(counter, weight)| format!("{counter} * ({weight})");
    let count = Vec::from_iter(metric.numerator(&CostWeights::default()).into_iter().map(term)).join(" + ");
    let sql = format!(
        "SELECT session_id
         FROM sessions
         WHERE stage_id = $1 AND key >= $2 AND key < $3 AND {count} > 0
         ORDER BY {count} DESC, session_id
         LIMIT $4"
    );
    let keys = keys::sample(Arm::Treatment, totals.treatment, wanted(totals).treatment);
    let query = sqlx::query_scalar(AssertSqlSafe(sql)).bind(stage.id.0).bind(keys.start).bind(keys.end);
    let mut sessions: Vec<String> = query.bind(SESSIONS_TO_READ).fetch_all(db).await?;
    sessions.dedup();
    Ok(sessions)
}
