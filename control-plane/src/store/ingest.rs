//! Writes batches: their ids, and the counters of those not seen before.

use std::collections::{BTreeMap, HashSet};
use std::ops::AddAssign;

use jiff::Timestamp;
use sqlx::{AnyConnection, AssertSqlSafe};
use transom_events::{Arm, Counters};

use super::counters::{NO_MORE, SESSIONS, UNITS};
use super::engine::{in_statements, placeholders};
use super::splits::KnownValues;
use super::{Sighting, SplitKey, Store, StoreError, activity, fleet, splits};
use crate::activity::{Group, Sums};
use crate::rollout::StageId;

/// One row of `unit_counters`. Rows are written in this order, so that two writers cannot deadlock.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct UnitKey {
    pub(crate) stage: StageId,
    pub(crate) arm: Arm,
    pub(crate) unit: String,
}

/// A batch, folded into what it adds to each row.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub(crate) batch_id: String,
    pub(crate) sender: Option<Sighting>,
    pub(crate) units: BTreeMap<UnitKey, Counters>,
    pub(crate) splits: BTreeMap<SplitKey, Counters>,
    /// Only treated sessions, and only those that show one of the [`SIGNS`](super::SIGNS).
    pub(crate) sessions: BTreeMap<(StageId, String), Counters>,
    /// Of every event, in a rollout or not.
    pub(crate) activity: BTreeMap<Group, Sums>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arrival {
    First,
    Duplicate,
}

/// What earlier groups have read and written, so that later ones need not. Forget it after a failure.
#[derive(Default)]
pub(crate) struct IngestMemory {
    split_values: KnownValues,
    agents: fleet::Written,
    admitted: activity::Admitted,
}

impl Store {
    /// Stores a group of batches in one transaction, and says of each whether it was new.
    pub(crate) async fn ingest(
        &self,
        group: &[Tally],
        memory: &mut IngestMemory,
        now: Timestamp,
    ) -> Result<Vec<Arrival>, StoreError> {
        let mut transaction = self.engine.write().await?;
        let mut new_ids = claim_ids(&mut transaction, group, now).await?;

        let mut arrivals = Vec::with_capacity(group.len());
        let mut firsts = Vec::with_capacity(group.len());
        for tally in group {
            // Taking the id out makes a second copy in this same group a duplicate.
            if !new_ids.remove(&tally.batch_id) {
                arrivals.push(Arrival::Duplicate);
                continue;
            }
            arrivals.push(Arrival::First);
            firsts.push(tally);
        }

        let senders = memory.agents.news(firsts.iter().filter_map(|tally| tally.sender.as_ref()), now);
        fleet::save(&mut transaction, &senders, now).await?;
        add_counters(&mut transaction, &firsts, &mut memory.split_values).await?;
        let groups = merged(&firsts, |tally| &tally.activity);
        activity::add(&mut transaction, &mut memory.admitted, groups, now).await?;
        transaction.commit().await?;
        Ok(arrivals)
    }
}

/// Records the group's ids, and returns those that were not there before.
async fn claim_ids(db: &mut AnyConnection, group: &[Tally], now: Timestamp) -> sqlx::Result<HashSet<String>> {
    let mut ids: Vec<&str> = group.iter().map(|tally| tally.batch_id.as_str()).collect();
    ids.sort_unstable();
    ids.dedup();

    let mut claimed = HashSet::new();
    for ids in in_statements(&ids) {
        let sql = format!(
            "INSERT INTO batches (id, received_at) VALUES {}
             ON CONFLICT (id) DO NOTHING
             RETURNING id",
            placeholders(db, ids.len(), 2)
        );
        let mut query = sqlx::query_scalar::<_, String>(AssertSqlSafe(sql));
        for &id in ids {
            query = query.bind(id).bind(now.as_millisecond());
        }
        claimed.extend(query.fetch_all(&mut *db).await?);
    }
    Ok(claimed)
}

async fn add_counters(
    db: &mut AnyConnection,
    tallies: &[&Tally],
    known: &mut KnownValues,
) -> sqlx::Result<()> {
    let units = merged(tallies, |tally| &tally.units);
    let rows =
        units.iter().map(|(key, sums)| (key.stage.0, [key.arm.as_str(), key.unit.as_str()], sums, NO_MORE));
    UNITS.add(db, Vec::from_iter(rows)).await?;

    let sessions = merged(tallies, |tally| &tally.sessions);
    let rows = sessions.iter().map(|((stage, session), sums)| (stage.0, [session.as_str()], sums, NO_MORE));
    SESSIONS.add(db, Vec::from_iter(rows)).await?;

    splits::add(db, known, merged(tallies, |tally| &tally.splits)).await
}

fn merged<'a, K: Ord, V: Default + AddAssign<&'a V> + 'a>(
    tallies: &[&'a Tally],
    rows_of: fn(&Tally) -> &BTreeMap<K, V>,
) -> BTreeMap<&'a K, V> {
    let mut sums = BTreeMap::<&K, V>::new();
    for (key, row) in tallies.iter().flat_map(|&tally| rows_of(tally)) {
        *sums.entry(key).or_default() += row;
    }
    sums
}
