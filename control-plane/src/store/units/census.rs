//! The `census` table, which changes in the same transaction as the sessions that it counts.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use sqlx::Row;
use transom_events::Arm;

use super::{Labels, RowId, SessionProgress, keys};
use crate::judge::tripwire::{Census, Hits, Sign};
use crate::rollout::StageId;
use crate::store::columns::variant;
use crate::store::engine::sql::{self, Connection};
use crate::store::upsert::Upsert;

/// Stands for the labels of a session that has none. No real label is empty.
const NO_LABEL: &str = "";

static ADD: LazyLock<Upsert> = LazyLock::new(|| {
    Upsert::new("census", &["stage_id", "arm", "sign", "model", "version"]).adding(&["sessions", "hit"])
});

/// What to add to each row's sessions and hits, which may be below zero.
#[derive(Default)]
pub(super) struct CensusChanges(BTreeMap<(StageId, Arm, Sign, Option<Labels>), [i64; 2]>);

impl CensusChanges {
    /// Moves one session from where it was counted to where it now is.
    pub(super) fn note(&mut self, (stage, key): RowId, before: &SessionProgress, after: &SessionProgress) {
        let arm = if keys::is_treated(key) { Arm::Treatment } else { Arm::Control };
        for sign in Sign::ALL {
            if before.tries.is_hit(sign) == after.tries.is_hit(sign) && before.labels == after.labels {
                continue;
            }
            for (progress, direction) in [(before, -1), (after, 1)] {
                if let Some(is_hit) = progress.tries.is_hit(sign) {
                    let [sessions, hit] =
                        self.0.entry((stage, arm, sign, progress.labels.clone())).or_default();
                    *sessions += direction;
                    *hit += direction * i64::from(is_hit);
                }
            }
        }
    }

    pub(super) async fn save(self, db: &mut Connection) -> sqlx::Result<()> {
        let rows = Vec::from_iter(self.0.into_iter().filter(|(_, change)| *change != [0, 0]));
        let adding = ADD.run(db, &rows, |statement, ((stage, arm, sign, labels), [sessions, hit])| {
            let (model, version) = match labels {
                Some(Labels { model, version }) => (&**model, &**version),
                None => (NO_LABEL, NO_LABEL),
            };
            let statement = statement.bind(stage.0).bind(arm.as_str()).bind(sign.as_str());
            statement.bind(model).bind(version).bind(*sessions).bind(*hit)
        });
        adding.await.map(drop)
    }
}

pub(in crate::store) async fn load(db: &mut Connection, stage: StageId) -> sqlx::Result<Census> {
    let query = sql::query(
        "SELECT arm, sign, model, version, sessions, hit FROM census WHERE stage_id = $1 AND sessions > 0",
    );
    let mut census = Census::default();
    for row in &query.bind(stage.0).fetch_all(db).await? {
        let (model, version): (String, String) = (row.try_get("model")?, row.try_get("version")?);
        let labels = (model != NO_LABEL).then_some((model.as_str(), version.as_str()));
        let count = |column| row.try_get::<i64, _>(column).map(|count| count.max(0).unsigned_abs());
        let hits = Hits { sessions: count("sessions")?, hit: count("hit")? };
        census.add(labels, variant::<Arm>(row, "arm")? == Arm::Treatment, variant(row, "sign")?, hits);
    }
    Ok(census)
}
