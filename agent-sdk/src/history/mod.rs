//! Reads, indexes and searches what one session has stored.
//!
//! This work can take seconds, so it runs on a blocking thread, and asks the store only for rows.

mod index;
mod indexing;
mod recall;
mod search;

use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, TryLockError};

use tokio::runtime::Handle;
use tokio::task::spawn_blocking;

use crate::error::{Error, ErrorKind, Result, with_causes};
use crate::item::{Item, Source};
use crate::store::{Filter, ItemRow, NoteInfo, SessionKey, Store, Window};
use crate::window::Note;
use crate::window::state::State;
pub use search::Hit;

const ROWS_AT_ONCE: usize = 8;

/// One session's history and notes. Nothing reached through it belongs to another session.
#[derive(Clone, Debug)]
pub(crate) struct History {
    pub store: Store,
    pub key: SessionKey,
    /// The lock makes a search wait for indexing that is under way, in place of repeating it.
    index: Arc<Mutex<Arc<index::Loaded>>>,
}

/// A [`History`] for a blocking thread.
pub(crate) struct SessionReader {
    history: History,
    runtime: Handle,
}

impl History {
    pub(crate) fn new(store: Store, key: SessionKey) -> Self {
        Self { store, key, index: Arc::default() }
    }

    pub(crate) async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&SessionReader) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let reader = self.reader();
        let stopped =
            |error| Error::new(ErrorKind::Store, "the reading of the session was stopped").because(error);
        spawn_blocking(move || work(&reader)).await.map_err(stopped)?
    }

    /// Brings the index up to date while the model thinks, so that its first search need not wait.
    pub(crate) fn index_in_background(&self) {
        // Whoever holds the lock is indexing already, and a thread that queued for it would only wait.
        if matches!(self.index.try_lock(), Err(TryLockError::WouldBlock)) {
            return;
        }
        let reader = self.reader();
        spawn_blocking(move || {
            if let Err(error) = reader.catch_up_index() {
                tracing::debug!("cannot index the session: {}", with_causes(&error));
            }
        });
    }

    /// The notes that were edited last, newest first. Empty ones are left out.
    pub(crate) async fn newest_notes(&self, limit: usize) -> Result<Vec<Note>> {
        let mut listed = self.store.notes(self.key, "").await?;
        listed.retain(|note| note.bytes > 0);
        listed.sort_by_key(|note| std::cmp::Reverse(note.recency));
        let mut notes = Vec::new();
        for NoteInfo { path, .. } in listed.into_iter().take(limit) {
            notes.push(Note { text: self.store.note(self.key, &path).await?.unwrap_or_default(), path });
        }
        Ok(notes)
    }

    fn reader(&self) -> SessionReader {
        SessionReader { history: self.clone(), runtime: Handle::current() }
    }
}

impl SessionReader {
    fn wait<'a, F: Future>(&'a self, ask: impl FnOnce(&'a Store, SessionKey) -> F) -> F::Output {
        self.runtime.block_on(ask(&self.history.store, self.history.key))
    }

    pub(crate) fn item(&self, id: u64) -> Result<Option<ItemRow>> {
        Ok(self.wait(|store, key| store.item_page(key, id..=id))?.pop())
    }

    /// Those of the items that exist, in the order of `ids`, read a few at a time.
    pub(crate) fn rows<'a>(&'a self, ids: &'a [u64]) -> impl Iterator<Item = Result<ItemRow>> {
        ids.chunks(ROWS_AT_ONCE).flat_map(|ids| {
            match self.wait(|store, key| store.items(key, ids.to_vec())) {
                Ok(mut rows) => {
                    rows.sort_by_key(|row| ids.iter().position(|id| *id == row.item.id));
                    rows.into_iter().map(Ok).collect()
                }
                Err(error) => vec![Err(error)],
            }
        })
    }

    /// Those of the items that exist, in order, read a page at a time.
    pub(crate) fn items(&self, ids: RangeInclusive<u64>) -> impl Iterator<Item = Result<Item>> {
        let (mut next, last) = ids.into_inner();
        let mut page = Vec::new().into_iter();
        std::iter::from_fn(move || {
            if page.len() == 0 {
                match self.wait(|store, key| store.item_page(key, next..=last)) {
                    Ok(rows) => page = rows.into_iter(),
                    Err(error) => return Some(Err(error)),
                }
            }
            let item = page.next()?.item;
            next = item.id + 1;
            Some(Ok(item))
        })
    }

    pub(crate) fn item_ids(&self, filter: &Filter, recent_first: bool, limit: usize) -> Result<Vec<u64>> {
        self.wait(|store, key| store.item_ids(key, filter.clone(), recent_first, limit))
    }

    /// The newest items from `first` to `last` that come to about `tokens`, in order, and beginning
    /// where a step does.
    pub(crate) fn newest_steps(&self, (first, last): (u64, u64), tokens: u64) -> Result<Vec<Item>> {
        let mut items: Vec<Item> = Vec::new();
        let mut taken = 0;
        for id in (first..=last).rev() {
            let Some(ItemRow { item, .. }) = self.item(id)? else { break };
            let ends_a_step =
                item.source != Source::Model && items.last().is_some_and(|next| next.source != Source::Tool);
            if taken > tokens && ends_a_step {
                break;
            }
            taken += item.estimated_tokens();
            items.push(item);
        }
        items.reverse();
        Ok(items)
    }

    pub(crate) fn windows(&self) -> Result<Vec<Window>> {
        self.wait(Store::windows)
    }

    /// The state at the end of a window.
    pub(crate) fn window(&self, number: u32) -> Result<State> {
        let loaded = self.wait(|store, key| store.load_window(key, Some(number)))?;
        self.wait(|store, key| store.fold(key, loaded.log))
    }

    pub(crate) fn note(&self, path: &str) -> Result<Option<String>> {
        self.wait(|store, key| store.note(key, path))
    }

    /// Those whose paths begin with `prefix`, in order.
    pub(crate) fn notes(&self, prefix: &str) -> Result<Vec<NoteInfo>> {
        self.wait(|store, key| store.notes(key, prefix))
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tokio::runtime::Builder;

    use super::*;
    use crate::store::Location;

    #[test]
    fn indexing_that_is_under_way_ties_up_no_more_threads() {
        let runtime = Builder::new_current_thread().enable_all().max_blocking_threads(1).build().unwrap();
        let store = runtime.block_on(Store::open(Location::Memory { may_spill: false }, None)).unwrap();
        let history = History::new(store, SessionKey::default());
        let _under_way = history.index.lock().unwrap();

        runtime.block_on(async {
            history.index_in_background();

            let other_work = tokio::time::timeout(Duration::from_secs(30), spawn_blocking(|| ()));
            other_work.await.expect("the only thread is waiting for the index").unwrap();
        });
    }
}
