//! A session's notes, as the edits that made them.

use std::collections::BTreeMap;

use rusqlite::{Connection, OptionalExtension, params};

use super::forks::lineage;
use super::{Failure, Pending, Store};
use crate::store::{NoteInfo, SessionKey, deleted};
use crate::window::NoteEdit;

impl Store {
    pub(crate) fn note(&self, key: SessionKey, path: &str) -> Pending<Option<String>> {
        let path = path.to_owned();
        self.read(move |connection| {
            let select = "
                SELECT text, is_addition FROM notes
                WHERE session = ?1 AND path = ?2 AND recency <= ?3 ORDER BY recency DESC";
            let mut select = connection.prepare_cached(select)?;
            let mut pieces = Vec::new();
            'shares: for share in lineage(connection, key)? {
                for edit in select.query_map(params![share.owner, path, share.note], |row| row.try_into())? {
                    let (text, is_addition): (String, bool) = edit?;
                    pieces.push(text);
                    if !is_addition {
                        break 'shares;
                    }
                }
            }
            pieces.reverse();
            Ok((!pieces.is_empty()).then(|| pieces.concat()))
        })
    }

    /// The notes whose paths begin with `prefix`, in the order of their paths.
    pub(crate) fn notes(&self, key: SessionKey, prefix: &str) -> Pending<Vec<NoteInfo>> {
        let prefix = prefix.to_owned();
        self.read(move |connection| {
            // With `max`, SQLite takes the bare column `bytes` from the row that has the maximum.
            let select = "
                SELECT path, bytes, max(recency) FROM notes
                WHERE session = ?1 AND instr(path, ?2) = 1 AND recency <= ?3 GROUP BY path";
            let mut select = connection.prepare_cached(select)?;
            let mut notes = BTreeMap::new();
            for share in lineage(connection, key)?.into_iter().rev() {
                for note in
                    select.query_map(params![share.owner, prefix, share.note], |row| row.try_into())?
                {
                    let (path, bytes, recency): (String, u32, i64) = note?;
                    notes.insert(path.clone(), NoteInfo { path, bytes: bytes as usize, recency });
                }
            }
            Ok(notes.into_values().collect())
        })
    }

    /// Edits a note outside any turn. It leaves the log alone, and so disturbs no writer.
    pub(crate) fn edit_note(&self, key: SessionKey, edit: NoteEdit, now_ms: i64) -> Pending<()> {
        self.write(move |connection| {
            connection.execute("UPDATE sessions SET updated_ms = ?2 WHERE key = ?1", [key.0, now_ms])?;
            insert(connection, key, &edit)
        })
    }
}

pub(super) fn insert(connection: &Connection, key: SessionKey, edit: &NoteEdit) -> Result<(), Failure> {
    let select = "
        SELECT last_item, max(shared_note, (SELECT coalesce(max(recency), 0) FROM notes WHERE session = ?1)) + 1
        FROM sessions WHERE key = ?1";
    let row = connection.prepare_cached(select)?.query_row([key.0], |row| row.try_into()).optional()?;
    let (item, recency): (i64, i64) = row.ok_or_else(deleted)?;

    let mut bytes = edit.text.len() as i64;
    if edit.is_addition {
        bytes += size(connection, key, &edit.path)?;
    } else {
        // A later fork cannot see an edit that is replaced before the next item, but an earlier one may.
        let delete = "
            DELETE FROM notes WHERE session = ?1 AND path = ?2 AND item = ?3
                AND recency > (SELECT coalesce(max(shared_note), 0) FROM sessions WHERE parent = ?1)";
        connection.prepare_cached(delete)?.execute(params![key.0, edit.path, item])?;
    }
    let insert = "
        INSERT INTO notes (session, path, recency, item, is_addition, bytes, text)
        VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)";
    let values = params![key.0, edit.path, recency, item, edit.is_addition, bytes, edit.text];
    connection.prepare_cached(insert)?.execute(values)?;
    Ok(())
}

fn size(connection: &Connection, key: SessionKey, path: &str) -> Result<i64, Failure> {
    let select = "
        SELECT bytes FROM notes WHERE session = ?1 AND path = ?2 AND recency <= ?3 ORDER BY recency DESC LIMIT 1";
    let mut select = connection.prepare_cached(select)?;
    for share in lineage(connection, key)? {
        let values = params![share.owner, path, share.note];
        if let Some(bytes) = select.query_row(values, |row| row.get(0)).optional()? {
            return Ok(bytes);
        }
    }
    Ok(0)
}
