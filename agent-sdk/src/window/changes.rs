//! What a step of a session hands to the store.

use std::sync::Arc;

use transom_events::Event;

use super::log::{Attribution, CarriedState, Cause, Opening, Record};
use super::setup::Setup;
use super::state::State;
use crate::item::Item;

/// A file of a session's notes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Note {
    pub path: String,
    pub text: String,
}

/// A change to a note.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct NoteEdit {
    pub path: String,
    pub text: String,
    /// Whether `text` follows what the note holds, or replaces it.
    pub is_addition: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum TurnStatus {
    #[default]
    Idle,
    /// Some client has the session's lease, or else the turn has crashed.
    Running,
    /// It waits for tools, and nobody has its lease.
    Parked { until_ms: i64 },
}

/// What one transaction stores.
#[derive(Debug, Default)]
pub(crate) struct Changes {
    /// The position that the session must still be at.
    pub expected: u64,
    pub at_ms: i64,
    /// The turn's status once these changes are applied.
    pub turn: TurnStatus,
    /// Each with the number of its window.
    pub items: Vec<(u32, Item)>,
    pub log: Vec<Logged>,
    pub note: Option<NoteEdit>,
    /// For a new mirror, what the other program calls its conversation.
    pub origin: Option<String>,
    /// For a new session, the user whose it is.
    pub owner: Option<String>,
    /// For a new branch of a proxy's, the conversation that it belongs to.
    pub conversation: Option<String>,
    /// Keys for a proxy to find the session by, as it is after these changes.
    pub marks: Vec<u64>,
    pub events: Vec<Event>,
}

#[derive(Debug)]
pub(crate) enum Logged {
    Record(Record),
    Opening(Box<Opening>, Arc<Setup>),
}

impl Changes {
    /// The changes that create a session, and the state that they lead to.
    pub(crate) fn first_window(
        id: Arc<str>,
        attribution: Attribution,
        setup: Arc<Setup>,
        at_ms: i64,
    ) -> (Self, State) {
        let opening = Opening {
            number: 1,
            cause: Cause::Start,
            attribution,
            entries: Vec::new(),
            carried: CarriedState::default(),
            continued: None,
        };
        let mut state = State::open(id, opening.clone(), setup.clone(), Default::default());
        state.position = 1;
        (Self { at_ms, log: vec![Logged::Opening(Box::new(opening), setup)], ..Self::default() }, state)
    }
}
