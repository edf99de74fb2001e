//! Takes one user's rows away, which undoes what [`add`](super::add) did for them.

use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, Row};
use transom_events::{Arm, Counter, Counters, Exclusion};

use super::census::CensusChanges;
use super::packed::{Fields, TRIES, pack};
use super::sessions::{LABELS, progress};
use super::{RowId, SessionProgress, SessionReport, UNKNOWN, keys, opt_outs, recent, totals};
use crate::judge::tripwire::Tries;
use crate::rollout::{OpenedStage, StageId, Stages};
use crate::store::columns::number;
use crate::store::engine::in_statements;
use crate::store::engine::sql::{self, Connection};
use crate::wire::Removed;

/// Where a user's rows were when they were looked for, in the order of their keys.
pub(crate) struct UserRows {
    pub(in crate::store) user: String,
    sessions: Vec<RowId>,
    own: Vec<RowId>,
}

impl UserRows {
    pub(in crate::store) async fn find(db: &mut Connection, user: &str) -> sqlx::Result<Self> {
        let sessions = find(db, "session_counters", user).await?;
        let own = find(db, "user_counters", user).await?;
        Ok(Self { user: user.to_owned(), sessions, own })
    }
}

async fn find(db: &mut Connection, table: &str, user: &str) -> sqlx::Result<Vec<RowId>> {
    let sql = format!("SELECT stage_id, key FROM {table} WHERE user_id = $1");
    let mut ids = Vec::new();
    for row in &sql::query(AssertSqlSafe(sql)).bind(user).fetch_all(db).await? {
        ids.push((StageId(row.try_get("stage_id")?), row.try_get("key")?));
    }
    ids.sort_unstable();
    Ok(ids)
}

#[derive(Default)]
pub(in crate::store) struct Taken {
    pub(in crate::store) removed: Removed,
    /// What the rows had added up, with each count in one report only.
    pub(in crate::store) reports: Vec<SessionReport>,
}

pub(in crate::store) async fn remove(
    db: &mut Connection,
    rows: &UserRows,
    stages: &Stages,
) -> sqlx::Result<Taken> {
    let (mut taken, mut census) = (Taken::default(), CensusChanges::default());
    let session_columns = format!("*, {} AS progress", pack(&format!("{LABELS}, {TRIES}")));
    for stage in stages.all() {
        let (session_keys, own_keys) = (keys_in(stage, &rows.sessions), keys_in(stage, &rows.own));
        let (mut sessions, mut own, mut released) = (Vec::new(), Vec::new(), Vec::new());
        for row in &delete(db, "session_counters", stage, &session_keys, &session_columns).await? {
            let mut report = report(stage, row, row.try_get("session_id")?)?;
            report.progress = progress(&mut Fields::of(row.try_get("progress")?))?;
            uncount(&mut census, row, &report)?;
            sessions.push(report);
        }
        for row in &delete(db, "user_counters", stage, &own_keys, "*").await? {
            let report = report(stage, row, None)?;
            if row.try_get::<Option<i64>, _>("hour")?.is_none() {
                let part = released_part(&report, &sessions);
                uncount(&mut census, row, &part)?;
                released.push(part);
            }
            own.push(report);
        }
        totals::subtract(db, &sessions, &own).await?;
        recent::remove(db, stage.id, &session_keys).await?;

        taken.removed.session_rows += sessions.len() as u64;
        taken.removed.user_rows += own.len() as u64;
        taken.reports.extend(sessions.into_iter().chain(released));
    }
    census.save(db).await?;
    taken.removed.attempt_rows = opt_outs::remove(db, &rows.user).await?;
    Ok(taken)
}

fn keys_in(stage: &OpenedStage, rows: &[RowId]) -> Vec<i64> {
    rows.iter().filter(|(id, _)| *id == stage.id).map(|(_, key)| *key).collect()
}

async fn delete(
    db: &mut Connection,
    table: &str,
    stage: &OpenedStage,
    keys: &[i64],
    returning: &str,
) -> sqlx::Result<Vec<AnyRow>> {
    let mut rows = Vec::new();
    for keys in in_statements(keys) {
        let parameters = Vec::from_iter((0..keys.len()).map(|index| format!("${}", index + 2))).join(", ");
        let sql = format!(
            "DELETE FROM {table} WHERE stage_id = $1 AND key IN ({parameters}) RETURNING {returning}"
        );
        let query = sql::query(AssertSqlSafe(sql)).bind(stage.id.0);
        rows.extend(keys.iter().fold(query, |query, &key| query.bind(key)).fetch_all(db).await?);
    }
    Ok(rows)
}

/// One report that would have made this row, but for its progress.
fn report(stage: &OpenedStage, row: &AnyRow, session: Option<&str>) -> sqlx::Result<SessionReport> {
    let key = row.try_get("key")?;
    let mut report = SessionReport {
        stage: *stage,
        arm: keys::arm_of(key),
        reason: None,
        user: row.try_get::<Option<&str>, _>("user_id")?.map(Into::into),
        session: session.map(Into::into),
        agent: row.try_get::<Option<&str>, _>("agent").ok().flatten().unwrap_or(UNKNOWN).into(),
        agent_id: None,
        counters: Counters::default(),
        progress: SessionProgress::default(),
        is_replayed: false,
    };
    for &counter in Counter::ALL {
        report.counters[counter] = number(row, counter.as_str())?;
    }
    if report.arm == Arm::Excluded {
        // The reason is stored only within the key's hash.
        let makes_the_key = |reason: &Exclusion| {
            let guess = SessionReport { reason: Some(*reason), ..report.clone() };
            Some(key) == if session.is_some() { guess.session_key() } else { guess.user_key() }
        };
        report.reason = Exclusion::ALL.iter().copied().find(makes_the_key);
    }
    Ok(report)
}

/// What release 0.1 had stored in a user's row, which no session's row holds.
fn released_part(own: &SessionReport, sessions: &[SessionReport]) -> SessionReport {
    let mut part = own.clone();
    for session in sessions.iter().filter(|session| session.arm == own.arm) {
        for &counter in Counter::ALL {
            part.counters[counter] = part.counters[counter].saturating_sub(session.counters[counter]);
        }
    }
    part.progress.tries = Tries::counted_in(&part.counters);
    part
}

fn uncount(census: &mut CensusChanges, row: &AnyRow, report: &SessionReport) -> sqlx::Result<()> {
    if report.arm != Arm::Excluded {
        census.note((report.stage.id, row.try_get("key")?), &report.progress, &SessionProgress::default());
    }
    Ok(())
}
