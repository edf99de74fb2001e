//! Items, one to a row.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use rusqlite::{Connection, Row, params};

use super::forks::lineage;
use super::{Failure, Pending, Store, signed};
use crate::error::Result;
use crate::store::rows::{EncodedItem, NewItem};
use crate::store::{Filter, ItemRow, SessionKey};

/// A page of items ends once it has this much, so that other sessions never wait long.
const PAGE_BYTES: usize = 256 << 10;

impl Store {
    /// Those of the items that exist, in the order of their ids.
    pub(crate) async fn items(&self, key: SessionKey, ids: Vec<u64>) -> Result<Vec<ItemRow>> {
        let reading = self.read(move |connection| {
            let select = "
                SELECT window_id, text_apart, text, json FROM items
                WHERE session = ?1 AND id IN (SELECT value FROM json_each(?2) WHERE value <= ?3) ORDER BY id";
            let (mut select, ids) = (connection.prepare_cached(select)?, serde_json::to_string(&ids)?);
            let mut items = Vec::new();
            for share in lineage(connection, key)?.into_iter().rev() {
                for item in select.query_map(params![share.owner, ids, share.item], encoded)? {
                    items.push(item?);
                }
            }
            Ok(items)
        });
        self.decode(reading.await?)
    }

    /// The first few items in this range. There are none once it has no more.
    pub(crate) async fn item_page(&self, key: SessionKey, ids: RangeInclusive<u64>) -> Result<Vec<ItemRow>> {
        let reading = self.read(move |connection| {
            let select = "
                SELECT window_id, text_apart, text, json FROM items
                WHERE session = ?1 AND id BETWEEN ?2 AND ?3 ORDER BY id";
            let mut select = connection.prepare_cached(select)?;
            let (mut items, mut bytes) = (Vec::new(), 0);
            for share in lineage(connection, key)?.into_iter().rev() {
                let range = [share.owner, signed(*ids.start()), signed(*ids.end()).min(share.item)];
                for item in select.query_map(range, encoded)? {
                    let item = item?;
                    bytes += item.text.len() + item.json.len();
                    items.push(item);
                    if bytes >= PAGE_BYTES {
                        return Ok(items);
                    }
                }
            }
            Ok(items)
        });
        self.decode(reading.await?)
    }

    pub(crate) fn item_ids(
        &self,
        key: SessionKey,
        filter: Filter,
        recent_first: bool,
        limit: usize,
    ) -> Pending<Vec<u64>> {
        self.read(move |connection| {
            let order = if recent_first { "DESC" } else { "ASC" };
            let mut select = connection.prepare_cached(&format!(
                "SELECT id FROM items
                 WHERE session = ?1 AND id <= ?2
                   AND (?3 IS NULL OR window_id = ?3)
                   AND (?4 IS NULL OR role = ?4)
                   AND (?5 IS NULL OR tool_name = ?5)
                 ORDER BY id {order}"
            ))?;
            let mut shares = lineage(connection, key)?;
            if !recent_first {
                shares.reverse();
            }
            let mut ids = Vec::new();
            for share in shares {
                let values = params![share.owner, share.item, filter.window, filter.role, filter.tool_name];
                for id in select.query_map(values, |row| row.get::<_, i64>(0))?.take(limit - ids.len()) {
                    ids.push(id?.unsigned_abs());
                }
            }
            Ok(ids)
        })
    }

    /// The last window in which each call was made, of those that were.
    pub(crate) fn last_windows_of_calls(
        &self,
        key: SessionKey,
        fingerprints: Vec<i64>,
    ) -> Pending<HashMap<i64, u32>> {
        self.read(move |connection| {
            let select = "
                SELECT max(window_id) FROM items INDEXED BY items_by_fingerprint
                WHERE session = ?1 AND fingerprint = ?2 AND id <= ?3";
            let mut select = connection.prepare_cached(select)?;
            let mut windows = HashMap::new();
            for share in lineage(connection, key)?.into_iter().rev() {
                for &call in &fingerprints {
                    let window: Option<u32> =
                        select.query_row([share.owner, call, share.item], |row| row.get(0))?;
                    windows.extend(window.map(|window| (call, window)));
                }
            }
            Ok(windows)
        })
    }

    fn decode(&self, items: Vec<EncodedItem>) -> Result<Vec<ItemRow>> {
        let rows: serde_json::Result<_> = items.into_iter().map(EncodedItem::decode).collect();
        rows.map_err(|error| self.damaged().because(error))
    }
}

pub(super) fn insert(connection: &Connection, key: SessionKey, item: &NewItem) -> Result<(), Failure> {
    let NewItem { id, role, tool_name, fingerprint, encoded } = item;
    let EncodedItem { window, is_text_apart, text, json } = encoded;
    let insert = "
        INSERT INTO items (session, id, window_id, role, tool_name, fingerprint, text_apart, text, json)
        VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)";
    let values = params![key.0, signed(*id), window, role, tool_name, fingerprint, is_text_apart, text, json];
    connection.prepare_cached(insert)?.execute(values)?;
    Ok(())
}

fn encoded(row: &Row<'_>) -> rusqlite::Result<EncodedItem> {
    let (window, is_text_apart, text, json) = row.try_into()?;
    Ok(EncodedItem { window, is_text_apart, text, json })
}
