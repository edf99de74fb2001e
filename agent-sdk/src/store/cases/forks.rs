//! A fork reads its ancestors' items, records and notes. Only the rows of their windows are copied.

use super::log::{append, insert_session};
use super::{Database, Lock, Outcome, Pending, SessionKey, Store, values};
use crate::store::{ForkPoint, deleted};
use crate::window::Changes;

/// One session's own rows, up to the last that a reader may see.
#[derive(Clone, Copy)]
pub(super) struct Share {
    pub owner: SessionKey,
    pub item: i64,
    pub position: i64,
    pub note: i64,
}

impl Store {
    /// Stores a new session that begins as its parent was, and then has `changes`. `None` if the id is taken.
    pub(crate) fn fork(&self, id: &str, point: ForkPoint, changes: Changes) -> Pending<Option<SessionKey>> {
        let (id, rows, ForkPoint { parent, item, window }) = (id.to_owned(), self.encode(changes), point);
        self.write(Lock::Session(parent), move |database| {
            let (rows, note) = (rows?, last_note_at(database, parent, item)?);
            let Some(key) = insert_session(database, &id, &rows)? else { return Ok(None) };
            let update = "
                UPDATE sessions
                SET parent = ?2, shared_item = ?3, last_item = ?3, shared_position = ?4, position = ?4, shared_note = ?5,
                    owner = (SELECT owner FROM sessions WHERE key = ?2)
                WHERE key = ?1";
            database.execute(update, &values![key, parent, item, rows.expected, note])?;
            let windows = "
                INSERT INTO windows (session, number, position, first_item, setup, opening, model, opened_by)
                SELECT ?1, number, position, first_item, setup, opening, model, opened_by FROM windows
                WHERE session = ?2 AND number <= ?3";
            database.execute(windows, &values![key, parent, window])?;
            let setups = "
                INSERT INTO setups (session, hash, json)
                SELECT ?1, hash, json FROM setups
                WHERE session = ?2 AND hash IN (SELECT setup FROM windows WHERE session = ?1)";
            database.execute(setups, &values![key, parent])?;
            append(database, key, &rows)?;
            Ok(Some(key))
        })
    }
}

/// The rows of the session's first ancestor, then those of the next, and last its own.
///
/// A write that reads them in this order misses none, even if an ancestor hands its rows down meanwhile.
pub(super) fn lineage(database: &mut dyn Database, key: SessionKey) -> Outcome<Vec<Share>> {
    // Most sessions are no forks, and this costs far less than the search for ancestors.
    if database.number("SELECT count(*) FROM sessions WHERE key = ?1 AND parent IS NULL", &values![key])? > 0
    {
        return Ok(vec![Share { owner: key, item: i64::MAX, position: i64::MAX, note: i64::MAX }]);
    }
    let select = "
        WITH RECURSIVE line AS (
            SELECT key, parent, shared_item, shared_position, shared_note FROM sessions WHERE key = ?1
            UNION ALL
            SELECT older.key, older.parent, older.shared_item, older.shared_position, older.shared_note
            FROM line JOIN sessions older ON older.key = line.parent AND older.key < line.key
        )
        SELECT key, shared_item, shared_position, shared_note FROM line ORDER BY key DESC";
    let (mut shares, mut limits) = (Vec::new(), (i64::MAX, i64::MAX, i64::MAX));
    for (owner, item, position, note) in database.rows::<(_, i64, i64, i64)>(select, &values![key])? {
        shares.push(Share { owner, item: limits.0, position: limits.1, note: limits.2 });
        limits = (limits.0.min(item), limits.1.min(position), limits.2.min(note));
    }
    shares.reverse();
    if shares.is_empty() { Err(deleted().into()) } else { Ok(shares) }
}

/// Gives each fork of a session its own copy of what it shares, so that the session can be deleted.
pub(super) fn hand_down(database: &mut dyn Database, parent: SessionKey) -> Outcome<()> {
    if database.number("SELECT count(*) FROM sessions WHERE parent = ?1", &values![parent])? == 0 {
        return Ok(());
    }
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
         SET parent = gone.parent,
             shared_item = CASE WHEN gone.shared_item < fork.shared_item THEN gone.shared_item ELSE fork.shared_item END,
             shared_note = CASE WHEN gone.shared_note < fork.shared_note THEN gone.shared_note ELSE fork.shared_note END,
             shared_position = CASE WHEN gone.shared_position < fork.shared_position
                 THEN gone.shared_position ELSE fork.shared_position END
         FROM sessions gone WHERE gone.key = ?1 AND fork.parent = ?1",
    ];
    script.into_iter().try_for_each(|statement| database.execute(statement, &values![parent]).map(drop))
}

fn last_note_at(database: &mut dyn Database, key: SessionKey, item: u64) -> Outcome<i64> {
    let select = "SELECT max(recency) FROM notes WHERE session = ?1 AND recency <= ?2 AND item <= ?3";
    let mut last = 0;
    for share in lineage(database, key)? {
        last = last.max(database.number(select, &values![share.owner, share.note, item])?);
    }
    Ok(last)
}
