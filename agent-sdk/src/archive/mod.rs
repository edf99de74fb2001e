//! A stored session, read without a model.

mod losses;
mod timeline;

use std::ops::RangeInclusive;

use crate::error::{Error, ErrorKind, Result};
use crate::history::{History, Hit};
use crate::item::{Item, ToolCall, ToolOutput, ToolSpec};
use crate::model::{BuiltIn, Offer};
use crate::search::Query;
use crate::store::{Filter, Window};
use crate::tools::call_unlogged;
use crate::window::budget::TOOL_RESULT_TOKENS;
pub use losses::{Fate, Loss, SearchFor};
pub use timeline::{FlagsInForce, PastTurn, Timeline};

/// All that a session has logged. It can be read while the session runs, in this process or another.
#[derive(Clone, Debug)]
pub struct Archive(pub(crate) History);

impl Archive {
    /// The history and notes tools, for a host that offers them by a way of its own.
    pub fn tool_specs() -> Vec<ToolSpec> {
        Offer { context: false, history: true, notes: true }.tools().map(BuiltIn::spec).collect()
    }

    /// Runs one of those tools, in at most 10,000 tokens. A mistake in the call is an output for the model.
    /// A note is saved, but the call is neither logged nor reported.
    pub async fn call_tool(&self, call: &ToolCall) -> Result<ToolOutput> {
        Ok(call_unlogged(&self.0, call, TOOL_RESULT_TOKENS).await?.output)
    }

    /// The session's windows, oldest first.
    pub async fn windows(&self) -> Result<Vec<Window>> {
        self.0.store.windows(self.0.key).await
    }

    /// How each turn ended, and each window's arms and flags.
    pub async fn timeline(&self) -> Result<Timeline> {
        let mut timeline = Timeline::default();
        for window in self.windows().await? {
            timeline.add(&self.0.store.load_window(self.0.key, Some(window.number)).await?.log);
        }
        Ok(timeline)
    }

    /// The items with these ids, whole and unredacted. The first item's id is 1.
    pub async fn items(&self, ids: RangeInclusive<u64>) -> Result<Vec<Item>> {
        self.0.read(|reader| reader.items(ids).collect()).await
    }

    /// What each compaction lost, oldest first.
    pub async fn losses(&self, search_for: SearchFor) -> Result<Vec<Loss>> {
        self.0.read(move |reader| losses::losses(reader, search_for)).await
    }

    /// Searches as `history_search_contents` does, and gives the best `limit` hits. A miss has none.
    pub async fn search(&self, query: &str, limit: usize) -> Result<Vec<Hit>> {
        let query = Query::new(query).map_err(|message| Error::new(ErrorKind::Limit, message))?;
        self.0.read(move |reader| reader.search(&query, &Filter::default(), limit)).await
    }
}
