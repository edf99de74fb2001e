//! The built-in tools, and which of them a window offers.

use serde::{Deserialize, Serialize};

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

impl StoredTool {
    pub(crate) fn writes(self) -> bool {
        matches!(self, Self::AppendToNote | Self::WriteNote)
    }

    /// Whether it is a search or a read.
    pub(crate) fn retrieves(self) -> bool {
        matches!(self, Self::ReadItem | Self::SearchHistory | Self::ReadNote | Self::SearchNotes)
    }
}
