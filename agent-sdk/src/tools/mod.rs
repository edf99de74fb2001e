//! The built-in tools: which are on offer, and running those that read the store.

pub(crate) mod context;
mod history;
mod notes;
mod page;
mod specs;

use serde::{Deserialize, Serialize};
use transom_events::Retrieval;

use crate::error::{Error, Result};
use crate::session::log::Effect;
use crate::session::report::count;
use crate::store::Shelf;
use crate::text::tokens::estimate_tokens;
use crate::tool::{ToolCall, ToolOutput};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BuiltIn {
    NewContext,
    GetContextRemaining,
    Stored(StoredTool),
}

/// A tool over the session's history or notes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StoredTool {
    ListWindows,
    ListItems,
    ReadItem,
    SearchHistory,
    ListNotes,
    ReadNote,
    SearchNotes,
    AppendToNote,
    WriteNote,
}

impl BuiltIn {
    const ALL: [Self; 11] = [
        Self::NewContext,
        Self::GetContextRemaining,
        Self::Stored(StoredTool::ListWindows),
        Self::Stored(StoredTool::ListItems),
        Self::Stored(StoredTool::ReadItem),
        Self::Stored(StoredTool::SearchHistory),
        Self::Stored(StoredTool::ListNotes),
        Self::Stored(StoredTool::ReadNote),
        Self::Stored(StoredTool::SearchNotes),
        Self::Stored(StoredTool::AppendToNote),
        Self::Stored(StoredTool::WriteNote),
    ];

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|tool| tool.name() == name)
    }
}

/// The groups of built-in tools that a window has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Offer {
    pub context: bool,
    pub history: bool,
    pub notes: bool,
}

impl Offer {
    pub(crate) fn tools(self) -> impl Iterator<Item = BuiltIn> {
        use StoredTool::{ListItems, ListWindows, ReadItem, SearchHistory};
        BuiltIn::ALL.into_iter().filter(move |tool| match tool {
            BuiltIn::NewContext | BuiltIn::GetContextRemaining => self.context,
            BuiltIn::Stored(ListWindows | ListItems | ReadItem | SearchHistory) => self.history,
            BuiltIn::Stored(_) => self.notes,
        })
    }
}

/// A file of a session's notes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Note {
    pub path: String,
    pub text: String,
}

/// What a call to a built-in tool came to. Tools only read: a note is stored with the output.
#[derive(Debug)]
pub(crate) struct Answer {
    pub output: ToolOutput,
    pub effect: Effect,
    pub note: Option<Note>,
    pub retrieval: Option<Retrieval>,
}

impl<T: Into<ToolOutput>> From<T> for Answer {
    fn from(output: T) -> Self {
        Self { output: output.into(), effect: Effect::None, note: None, retrieval: None }
    }
}

impl Answer {
    /// The result of a search or a read.
    fn retrieved(output: impl Into<ToolOutput>, hits: usize, truncated: bool) -> Self {
        let output = output.into();
        let mut retrieval = Retrieval::default();
        retrieval.miss = hits == 0;
        retrieval.hits = count(hits as u64);
        retrieval.tokens = count(estimate_tokens(&output.text()));
        retrieval.truncated = truncated;
        Self { effect: Effect::Retrieved, retrieval: Some(retrieval), ..output.into() }
    }
}

/// Why a tool stopped short: a mistake for the model to correct, or a fault for the host.
enum Stop {
    Refused(ToolOutput),
    Failed(Error),
}

impl From<ToolOutput> for Stop {
    fn from(output: ToolOutput) -> Self {
        Self::Refused(output)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

fn refuse<T>(message: impl Into<String>) -> Result<T, Stop> {
    Err(ToolOutput::error(message).into())
}

impl StoredTool {
    pub(crate) fn writes(self) -> bool {
        matches!(self, Self::AppendToNote | Self::WriteNote)
    }

    /// Whether it is a search or a read.
    #[cfg(feature = "unstable-bridge")]
    pub(crate) fn retrieves(self) -> bool {
        matches!(self, Self::ReadItem | Self::SearchHistory | Self::ReadNote | Self::SearchNotes)
    }

    /// Answers `call` in at most `cap` tokens.
    pub(crate) fn run(self, call: &ToolCall, shelf: &Shelf<'_>, cap: u64) -> Result<Answer> {
        match self.dispatch(call, shelf, cap) {
            Ok(answer) => Ok(answer),
            Err(Stop::Refused(output)) => Ok(output.into()),
            Err(Stop::Failed(error)) => Err(error),
        }
    }

    fn dispatch(self, call: &ToolCall, shelf: &Shelf<'_>, cap: u64) -> Result<Answer, Stop> {
        match self {
            Self::ListWindows => history::list_windows(&call.parse()?, shelf, cap),
            Self::ListItems => history::list_items(&call.parse()?, shelf, cap),
            Self::ReadItem => history::read_item(&call.parse()?, shelf, cap),
            Self::SearchHistory => history::search(&call.parse()?, shelf, cap),
            Self::ListNotes => notes::list(&call.parse()?, shelf, cap),
            Self::ReadNote => notes::read(&call.parse()?, shelf, cap),
            Self::SearchNotes => notes::search(&call.parse()?, shelf, cap),
            Self::AppendToNote => notes::append(&call.parse()?, shelf),
            Self::WriteNote => notes::write(&call.parse()?, shelf),
        }
    }
}

/// A whole number as models write it: `12`, `12.0` or `"12"`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "serde_json::Value")]
struct Whole(i64);

impl TryFrom<serde_json::Value> for Whole {
    type Error = String;

    fn try_from(value: serde_json::Value) -> Result<Self, String> {
        let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
        let whole = number.filter(|number| number.fract() == 0.0);
        whole.map(|number| Self(number as i64)).ok_or_else(|| "expected a whole number".to_owned())
    }
}

/// The count given as the argument `name`, or else `default`.
fn positive(name: &str, given: Option<Whole>, default: usize) -> Result<usize, Stop> {
    match given.map(|Whole(number)| usize::try_from(number)) {
        None => Ok(default),
        Some(Ok(number)) if number > 0 => Ok(number),
        Some(_) => refuse(format!("`{name}` must be 1 or more.")),
    }
}
