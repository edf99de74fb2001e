//! Finds and lists sessions, and their windows.

use std::time::{Duration, UNIX_EPOCH};

use rusqlite::OptionalExtension;
use transom_events::Strategy;

use super::{Pending, Store};
use crate::store::{SessionInfo, SessionKey, Window};

impl Store {
    pub(crate) fn find(&self, id: &str) -> Pending<Option<SessionKey>> {
        self.find_by("SELECT key FROM sessions WHERE id = ?1", id)
    }

    /// The mirror of the conversation that another program calls `origin`.
    pub(crate) fn find_mirror(&self, origin: &str) -> Pending<Option<SessionKey>> {
        self.find_by("SELECT key FROM sessions WHERE origin = ?1", origin)
    }

    fn find_by(&self, select: &'static str, name: &str) -> Pending<Option<SessionKey>> {
        let name = name.to_owned();
        self.read(move |connection| {
            Ok(connection
                .prepare_cached(select)?
                .query_row([name], |row| row.get(0).map(SessionKey))
                .optional()?)
        })
    }

    /// Whether the session is this user's. One that has no owner becomes theirs.
    pub(crate) fn admit(&self, key: SessionKey, user: &str) -> Pending<bool> {
        let user = user.to_owned();
        self.write(move |connection| {
            let update = "UPDATE sessions SET owner = ?2 WHERE key = ?1 AND coalesce(owner, ?2) = ?2";
            Ok(connection.prepare_cached(update)?.execute((key.0, user))? > 0)
        })
    }

    pub(crate) fn is_parked(&self, key: SessionKey) -> Pending<bool> {
        self.read(move |connection| {
            let select = "SELECT 1 FROM sessions WHERE key = ?1 AND parked_until_ms IS NOT NULL";
            Ok(connection.prepare_cached(select)?.exists([key.0])?)
        })
    }

    /// The sessions whose turns have lost their lease, or have been parked for too long.
    pub(crate) fn abandoned_turns(&self, now_ms: i64) -> Pending<Vec<SessionKey>> {
        self.run(move |database| {
            let select = "SELECT key FROM sessions WHERE in_a_turn AND coalesce(parked_until_ms, 0) < ?1";
            let mut select = database.connection.prepare_cached(select)?;
            let mut abandoned = Vec::new();
            for key in select.query_map([now_ms], |row| row.get(0).map(SessionKey))? {
                let key = key?;
                if !database.leases.is_held(&database.connection, key)? {
                    abandoned.push(key);
                }
            }
            Ok(abandoned)
        })
    }

    /// One session, or else all, the one last written to first.
    pub(crate) fn sessions(&self, only: Option<SessionKey>) -> Pending<Vec<SessionInfo>> {
        self.read(move |connection| {
            let select = "
                SELECT id, owner, json_extract(setups.json, '$.model.name'), created_ms, updated_ms, last_item, number
                FROM sessions
                JOIN windows ON windows.session = key
                    AND number = (SELECT max(number) FROM windows WHERE session = key)
                JOIN setups ON setups.session = key AND setups.hash = windows.setup
                WHERE key BETWEEN ?1 AND ?2 ORDER BY updated_ms DESC, key";
            let keys = only.map_or([0, i64::MAX], |SessionKey(key)| [key, key]);
            let mut select = connection.prepare_cached(select)?;
            let sessions = select.query_map(keys, |row| {
                let (id, owner, model, created_ms, updated_ms, items, windows): (_, _, _, i64, i64, i64, _) =
                    row.try_into()?;
                let [created, updated] =
                    [created_ms, updated_ms].map(|ms| UNIX_EPOCH + Duration::from_millis(ms.unsigned_abs()));
                Ok(SessionInfo { id, owner, model, created, updated, items: items.unsigned_abs(), windows })
            })?;
            Ok(sessions.collect::<Result<_, _>>()?)
        })
    }

    pub(crate) fn windows(&self, key: SessionKey) -> Pending<Vec<Window>> {
        self.read(move |connection| {
            let select = "
                SELECT number, first_item, coalesce(lead(first_item) OVER (ORDER BY number) - 1, last_item),
                    json_extract(opening, '$.cause.compaction')
                FROM windows JOIN sessions ON sessions.key = windows.session
                WHERE session = ?1 ORDER BY number";
            let mut select = connection.prepare_cached(select)?;
            let windows = select.query_map([key.0], |row| {
                let (number, first, last, strategy): (u32, i64, i64, Option<String>) = row.try_into()?;
                let opened_by = strategy.map(|name| Strategy::from_name(&name).unwrap_or(Strategy::Other));
                Ok(Window { number, items: first.unsigned_abs()..=last.unsigned_abs(), opened_by })
            })?;
            Ok(windows.collect::<Result<_, _>>()?)
        })
    }
}
