//! The spool. An event is stored with the change that caused it, then sealed into a batch, which is
//! kept unchanged until the control plane has answered for it.

use rusqlite::{Connection, OptionalExtension, params};
use serde_json::value::RawValue;
use transom_events::{AgentInfo, Batch, MAX_BATCH_EVENTS};

use super::{Failure, Pending, Store};
use crate::store::SealedBatch;
use crate::store::rows::ChangeRows;

const MOST_BYTES: i64 = 64 << 20;
/// The longest that an event is kept: a day less than the control plane remembers a batch's id, so that a
/// late resend still counts once.
const OLDEST_MS: i64 = 7 * 24 * 3_600_000;
/// The largest batch: what proxies commonly accept, and well under the control plane's limit.
const BATCH_BYTES: usize = 900_000;

impl Store {
    /// The batch to send: one that is still unanswered, or else a new one of the oldest events.
    pub(crate) fn claim_batch(&self, url: String, agent: AgentInfo) -> Pending<Option<SealedBatch>> {
        self.write(move |connection| {
            let select = "SELECT id, events, body FROM sealed_batches WHERE url = ?1 ORDER BY id LIMIT 1";
            match connection.query_row(select, [&url], |row| row.try_into()).optional()? {
                Some((id, events, body)) => Ok(Some(SealedBatch { id, events, body })),
                None => seal(connection, &url, &agent),
            }
        })
    }

    /// Forgets a batch that was answered, of which the control plane refused `dropped` events.
    pub(crate) fn settle_batch(&self, url: String, id: String, dropped: i64) -> Pending<()> {
        self.write(move |connection| {
            if connection.execute("DELETE FROM sealed_batches WHERE id = ?1", [id])? > 0 {
                count_dropped(connection, &url, dropped)?;
            }
            Ok(())
        })
    }

    /// Drops the oldest events past the spool's limits, whichever control plane they were for, and counts
    /// them against `url`. Returns how many, and how many it has dropped so far.
    pub(crate) fn trim_spool(&self, url: String, now_ms: i64) -> Pending<(i64, i64)> {
        self.write(move |connection| {
            let cutoff_ms = now_ms - OLDEST_MS;
            let select = "SELECT coalesce(sum(events), 0) FROM sealed_batches WHERE created_ms < ?1";
            let sealed: i64 = connection.query_row(select, [cutoff_ms], |row| row.get(0))?;
            connection.execute("DELETE FROM sealed_batches WHERE created_ms < ?1", [cutoff_ms])?;
            let delete = "
                DELETE FROM spooled_events WHERE created_ms < ?1 OR id <= (
                    SELECT id FROM (SELECT id, sum(bytes) OVER (ORDER BY id DESC) AS newer FROM spooled_events)
                    WHERE newer + (SELECT total(bytes) FROM sealed_batches) > ?2 LIMIT 1
                )";
            let dropped = sealed + connection.execute(delete, [cutoff_ms, MOST_BYTES])? as i64;
            count_dropped(connection, &url, dropped)?;
            let select = "SELECT coalesce(sum(events), 0) FROM dropped_events WHERE url = ?1";
            Ok((dropped, connection.query_row(select, [url], |row| row.get(0))?))
        })
    }
}

pub(super) fn insert(connection: &Connection, url: &str, rows: &ChangeRows) -> Result<(), Failure> {
    let insert = "INSERT INTO spooled_events (url, created_ms, bytes, json) VALUES (?1, ?2, ?3, ?4)";
    let mut insert = connection.prepare_cached(insert)?;
    for json in &rows.events {
        insert.execute(params![url, rows.at_ms, json.len() as i64, json])?;
    }
    Ok(())
}

fn seal(connection: &Connection, url: &str, agent: &AgentInfo) -> Result<Option<SealedBatch>, Failure> {
    let select = "SELECT id, created_ms, json FROM spooled_events WHERE url = ?1 ORDER BY id LIMIT ?2";
    let mut statement = connection.prepare_cached(select)?;
    let mut events: Vec<Box<RawValue>> = Vec::new();
    let (mut bytes, mut newest) = (0, None);
    for row in statement.query_map(params![url, MAX_BATCH_EVENTS as i64], |row| row.try_into())? {
        let (id, created_ms, json): (i64, i64, String) = row?;
        if bytes > BATCH_BYTES {
            break;
        }
        bytes += json.len();
        newest = Some((id, created_ms));
        events.push(serde_json::from_str(&json)?);
    }
    let Some((last_id, created_ms)) = newest else { return Ok(None) };

    // Ids in time order keep the control plane's index of them cheap to add to.
    let id = uuid::Uuid::now_v7().to_string();
    let body = serde_json::to_string(&Batch::new(
        &id,
        Some(agent.clone()),
        events.iter().map(AsRef::as_ref).collect(),
    ))?;
    let batch = SealedBatch { id, events: events.len() as i64, body };
    let insert = "INSERT INTO sealed_batches (id, url, created_ms, events, bytes, body) VALUES (?1, ?2, ?3, ?4, ?5, ?6)";
    connection.execute(
        insert,
        params![batch.id, url, created_ms, batch.events, batch.body.len() as i64, batch.body],
    )?;
    connection.execute("DELETE FROM spooled_events WHERE url = ?1 AND id <= ?2", params![url, last_id])?;
    Ok(Some(batch))
}

fn count_dropped(connection: &Connection, url: &str, events: i64) -> Result<(), Failure> {
    if events > 0 {
        let upsert = "
            INSERT INTO dropped_events (url, events) VALUES (?1, ?2)
            ON CONFLICT (url) DO UPDATE SET events = events + ?2";
        connection.execute(upsert, params![url, events])?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Location;

    const URL: &str = "http://127.0.0.1:1";

    /// A spool of events `{"n":0}`, `{"n":1}`…, each with its age in days and the size that it claims.
    async fn spool(events: [(i64, i64); 4]) -> Store {
        let store = Store::open(Location::Memory, None).await.unwrap();
        for (number, (age_days, bytes)) in events.into_iter().enumerate() {
            let insert = "INSERT INTO spooled_events (url, created_ms, bytes, json) VALUES (?1, ?2, ?3, ?4)";
            let values = (URL, -age_days * 86_400_000, bytes, format!(r#"{{"n":{number}}}"#));
            store.write(move |connection| Ok(connection.execute(insert, values)?)).await.unwrap();
        }
        store
    }

    #[tokio::test]
    async fn a_full_or_stale_spool_loses_its_oldest_events_and_counts_them() {
        for events in [[(9, 1), (8, 1), (6, 1), (0, 1)], [(0, 30 << 20); 4]] {
            let store = spool(events).await;

            assert_eq!(store.trim_spool(URL.into(), 0).await.unwrap(), (2, 2));

            let batch = store.claim_batch(URL.into(), AgentInfo::default()).await.unwrap().unwrap();
            assert!(batch.body.ends_with(r#""events":[{"n":2},{"n":3}]}"#), "{}", batch.body);
        }
    }
}
