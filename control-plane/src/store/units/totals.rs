//! The `unit_totals` table: how many sessions and users a stage has, without counting their rows.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use transom_events::{Arm, Exclusion};
use transom_flags::Unit;

use super::{Addition, SessionReport};
use crate::judge::PerArm;
use crate::rollout::{OpenedStage, StageId};
use crate::store::columns::{number, variant};
use crate::store::engine::sql::{self, Connection};
use crate::store::upsert::Upsert;

static ADD: LazyLock<Upsert> = LazyLock::new(|| {
    Upsert::new("unit_totals", &["stage_id", "arm", "reason"]).adding(&["sessions", "users", "replayed"])
});

#[derive(Default)]
pub(in crate::store) struct Totals {
    pub(in crate::store) sessions: PerArm<u64>,
    /// Sessions or users, as the stage's unit says.
    pub(in crate::store) units: PerArm<u64>,
    pub(in crate::store) excluded: BTreeMap<Exclusion, u64>,
    /// Sessions, in either arm.
    pub(in crate::store) replayed: u64,
}

impl Totals {
    pub(in crate::store) async fn load(db: &mut Connection, stage: &OpenedStage) -> sqlx::Result<Self> {
        let query =
            sql::query("SELECT arm, reason, sessions, users, replayed FROM unit_totals WHERE stage_id = $1");
        let mut totals = Self::default();
        for row in &query.bind(stage.id.0).fetch_all(db).await? {
            let units = number(row, if stage.unit == Unit::Session { "sessions" } else { "users" })?;
            let arm: Arm = variant(row, "arm")?;
            if arm == Arm::Excluded {
                *totals.excluded.entry(variant(row, "reason")?).or_default() += units;
                continue;
            }
            *totals.units.arm_mut(arm == Arm::Treatment) = units;
            *totals.sessions.arm_mut(arm == Arm::Treatment) = number(row, "sessions")?;
            totals.replayed += number::<u64>(row, "replayed")?;
        }
        Ok(totals)
    }
}

#[derive(Default)]
struct Added {
    sessions: i64,
    users: i64,
    replayed: i64,
}

pub(super) async fn add(
    db: &mut Connection,
    new_sessions: &[&Addition],
    new_users: &[&Addition],
) -> sqlx::Result<()> {
    let mut rows = BTreeMap::<(StageId, Arm, Option<Exclusion>), Added>::new();
    for Addition { report, .. } in new_sessions {
        let added = rows.entry((report.stage.id, report.arm, report.reason)).or_default();
        added.sessions += 1;
        added.replayed += i64::from(report.is_replayed);
    }
    for Addition { report, .. } in new_users {
        rows.entry((report.stage.id, report.arm, report.reason)).or_default().users += 1;
    }
    let rows = Vec::from_iter(rows);
    let adding = ADD.run(db, &rows, |statement, ((stage, arm, reason), added)| {
        let statement = statement.bind(stage.0).bind(arm.as_str()).bind(reason.map_or("", Exclusion::as_str));
        statement.bind(added.sessions).bind(added.users).bind(added.replayed)
    });
    adding.await.map(drop)
}

/// No row says whether its session was replayed, so that count only keeps within the sessions that are left.
pub(super) async fn subtract(
    db: &mut Connection,
    sessions: &[SessionReport],
    users: &[SessionReport],
) -> sqlx::Result<()> {
    let mut rows = BTreeMap::<(StageId, Arm, Option<Exclusion>), Added>::new();
    for report in sessions {
        rows.entry((report.stage.id, report.arm, report.reason)).or_default().sessions -= 1;
    }
    for report in users {
        rows.entry((report.stage.id, report.arm, report.reason)).or_default().users -= 1;
    }
    for ((stage, arm, reason), added) in rows {
        let update = sql::query(
            "UPDATE unit_totals SET
                 sessions = sessions + $1,
                 users = users + $2,
                 replayed = CASE WHEN replayed < sessions + $1 THEN replayed ELSE sessions + $1 END
             WHERE stage_id = $3 AND arm = $4 AND reason = $5",
        );
        let update = update.bind(added.sessions).bind(added.users).bind(stage.0).bind(arm.as_str());
        update.bind(reason.map_or("", Exclusion::as_str)).execute(db).await?;

        let tidy = sql::query("DELETE FROM unit_totals WHERE stage_id = $1 AND sessions = 0 AND users = 0");
        tidy.bind(stage.0).execute(db).await?;
    }
    Ok(())
}
