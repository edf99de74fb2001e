//! Lists, imports, exports and deletes stored sessions.

use std::hash::Hasher;
use std::sync::Arc;

use transom_flags::Context;
use xxhash_rust::xxh3::Xxh3;

use super::Client;
use crate::agent::Agent;
use crate::archive::Archive;
use crate::clock::now_ms;
use crate::compaction;
use crate::error::Result;
use crate::history::{History, SessionReader};
use crate::item::{Item, check_sizes};
use crate::model::Model;
use crate::store::{ExportedSession, OnClash, Restored, SessionInfo, no_such_session};
use crate::window::Changes;
use crate::window::log::Attribution;
use crate::window::settings::Settings;
use crate::window::settings::shipped_flags;
use crate::window::setup::Setup;

/// The model name of an imported session, and the prefix of its id.
const IMPORTED: &str = "imported";

impl Client {
    /// Every stored session, the one last written to first.
    pub async fn sessions(&self) -> Result<Vec<SessionInfo>> {
        self.0.store.sessions(None).await
    }

    /// The same, of the sessions that this user owns.
    pub async fn sessions_of(&self, user: &str) -> Result<Vec<SessionInfo>> {
        self.0.store.sessions(Some(user.to_owned())).await
    }

    /// The stored session with this id.
    pub async fn archive(&self, id: &str) -> Result<Archive> {
        let key = self.0.store.find(id).await?.ok_or_else(|| no_such_session(id))?;
        Ok(Archive(History::new(self.0.store.clone(), key)))
    }

    /// Stores each conversation as a session of one window, all or none, and reports nothing.
    ///
    /// Item `n` of a conversation gets the id `n`. A session's id is a hash of its items, so importing
    /// one again changes nothing.
    pub async fn import(&self, conversations: Vec<Vec<Item>>) -> Result<Vec<SessionInfo>> {
        let sessions = conversations.into_iter().map(as_session).collect::<Result<Vec<_>>>()?;
        let ids = Vec::from_iter(sessions.iter().map(|(id, _)| id.clone()));
        self.0.store.create(sessions).await?;
        let mut imported = Vec::new();
        for id in ids {
            let Archive(history) = self.archive(&id).await?;
            history.read(SessionReader::catch_up_index).await?;
            imported.extend(self.0.store.session(history.key).await?);
        }
        Ok(imported)
    }

    /// Deletes a session with its history and notes, and overwrites them in the file. Its forks keep what
    /// they shared. One whose turn is running is a [conflict](crate::ErrorKind::Conflict).
    ///
    /// While another program is reading the store, the text cannot be overwritten. The error then says so,
    /// and calling this again finishes the work.
    pub async fn delete(&self, id: &str) -> Result<()> {
        self.0.store.delete(id).await
    }

    /// Deletes all the sessions that this user owns, or else none, and says how many there were.
    pub async fn delete_sessions_of(&self, user: &str) -> Result<usize> {
        self.0.store.delete_owned_by(user).await
    }

    /// A session with its windows and notes. The first session of a proxy's conversation comes with its branches.
    pub async fn export(&self, id: &str) -> Result<Vec<ExportedSession>> {
        self.0.store.export(id).await
    }

    /// Stores exported sessions under their own ids, all or none, and reports nothing. One that the store has
    /// already is left as it is.
    pub async fn restore(&self, sessions: Vec<ExportedSession>, on_clash: OnClash) -> Result<Vec<Restored>> {
        self.0.store.restore(sessions, on_clash).await
    }
}

/// The items are logged but in no window, so a session that resumes it has them only as history.
fn as_session(items: Vec<Item>) -> Result<(String, Changes)> {
    check_sizes(&items)?;
    let mut hash = Xxh3::new();
    for item in &items {
        hash.update(&serde_json::to_vec(item).unwrap_or_default());
    }
    let id = format!("{IMPORTED}-{:016x}", hash.finish());

    let (settings, _) = Settings::read(shipped_flags(), &Context::new(IMPORTED));
    let offer = compaction::offer(&settings, false);
    let setup = Setup::new(Agent::new(Model::new(IMPORTED, 1_000_000)).0.outline(), &[], settings, offer);
    let attribution = Attribution { user: IMPORTED.to_owned(), ..Attribution::default() };
    let (mut changes, _) = Changes::first_window(id.as_str().into(), attribution, Arc::new(setup), now_ms());
    changes.items = items.into_iter().zip(1..).map(|(item, id)| (1, Item { id, ..item })).collect();
    Ok((id, changes))
}
