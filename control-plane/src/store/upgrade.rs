//! Finishes migration 2. Release 0.1 kept units under their ids, and their keys are now hashes, which SQL
//! cannot compute. So their rows are added again here, as reports with no user, hour or model.

use std::sync::Arc;

use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, Row};
use transom_events::{Arm, Counter, Counters, Exclusion};
use transom_flags::Unit;

use super::columns::number;
use super::engine::sql::{self, Connection};
use super::rollouts;
use super::units::{self, SessionProgress, SessionReport, UNKNOWN};
use crate::judge::tripwire::Tries;
use crate::rollout::OpenedStage;

/// The table whose presence says that the move is still to be made.
pub(super) const RELEASED_UNITS: &str = "unit_counters";
const ROWS_PER_READ: i64 = 5_000;

/// Moves release 0.1's rows into the new tables, within the caller's transaction.
pub(super) async fn move_released_units(db: &mut Connection) -> sqlx::Result<()> {
    for stage in rollouts::load_stages(db).await?.all() {
        for arm in [Arm::Treatment, Arm::Control, Arm::Excluded] {
            let rows = format!("SELECT * FROM unit_counters WHERE arm = '{arm}' AND");
            move_rows(db, stage, &rows, "unit", |id, row| report(stage, arm, stage.unit, id, row)).await?;
        }
        // By session, these repeat what the units' own rows hold.
        if stage.unit == Unit::User {
            let report = |id, row: &AnyRow| report(stage, Arm::Treatment, Unit::Session, id, row);
            move_rows(db, stage, "SELECT * FROM session_signs WHERE", "session", report).await?;
        }
    }
    sql::run_script(db, "DROP TABLE unit_counters; DROP TABLE session_signs").await
}

async fn move_rows(
    db: &mut Connection,
    stage: &OpenedStage,
    select: &str,
    id_column: &str,
    report: impl Fn(Arc<str>, &AnyRow) -> sqlx::Result<SessionReport>,
) -> sqlx::Result<()> {
    let sql = format!("{select} stage_id = $1 AND {id_column} > $2 ORDER BY {id_column} LIMIT $3");
    let mut last_id = String::new();
    loop {
        let query = sql::query(AssertSqlSafe(sql.as_str())).bind(stage.id.0).bind(&last_id);
        let mut reports = Vec::new();
        for row in &query.bind(ROWS_PER_READ).fetch_all(&mut *db).await? {
            last_id = row.try_get(id_column)?;
            reports.push(report(last_id.as_str().into(), row)?);
        }
        if reports.is_empty() {
            return Ok(());
        }
        units::add(db, &reports, None).await?;
    }
}

/// `id` is that of a user or a session, as `kind` says.
fn report(
    stage: &OpenedStage,
    arm: Arm,
    kind: Unit,
    id: Arc<str>,
    row: &AnyRow,
) -> sqlx::Result<SessionReport> {
    let mut counters = Counters::default();
    for &counter in Counter::ALL.iter().filter(|counter| row.try_column(counter.as_str()).is_ok()) {
        counters[counter] = number(row, counter.as_str())?;
    }
    counters[Counter::UnpricedTurns] = counters[Counter::Turns];
    let (user, session) = if kind == Unit::User { (Some(id), None) } else { (None, Some(id)) };
    Ok(SessionReport {
        stage: *stage,
        arm,
        reason: (arm == Arm::Excluded).then_some(Exclusion::Other),
        user,
        session,
        agent: UNKNOWN.into(),
        agent_id: None,
        progress: SessionProgress { tries: Tries::counted_in(&counters), labels: None },
        counters,
        is_replayed: false,
    })
}
