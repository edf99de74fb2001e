//! Reads sessions out whole, and stores them again. A fork comes with its own copy of what it shared.

use std::collections::HashMap;
use std::sync::Arc;

use super::forks::{Share, lineage};
use super::log::{append, insert_session};
use super::sessions::with_branches;
use super::{Database, Lock, Outcome, SessionKey, Store, values};
use crate::error::{Error, ErrorKind, Result};
use crate::item::Item;
use crate::store::exported::{ExportedEdit, ExportedSession, ExportedWindow, FORMAT, OnClash, Restored};
use crate::store::rows::{ChangeRows, EncodedItem};
use crate::store::{deleted, no_such_session};
use crate::window::{Changes, Logged, TurnStatus};

const MOST_CLASHES_NAMED: usize = 10;

impl Store {
    /// The session with this id, and all the branches of a proxy's conversation that it began.
    pub(crate) async fn export(&self, id: &str) -> Result<Vec<ExportedSession>> {
        self.settle().await?;
        let id = id.to_owned();
        let exporting = self.read(None, move |database| {
            let keys = with_branches(database, &id)?;
            if keys.is_empty() {
                return Err(no_such_session(&id).into());
            }
            keys.into_iter().map(|key| export(database, key)).collect()
        });
        exporting.await
    }

    /// Stores all or none. One that the store has already, as far or further, is left.
    pub(crate) async fn restore(
        &self,
        sessions: Vec<ExportedSession>,
        on_clash: OnClash,
    ) -> Result<Vec<Restored>> {
        sessions.iter().try_for_each(ExportedSession::check)?;
        let restoring = move |database: &mut dyn Database| {
            let (mut restored, mut clashes) = (Vec::new(), Vec::new());
            for session in &sessions {
                let mut outcome = restore(database, session)?;
                if outcome.is_none() && on_clash == OnClash::KeepBoth {
                    outcome = restore(database, &session.renamed())?;
                }
                clashes.extend(outcome.is_none().then_some(session.id()));
                restored.extend(outcome);
            }
            if clashes.is_empty() { Ok(restored) } else { Err(clashing(&clashes).into()) }
        };
        self.write(Lock::Nothing, restoring).await
    }
}

fn clashing(ids: &[&str]) -> Error {
    let named = ids[..ids.len().min(MOST_CLASHES_NAMED)].join("`, `");
    let more =
        if ids.len() > MOST_CLASHES_NAMED { format!(", of {} in all", ids.len()) } else { String::new() };
    Error::new(ErrorKind::Conflict, format!("the store has another or an older `{named}`{more}"))
}

fn export(database: &mut dyn Database, key: SessionKey) -> Outcome<ExportedSession> {
    let select = "
        SELECT id, owner, origin, conversation, created_ms, updated_ms, in_a_turn, parked_until_ms
        FROM sessions WHERE key = ?1";
    let (id, owner, origin, conversation, created_ms, updated_ms, in_a_turn, parked_until_ms) =
        database.row(select, &values![key])?.ok_or_else(deleted)?;
    let shares = lineage(database, key)?;
    let marks = database
        .rows::<(i64, u64)>("SELECT key, item FROM marks WHERE session = ?1 ORDER BY rowid", &values![key])?;
    Ok(ExportedSession {
        format: FORMAT,
        id,
        owner,
        origin,
        conversation,
        created_ms,
        updated_ms,
        in_a_turn,
        parked_until_ms,
        items: items(database, &shares)?,
        notes: notes(database, &shares)?,
        windows: windows(database, key, &shares)?,
        marks: marks.into_iter().map(|(key, item)| (format!("{key:016x}"), item)).collect(),
    })
}

fn items(database: &mut dyn Database, shares: &[Share]) -> Outcome<Vec<(u32, Item)>> {
    let select =
        "SELECT window_id, text_apart, text, json FROM items WHERE session = ?1 AND id <= ?2 ORDER BY id";
    let mut items = Vec::new();
    for share in shares {
        for (window, is_text_apart, text, json) in database.rows(select, &values![share.owner, share.item])? {
            items.push((window, EncodedItem { window, is_text_apart, text, json }.decode()?.item));
        }
    }
    Ok(items)
}

fn notes(database: &mut dyn Database, shares: &[Share]) -> Outcome<Vec<ExportedEdit>> {
    let select = "SELECT path, text, is_addition, item FROM notes WHERE session = ?1 AND recency <= ?2 ORDER BY recency";
    let mut edits = Vec::new();
    for share in shares {
        for (path, text, is_addition, item) in database.rows(select, &values![share.owner, share.note])? {
            edits.push(ExportedEdit { path, text, is_addition, item });
        }
    }
    Ok(edits)
}

fn windows(database: &mut dyn Database, key: SessionKey, shares: &[Share]) -> Outcome<Vec<ExportedWindow>> {
    let select = "
        SELECT position, opening, json FROM windows JOIN setups ON setups.session = windows.session AND hash = setup
        WHERE windows.session = ?1 ORDER BY number";
    let (mut positions, mut windows) = (Vec::new(), Vec::new());
    for (position, opening, setup) in database.rows::<(i64, String, String)>(select, &values![key])? {
        let (opening, setup) = (serde_json::from_str(&opening)?, Arc::new(serde_json::from_str(&setup)?));
        positions.push(position);
        windows.push(ExportedWindow { opening, setup, records: Vec::new() });
    }
    let select = "SELECT position, json FROM records WHERE session = ?1 AND position <= ?2 ORDER BY position";
    for share in shares {
        for (position, json) in
            database.rows::<(i64, String)>(select, &values![share.owner, share.position])?
        {
            let opened = positions.partition_point(|opened_at| *opened_at < position);
            if let Some(window) = windows[..opened].last_mut() {
                window.records.push(serde_json::from_str(&json)?);
            }
        }
    }
    Ok(windows)
}

/// `None` if the store has another session in its place, or an earlier state of it.
fn restore(database: &mut dyn Database, session: &ExportedSession) -> Outcome<Option<Restored>> {
    let rows = ChangeRows::encode(as_changes(session), false)?;
    let restored = |is_new| Restored { id: session.id.clone(), is_new };
    let Some(key) = insert_session(database, &session.id, &rows)? else {
        let select = "SELECT key FROM sessions WHERE id = ?1 AND created_ms = ?2 AND position >= ?3";
        let Some(key) = database.row(select, &values![session.id, session.created_ms, rows.log.len()])?
        else {
            return Ok(None);
        };
        // A note can be written without a step in the log.
        let shares = lineage(database, key)?;
        return Ok(notes(database, &shares)?.starts_with(&session.notes).then(|| restored(false)));
    };
    append(database, key, &rows)?;
    database
        .execute("UPDATE sessions SET created_ms = ?2 WHERE key = ?1", &values![key, session.created_ms])?;

    let mut sizes = HashMap::new();
    for (edit, recency) in session.notes.iter().zip(1_i64..) {
        let bytes = sizes.entry(&edit.path).or_insert(0);
        *bytes = edit.text.len() + if edit.is_addition { *bytes } else { 0 };
        let row = values![key, edit.path, recency, edit.item, edit.is_addition, *bytes, edit.text].to_vec();
        database.insert("notes (session, path, recency, item, is_addition, bytes, text)", &[row], "")?;
    }
    let as_key =
        |(hex, item): &(String, u64)| Some((u64::from_str_radix(hex, 16).ok()?.cast_signed(), *item));
    let marks = Vec::from_iter(session.marks.iter().filter_map(as_key));
    let rows = Vec::from_iter(marks.iter().map(|(mark, item)| values![*mark, key, *item].to_vec()));
    database.insert("marks (key, session, item)", &rows, "ON CONFLICT DO NOTHING")?;
    Ok(Some(restored(true)))
}

fn as_changes(session: &ExportedSession) -> Changes {
    let mut log = Vec::new();
    for window in &session.windows {
        log.push(Logged::Opening(Box::new(window.opening.clone()), window.setup.clone()));
        log.extend(window.records.iter().cloned().map(Logged::Record));
    }
    let turn = match session.parked_until_ms {
        Some(until_ms) => TurnStatus::Parked { until_ms },
        None if session.in_a_turn => TurnStatus::Running,
        None => TurnStatus::Idle,
    };
    Changes {
        expected: 0,
        at_ms: session.updated_ms,
        turn,
        items: session.items.clone(),
        log,
        note: None,
        origin: session.origin.clone(),
        owner: session.owner.clone(),
        conversation: session.conversation.clone(),
        marks: Vec::new(),
        events: Vec::new(),
    }
}
