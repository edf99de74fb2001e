//! Reads when each rolled-back rollout ended, and under which definitions.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::columns::{number, time};
use super::engine::sql::{self, Connection};
use super::flags;
use crate::state::{Ended, State};
use crate::wire::RolloutState;

/// Definitions can be large, so they are shared with `state` and with `known` where those have them.
pub(super) async fn load(
    db: &mut Connection,
    state: &State,
    known: Option<&State>,
) -> sqlx::Result<BTreeMap<String, Ended>> {
    let mut all = BTreeMap::new();
    for (name, _) in state.progress.iter().filter(|(_, progress)| progress.state == RolloutState::RolledBack)
    {
        let query = sql::query(
            "SELECT revision, made_at, (SELECT MAX(revision) FROM definitions) AS last_edit
             FROM revisions
             WHERE subject = $1 AND action = 'rollout.rollback'
             ORDER BY revision DESC
             LIMIT 1",
        );
        let Some(row) = query.bind(name).fetch_optional(db).await? else { continue };
        let (revision, at): (u64, _) = (number(&row, "revision")?, time(&row, "made_at")?);
        let known = known.and_then(|known| known.ended.get(name));
        let definitions = match known.filter(|known| known.at.as_millisecond() == at.as_millisecond()) {
            Some(known) => Some(known.definitions.clone()),
            None if number::<u64>(&row, "last_edit")? < revision => Some(state.definitions.clone()),
            None => flags::definitions_at(db, revision).await?.map(|(_, definitions)| Arc::new(definitions)),
        };
        all.extend(definitions.map(|definitions| (name.clone(), Ended { at, definitions })));
    }
    Ok(all)
}
