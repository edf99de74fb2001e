//! What only mirrors ask.

use std::collections::HashMap;

use rusqlite::OptionalExtension;

use super::{Database, SessionKey, Shelf};
use crate::error::Result;

impl Database {
    pub(crate) fn find_mirror(&self, origin: &str) -> Result<Option<SessionKey>> {
        let select = "SELECT key FROM sessions WHERE origin = ?1";
        Ok(self.connection.query_row(select, [origin], |row| row.get(0).map(SessionKey)).optional()?)
    }
}

impl Shelf<'_> {
    /// By each call's fingerprint.
    pub(crate) fn last_windows_of_calls(&self) -> Result<HashMap<i64, u32>> {
        let select = "
            SELECT fingerprint, max(window_id) FROM items
            WHERE session = ?1 AND fingerprint IS NOT NULL GROUP BY fingerprint";
        let mut statement = self.connection.prepare(select)?;
        Ok(statement.query_map([self.session], |row| row.try_into())?.collect::<Result<_, _>>()?)
    }
}
