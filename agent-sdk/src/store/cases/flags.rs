//! The last flags that each control plane served.

use super::{Lock, Pending, Store, values};
use crate::store::CachedFlags;

impl Store {
    pub(crate) fn cached_flags(&self, url: String) -> Pending<Option<CachedFlags>> {
        self.read(None, move |database| {
            let row = database.row("SELECT etag, json FROM snapshots WHERE url = ?1", &values![url])?;
            let Some((etag, snapshot)) = row else { return Ok(None) };
            let lists = database.rows("SELECT body FROM id_lists WHERE url = ?1", &values![url])?;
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
        self.write(Lock::Spool, move |database| {
            let upsert = "
                INSERT INTO snapshots (url, etag, json) VALUES (?1, ?2, ?3)
                ON CONFLICT (url) DO UPDATE SET etag = ?2, json = ?3";
            database.execute(upsert, &values![url, etag, json])?;
            let delete = "DELETE FROM id_lists WHERE url = ?1 AND NOT (hash IN (list ?2))";
            database.execute(delete, &values![url, list_hashes]).map(drop)
        })
    }

    pub(crate) fn cache_list(&self, url: String, hash: String, body: Vec<u8>) -> Pending<()> {
        self.write(Lock::Spool, move |database| {
            let upsert = "
                INSERT INTO id_lists (url, hash, body) VALUES (?1, ?2, ?3)
                ON CONFLICT (url, hash) DO UPDATE SET body = ?3";
            database.execute(upsert, &values![url, hash, body]).map(drop)
        })
    }
}
