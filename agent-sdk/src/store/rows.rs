//! What the store takes and returns. Rows are encoded and decoded by the caller, and not on the store's thread.

use std::ops::RangeInclusive;
use std::time::SystemTime;

use transom_events::Strategy;

use crate::item::{Item, Part, ToolCall};
use crate::window::log::Opening;
use crate::window::setup::Setup;
use crate::window::{Changes, Logged, NoteEdit, TurnStatus};

/// A stored session, in brief.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SessionInfo {
    /// The id to resume or read it by.
    pub id: String,
    /// The user whose it is, if it was ever opened in someone's name.
    pub owner: Option<String>,
    /// The model of its last window, or `imported`.
    pub model: String,
    /// When it was created or imported.
    pub created: SystemTime,
    /// When it was last written to.
    pub updated: SystemTime,
    /// How many items it has logged.
    pub items: u64,
    /// How many windows it has had.
    pub windows: u32,
}

/// One context window of a session.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Window {
    pub(crate) number: u32,
    pub(crate) items: RangeInclusive<u64>,
    pub(crate) opened_by: Option<Strategy>,
}

impl Window {
    /// Its place in the session, from 1.
    pub fn number(&self) -> u32 {
        self.number
    }

    /// The strategy of the compaction that opened it. The first window has none, and nor has one
    /// opened for another model or other tools.
    pub fn opened_by(&self) -> Option<Strategy> {
        self.opened_by
    }

    /// The ids of the items that were logged while it was open.
    pub fn items(&self) -> RangeInclusive<u64> {
        self.items.clone()
    }
}

/// Narrows a listing or a search. `None` matches anything.
#[derive(Clone, Debug, Default)]
pub(crate) struct Filter {
    pub window: Option<i64>,
    pub role: Option<String>,
    pub tool_name: Option<String>,
}

/// A logged item, and the window that it was logged in.
#[derive(Debug)]
pub(crate) struct ItemRow {
    pub window: u32,
    pub item: Item,
}

#[derive(Debug)]
pub(crate) struct NoteInfo {
    pub path: String,
    pub bytes: usize,
    /// Higher for a note that was edited later.
    pub recency: i64,
}

/// How much of its parent a fork shares.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ForkPoint {
    pub parent: super::SessionKey,
    pub item: u64,
    pub window: u32,
}

/// A point in a branch that a proxy has given a key.
#[derive(Clone, Debug)]
pub struct Mark {
    /// The key.
    pub key: u64,
    /// The id of the branch's conversation.
    pub conversation: String,
    /// Whether the branch has logged nothing since.
    pub is_head: bool,
    pub(crate) session: super::SessionKey,
    pub(crate) item: u64,
    /// The session's position when the mark was read.
    pub(crate) position: u64,
}

/// One user's conversation through a proxy. Another user's may have the same id.
#[derive(Clone, Debug)]
pub(crate) struct Conversation {
    pub user: String,
    pub id: String,
}

impl Conversation {
    /// As it is stored. An id has no line break.
    pub(crate) fn key(&self) -> String {
        format!("{}\n{}", self.user, self.id)
    }

    pub(super) fn id_in(key: &str) -> &str {
        key.rsplit('\n').next().unwrap_or(key)
    }
}

/// How far a session's search index goes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct IndexExtent {
    pub docs: u32,
    /// The size of the next segment, if some process has begun to store one.
    pub claimed: Option<u32>,
}

/// A segment of a search index, less its postings.
#[derive(Debug)]
pub(crate) struct SegmentRow {
    pub docs: Vec<u8>,
    /// The words that no earlier segment has, each after a line break.
    pub new_words: String,
}

/// A snapshot and its lists, as they were served.
pub(crate) struct CachedFlags {
    pub etag: String,
    pub snapshot: String,
    pub lists: Vec<Vec<u8>>,
}

#[derive(Clone, Debug)]
pub(crate) struct SealedBatch {
    pub id: String,
    pub events: i64,
    pub body: String,
}

/// An item as JSON. Where `text` is all of its text, the JSON leaves that out.
pub(super) struct EncodedItem {
    pub window: u32,
    pub is_text_apart: bool,
    pub text: String,
    pub json: String,
}

/// An item with the columns that it is found by.
pub(super) struct NewItem {
    pub id: u64,
    pub role: &'static str,
    pub tool_name: Option<String>,
    pub fingerprint: Option<i64>,
    pub encoded: EncodedItem,
}

pub(super) enum LogRow {
    Record(String),
    Opening(OpeningRow),
}

pub(super) struct OpeningRow {
    pub number: u32,
    pub opening: String,
    pub setup: String,
    pub model: String,
    pub opened_by: Option<String>,
}

/// [`Changes`], encoded.
pub(super) struct ChangeRows {
    pub expected: u64,
    pub at_ms: i64,
    pub turn: TurnStatus,
    pub origin: Option<String>,
    pub owner: Option<String>,
    pub conversation: Option<String>,
    pub marks: Vec<u64>,
    pub items: Vec<NewItem>,
    pub log: Vec<LogRow>,
    pub note: Option<NoteEdit>,
    pub events: Vec<String>,
}

impl EncodedItem {
    pub(super) fn decode(self) -> serde_json::Result<ItemRow> {
        let item: Item = serde_json::from_str(&self.json)?;
        let item = if self.is_text_apart { item.with_text(self.text) } else { item };
        Ok(ItemRow { window: self.window, item })
    }
}

impl NewItem {
    fn encode((window, item): &(u32, Item)) -> serde_json::Result<Self> {
        let is_text_apart = item.as_tool_call().is_some() || matches!(item.parts(), [Part::Text(_)]);
        let without_text = is_text_apart.then(|| item.with_text(String::new()));
        let json = serde_json::to_string(without_text.as_ref().unwrap_or(item))?;
        Ok(Self {
            id: item.id,
            role: item.source.role_name(),
            tool_name: item.tool_name().map(str::to_owned),
            fingerprint: item.as_tool_call().map(ToolCall::fingerprint),
            encoded: EncodedItem { window: *window, is_text_apart, text: item.text().into_owned(), json },
        })
    }
}

impl LogRow {
    fn encode(logged: &Logged) -> serde_json::Result<Self> {
        Ok(match logged {
            Logged::Record(record) => Self::Record(serde_json::to_string(record)?),
            Logged::Opening(opening, setup) => Self::Opening(OpeningRow::encode(opening, setup)?),
        })
    }
}

impl OpeningRow {
    pub(super) fn encode(opening: &Opening, setup: &Setup) -> serde_json::Result<Self> {
        Ok(Self {
            number: opening.number,
            opening: serde_json::to_string(opening)?,
            setup: serde_json::to_string(setup)?,
            model: setup.model.name.to_string(),
            opened_by: serde_json::to_value(opening.cause)?["compaction"].as_str().map(str::to_owned),
        })
    }
}

impl ChangeRows {
    /// Leaves out the events unless they are to be `reported`.
    pub(super) fn encode(changes: Changes, reported: bool) -> serde_json::Result<Self> {
        let Changes { expected, at_ms, turn, items, log, note, origin, owner, conversation, marks, events } =
            changes;
        Ok(Self {
            expected,
            at_ms,
            turn,
            origin,
            owner,
            conversation,
            marks,
            items: items.iter().map(NewItem::encode).collect::<Result<_, _>>()?,
            log: log.iter().map(LogRow::encode).collect::<Result<_, _>>()?,
            note,
            events: events
                .iter()
                .filter(|_| reported)
                .map(serde_json::to_string)
                .collect::<Result<_, _>>()?,
        })
    }
}
