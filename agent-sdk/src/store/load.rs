//! Decodes a window's rows, and folds them into state.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::{SessionKey, Store};
use crate::error::Result;
use crate::item::Item;
use crate::window::log::WindowLog;
use crate::window::state::State;

/// One window as it is stored.
pub(super) struct WindowRows {
    pub id: String,
    pub updated_ms: i64,
    pub last_item: u64,
    pub opened_at: u64,
    pub opening: String,
    pub setup: String,
    pub records: Vec<String>,
    pub is_leased: bool,
}

/// A session, as of the end of one of its windows.
pub(crate) struct Loaded {
    pub log: WindowLog,
    /// When the session was last written to.
    pub updated_ms: i64,
    /// Whether a live client held its lease when it was read.
    pub is_leased: bool,
}

impl Store {
    /// The window `number`, or else the current one. The time taken does not grow with the session.
    pub(crate) async fn load_window(&self, key: SessionKey, number: Option<u32>) -> Result<Loaded> {
        let rows = self.window_rows(key, number).await?;
        let decode = || -> serde_json::Result<WindowLog> {
            Ok(WindowLog {
                session: rows.id.as_str().into(),
                last_item: rows.last_item,
                opened_at: rows.opened_at,
                opening: serde_json::from_str(&rows.opening)?,
                setup: Arc::new(serde_json::from_str(&rows.setup)?),
                records: rows
                    .records
                    .iter()
                    .map(|json| serde_json::from_str(json))
                    .collect::<Result<_, _>>()?,
            })
        };
        let log = decode().map_err(|error| self.damaged().because(error))?;
        Ok(Loaded { log, updated_ms: rows.updated_ms, is_leased: rows.is_leased })
    }

    /// Reads the items that `log` refers to, and gives the state that it leads to.
    pub(crate) async fn fold(&self, key: SessionKey, log: WindowLog) -> Result<State> {
        let ids = BTreeSet::from_iter(log.items());
        let wanted = ids.len();
        let rows = self.items(key, Vec::from_iter(ids)).await?;
        let items: HashMap<u64, Item> = rows.into_iter().map(|row| (row.item.id, row.item)).collect();
        if items.len() < wanted {
            return Err(self.damaged());
        }
        Ok(State::fold(log, items))
    }
}
