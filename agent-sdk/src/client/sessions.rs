//! The stored sessions, as wholes.

use std::hash::Hasher;
use std::sync::Arc;

use transom_flags::Context;
use xxhash_rust::xxh3::Xxh3;

use super::{Client, now_ms, shipped_flags};
use crate::agent::{Agent, Model};
use crate::archive::{Archive, SessionInfo};
use crate::error::{Error, ErrorKind, Result};
use crate::item::Item;
use crate::session::log::Attribution;
use crate::session::settings::Settings;
use crate::session::setup::Setup;
use crate::session::writer::Changes;
use crate::store::{Database, SessionKey};

/// Stands as the model of an imported session, and begins its id.
const IMPORTED: &str = "imported";

impl Client {
    /// Every stored session, the one last written to first.
    pub async fn sessions(&self) -> Result<Vec<SessionInfo>> {
        self.0.store.run(|database| database.sessions(None)).await
    }

    /// The stored session with this id.
    pub async fn archive(&self, id: &str) -> Result<Archive> {
        let id = id.to_owned();
        let key = self.0.store.run(move |database| find(database, &id)).await?;
        Ok(Archive { store: self.0.store.clone(), key })
    }

    /// Stores each conversation as a session of one window, all or none, and reports nothing.
    ///
    /// Item `n` of a conversation gets the id `n`. A session's id is a hash of its items, so importing
    /// one again changes nothing.
    pub async fn import(&self, conversations: Vec<Vec<Item>>) -> Result<Vec<SessionInfo>> {
        let sessions = conversations.into_iter().map(as_session).collect::<Result<Vec<_>>>()?;
        let import = move |database: &mut Database| {
            database.create_all(&sessions)?;
            let mut imported = Vec::new();
            for (id, _) in sessions {
                let key = find(database, &id)?;
                database.shelf(key).catch_up_index()?;
                imported.extend(database.sessions(Some(key))?);
            }
            Ok(imported)
        };
        self.0.store.run(import).await
    }

    /// Deletes a session with its history and notes, and overwrites them in the file. One that is in
    /// the middle of a turn is a [conflict](ErrorKind::Conflict).
    pub async fn delete(&self, id: &str) -> Result<()> {
        let id = id.to_owned();
        self.0.store.run(move |database| find(database, &id).and_then(|key| database.delete(key))).await
    }
}

fn find(database: &Database, id: &str) -> Result<SessionKey> {
    database.find(id)?.ok_or_else(|| Error::new(ErrorKind::NotFound, format!("there is no session `{id}`")))
}

/// The items are logged but in no window, so a session that resumes it has them only as history.
fn as_session(items: Vec<Item>) -> Result<(String, Changes)> {
    if let Some(index) = items.iter().position(Item::is_oversized) {
        return Err(Error::new(ErrorKind::Limit, format!("item {} is over the limit of 16 MiB", index + 1)));
    }
    let mut hash = Xxh3::new();
    for item in &items {
        hash.update(&serde_json::to_vec(item).unwrap_or_default());
    }
    let id = format!("{IMPORTED}-{:016x}", hash.finish());

    let (settings, _) = Settings::read(shipped_flags(), &Context::new(IMPORTED));
    let setup = Setup::new(&Agent::new(Model::new(IMPORTED, 1_000_000)).0, &[], settings, false);
    let attribution =
        Attribution { user: IMPORTED.to_owned(), assignments: Vec::new(), deployment: None, session: None };
    let (mut changes, _) = Changes::first_window(id.as_str().into(), attribution, Arc::new(setup), now_ms());
    changes.items = items.into_iter().zip(1..).map(|(item, id)| (1, Item { id, ..item })).collect();
    Ok((id, changes))
}
