//! The `feedback` table.
//!
//! A value is stored under its session's ids alone, and each look joins it to that session's row. So it makes no
//! difference whether the value or the session's events arrive first, and a repeat only has to replace one row.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use jiff::Timestamp;
use sqlx::AssertSqlSafe;
use transom_events::{Arm, Metric, Scores};
use transom_flags::{Unit, same_key};

use super::packed::{Fields, pack};
use super::sessions::LABELS;
use super::{Labels, UNKNOWN, hour_of, keys};
use crate::rollout::{OpenedStage, StageId};
use crate::store::columns::milliseconds;
use crate::store::engine::sql::{self, Connection};
use crate::store::upsert::Upsert;
use crate::store::{Store, StoreError};

/// How long a value waits for its session to be heard of.
const WAIT: Duration = Duration::from_hours(7 * 24);
const ROWS_PER_TRANSACTION: u64 = 5_000;

static SAVE: LazyLock<Upsert> = LazyLock::new(|| {
    // A retry must not move a value to a stage that has opened since.
    let revision =
        "CASE WHEN feedback.value = excluded.value THEN feedback.revision ELSE excluded.revision END";
    let upsert = Upsert::new("feedback", &["hash", "metric", "id"]).initial(&["user_id"]);
    upsert.replacing(&["value", "hour", "kept_until"]).setting("revision", revision)
});

/// One value, for one session.
#[derive(Clone, Debug)]
pub(crate) struct Feedback {
    /// As events name the user.
    pub(crate) user: Arc<str>,
    /// Each way in which the session's row may name its user. A row of an attempt that release 0.1 began names none.
    pub(crate) known_as: Vec<Option<Arc<str>>>,
    pub(crate) session: Arc<str>,
    pub(crate) metric: Metric,
    pub(crate) id: String,
    pub(crate) value: f64,
    /// The newest stage that it can be about, if its sender knows.
    pub(crate) newest_stage: Option<StageId>,
}

impl Feedback {
    fn hashes(&self) -> impl Iterator<Item = i64> {
        self.known_as.iter().map(|user| keys::key(Arm::Treatment, None, user.as_deref(), Some(&self.session)))
    }
}

/// Values that were given for another range mean something else, so they have another key. This is a stored format.
fn metric_key(metric: &Metric) -> i64 {
    let [least, most] = metric.range.unwrap_or_default();
    keys::hash(&format!("{}\0{least}\0{most}", folded(&metric.name)))
}

/// The default id is the metric's name, which a file may come to spell differently.
fn id_key(Feedback { id, metric, .. }: &Feedback) -> i64 {
    if same_key(id, &metric.name) { keys::hash(&folded(id)) } else { keys::hash(id) }
}

fn folded(name: &str) -> String {
    name.to_ascii_lowercase().replace(['_', '-'], "")
}

/// Stores values, oldest first.
pub(in crate::store) async fn save(
    db: &mut Connection,
    values: &[Feedback],
    now: Timestamp,
) -> sqlx::Result<()> {
    if values.is_empty() {
        return Ok(());
    }
    // This also makes writers take turns, so that they cannot deadlock.
    sql::query("UPDATE feedback_version SET version = version + 1").execute(db).await?;
    let revision: i64 = sql::query_scalar("SELECT MAX(revision) FROM revisions").fetch_one(db).await?;
    let mut rows = BTreeMap::new();
    for each in values {
        rows.extend(each.hashes().map(|hash| ((hash, metric_key(&each.metric), id_key(each)), each)));
    }
    let rows = Vec::from_iter(rows);
    let saving = SAVE.run(db, &rows, |statement, ((hash, metric, id), each)| {
        let statement = statement.bind(*hash).bind(*metric).bind(*id).bind(&*each.user).bind(each.value);
        let statement = statement.bind(hour_of(now)).bind(now.as_millisecond() + milliseconds(WAIT));
        statement.bind(each.newest_stage.map_or(revision, |stage| stage.0))
    });
    saving.await.map(drop)
}

pub(in crate::store) async fn version(db: &mut Connection) -> sqlx::Result<i64> {
    sql::query_scalar("SELECT version FROM feedback_version").fetch_one(db).await
}

/// Returns how many values the user had given.
pub(in crate::store) async fn remove(db: &mut Connection, user: &str) -> sqlx::Result<u64> {
    sql::query("UPDATE feedback_version SET version = version + 1").execute(db).await?;
    Ok(sql::query("DELETE FROM feedback WHERE user_id = $1").bind(user).execute(db).await?.rows_affected())
}

/// What feedback has given one session, for one metric.
pub(in crate::store) struct Scored<'a> {
    /// The key of the row of its unit, which is the session or its user.
    pub(in crate::store) unit: i64,
    /// The key of its own row.
    pub(super) session: i64,
    pub(in crate::store) is_treated: bool,
    pub(in crate::store) agent: String,
    pub(in crate::store) labels: Option<Labels>,
    pub(in crate::store) metric: &'a Metric,
    pub(in crate::store) scores: Scores,
}

/// SQL for the number of rows that the session with this hash has, in either arm of the `stages` that it selects.
fn rows_of_session(hash: &str, stages: &str) -> String {
    format!(
        "(SELECT COUNT(*) FROM stages CROSS JOIN session_counters AS found
          WHERE {stages} AND found.stage_id = stages.id AND found.key IN ({hash}, {hash} + {}))",
        keys::first_of(Arm::Control)
    )
}

/// The feedback that counts in a stage. A value counts in the last stage of a rollout in which its session had an
/// arm by then, or else in the first one afterwards.
pub(in crate::store) async fn of_stage<'a>(
    db: &mut Connection,
    stage: &OpenedStage,
    metrics: &'a [Metric],
) -> sqlx::Result<Vec<Scored<'a>>> {
    let better_stages = "stages.rollout = (SELECT rollout FROM stages WHERE id = $1)
        AND (stages.id > $1 AND stages.id <= given.revision OR stages.id < $1 AND $1 > given.revision)";
    let hours = WAIT.as_secs() / 3_600;
    let sql = format!(
        "SELECT {}
         FROM (
             SELECT hash, metric, revision, MAX(hour) AS last_hour, COUNT(*) AS count, SUM(value) AS total
             FROM feedback
             WHERE hour + {hours} >= COALESCE((SELECT made_at / 3600000 FROM revisions WHERE revision = $1), 0)
             GROUP BY hash, metric, revision
         ) AS given
         CROSS JOIN (SELECT 0 AS first_key UNION ALL SELECT {}) AS arms
         CROSS JOIN session_counters
         WHERE stage_id = $1 AND key = given.hash + first_key AND COALESCE(hour, 0) <= last_hour + {hours} AND {} = 0",
        pack(&format!("key, COALESCE(user_id, ''), {LABELS}, COALESCE(agent, ''), metric, count, total")),
        keys::first_of(Arm::Control),
        rows_of_session("given.hash", better_stages),
    );
    let by_key = BTreeMap::from_iter(metrics.iter().map(|metric| (metric_key(metric), metric)));
    let mut scored = Vec::new();
    for line in sql::query_scalar::<String>(AssertSqlSafe(sql)).bind(stage.id.0).fetch_all(db).await? {
        let mut fields = Fields::of(&line);
        let (key, user, labels) = (fields.number()?, fields.text(), fields.labels());
        let agent = fields.text().unwrap_or(UNKNOWN).to_owned();
        let Some(metric) = by_key.get(&fields.number()?) else { continue };
        let scores = Scores { count: fields.number()?, total: fields.number()? };
        let unit =
            if stage.unit == Unit::User { keys::key(keys::arm_of(key), None, user, None) } else { key };
        scored.push(Scored {
            unit,
            session: key,
            is_treated: keys::is_treated(key),
            agent,
            labels,
            metric,
            scores,
        });
    }
    Ok(scored)
}

impl Store {
    /// Whether the session has had an arm in any stage whose rows are kept.
    pub(crate) async fn knows_session(&self, feedback: &Feedback) -> Result<bool, StoreError> {
        let (mut transaction, mut rows) = (self.engine.read().await?, 0);
        for hash in feedback.hashes() {
            let count =
                sql::query_scalar::<i64>(AssertSqlSafe(format!("SELECT {}", rows_of_session("$1", "TRUE"))));
            rows += count.bind(hash).fetch_one(&mut *transaction).await?;
        }
        Ok(rows > 0)
    }

    /// Deletes the values that have waited long enough, and whose sessions have no rows.
    pub(crate) async fn expire_feedback(&self, now: Timestamp) -> Result<(), StoreError> {
        let sql = format!(
            "UPDATE feedback SET kept_until = CASE WHEN {} > 0 THEN $2 ELSE -1 END
             WHERE (hash, metric, id) IN (
                 SELECT hash, metric, id FROM feedback WHERE kept_until >= 0 AND kept_until < $1
                 LIMIT {ROWS_PER_TRANSACTION} {})",
            rows_of_session("feedback.hash", "TRUE"),
            self.engine.skip_locked()
        );
        loop {
            let mut transaction = self.engine.write().await?;
            let judge = sql::query(AssertSqlSafe(sql.as_str())).bind(now.as_millisecond());
            let judged =
                judge.bind(now.as_millisecond() + milliseconds(WAIT)).execute(&mut *transaction).await?;
            sql::query("DELETE FROM feedback WHERE kept_until < 0").execute(&mut *transaction).await?;
            transaction.commit().await?;
            if judged.rows_affected() < ROWS_PER_TRANSACTION {
                return Ok(());
            }
        }
    }
}
