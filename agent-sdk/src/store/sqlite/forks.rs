//! A fork reads its ancestors' items, records and notes. Only the rows of their windows are copied.

use rusqlite::{Connection, OptionalExtension, params};

use super::log::{append, insert_session};
use super::{Failure, Pending, Store, signed};
use crate::store::{ForkPoint, SessionKey, deleted};
use crate::window::Changes;

/// One session's own rows, up to the last that a reader may see.
#[derive(Clone, Copy)]
pub(super) struct Share {
    pub owner: i64,
    pub item: i64,
    pub position: i64,
    pub note: i64,
}

impl Store {
    /// Stores a new session that begins as its parent was, and then has `changes`. `None` if the id is taken.
    pub(crate) fn fork(&self, id: &str, point: ForkPoint, changes: Changes) -> Pending<Option<SessionKey>> {
        let (id, rows) = (id.to_owned(), self.encode(changes));
        self.write(move |connection| {
            let (rows, parent, item) = (rows?, point.parent.0, signed(point.item));
            let note = last_note_at(connection, point.parent, item)?;
            let Some(key) = insert_session(connection, &id, &rows)? else { return Ok(None) };
            let update = "
                UPDATE sessions
                SET parent = ?2, shared_item = ?3, last_item = ?3, shared_position = ?4, position = ?4, shared_note = ?5,
                    owner = (SELECT owner FROM sessions WHERE key = ?2)
                WHERE key = ?1";
            connection.execute(update, [key.0, parent, item, signed(rows.expected), note])?;
            let windows = "
                INSERT INTO windows (session, number, position, first_item, setup, opening)
                SELECT ?1, number, position, first_item, setup, opening FROM windows
                WHERE session = ?2 AND number <= ?3";
            connection.execute(windows, params![key.0, parent, point.window])?;
            let setups = "
                INSERT INTO setups (session, hash, json)
                SELECT ?1, hash, json FROM setups
                WHERE session = ?2 AND hash IN (SELECT setup FROM windows WHERE session = ?1)";
            connection.execute(setups, [key.0, parent])?;
            append(connection, key, &rows)?;
            Ok(Some(key))
        })
    }
}

/// The session's own rows, then its parent's, and so on.
pub(super) fn lineage(connection: &Connection, key: SessionKey) -> Result<Vec<Share>, Failure> {
    let select = "SELECT parent, shared_item, shared_position, shared_note FROM sessions WHERE key = ?1";
    let mut select = connection.prepare_cached(select)?;
    let mut shares = Vec::new();
    let mut next = Some(Share { owner: key.0, item: i64::MAX, position: i64::MAX, note: i64::MAX });
    while let Some(share) = next {
        let row = select.query_row([share.owner], |row| row.try_into()).optional()?;
        let (parent, item, position, note): (Option<i64>, i64, i64, i64) = row.ok_or_else(deleted)?;
        next = parent.map(|owner| Share {
            owner,
            item: item.min(share.item),
            position: position.min(share.position),
            note: note.min(share.note),
        });
        shares.push(share);
    }
    Ok(shares)
}

/// Gives each fork of a session its own copy of what it shares, so that the session can be deleted.
pub(super) fn hand_down(connection: &Connection, parent: SessionKey) -> Result<(), Failure> {
    let script = [
        "INSERT INTO items (session, id, window_id, role, tool_name, fingerprint, text_apart, text, json)
         SELECT fork.key, items.id, window_id, role, tool_name, fingerprint, text_apart, text, json
         FROM sessions fork JOIN items ON session = parent AND items.id <= shared_item WHERE parent = ?1",
        "INSERT INTO records (session, position, json)
         SELECT fork.key, records.position, json
         FROM sessions fork JOIN records ON session = parent AND records.position <= shared_position
         WHERE parent = ?1",
        "INSERT INTO notes (session, path, recency, item, is_addition, bytes, text)
         SELECT fork.key, path, recency, item, is_addition, bytes, text
         FROM sessions fork JOIN notes ON session = parent AND recency <= shared_note WHERE parent = ?1",
        "UPDATE sessions AS fork
         SET parent = old.parent, shared_item = min(fork.shared_item, old.shared_item),
             shared_position = min(fork.shared_position, old.shared_position),
             shared_note = min(fork.shared_note, old.shared_note)
         FROM sessions old WHERE old.key = ?1 AND fork.parent = ?1",
    ];
    for statement in script {
        connection.prepare_cached(statement)?.execute([parent.0])?;
    }
    Ok(())
}

fn last_note_at(connection: &Connection, key: SessionKey, item: i64) -> Result<i64, Failure> {
    let select =
        "SELECT coalesce(max(recency), 0) FROM notes WHERE session = ?1 AND recency <= ?2 AND item <= ?3";
    let mut last = 0;
    for share in lineage(connection, key)? {
        last = last.max(connection.query_row(select, [share.owner, share.note, item], |row| row.get(0))?);
    }
    Ok(last)
}
