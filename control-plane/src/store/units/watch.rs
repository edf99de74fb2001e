//! Reads what the tripwire asks for.

use jiff::Timestamp;
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, Row};
use transom_events::Arm;

use super::packed::{Fields, TRIES, pack};
use super::recent::{self, NewestKeys};
use super::{census, hour_of, keys};
use crate::judge::PerArm;
use crate::judge::tripwire::{Census, Newest, Session, Slice};
use crate::rollout::StageId;
use crate::store::engine::in_statements;
use crate::store::engine::sql::{self, Connection};
use crate::store::{Store, StoreError};

/// In each arm of a slice. A sample of this many shows whether its trouble belongs to a few users.
const MOST_SESSIONS: u64 = 10_000;

impl Store {
    pub(crate) async fn census(&self, stage: StageId) -> Result<Census, StoreError> {
        Ok(census::load(&mut *self.engine.read().await?, stage).await?)
    }

    /// The sessions of a slice that has about `size` of them.
    pub(crate) async fn sessions_in(
        &self,
        stage: StageId,
        slice: &Slice,
        size: PerArm<u64>,
    ) -> Result<PerArm<Vec<Session>>, StoreError> {
        let (condition, label) = match slice {
            Slice::Model(model) => ("model = $4", Some(model)),
            Slice::Version(version) => ("version = $4", Some(version)),
            Slice::Compacted => ("turns_before IS NOT NULL", None),
            Slice::All | Slice::Newest => ("(turns > 0 OR compactions > 0)", None),
        };
        let columns = session_columns();
        let sql = format!(
            "SELECT {columns}
             FROM session_counters
             WHERE stage_id = $1 AND key >= $2 AND key < $3 AND {condition}"
        );
        let mut transaction = self.engine.read().await?;
        let mut rows = Vec::new();
        for (arm, size) in [(Arm::Treatment, size.treatment), (Arm::Control, size.control)] {
            let keys = keys::sample(arm, size, MOST_SESSIONS);
            let mut query =
                sql::query(AssertSqlSafe(sql.as_str())).bind(stage.0).bind(keys.start).bind(keys.end);
            if let Some(label) = label {
                query = query.bind(label);
            }
            rows.extend(query.fetch_all(&mut *transaction).await?);
        }
        Ok(by_arm(&rows)?)
    }

    /// Leaves out any that began in the hour of `since` or before. The search for control's last sessions can
    /// be long, so it is made only `with_last_control`.
    pub(crate) async fn newest_sessions(
        &self,
        stage: StageId,
        with_last_control: bool,
        since: Option<Timestamp>,
    ) -> Result<Newest, StoreError> {
        let mut transaction = self.engine.read().await?;
        let NewestKeys { keys, last_control, needless_below } =
            NewestKeys::find(&mut *transaction, stage, with_last_control).await?;
        let rows = fetch(&mut *transaction, stage, &[keys.treatment, keys.control].concat(), since).await?;
        let last_control = fetch(&mut *transaction, stage, &last_control, since).await?;
        drop(transaction);
        if let Some(id) = needless_below {
            let mut transaction = self.engine.write().await?;
            recent::trim(&mut *transaction, stage, id).await?;
            transaction.commit().await?;
        }
        Ok(Newest { sessions: by_arm(&rows)?, last_control: by_arm(&last_control)?.control })
    }
}

async fn fetch(
    db: &mut Connection,
    stage: StageId,
    keys: &[i64],
    since: Option<Timestamp>,
) -> sqlx::Result<Vec<AnyRow>> {
    let (mut rows, columns) = (Vec::new(), session_columns());
    for keys in in_statements(keys) {
        let parameters = Vec::from_iter((0..keys.len()).map(|index| format!("${}", index + 3)));
        let sql = format!(
            "SELECT {columns} FROM session_counters WHERE stage_id = $1 AND COALESCE(hour, 0) > $2 AND key IN ({})",
            parameters.join(", ")
        );
        let query = sql::query(AssertSqlSafe(sql)).bind(stage.0).bind(since.map_or(-1, hour_of));
        rows.extend(keys.iter().fold(query, |query, &key| query.bind(key)).fetch_all(&mut *db).await?);
    }
    Ok(rows)
}

/// What [`by_arm`] reads.
fn session_columns() -> String {
    pack(&format!("key, COALESCE(user_id, ''), {TRIES}"))
}

fn by_arm(rows: &[AnyRow]) -> sqlx::Result<PerArm<Vec<Session>>> {
    let mut sessions = PerArm::<Vec<Session>>::default();
    for row in rows {
        let mut fields = Fields::of(row.try_get(0)?);
        let key = fields.number()?;
        sessions
            .arm_mut(keys::is_treated(key))
            .push(Session { user: fields.user(key), tries: fields.tries()? });
    }
    Ok(sessions)
}
