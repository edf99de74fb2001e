//! The `recent_sessions` table, a short log of who reported last. An index by time would say the same, and
//! would cost a further page written for each batch.

use std::collections::{BTreeMap, HashSet};

use sqlx::Row;
use transom_events::Arm;

use super::{Addition, RowId, keys};
use crate::judge::PerArm;
use crate::judge::tripwire::{NEWEST_SESSIONS, Tries};
use crate::rollout::StageId;
use crate::store::engine::sql::{self, Connection};

const ROWS_PER_READ: i64 = 200;
/// The search gives up after this many keys, as it must in a stage that treats almost nobody.
const MOST_KEYS_READ: usize = 200_000;
/// More control sessions than this are sampled.
const MOST_IN_CONTROL: usize = 1_000;

pub(super) async fn note(db: &mut Connection, sessions: &BTreeMap<RowId, Addition>) -> sqlx::Result<()> {
    let mut heard = Vec::from_iter(sessions.iter().filter(|(_, Addition { report, .. })| {
        report.arm != Arm::Excluded && report.progress.tries != Tries::default()
    }));
    heard.sort_by_key(|((stage, _), addition)| (*stage, addition.last));
    for of_one_stage in heard.chunk_by(|(one, _), (other, _)| one.0 == other.0) {
        let keys = Vec::from_iter(of_one_stage.iter().map(|((_, key), _)| key.to_string()));
        let ((stage, _), _) = of_one_stage[0];
        let insert = sql::query("INSERT INTO recent_sessions (stage_id, keys) VALUES ($1, $2)");
        insert.bind(stage.0).bind(keys.join(" ")).execute(&mut *db).await?;
    }
    Ok(())
}

/// The keys of the sessions in a [`Newest`](crate::judge::tripwire::Newest).
pub(super) struct NewestKeys {
    pub(super) keys: PerArm<Vec<i64>>,
    pub(super) last_control: Vec<i64>,
    /// Present if the log has rows below this one, which no later search will need.
    pub(super) needless_below: Option<i64>,
}

impl NewestKeys {
    pub(super) async fn find(
        db: &mut Connection,
        stage: StageId,
        with_last_control: bool,
    ) -> sqlx::Result<Self> {
        let control_wanted = if with_last_control { NEWEST_SESSIONS } else { 0 };
        let mut search = Search { control_wanted, ..Search::default() };
        let (mut oldest_read, mut needless_below) = (i64::MAX, None);
        while needless_below.is_none() {
            let query = sql::query(
                "SELECT id, keys FROM recent_sessions WHERE stage_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3",
            );
            let rows = query.bind(stage.0).bind(oldest_read).bind(ROWS_PER_READ).fetch_all(&mut *db).await?;
            if rows.is_empty() {
                break;
            }
            for row in &rows {
                if search.is_over() {
                    needless_below = Some(oldest_read);
                    break;
                }
                search.read(&row.try_get::<String, _>("keys")?);
                oldest_read = row.try_get("id")?;
            }
        }
        let mut keys = search.found.map(Vec::from_iter);
        keys.control.sort_unstable();
        keys.control.truncate(MOST_IN_CONTROL);
        Ok(Self { keys, last_control: Vec::from_iter(search.last_control), needless_below })
    }
}

#[derive(Default)]
struct Search {
    found: PerArm<HashSet<i64>>,
    last_control: HashSet<i64>,
    control_wanted: usize,
    keys_read: usize,
}

impl Search {
    fn is_over(&self) -> bool {
        (self.has_treated() && self.has_control()) || self.keys_read >= MOST_KEYS_READ
    }

    fn has_treated(&self) -> bool {
        self.found.treatment.len() >= NEWEST_SESSIONS
    }

    fn has_control(&self) -> bool {
        self.last_control.len() >= self.control_wanted
    }

    fn read(&mut self, row: &str) {
        for key in row.rsplit(' ').filter_map(|key| key.parse().ok()) {
            if self.is_over() {
                return;
            }
            let is_treated = keys::is_treated(key);
            if !self.has_treated() {
                self.found.arm_mut(is_treated).insert(key);
            }
            if !is_treated && !self.has_control() {
                self.last_control.insert(key);
            }
            self.keys_read += 1;
        }
    }
}

pub(super) async fn trim(db: &mut Connection, stage: StageId, below: i64) -> sqlx::Result<()> {
    let delete = sql::query("DELETE FROM recent_sessions WHERE stage_id = $1 AND id < $2");
    delete.bind(stage.0).bind(below).execute(db).await.map(drop)
}

/// Takes sessions out of the log, so that others fill their places among the newest.
pub(super) async fn remove(db: &mut Connection, stage: StageId, keys: &[i64]) -> sqlx::Result<()> {
    if keys.is_empty() {
        return Ok(());
    }
    let unwanted: HashSet<String> = keys.iter().map(i64::to_string).collect();
    let log = sql::query("SELECT id, keys FROM recent_sessions WHERE stage_id = $1 ORDER BY id");
    for row in &log.bind(stage.0).fetch_all(db).await? {
        let (id, listed): (i64, &str) = (row.try_get("id")?, row.try_get("keys")?);
        let left = Vec::from_iter(listed.split(' ').filter(|key| !unwanted.contains(*key))).join(" ");
        if left.is_empty() {
            sql::query("DELETE FROM recent_sessions WHERE id = $1").bind(id).execute(db).await?;
        } else if left != listed {
            let update = sql::query("UPDATE recent_sessions SET keys = $1 WHERE id = $2");
            update.bind(left).bind(id).execute(db).await?;
        }
    }
    Ok(())
}
