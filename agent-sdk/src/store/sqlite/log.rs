//! Appends to a session's log, and reads a window of it back.

use rusqlite::{Connection, OptionalExtension, params};

use super::forks::lineage;
use super::{Failure, Pending, Store, items, marks, notes, outbox, signed};
use crate::error::{Error, ErrorKind, Result};
use crate::store::load::WindowRows;
use crate::store::rows::{ChangeRows, LogRow};
use crate::store::{SessionKey, deleted};
use crate::window::{Changes, TurnStatus};

impl Store {
    /// Stores new sessions, all or none, and reports nothing. An id that is taken gives `None`.
    pub(crate) fn create(&self, sessions: Vec<(String, Changes)>) -> Pending<Vec<Option<SessionKey>>> {
        let sessions = Vec::from_iter(sessions.into_iter().map(|(id, changes)| (id, self.encode(changes))));
        self.write(move |connection| {
            let mut keys = Vec::new();
            for (id, rows) in sessions {
                let rows = rows?;
                let key = insert_session(connection, &id, &rows)?;
                key.iter().try_for_each(|&key| append(connection, key, &rows))?;
                keys.push(key);
            }
            Ok(keys)
        })
    }

    /// Stores `changes` with their events. It is a conflict if the session has moved on since they were made.
    pub(crate) fn append(&self, key: SessionKey, changes: Changes) -> Pending<()> {
        let spool = self.spool.clone().filter(|_| !changes.events.is_empty());
        let rows = self.encode(changes);
        self.run(move |database| {
            let rows = rows?;
            database.write(|connection, _| {
                append(connection, key, &rows)?;
                spool.iter().try_for_each(|spool| outbox::insert(connection, &spool.url, &rows))
            })?;
            spool.inspect(|spool| spool.filled.notify_one());
            Ok(())
        })
    }

    pub(in crate::store) fn window_rows(&self, key: SessionKey, number: Option<u32>) -> Pending<WindowRows> {
        self.run(move |database| {
            let rows = database.read(|connection| window_rows(connection, key, number))?;
            Ok(WindowRows { is_leased: database.leases.is_held(&database.connection, key)?, ..rows })
        })
    }

    pub(super) fn encode(&self, changes: Changes) -> serde_json::Result<ChangeRows> {
        ChangeRows::encode(changes, self.spool.is_some())
    }
}

fn window_rows(connection: &Connection, key: SessionKey, number: Option<u32>) -> Result<WindowRows, Failure> {
    let select = "
        SELECT id, updated_ms, last_item, this.position, next.position, this.opening, setups.json
        FROM sessions
        JOIN windows this ON this.session = key
            AND this.number = coalesce(?2, (SELECT max(number) FROM windows WHERE session = ?1))
        JOIN setups ON setups.session = key AND setups.hash = this.setup
        LEFT JOIN windows next ON next.session = key AND next.number = this.number + 1
        WHERE key = ?1";
    let row = connection
        .prepare_cached(select)?
        .query_row(params![key.0, number], |row| row.try_into())
        .optional()?;
    let (id, updated_ms, last_item, opened_at, ended_at, opening, setup): (
        _,
        _,
        i64,
        i64,
        Option<i64>,
        _,
        _,
    ) = row.ok_or_else(deleted)?;

    let select =
        "SELECT json FROM records WHERE session = ?1 AND position BETWEEN ?2 AND ?3 ORDER BY position";
    let mut select = connection.prepare_cached(select)?;
    let mut records = Vec::new();
    for share in lineage(connection, key)?.into_iter().rev() {
        let last = ended_at.unwrap_or(i64::MAX).min(share.position);
        for json in select.query_map([share.owner, opened_at, last], |row| row.get(0))? {
            records.push(json?);
        }
    }
    let (last_item, opened_at) = (last_item.unsigned_abs(), opened_at.unsigned_abs());
    Ok(WindowRows { id, updated_ms, last_item, opened_at, opening, setup, records, is_leased: false })
}

/// `None` if its id or its origin is taken.
pub(super) fn insert_session(
    connection: &Connection,
    id: &str,
    rows: &ChangeRows,
) -> Result<Option<SessionKey>, Failure> {
    let insert = "
        INSERT INTO sessions (id, origin, owner, conversation, created_ms, updated_ms, position, last_item)
        VALUES (?1, ?2, ?3, ?4, ?5, ?5, 0, 0)
        ON CONFLICT DO NOTHING RETURNING key";
    let values = params![id, rows.origin, rows.owner, rows.conversation, rows.at_ms];
    Ok(connection.prepare_cached(insert)?.query_row(values, |row| row.get(0).map(SessionKey)).optional()?)
}

pub(super) fn append(connection: &Connection, key: SessionKey, rows: &ChangeRows) -> Result<(), Failure> {
    let last_item = advance(connection, key, rows)?;
    for item in &rows.items {
        items::insert(connection, key, item)?;
    }
    for (logged, position) in rows.log.iter().zip(signed(rows.expected) + 1..) {
        match logged {
            LogRow::Record(json) => {
                let insert = "INSERT INTO records (session, position, json) VALUES (?1, ?2, ?3)";
                connection.prepare_cached(insert)?.execute(params![key.0, position, json])?;
            }
            LogRow::Opening { number, opening, setup } => {
                let hash = format!("{:032x}", xxhash_rust::xxh3::xxh3_128(setup.as_bytes()));
                let insert =
                    "INSERT INTO setups (session, hash, json) VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING";
                connection.prepare_cached(insert)?.execute(params![key.0, hash, setup])?;

                let own_items = rows.items.iter().filter(|item| item.encoded.window >= *number).count();
                let first_item = last_item + 1 - own_items as i64;
                let insert = "
                    INSERT INTO windows (session, number, position, first_item, setup, opening)
                    VALUES (?1, ?2, ?3, ?4, ?5, ?6)";
                let values = params![key.0, number, position, first_item, hash, opening];
                connection.prepare_cached(insert)?.execute(values)?;
            }
        }
    }
    marks::insert(connection, key, last_item, &rows.marks)?;
    rows.note.iter().try_for_each(|edit| notes::insert(connection, key, edit))
}

/// Moves the session's row on, and returns its last item.
fn advance(connection: &Connection, key: SessionKey, rows: &ChangeRows) -> Result<i64, Failure> {
    let parked_until_ms = match rows.turn {
        TurnStatus::Parked { until_ms } => Some(until_ms),
        TurnStatus::Idle | TurnStatus::Running => None,
    };
    let update = "
        UPDATE sessions
        SET position = position + ?3, last_item = last_item + ?4, updated_ms = ?5, parked_until_ms = ?6
        WHERE key = ?1 AND position = ?2 RETURNING last_item, in_a_turn";
    let (logged, items) = (rows.log.len() as i64, rows.items.len() as i64);
    let values = params![key.0, signed(rows.expected), logged, items, rows.at_ms, parked_until_ms];
    let row = connection.prepare_cached(update)?.query_row(values, |row| row.try_into()).optional()?;
    let message = "another writer has changed the session, so this step was not stored; resume it to go on";
    let (last_item, was_in_a_turn): (i64, bool) =
        row.ok_or_else(|| Error::new(ErrorKind::Conflict, message))?;
    // Write the turn's status only when it changes, since each write rewrites a page of its index.
    if was_in_a_turn != (rows.turn != TurnStatus::Idle) {
        let update = "UPDATE sessions SET in_a_turn = NOT in_a_turn WHERE key = ?1";
        connection.prepare_cached(update)?.execute([key.0])?;
    }
    Ok(last_item)
}
