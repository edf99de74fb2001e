//! Appends to a session's log, and reads a window of it back.

use super::forks::lineage;
use super::{Database, Lock, Outcome, Pending, SessionKey, Store, items, marks, notes, outbox, values};
use crate::error::{Error, ErrorKind};
use crate::store::deleted;
use crate::store::load::WindowRows;
use crate::store::rows::{ChangeRows, LogRow, OpeningRow};
use crate::window::{Changes, TurnStatus};

impl Store {
    /// Stores new sessions, all or none, and reports nothing. An id that is taken gives `None`.
    pub(crate) fn create(&self, sessions: Vec<(String, Changes)>) -> Pending<Vec<Option<SessionKey>>> {
        let sessions = Vec::from_iter(sessions.into_iter().map(|(id, changes)| (id, self.encode(changes))));
        self.write(Lock::Nothing, move |database| {
            let mut keys = Vec::new();
            for (id, rows) in sessions {
                let rows = rows?;
                let key = insert_session(database, &id, &rows)?;
                key.iter().try_for_each(|&key| append(database, key, &rows))?;
                keys.push(key);
            }
            Ok(keys)
        })
    }

    /// Stores `changes` with their events. It is a conflict if the session has moved on since they were made.
    pub(crate) fn append(&self, key: SessionKey, changes: Changes) -> Pending<()> {
        let spool = self.spool.clone().filter(|_| !changes.events.is_empty());
        let rows = self.encode(changes);
        self.run(Some(key), move |database| {
            let rows = rows?;
            // Its first statement takes the session's lock.
            database.transaction(Some(Lock::Nothing), |database| {
                append(database, key, &rows)?;
                spool.iter().try_for_each(|spool| outbox::insert(database, &spool.url, &rows))
            })?;
            spool.inspect(|spool| spool.filled.notify_one());
            Ok(())
        })
    }

    pub(in crate::store) fn window_rows(&self, key: SessionKey, number: Option<u32>) -> Pending<WindowRows> {
        let leases = self.leases.clone();
        self.read(key, move |database| {
            let rows = window_rows(database, key, number)?;
            Ok(WindowRows { is_leased: leases.is_held(database, key)?, ..rows })
        })
    }

    pub(super) fn encode(&self, changes: Changes) -> serde_json::Result<ChangeRows> {
        ChangeRows::encode(changes, self.spool.is_some())
    }
}

fn window_rows(database: &mut dyn Database, key: SessionKey, number: Option<u32>) -> Outcome<WindowRows> {
    let select = "
        SELECT id, updated_ms, last_item, this.position, later.position, this.opening, setups.json
        FROM sessions
        JOIN windows this ON this.session = key
            AND this.number = coalesce(?2, (SELECT max(number) FROM windows WHERE session = ?1))
        JOIN setups ON setups.session = key AND setups.hash = this.setup
        LEFT JOIN windows later ON later.session = key AND later.number = this.number + 1
        WHERE key = ?1";
    let (id, updated_ms, last_item, opened_at, ended_at, opening, setup) = database
        .row::<(_, _, _, u64, Option<i64>, _, _)>(select, &values![key, number])?
        .ok_or_else(deleted)?;

    let select =
        "SELECT json FROM records WHERE session = ?1 AND position BETWEEN ?2 AND ?3 ORDER BY position";
    let mut records = Vec::new();
    for share in lineage(database, key)? {
        let last = ended_at.unwrap_or(i64::MAX).min(share.position);
        records.extend(database.rows::<String>(select, &values![share.owner, opened_at, last])?);
    }
    Ok(WindowRows { id, updated_ms, last_item, opened_at, opening, setup, records, is_leased: false })
}

/// `None` if its id or its origin is taken.
pub(super) fn insert_session(
    database: &mut dyn Database,
    id: &str,
    rows: &ChangeRows,
) -> Outcome<Option<SessionKey>> {
    let insert = "
        INSERT INTO sessions (id, origin, owner, conversation, created_ms, updated_ms, position, last_item)
        VALUES (?1, ?2, ?3, ?4, ?5, ?5, 0, 0)
        ON CONFLICT DO NOTHING RETURNING key";
    database.row(insert, &values![id, rows.origin, rows.owner, rows.conversation, rows.at_ms])
}

pub(super) fn append(database: &mut dyn Database, key: SessionKey, rows: &ChangeRows) -> Outcome<()> {
    let last_item = advance(database, key, rows)?;
    items::insert(database, key, &rows.items)?;
    let positions = Vec::from_iter((rows.expected + 1..).take(rows.log.len()));
    let mut records = Vec::new();
    for (logged, position) in rows.log.iter().zip(&positions) {
        match logged {
            LogRow::Record(json) => records.push(values![key, *position, *json].to_vec()),
            LogRow::Opening(window) => {
                let own_items =
                    rows.items.len() - rows.items.partition_point(|item| item.encoded.window < window.number);
                insert_window(database, key, window, *position, last_item + 1 - own_items as u64)?;
            }
        }
    }
    database.insert("records (session, position, json)", &records, "")?;
    marks::insert(database, key, last_item, &rows.marks)?;
    rows.note.iter().try_for_each(|edit| notes::insert(database, key, edit))
}

fn insert_window(
    database: &mut dyn Database,
    key: SessionKey,
    window: &OpeningRow,
    position: u64,
    first_item: u64,
) -> Outcome<()> {
    let OpeningRow { number, opening, setup, model, opened_by } = window;
    let hash = format!("{:032x}", xxhash_rust::xxh3::xxh3_128(setup.as_bytes()));
    let insert = "INSERT INTO setups (session, hash, json) VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING";
    database.execute(insert, &values![key, hash, setup])?;
    let insert = "
        INSERT INTO windows (session, number, position, first_item, setup, opening, model, opened_by)
        VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)";
    database
        .execute(insert, &values![key, number, position, first_item, hash, opening, model, opened_by])
        .map(drop)
}

/// Moves the session's row on, and returns its last item.
fn advance(database: &mut dyn Database, key: SessionKey, rows: &ChangeRows) -> Outcome<u64> {
    let parked_until_ms = match rows.turn {
        TurnStatus::Parked { until_ms } => Some(until_ms),
        TurnStatus::Idle | TurnStatus::Running => None,
    };
    let update = "
        UPDATE sessions
        SET position = position + ?3, last_item = last_item + ?4, updated_ms = ?5, parked_until_ms = ?6
        WHERE key = ?1 AND position = ?2 RETURNING last_item, in_a_turn";
    let (logged, items) = (rows.log.len(), rows.items.len());
    let row =
        database.row(update, &values![key, rows.expected, logged, items, rows.at_ms, parked_until_ms])?;
    let message = "another writer has changed the session, so this step was not stored; resume it to go on";
    let (last_item, was_in_a_turn): (u64, bool) =
        row.ok_or_else(|| Error::new(ErrorKind::Conflict, message))?;
    // Write the turn's status only when it changes, since each write rewrites a page of its index.
    if was_in_a_turn != (rows.turn != TurnStatus::Idle) {
        database.execute("UPDATE sessions SET in_a_turn = NOT in_a_turn WHERE key = ?1", &values![key])?;
    }
    Ok(last_item)
}
