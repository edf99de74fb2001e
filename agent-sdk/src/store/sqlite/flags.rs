//! The last flags that each control plane served.

use rusqlite::{OptionalExtension, params};

use super::{Pending, Store};
use crate::store::CachedFlags;

impl Store {
    pub(crate) fn cached_flags(&self, url: String) -> Pending<Option<CachedFlags>> {
        self.read(move |connection| {
            let select = "SELECT etag, json FROM snapshots WHERE url = ?1";
            let row = connection.query_row(select, [&url], |row| row.try_into()).optional()?;
            let Some((etag, snapshot)) = row else { return Ok(None) };
            let mut select = connection.prepare("SELECT body FROM id_lists WHERE url = ?1")?;
            let lists = select.query_map([&url], |row| row.get(0))?.collect::<Result<_, _>>()?;
            Ok(Some(CachedFlags { etag, snapshot, lists }))
        })
    }

    /// Replaces the snapshot, and drops the lists that are not among its `list_hashes`.
    pub(crate) fn cache_snapshot(
        &self,
        url: String,
        etag: String,
        json: String,
        list_hashes: Vec<String>,
    ) -> Pending<()> {
        self.write(move |connection| {
            connection.execute(
                "REPLACE INTO snapshots (url, etag, json) VALUES (?1, ?2, ?3)",
                [&url, &etag, &json],
            )?;
            let delete = "DELETE FROM id_lists WHERE url = ?1 AND instr(?2, hash) = 0";
            connection.execute(delete, [url, list_hashes.join(" ")])?;
            Ok(())
        })
    }

    pub(crate) fn cache_list(&self, url: String, hash: String, body: Vec<u8>) -> Pending<()> {
        self.write(move |connection| {
            connection.execute(
                "REPLACE INTO id_lists (url, hash, body) VALUES (?1, ?2, ?3)",
                params![url, hash, body],
            )?;
            Ok(())
        })
    }
}
