//! Items, one to a row.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use super::forks::lineage;
use super::{Database, Outcome, Pending, SessionKey, Store, values};
use crate::error::Result;
use crate::store::rows::{EncodedItem, NewItem};
use crate::store::values::signed;
use crate::store::{Filter, ItemRow};

/// A page of items ends once it has this much, so that other sessions never wait long.
const PAGE_BYTES: usize = 256 << 10;
const PAGE_ITEMS: usize = 500;

type Columns = (u32, bool, String, String);

impl Store {
    /// Those of the items that exist, in the order of their ids.
    pub(crate) async fn items(&self, key: SessionKey, ids: Vec<u64>) -> Result<Vec<ItemRow>> {
        let reading = self.read(key, move |database| {
            let select = "
                SELECT window_id, text_apart, text, json FROM items WHERE session = ?1 AND id IN (list ?2) ORDER BY id";
            let mut items = Vec::new();
            for share in lineage(database, key)? {
                let shared = Vec::from_iter(ids.iter().map(|id| signed(*id)).filter(|id| *id <= share.item));
                items.extend(database.rows::<Columns>(select, &values![share.owner, shared])?);
            }
            Ok(items)
        });
        self.decode(reading.await?)
    }

    /// The first few items in this range. There are none once it has no more.
    pub(crate) async fn item_page(&self, key: SessionKey, ids: RangeInclusive<u64>) -> Result<Vec<ItemRow>> {
        let reading = self.read(key, move |database| {
            let select = "
                SELECT window_id, text_apart, text, json FROM items
                WHERE session = ?1 AND id BETWEEN ?2 AND ?3 ORDER BY id LIMIT ?4";
            for share in lineage(database, key)? {
                let last = signed(*ids.end()).min(share.item);
                let items = database.page(
                    select,
                    &values![share.owner, ids.start(), last, PAGE_ITEMS],
                    PAGE_BYTES,
                )?;
                if !items.is_empty() {
                    return Ok(items);
                }
            }
            Ok(Vec::new())
        });
        self.decode(reading.await?)
    }

    /// The first page of the items that have these ids, in the order of their ids.
    pub(crate) async fn items_among(&self, key: SessionKey, ids: Vec<u64>) -> Result<Vec<ItemRow>> {
        let ids = Vec::from_iter(ids.into_iter().map(signed));
        let reading = self.read(key, move |database| {
            let select = "
                SELECT window_id, text_apart, text, json FROM items
                WHERE session = ?1 AND id IN (list ?2) AND id <= ?3 ORDER BY id";
            for share in lineage(database, key)? {
                let items = database.page(select, &values![share.owner, ids, share.item], PAGE_BYTES)?;
                if !items.is_empty() {
                    return Ok(items);
                }
            }
            Ok(Vec::new())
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
        self.read(key, move |database| {
            let order = if recent_first { "DESC" } else { "ASC" };
            let select = format!(
                "SELECT id FROM items
                 WHERE session = ?1 AND id <= ?2
                   AND (?3 IS NULL OR window_id = ?3)
                   AND (?4 IS NULL OR role = ?4)
                   AND (?5 IS NULL OR tool_name = ?5)
                 ORDER BY id {order} LIMIT ?6"
            );
            let mut shares = lineage(database, key)?;
            if recent_first {
                shares.reverse();
            }
            let (mut ids, Filter { window, role, tool_name }) = (Vec::new(), filter);
            for share in shares {
                let left = limit - ids.len();
                ids.extend(database.rows::<u64>(
                    &select,
                    &values![share.owner, share.item, window, role, tool_name, left],
                )?);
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
        self.read(key, move |database| {
            // The `+ 0` keeps the planner to the index of fingerprints.
            let select = "
                SELECT window_id FROM items WHERE session = ?1 AND fingerprint = ?2 AND id + 0 <= ?3
                ORDER BY window_id DESC LIMIT 1";
            let mut windows = HashMap::new();
            for share in lineage(database, key)? {
                for &call in &fingerprints {
                    let window: Option<u32> =
                        database.row(select, &values![share.owner, call, share.item])?;
                    windows.extend(window.map(|window| (call, window)));
                }
            }
            Ok(windows)
        })
    }

    fn decode(&self, items: Vec<Columns>) -> Result<Vec<ItemRow>> {
        let decode =
            |(window, is_text_apart, text, json)| EncodedItem { window, is_text_apart, text, json }.decode();
        let rows: serde_json::Result<_> = items.into_iter().map(decode).collect();
        rows.map_err(|error| self.damaged().because(error))
    }
}

pub(super) fn insert(database: &mut dyn Database, key: SessionKey, items: &[NewItem]) -> Outcome<()> {
    let rows = items.iter().map(|item| {
        let EncodedItem { window, is_text_apart, text, json } = &item.encoded;
        values![
            key,
            item.id,
            *window,
            item.role,
            item.tool_name,
            item.fingerprint,
            *is_text_apart,
            *text,
            *json
        ]
        .to_vec()
    });
    let table = "items (session, id, window_id, role, tool_name, fingerprint, text_apart, text, json)";
    database.insert(table, &Vec::from_iter(rows), "")
}
