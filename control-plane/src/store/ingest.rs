//! Writes batches: their ids, and the counters of those not seen before.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;
use sqlx::AssertSqlSafe;

use super::engine::sql::{self, Connection};
use super::engine::{in_statements, placeholders};
use super::splits::KnownValues;
use super::units::{self, Arrived};
use super::{AgentPresence, Feedback, SessionReport, Store, StoreError, activity, fleet, splits};
use crate::activity::{ActivitySums, Group};
use crate::rollout::MonitoredTime;

/// A batch, folded into what it adds to each row.
#[derive(Clone, Debug, Default)]
pub(crate) struct FoldedBatch {
    pub(crate) batch_id: String,
    pub(crate) sender: Option<AgentPresence>,
    /// In the order of their events.
    pub(crate) reports: Vec<SessionReport>,
    /// In the order of their events.
    pub(crate) feedback: Vec<Feedback>,
    /// Of every event, in a rollout or not.
    pub(crate) activity: BTreeMap<Group, ActivitySums>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arrival {
    First,
    Duplicate,
}

/// A cache of what earlier groups of batches read and wrote. Discard it after a failure.
#[derive(Default)]
pub(crate) struct IngestMemory {
    split_values: KnownValues,
    agents: fleet::RecentWrites,
    admitted: activity::ListedLabels,
}

impl Store {
    /// Stores a group of batches in one transaction, and says of each whether it was new.
    pub(crate) async fn ingest(
        &self,
        group: Vec<FoldedBatch>,
        memory: &mut IngestMemory,
        (now, watched): (Timestamp, MonitoredTime),
    ) -> Result<Vec<Arrival>, StoreError> {
        let mut transaction = self.engine.write().await?;
        let mut new_ids = claim_ids(&mut *transaction, &group, now).await?;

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
        fleet::save(&mut *transaction, &senders, now).await?;
        let (mut reports, mut groups) = (Vec::new(), BTreeMap::<Group, ActivitySums>::new());
        let mut feedback = Vec::new();
        for tally in firsts {
            feedback.extend(tally.feedback);
            reports.extend(tally.reports);
            for (group, sums) in tally.activity {
                *groups.entry(group).or_default() += &sums;
            }
        }
        memory.split_values.admit(&mut *transaction, &mut reports).await?;
        let arrived = Arrived { hour: units::hour_of(now), watched };
        units::add(&mut *transaction, &reports, Some(arrived)).await?;
        splits::add(&mut *transaction, &reports).await?;
        activity::add(&mut *transaction, &mut memory.admitted, &groups, now).await?;
        units::feedback::save(&mut *transaction, &feedback, now).await?;
        transaction.commit().await?;
        Ok(arrivals)
    }
}

/// Records the group's ids, and returns those that were not there before.
async fn claim_ids(
    db: &mut Connection,
    group: &[FoldedBatch],
    now: Timestamp,
) -> sqlx::Result<HashSet<String>> {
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
        let mut query = sql::query_scalar::<String>(AssertSqlSafe(sql));
        for &id in ids {
            query = query.bind(id).bind(now.as_millisecond());
        }
        claimed.extend(query.fetch_all(&mut *db).await?);
    }
    Ok(claimed)
}
