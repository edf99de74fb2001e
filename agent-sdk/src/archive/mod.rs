//! A stored session, read without a model.

mod losses;

use std::ops::RangeInclusive;
use std::time::SystemTime;

use transom_events::Strategy;

use crate::error::{Error, ErrorKind, Result};
use crate::item::Item;
use crate::search::Query;
use crate::session::budget::TOOL_RESULT_TOKENS;
use crate::store::{Filter, SessionKey, Store};
use crate::tool::{ToolCall, ToolOutput, ToolSpec};
use crate::tools::{BuiltIn, Offer};
pub use losses::{Fate, Loss, SearchFor};

/// All that a session has logged. It can be read while the session runs, in this process or another.
#[derive(Clone, Debug)]
pub struct Archive {
    pub(crate) store: Store,
    pub(crate) key: SessionKey,
}

/// A stored session, in brief.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SessionInfo {
    /// The id to resume or read it by.
    pub id: String,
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

/// An item that a search found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hit {
    /// The whole item.
    pub item: Item,
    /// The window that it was logged in.
    pub window: u32,
    /// Its text around the match, with key-shaped strings redacted.
    pub snippet: String,
}

impl Archive {
    /// The history and notes tools, for a host that offers them by a way of its own.
    pub fn tool_specs() -> Vec<ToolSpec> {
        Offer { context: false, history: true, notes: true }.tools().map(BuiltIn::spec).collect()
    }

    /// Runs one of those tools, in at most 10,000 tokens. A mistake in the call is an output for the model.
    /// A note is saved, but the call is neither logged nor reported.
    pub async fn call_tool(&self, call: &ToolCall) -> Result<ToolOutput> {
        let (key, call) = (self.key, call.clone());
        self.store.run(move |database| Ok(database.call_tool(key, &call, TOOL_RESULT_TOKENS)?.output)).await
    }

    /// The session's windows, oldest first.
    pub async fn windows(&self) -> Result<Vec<Window>> {
        let key = self.key;
        self.store.run(move |database| database.shelf(key).windows()).await
    }

    /// The items with these ids, whole and unredacted. The first item's id is 1.
    pub async fn items(&self, ids: RangeInclusive<u64>) -> Result<Vec<Item>> {
        let key = self.key;
        let ids = (*ids.start()).max(1)..=*ids.end();
        self.store
            .run(move |database| {
                let shelf = database.shelf(key);
                ids.map_while(|id| shelf.item(id).transpose()).map(|found| Ok(found?.1)).collect()
            })
            .await
    }

    /// What each compaction lost, oldest first.
    pub async fn losses(&self, search_for: SearchFor) -> Result<Vec<Loss>> {
        let key = self.key;
        self.store.run(move |database| losses::losses(&database.shelf(key), search_for)).await
    }

    /// Searches as `history_search_contents` does, and gives the best `limit` hits. A miss has none.
    pub async fn search(&self, query: &str, limit: usize) -> Result<Vec<Hit>> {
        let key = self.key;
        let query = Query::new(query).map_err(|message| Error::new(ErrorKind::Limit, message))?;
        self.store.run(move |database| database.shelf(key).search(&query, &Filter::default(), limit)).await
    }
}
