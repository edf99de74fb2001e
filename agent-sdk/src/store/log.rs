//! Appends to a session's log, and folds it back into state.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::Arc;

use rusqlite::{Connection, OptionalExtension, params};

use super::{Database, SessionKey, Shelf, damaged, from_json, items, notes, outbox, signed, to_json};
use crate::error::{Error, ErrorKind, Result};
use crate::session::log::{Opening, Record};
use crate::session::setup::Setup;
use crate::session::state::State;
use crate::session::writer::{Changes, Logged};

pub(crate) struct Loaded {
    pub state: State,
    /// When it was last written to.
    pub updated_ms: i64,
}

impl Database {
    /// Stores a new session, or gives `None` if the id is taken.
    pub(crate) fn create(&mut self, id: &str, changes: &Changes) -> Result<Option<SessionKey>> {
        let spool = self.spool.clone();
        let transaction = self.write()?;
        let key = create(&transaction, id, changes)?;
        outbox::commit_with_events(transaction, spool.as_ref(), changes)?;
        Ok(key)
    }

    /// Stores those of `sessions` whose ids are not taken, all or none.
    pub(crate) fn create_all(&mut self, sessions: &[(String, Changes)]) -> Result<()> {
        let transaction = self.write()?;
        for (id, changes) in sessions {
            create(&transaction, id, changes)?;
        }
        Ok(transaction.commit()?)
    }

    /// Stores all of `changes` or none.
    pub(crate) fn append(&mut self, SessionKey(session): SessionKey, changes: &Changes) -> Result<()> {
        let spool = self.spool.clone();
        let transaction = self.write()?;
        append(&transaction, session, changes)?;
        outbox::commit_with_events(transaction, spool.as_ref(), changes)
    }

    /// Reads the current window only, so the time taken does not grow with the session.
    pub(crate) fn load(&mut self, SessionKey(session): SessionKey) -> Result<Loaded> {
        let view = self.connection.transaction()?;
        let select = "
            SELECT updated_ms, position, last_item, (SELECT max(number) FROM windows WHERE session = ?1)
            FROM sessions WHERE key = ?1";
        let row: Option<(i64, i64, i64, u32)> =
            view.query_row(select, [session], |row| row.try_into()).optional()?;
        let (updated_ms, position, last_item, window) = row.ok_or_else(deleted)?;
        let mut state = Shelf { connection: &view, session }.window(window)?;
        state.position = position.unsigned_abs();
        state.last_item = last_item.unsigned_abs();
        Ok(Loaded { state, updated_ms })
    }
}

impl Shelf<'_> {
    /// The state at the end of a window, but for its position and last item.
    pub(crate) fn window(&self, number: u32) -> Result<State> {
        let select = "
            SELECT sessions.id, this.position, next.position, this.opening, setups.json
            FROM windows this
            JOIN sessions ON sessions.key = this.session
            JOIN setups ON setups.session = this.session AND setups.hash = this.setup
            LEFT JOIN windows next ON next.session = this.session AND next.number = this.number + 1
            WHERE this.session = ?1 AND this.number = ?2";
        let row: Option<(String, i64, Option<i64>, String, String)> = self
            .connection
            .query_row(select, params![self.session, number], |row| row.try_into())
            .optional()?;
        let (id, opened_at, ended_at, opening, setup) = row.ok_or_else(deleted)?;
        let (opening, setup): (Opening, Setup) = (from_json(&opening)?, from_json(&setup)?);

        let select =
            "SELECT json FROM records WHERE session = ?1 AND position BETWEEN ?2 AND ?3 ORDER BY position";
        let mut statement = self.connection.prepare_cached(select)?;
        let positions = [self.session, opened_at, ended_at.unwrap_or(i64::MAX)];
        let rows = statement.query_map(positions, |row| row.get::<_, String>(0))?;
        let records = rows.map(|json| from_json(&json?)).collect::<Result<Vec<Record>>>()?;

        let mut items = HashMap::new();
        for id in opening.items().chain(records.iter().flat_map(Record::items)) {
            if let Entry::Vacant(vacant) = items.entry(id) {
                vacant.insert(self.item(id)?.ok_or_else(damaged)?.1);
            }
        }
        let mut state = State::open(id.into(), opening, Arc::new(setup), items);
        records.iter().for_each(|record| state.apply(record));
        Ok(state)
    }
}

fn create(connection: &Connection, id: &str, changes: &Changes) -> Result<Option<SessionKey>> {
    let insert = "
        INSERT INTO sessions (id, origin, created_ms, updated_ms, position, last_item)
        VALUES (?1, ?2, ?3, ?3, 0, 0)
        ON CONFLICT DO NOTHING RETURNING key";
    let key = connection
        .query_row(insert, params![id, changes.origin, changes.at_ms], |row| row.get(0))
        .optional()?;
    key.map(|key| append(connection, key, changes).map(|()| SessionKey(key))).transpose()
}

fn append(connection: &Connection, session: i64, changes: &Changes) -> Result<()> {
    let expected = signed(changes.expected);
    let position = expected + changes.log.len() as i64;
    let advance = "
        UPDATE sessions SET position = ?3, last_item = last_item + ?4, updated_ms = ?5
        WHERE key = ?1 AND position = ?2 RETURNING last_item";
    let values = params![session, expected, position, changes.items.len() as i64, changes.at_ms];
    let last_item: Option<i64> =
        connection.prepare_cached(advance)?.query_row(values, |row| row.get(0)).optional()?;
    let Some(last_item) = last_item else {
        return Err(Error::new(
            ErrorKind::Conflict,
            "another writer has changed the session, so this step was not stored; resume it to go on",
        ));
    };

    for (window, item) in &changes.items {
        items::insert(connection, session, *window, item)?;
    }
    for (logged, position) in changes.log.iter().zip(expected + 1..) {
        match logged {
            Logged::Record(record) => {
                if matches!(record, Record::TurnBegan { .. } | Record::TurnEnded { .. }) {
                    let update = "UPDATE sessions SET in_a_turn = ?2 WHERE key = ?1";
                    connection
                        .prepare_cached(update)?
                        .execute(params![session, matches!(record, Record::TurnBegan { .. })])?;
                }
                let insert = "INSERT INTO records (session, position, json) VALUES (?1, ?2, ?3)";
                connection.prepare_cached(insert)?.execute(params![session, position, to_json(record)?])?;
            }
            Logged::Opening(opening, setup) => {
                let own_items = changes.items.iter().filter(|(window, _)| *window >= opening.number).count();
                insert_window(
                    connection,
                    session,
                    position,
                    last_item + 1 - own_items as i64,
                    opening,
                    setup,
                )?;
            }
        }
    }
    changes.note.iter().try_for_each(|note| notes::save(connection, session, note))
}

fn insert_window(
    connection: &Connection,
    session: i64,
    position: i64,
    first_item: i64,
    opening: &Opening,
    setup: &Setup,
) -> Result<()> {
    let setup = to_json(setup)?;
    let hash = format!("{:032x}", xxhash_rust::xxh3::xxh3_128(setup.as_bytes()));
    let insert = "INSERT INTO setups (session, hash, json) VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING";
    connection.prepare_cached(insert)?.execute(params![session, hash, setup])?;
    let insert = "
        INSERT INTO windows (session, number, position, first_item, setup, opening)
        VALUES (?1, ?2, ?3, ?4, ?5, ?6)";
    let values = params![session, opening.number, position, first_item, hash, to_json(opening)?];
    connection.prepare_cached(insert)?.execute(values)?;
    Ok(())
}

pub(super) fn deleted() -> Error {
    Error::new(ErrorKind::NotFound, "the session has been deleted")
}
