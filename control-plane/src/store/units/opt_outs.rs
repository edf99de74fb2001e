//! The `attempt_users` table: who was treated in an attempt, and who of them then opted out.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use transom_events::{Arm, Exclusion};

use super::{Addition, RowId, keys};
use crate::judge::OptOuts;
use crate::rollout::StageId;
use crate::store::columns::number;
use crate::store::engine::sql::{self, Connection};
use crate::store::upsert::Upsert;

/// Past this many users only a sample is counted, which gives the same share.
const MOST_COUNTED: i64 = 1_000_000;

/// An opt-out from before a user was first treated is wiped out. One from afterwards stays, since a window
/// that was already open can go on reporting as treated.
static NOTE: LazyLock<Upsert> = LazyLock::new(|| {
    Upsert::new("attempt_users", &["stage_id", "key"])
        .setting("treated", "attempt_users.treated | excluded.treated")
        .replacing(&["opted_out"])
        .ending("WHERE excluded.opted_out = 1 OR attempt_users.treated = 0")
});

#[derive(Default)]
struct Noted {
    treated: bool,
    opted_out: bool,
}

pub(super) async fn note<'a>(
    db: &mut Connection,
    new_units: impl Iterator<Item = &'a Addition>,
) -> sqlx::Result<()> {
    let mut new_units = Vec::from_iter(new_units);
    new_units.sort_by_key(|unit| unit.first);
    let mut users = BTreeMap::<RowId, Noted>::new();
    for Addition { report, .. } in new_units {
        let opted_out = report.reason == Some(Exclusion::OptedOut);
        let Some(user) = report.user.as_deref().filter(|_| opted_out || report.arm == Arm::Treatment) else {
            continue;
        };
        let noted = users.entry((report.stage.first_of_attempt, keys::hash(user))).or_default();
        if opted_out {
            noted.opted_out = true;
        } else if !noted.treated {
            *noted = Noted { treated: true, opted_out: false };
        }
    }
    let rows = Vec::from_iter(users);
    let noting = NOTE.run(db, &rows, |statement, ((attempt, key), noted)| {
        statement.bind(attempt.0).bind(*key).bind(i64::from(noted.treated)).bind(i64::from(noted.opted_out))
    });
    noting.await.map(drop)
}

/// `attempt` is its first stage.
pub(in crate::store) async fn count(db: &mut Connection, attempt: StageId) -> sqlx::Result<OptOuts> {
    let query = sql::query(
        "SELECT COUNT(*) AS treated, COUNT(*) FILTER (WHERE opted_out = 1) AS opted_out
         FROM (
             SELECT opted_out FROM attempt_users WHERE stage_id = $1 AND treated = 1 ORDER BY key LIMIT $2
         ) AS sample",
    );
    let row = query.bind(attempt.0).bind(MOST_COUNTED).fetch_one(db).await?;
    Ok(OptOuts { treated_users: number(&row, "treated")?, opted_out: number(&row, "opted_out")? })
}

/// Returns how many attempts had a row for the user.
pub(super) async fn remove(db: &mut Connection, user: &str) -> sqlx::Result<u64> {
    let delete =
        sql::query("DELETE FROM attempt_users WHERE stage_id IN (SELECT id FROM stages) AND key = $1");
    Ok(delete.bind(keys::hash(user)).execute(db).await?.rows_affected())
}
