//! A session with all that it has, in a form that any store takes. This is a stored format.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind, Result};
use crate::item::Item;
use crate::window::log::{Opening, Record};
use crate::window::setup::Setup;

pub(super) const FORMAT: u32 = 1;

/// A whole session, from [`Client::export`](crate::Client::export). Write and read it as JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ExportedSession {
    #[serde(rename = "transom_session")]
    pub(super) format: u32,
    pub(super) id: String,
    pub(super) owner: Option<String>,
    pub(super) origin: Option<String>,
    pub(super) conversation: Option<String>,
    pub(super) created_ms: i64,
    pub(super) updated_ms: i64,
    pub(super) in_a_turn: bool,
    pub(super) parked_until_ms: Option<i64>,
    /// Each with the number of the window that it was logged in.
    pub(super) items: Vec<(u32, Item)>,
    pub(super) notes: Vec<ExportedEdit>,
    pub(super) windows: Vec<ExportedWindow>,
    /// Each key in hexadecimal, with its item. The newest is last.
    pub(super) marks: Vec<(String, u64)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct ExportedWindow {
    pub opening: Opening,
    pub setup: Arc<Setup>,
    pub records: Vec<Record>,
}

/// One edit of a note. The newest is last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct ExportedEdit {
    pub path: String,
    pub text: String,
    pub is_addition: bool,
    pub item: u64,
}

/// What [`Client::restore`](crate::Client::restore) does if the store has another session of the same id, or an
/// earlier state of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnClash {
    /// It stores nothing, and fails as a [conflict](ErrorKind::Conflict).
    Fail,
    /// It adds a suffix to the exported session's id.
    KeepBoth,
}

/// What became of an exported session.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Restored {
    /// Its id in the store.
    pub id: String,
    /// False if the store had all of it already.
    pub is_new: bool,
}

impl ExportedSession {
    /// The suffix is the same each time, so that restoring it again adds nothing.
    pub(super) fn renamed(&self) -> Self {
        let state = format!("{} {} {}", self.created_ms, self.updated_ms, self.notes.len());
        let suffix = format!(".{:08x}", xxhash_rust::xxh3::xxh3_64(state.as_bytes()) >> 32);
        let kept = &self.id[..self.id.floor_char_boundary(transom_events::MAX_ID_BYTES - suffix.len())];
        Self { id: format!("{kept}{suffix}"), origin: None, ..self.clone() }
    }

    /// The session's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Fails unless a store could load all of it.
    pub(super) fn check(&self) -> Result<()> {
        let refusal = |problem: &str| {
            Err(Error::new(ErrorKind::Config, format!("the export of `{}` {problem}", self.id)))
        };
        if self.format > FORMAT {
            return refusal("is from a newer release of Transom; upgrade this program");
        }
        let is_logged = |id: u64| (1..=self.items.len() as u64).contains(&id);
        let is_whole = |(window, number): (&ExportedWindow, u32)| {
            let mut items = window.opening.items().chain(window.records.iter().flat_map(Record::items));
            window.opening.number == number && items.all(is_logged)
        };
        let is_in_order = self.items.iter().zip(1..).all(|((_, item), id)| item.id == id)
            && self.items.is_sorted_by_key(|(window, _)| *window);
        if self.windows.is_empty() || !is_in_order || !self.windows.iter().zip(1..).all(is_whole) {
            return refusal("has parts missing; export it again");
        }
        Ok(())
    }
}
