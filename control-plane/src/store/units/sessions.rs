//! The `session_counters` table.
//!
//! The database adds a report's counts, which locks the row, and returns the row. What depends on the order
//! of events is then worked out here, and written back only if it has changed.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use sqlx::{AssertSqlSafe, Row};
use transom_events::Arm;

use super::census::CensusChanges;
use super::packed::{Fields, TRIES, pack};
use super::{Addition, Arrived, RowId, SessionProgress};
use crate::rollout::{MonitoredTime, StageId};
use crate::store::columns::milliseconds;
use crate::store::engine::sql::{self, Connection};
use crate::store::upsert::{Statement, Upsert, amount, bind_counters};
use crate::store::{Store, StoreError};

/// Giving up the write lock after this many rows keeps a kill from waiting.
const ROWS_PER_TRANSACTION: usize = 2_000;
/// What [`bind_order`] binds.
const ORDER: [&str; 5] = ["turns_before", "failed_before", "since_compaction", "model", "version"];
/// With [`TRIES`] after it, what [`progress`] reads.
pub(super) const LABELS: &str = "COALESCE(model, ''), COALESCE(version, '')";

static ADD: LazyLock<Upsert> = LazyLock::new(|| {
    Upsert::new("session_counters", &["stage_id", "key"])
        .initial(&["hour", "user_id", "session_id", "agent", "agent_id"])
        .initial(&ORDER)
        .replacing(&["heard_at"])
        .adding(&["reports"])
        .adding_counters()
        .ending(&format!("RETURNING {}", pack(&format!("stage_id, key, reports, {LABELS}, {TRIES}"))))
});
static REORDER: LazyLock<Upsert> =
    LazyLock::new(|| Upsert::new("session_counters", &["stage_id", "key"]).replacing(&ORDER));

pub(super) struct Stored<'a> {
    /// The additions that made a new row.
    pub(super) new: Vec<&'a Addition>,
    pub(super) census: CensusChanges,
}

pub(super) async fn add<'a>(
    db: &mut Connection,
    sessions: &'a BTreeMap<RowId, Addition>,
    arrived: Option<Arrived>,
) -> sqlx::Result<Stored<'a>> {
    let rows = Vec::from_iter(sessions);
    let adding = ADD.run(db, &rows, |statement, ((stage, key), Addition { report, .. })| {
        let statement = statement.bind(stage.0).bind(*key).bind(arrived.map(|arrived| arrived.hour));
        let statement = statement.bind(report.user.as_deref()).bind(report.session.as_deref());
        let statement = statement.bind(&*report.agent).bind(report.agent_id.as_deref());
        let heard_at = arrived.map_or(0, |arrived| milliseconds(arrived.watched.0));
        bind_counters(bind_order(statement, &report.progress).bind(heard_at).bind(1_i64), &report.counters)
    });

    let mut stored = Stored { new: Vec::new(), census: CensusChanges::default() };
    let mut reordered = Vec::new();
    for row in &adding.await? {
        let mut fields = Fields::of(row.try_get(0)?);
        let id = (StageId(fields.number()?), fields.number()?);
        let Some(addition @ Addition { report, .. }) = sessions.get(&id) else { continue };
        let mut before = SessionProgress::default();
        let is_new = fields.number::<u64>()? == 1;
        if is_new {
            stored.new.push(addition);
        } else {
            before = progress(&mut fields)?;
            before.tries = before.tries.before(report.progress.tries);
        }
        if report.arm == Arm::Excluded {
            continue;
        }
        let after = before.then(&report.progress);
        stored.census.note(id, &before, &after);
        if !is_new && (before.tries.compacted, &before.labels) != (after.tries.compacted, &after.labels) {
            reordered.push((id, after));
        }
    }
    reorder(db, &reordered).await?;
    Ok(stored)
}

impl Store {
    /// Marks as silent the sessions that have compacted, ended no turn since, and reported nothing since
    /// `cutoff`.
    pub(crate) async fn note_silence(&self, stage: StageId, cutoff: MonitoredTime) -> Result<(), StoreError> {
        let find = |locking: &str| {
            let sql = format!(
                "SELECT {}
                 FROM session_counters {}
                 WHERE stage_id = $1 AND since_compaction = 'waiting' AND heard_at < $2
                 LIMIT {ROWS_PER_TRANSACTION} {locking}",
                pack(&format!("key, {LABELS}, {TRIES}")),
                self.engine.using_index("sessions_waiting"),
            );
            sql::query(AssertSqlSafe(sql)).bind(stage.0).bind(milliseconds(cutoff.0))
        };
        // There are usually no such sessions, so look with a read before taking the write lock.
        let mut has_more = find("").fetch_optional(&mut *self.engine.read().await?).await?.is_some();
        while has_more {
            let mut transaction = self.engine.write().await?;
            let (mut census, mut silent) = (CensusChanges::default(), Vec::new());
            for row in &find(self.engine.skip_locked()).fetch_all(&mut *transaction).await? {
                let mut fields = Fields::of(row.try_get(0)?);
                let (id, before) = ((stage, fields.number()?), progress(&mut fields)?);
                let after = SessionProgress { tries: before.tries.fallen_silent(), ..before.clone() };
                census.note(id, &before, &after);
                silent.push((id, after));
            }
            reorder(&mut *transaction, &silent).await?;
            census.save(&mut *transaction).await?;
            transaction.commit().await?;
            has_more = silent.len() == ROWS_PER_TRANSACTION;
        }
        Ok(())
    }
}

/// Writes back the columns that depend on the order of events. The caller has locked these rows.
async fn reorder(db: &mut Connection, rows: &[(RowId, SessionProgress)]) -> sqlx::Result<()> {
    let bind = |statement: Statement, ((stage, key), progress): &(RowId, SessionProgress)| {
        bind_order(statement.bind(stage.0).bind(*key), progress)
    };
    REORDER.run(db, rows, bind).await.map(drop)
}

fn bind_order(statement: Statement, SessionProgress { tries, labels }: &SessionProgress) -> Statement {
    statement
        .bind(tries.compacted.map(|compacted| amount(compacted.turns_before)))
        .bind(tries.compacted.map(|compacted| amount(compacted.failed_before)))
        .bind(tries.compacted.map(|compacted| compacted.since_last.as_str()))
        .bind(labels.as_ref().map(|labels| &*labels.model))
        .bind(labels.as_ref().map(|labels| &*labels.version))
}

pub(super) fn progress(fields: &mut Fields<'_>) -> sqlx::Result<SessionProgress> {
    let labels = fields.labels();
    Ok(SessionProgress { labels, tries: fields.tries()? })
}
