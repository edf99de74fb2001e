//! The spool. An event is stored with the change that caused it, then sealed into a batch, which is
//! kept unchanged until the control plane has answered for it.

use serde_json::value::RawValue;
use transom_events::{AgentInfo, Batch, MAX_BATCH_EVENTS};

use super::{Database, Lock, Outcome, Pending, Store, values};
use crate::store::SealedBatch;
use crate::store::failure::Place;
use crate::store::rows::ChangeRows;

const MOST_BYTES_IN_A_FILE: i64 = 64 << 20;
/// A server's spool is a whole fleet's.
const MOST_BYTES_ON_A_SERVER: i64 = 1 << 30;
/// The longest that an event is kept: a day less than the control plane remembers a batch's id, so that a
/// late resend still counts once.
const OLDEST_MS: i64 = 7 * 24 * 3_600_000;
/// The largest batch: what proxies commonly accept, and well under the control plane's limit.
const BATCH_BYTES: usize = 900_000;

impl Store {
    /// The batch to send: one that is still unanswered, or else a new one of the oldest events. Two processes may
    /// both send it, and the control plane then counts it once, by its id.
    pub(crate) fn claim_batch(&self, url: String, agent: AgentInfo) -> Pending<Option<SealedBatch>> {
        self.write(Lock::Spool, move |database| {
            let select = "SELECT id, events, body FROM sealed_batches WHERE url = ?1 ORDER BY id LIMIT 1";
            match database.row(select, &values![url])? {
                Some((id, events, body)) => Ok(Some(SealedBatch { id, events, body })),
                None => seal(database, &url, &agent),
            }
        })
    }

    /// Forgets a batch that was answered, of which the control plane refused `dropped` events.
    pub(crate) fn settle_batch(&self, url: String, id: String, dropped: i64) -> Pending<()> {
        self.write(Lock::Spool, move |database| {
            if database.execute("DELETE FROM sealed_batches WHERE id = ?1", &values![id])? > 0 {
                count_dropped(database, &url, dropped)?;
            }
            Ok(())
        })
    }

    /// Drops the oldest events past the spool's limits, whichever control plane they were for, and counts
    /// them against `url`. Returns how many, and how many it has dropped so far.
    pub(crate) fn trim_spool(&self, url: String, now_ms: i64) -> Pending<(i64, i64)> {
        let is_file = matches!(*self.place, Place::File(_));
        let most_bytes = if is_file { MOST_BYTES_IN_A_FILE } else { MOST_BYTES_ON_A_SERVER };
        self.write(Lock::Spool, move |database| {
            let cutoff_ms = now_ms - OLDEST_MS;
            let delete = "DELETE FROM sealed_batches WHERE created_ms < ?1 RETURNING events";
            let sealed: i64 = database.rows::<i64>(delete, &values![cutoff_ms])?.into_iter().sum();
            let room = most_bytes - database.number("SELECT CAST(sum(bytes) AS BIGINT) FROM sealed_batches", &[])?;
            let delete = "
                DELETE FROM spooled_events WHERE created_ms < ?1 OR id <= (
                    SELECT max(id) FROM (SELECT id, sum(bytes) OVER (ORDER BY id DESC) AS newer FROM spooled_events) sums
                    WHERE newer > ?2 AND (SELECT sum(bytes) FROM spooled_events) > ?2
                )";
            let dropped = sealed + database.execute(delete, &values![cutoff_ms, room])?.cast_signed();
            count_dropped(database, &url, dropped)?;
            Ok((dropped, database.number("SELECT events FROM dropped_events WHERE url = ?1", &values![url])?))
        })
    }
}

pub(super) fn insert(database: &mut dyn Database, url: &str, rows: &ChangeRows) -> Outcome<()> {
    let sizes = Vec::from_iter(rows.events.iter().map(String::len));
    let events =
        rows.events.iter().zip(&sizes).map(|(json, bytes)| values![url, rows.at_ms, *bytes, *json].to_vec());
    database.insert("spooled_events (url, created_ms, bytes, json)", &Vec::from_iter(events), "")
}

fn seal(database: &mut dyn Database, url: &str, agent: &AgentInfo) -> Outcome<Option<SealedBatch>> {
    let select = "SELECT id, created_ms, json FROM spooled_events WHERE url = ?1 ORDER BY id LIMIT ?2";
    let (mut ids, mut events) = (Vec::new(), Vec::new());
    let (mut bytes, mut newest_ms) = (0, None);
    for (id, created_ms, json) in
        database.rows::<(i64, i64, String)>(select, &values![url, MAX_BATCH_EVENTS])?
    {
        if bytes > BATCH_BYTES {
            break;
        }
        (bytes, newest_ms) = (bytes + json.len(), Some(created_ms));
        ids.push(id);
        events.push(RawValue::from_string(json)?);
    }
    let Some(created_ms) = newest_ms else { return Ok(None) };

    // Ids in time order keep the control plane's index of them cheap to add to.
    let id = uuid::Uuid::now_v7().to_string();
    let batch = Batch::new(&id, Some(agent.clone()), events.iter().map(AsRef::as_ref).collect());
    let body = serde_json::to_string(&batch)?;
    let insert = "INSERT INTO sealed_batches (id, url, created_ms, events, bytes, body) VALUES (?1, ?2, ?3, ?4, ?5, ?6)";
    database.execute(insert, &values![id, url, created_ms, events.len(), body.len(), body])?;
    // An event with a lower id may have been committed since these were read.
    database.execute("DELETE FROM spooled_events WHERE id IN (list ?1)", &values![ids])?;
    Ok(Some(SealedBatch { id, events: events.len() as i64, body }))
}

fn count_dropped(database: &mut dyn Database, url: &str, events: i64) -> Outcome<()> {
    if events > 0 {
        let upsert = "
            INSERT INTO dropped_events (url, events) VALUES (?1, ?2)
            ON CONFLICT (url) DO UPDATE SET events = dropped_events.events + ?2";
        database.execute(upsert, &values![url, events])?;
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
        let store = Store::open(Location::Memory { may_spill: false }, None).await.unwrap();
        for (number, (age_days, bytes)) in events.into_iter().enumerate() {
            let insert = "INSERT INTO spooled_events (url, created_ms, bytes, json) VALUES (?1, ?2, ?3, ?4)";
            let (at_ms, json) = (-age_days * 86_400_000, format!(r#"{{"n":{number}}}"#));
            let inserting = move |database: &mut dyn Database| {
                database.execute(insert, &values![URL, at_ms, bytes, json])
            };
            store.write(Lock::Spool, inserting).await.unwrap();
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
