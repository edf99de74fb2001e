//! Finds the treated sessions that did worst by a metric.

use std::collections::BTreeMap;
use std::ops::Range;

use sqlx::{AssertSqlSafe, Row};
use transom_events::{Arm, Metric, Per, Scores};

use super::feedback::Scored;
use super::{keys, look};
use crate::judge::PerArm;
use crate::rollout::{StageId, WorstSession};
use crate::store::engine::sql::{self, Connection};

/// How many sessions are named for each metric.
const NAMED: usize = 5;

/// The treated sessions of a stage, or in a very large one those that a look reads.
pub(in crate::store) struct Worst {
    stage: StageId,
    keys: Range<i64>,
}

struct Ranked {
    key: i64,
    /// How much worse its total is than an ordinary session's of its length.
    excess: f64,
    value: Option<f64>,
}

impl Worst {
    pub(in crate::store) fn among(stage: StageId, sessions: PerArm<u64>) -> Self {
        Self {
            stage,
            keys: keys::sample(Arm::Treatment, sessions.treatment, look::wanted(sessions).treatment),
        }
    }

    /// Those that are furthest on the wrong side of `ordinary`, so that a session is not named for its length alone.
    pub(in crate::store) async fn by(
        &self,
        db: &mut Connection,
        metric: &Metric,
        ordinary: f64,
        scored: &[Scored<'_>],
    ) -> sqlx::Result<Vec<WorstSession>> {
        let mut ranked = by_feedback(metric, ordinary, scored);
        if !metric.numerator.is_empty() {
            ranked.extend(self.by_counters(db, metric, ordinary).await?);
        }
        ranked.retain(|session| session.excess > 0.0);
        ranked.sort_by(|one, other| other.excess.total_cmp(&one.excess));
        ranked.truncate(NAMED);
        self.name(db, ranked).await
    }

    /// Those that compacted, and were never heard from again.
    pub(in crate::store) async fn silent(&self, db: &mut Connection) -> sqlx::Result<Vec<WorstSession>> {
        let query = sql::query_scalar(
            "SELECT key FROM session_counters
             WHERE stage_id = $1 AND key >= $2 AND key < $3 AND since_compaction = 'silent'
             ORDER BY key
             LIMIT $4",
        );
        let query = query.bind(self.stage.0).bind(self.keys.start).bind(self.keys.end).bind(NAMED as i64);
        let keys = query.fetch_all(db).await?;
        self.name(db, keys.into_iter().map(|key| Ranked { key, excess: 0.0, value: None }).collect()).await
    }

    async fn by_counters(
        &self,
        db: &mut Connection,
        metric: &Metric,
        ordinary: f64,
    ) -> sqlx::Result<Vec<Ranked>> {
        let term = |(counter, weight): &(_, f64)| format!("CAST({counter} AS DOUBLE PRECISION) * ({weight})");
        let total = Vec::from_iter(metric.numerator.iter().map(term)).join(" + ");
        let count = match metric.per {
            Per::Each(counter) => format!("CAST({counter} AS DOUBLE PRECISION)"),
            Per::Unit | Per::Value => "CAST(1 AS DOUBLE PRECISION)".to_owned(),
        };
        let excess = format!("$4 * ({total} - $5 * {count})");
        let sql = format!(
            "SELECT key, {excess} AS excess, ({total}) / NULLIF({count}, 0) AS value
             FROM session_counters
             WHERE stage_id = $1 AND key >= $2 AND key < $3 AND {excess} > 0
             ORDER BY excess DESC, session_id
             LIMIT {NAMED}"
        );
        let query =
            sql::query(AssertSqlSafe(sql)).bind(self.stage.0).bind(self.keys.start).bind(self.keys.end);
        let mut ranked = Vec::new();
        for row in &query.bind(metric.direction()).bind(ordinary).fetch_all(db).await? {
            ranked.push(Ranked {
                key: row.try_get("key")?,
                excess: row.try_get("excess")?,
                value: row.try_get("value")?,
            });
        }
        Ok(ranked)
    }

    async fn name(&self, db: &mut Connection, ranked: Vec<Ranked>) -> sqlx::Result<Vec<WorstSession>> {
        let mut named = Vec::<WorstSession>::new();
        for Ranked { key, value, .. } in ranked {
            let query = sql::query(
                "SELECT session_id, user_id, agent, agent_id, version, model
                 FROM session_counters
                 WHERE stage_id = $1 AND key = $2",
            );
            let row = query.bind(self.stage.0).bind(key).fetch_one(db).await?;
            let (session, user) = (row.try_get("session_id")?, row.try_get("user_id")?);
            if named.iter().all(|other| (&other.session, &other.user) != (&session, &user)) {
                named.push(WorstSession {
                    session,
                    user,
                    value,
                    agent: row.try_get("agent")?,
                    agent_id: row.try_get("agent_id")?,
                    version: row.try_get("version")?,
                    model: row.try_get("model")?,
                });
            }
        }
        Ok(named)
    }
}

fn by_feedback(metric: &Metric, ordinary: f64, scored: &[Scored<'_>]) -> Vec<Ranked> {
    let mut sessions = BTreeMap::<i64, Scores>::new();
    for scored in scored.iter().filter(|scored| scored.is_treated && scored.metric.name == metric.name) {
        *sessions.entry(scored.session).or_default() += scored.scores;
    }
    let rank = |(key, Scores { count, total })| Ranked {
        key,
        excess: metric.direction() * (total - ordinary * count as f64),
        value: Some(total / count as f64),
    };
    sessions.into_iter().map(rank).collect()
}
