//! A session's notes, as the edits that made them.

use std::collections::BTreeMap;

use super::forks::lineage;
use super::{Database, Lock, Outcome, Pending, SessionKey, Store, values};
use crate::store::{NoteInfo, deleted};
use crate::window::NoteEdit;

impl Store {
    pub(crate) fn note(&self, key: SessionKey, path: &str) -> Pending<Option<String>> {
        let path = path.to_owned();
        self.read(key, move |database| {
            let select = "
                SELECT text, is_addition FROM notes
                WHERE session = ?1 AND path = ?2 AND recency <= ?3 AND recency >= (
                    SELECT coalesce(max(recency), 0) FROM notes
                    WHERE session = ?1 AND path = ?2 AND recency <= ?3 AND NOT is_addition
                ) ORDER BY recency";
            let mut note: Option<String> = None;
            for share in lineage(database, key)? {
                for (text, is_addition) in
                    database.rows::<(String, bool)>(select, &values![share.owner, path, share.note])?
                {
                    note = Some(note.filter(|_| is_addition).unwrap_or_default() + &text);
                }
            }
            Ok(note)
        })
    }

    /// The notes whose paths begin with `prefix`, in the order of their paths.
    pub(crate) fn notes(&self, key: SessionKey, prefix: &str) -> Pending<Vec<NoteInfo>> {
        let prefix = prefix.to_owned();
        self.read(key, move |database| {
            let select = "
                SELECT path, bytes, recency FROM notes WHERE session = ?1 AND (path, recency) IN (
                    SELECT path, max(recency) FROM notes WHERE session = ?1 AND recency <= ?2 GROUP BY path
                )";
            let mut notes = BTreeMap::new();
            for share in lineage(database, key)? {
                for (path, bytes, recency) in
                    database.rows::<(String, _, _)>(select, &values![share.owner, share.note])?
                {
                    notes.insert(path.clone(), NoteInfo { path, bytes, recency });
                }
            }
            Ok(notes.into_values().filter(|note| note.path.starts_with(&prefix)).collect())
        })
    }

    /// Edits a note outside any turn. It leaves the log alone, and so disturbs no writer.
    pub(crate) fn edit_note(&self, key: SessionKey, edit: NoteEdit, now_ms: i64) -> Pending<()> {
        self.write(Lock::Session(key), move |database| {
            database.execute("UPDATE sessions SET updated_ms = ?2 WHERE key = ?1", &values![key, now_ms])?;
            insert(database, key, &edit)
        })
    }
}

pub(super) fn insert(database: &mut dyn Database, key: SessionKey, edit: &NoteEdit) -> Outcome<()> {
    let select = "
        SELECT last_item, shared_note, (SELECT coalesce(max(recency), 0) FROM notes WHERE session = ?1)
        FROM sessions WHERE key = ?1";
    let (item, shared, own): (i64, i64, i64) = database.row(select, &values![key])?.ok_or_else(deleted)?;
    let recency = shared.max(own) + 1;

    let mut bytes = edit.text.len();
    if edit.is_addition {
        bytes += size(database, key, &edit.path)?;
    } else {
        // A later fork cannot see an edit that is replaced before the next item, but an earlier one may.
        let delete = "
            DELETE FROM notes WHERE session = ?1 AND path = ?2 AND item = ?3
                AND recency > (SELECT coalesce(max(shared_note), 0) FROM sessions WHERE parent = ?1)";
        database.execute(delete, &values![key, edit.path, item])?;
    }
    let insert = "
        INSERT INTO notes (session, path, recency, item, is_addition, bytes, text)
        VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)";
    database
        .execute(insert, &values![key, edit.path, recency, item, edit.is_addition, bytes, edit.text])
        .map(drop)
}

fn size(database: &mut dyn Database, key: SessionKey, path: &str) -> Outcome<usize> {
    let select = "
        SELECT bytes FROM notes WHERE session = ?1 AND path = ?2 AND recency <= ?3 ORDER BY recency DESC LIMIT 1";
    let mut bytes = 0;
    for share in lineage(database, key)? {
        bytes = database.row(select, &values![share.owner, path, share.note])?.unwrap_or(bytes);
    }
    Ok(bytes)
}
