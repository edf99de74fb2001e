//! The `agents` table: who has reported lately, and on which version and revision.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, RandomState};

use jiff::{SignedDuration, Timestamp};
use sqlx::{AssertSqlSafe, Row};

use super::columns::{number, time};
use super::engine::sql::{self, Connection};
use super::engine::{in_statements, placeholders};
use super::{Store, StoreError};
use crate::wire::FleetGroup;

/// An agent that reports nothing new is written no more often than this.
const REWRITE_AFTER: SignedDuration = SignedDuration::from_mins(1);

/// What a batch says of its sender.
#[derive(Clone, Debug, Hash)]
pub(crate) struct AgentPresence {
    pub(crate) id: String,
    pub(crate) version: Option<String>,
    pub(crate) revision: Option<i64>,
}

/// Hashes of the rows that this server has written in the current minute.
#[derive(Default)]
pub(super) struct RecentWrites {
    since: Timestamp,
    hasher: RandomState,
    by_agent: HashMap<u64, u64>,
}

impl RecentWrites {
    /// Each agent's last entry, unless that was written already, in the order of the table's key.
    pub(super) fn news<'a>(
        &mut self,
        presences: impl Iterator<Item = &'a AgentPresence>,
        now: Timestamp,
    ) -> Vec<&'a AgentPresence> {
        if now.duration_since(self.since).abs() >= REWRITE_AFTER {
            *self = Self { since: now, ..Self::default() };
        }
        let latest: BTreeMap<_, _> = presences.map(|presence| (&presence.id, presence)).collect();
        let mut is_news = |presence: &AgentPresence| {
            let said = self.hasher.hash_one(presence);
            self.by_agent.insert(self.hasher.hash_one(&presence.id), said) != Some(said)
        };
        latest.into_values().filter(|presence| is_news(presence)).collect()
    }
}

pub(super) async fn save(
    db: &mut Connection,
    presences: &[&AgentPresence],
    now: Timestamp,
) -> sqlx::Result<()> {
    for presences in in_statements(presences) {
        let sql = format!(
            "INSERT INTO agents (id, version, revision, seen_at) VALUES {}
             ON CONFLICT (id) DO UPDATE
             SET version = excluded.version, revision = excluded.revision, seen_at = excluded.seen_at",
            placeholders(db, presences.len(), 4)
        );
        let mut query = sql::query(AssertSqlSafe(sql));
        for AgentPresence { id, version, revision } in presences {
            query = query.bind(id).bind(version.as_deref()).bind(*revision).bind(now.as_millisecond());
        }
        query.execute(&mut *db).await?;
    }
    Ok(())
}

impl Store {
    /// The agents that have reported since then, the largest group first. It does not say how far behind they are.
    pub(crate) async fn fleet(&self, since: Timestamp) -> Result<Vec<FleetGroup>, StoreError> {
        let group = sql::query(
            "SELECT version, revision, COUNT(*) AS agents, MAX(seen_at) AS seen_at
             FROM agents
             WHERE seen_at >= $1
             GROUP BY version, revision
             ORDER BY COUNT(*) DESC, revision DESC NULLS LAST, version NULLS LAST",
        );
        let mut groups = Vec::new();
        for row in &group.bind(since.as_millisecond()).fetch_all(&mut *self.engine.read().await?).await? {
            groups.push(FleetGroup {
                version: row.try_get("version")?,
                revision: row.try_get::<Option<i64>, _>("revision")?.map(i64::unsigned_abs),
                agents: number(row, "agents")?,
                last_seen_at: format!("{:.0}", time(row, "seen_at")?),
                ..FleetGroup::default()
            });
        }
        Ok(groups)
    }
}
