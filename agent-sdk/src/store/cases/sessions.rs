//! Finds and lists sessions, and their windows.

use std::time::{Duration, UNIX_EPOCH};

use transom_events::Strategy;

use super::{Database, Lock, Outcome, Pending, SessionKey, Store, values};
use crate::error::Result;
use crate::store::values::Value;
use crate::store::{SessionInfo, Window};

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
        self.read(None, move |database| database.row(select, &values![name]))
    }

    /// Whether the session is this user's. One that has no owner becomes theirs.
    pub(crate) fn admit(&self, key: SessionKey, user: &str) -> Pending<bool> {
        let user = user.to_owned();
        self.write(Lock::Session(key), move |database| {
            let update = "UPDATE sessions SET owner = ?2 WHERE key = ?1 AND coalesce(owner, ?2) = ?2";
            Ok(database.execute(update, &values![key, user])? > 0)
        })
    }

    pub(crate) fn is_parked(&self, key: SessionKey) -> Pending<bool> {
        let select = "SELECT count(parked_until_ms) FROM sessions WHERE key = ?1";
        self.read(key, move |database| Ok(database.number(select, &values![key])? > 0))
    }

    /// The sessions whose turns have lost their lease, or have been parked for too long.
    pub(crate) fn abandoned_turns(&self, now_ms: i64) -> Pending<Vec<SessionKey>> {
        let leases = self.leases.clone();
        self.read(None, move |database| {
            let select = "
                SELECT key, holder FROM sessions LEFT JOIN leases ON session = key
                WHERE in_a_turn AND coalesce(parked_until_ms, 0) < ?1 ORDER BY holder";
            let open: Vec<(SessionKey, Option<String>)> = database.rows(select, &values![now_ms])?;
            let mut abandoned = Vec::new();
            for turns in open.chunk_by(|first, second| first.1 == second.1) {
                if let Some(holder) = turns[0].1.as_ref().filter(|holder| **holder != leases.holder)
                    && database.is_alive(holder)?
                {
                    continue;
                }
                for &(key, _) in turns {
                    abandoned.extend((!leases.is_held(database, key)?).then_some(key));
                }
            }
            Ok(abandoned)
        })
    }

    pub(crate) fn session(&self, key: SessionKey) -> Pending<Option<SessionInfo>> {
        self.read(key, move |database| Ok(listed(database, "key = ?1", &values![key])?.pop()))
    }

    /// All sessions or one user's, the one last written to first.
    pub(crate) async fn sessions(&self, owner: Option<String>) -> Result<Vec<SessionInfo>> {
        self.settle().await?;
        let listing = self.read(None, move |database| match owner {
            Some(owner) => listed(database, "owner = ?1", &values![owner]),
            None => listed(database, "TRUE", &[]),
        });
        listing.await
    }

    pub(crate) fn windows(&self, key: SessionKey) -> Pending<Vec<Window>> {
        self.read(key, move |database| {
            let select = "
                SELECT number, first_item, coalesce(lead(first_item) OVER (ORDER BY number) - 1, last_item), opened_by
                FROM windows JOIN sessions ON sessions.key = windows.session
                WHERE session = ?1 ORDER BY number";
            let window = |(number, first, last, strategy): (_, _, _, Option<String>)| {
                let opened_by = strategy.map(|name| Strategy::from_name(&name).unwrap_or(Strategy::Other));
                Window { number, items: first..=last, opened_by }
            };
            Ok(database.rows(select, &values![key])?.into_iter().map(window).collect())
        })
    }
}

/// The session with this id, and all the branches of a proxy's conversation that it began, oldest first.
pub(super) fn with_branches(database: &mut dyn Database, id: &str) -> Outcome<Vec<SessionKey>> {
    let select = "
        SELECT key FROM sessions
        WHERE id = ?1 OR conversation = (SELECT origin FROM sessions WHERE id = ?1) ORDER BY key";
    database.rows(select, &values![id])
}

fn listed(database: &mut dyn Database, condition: &str, values: &[Value<'_>]) -> Outcome<Vec<SessionInfo>> {
    let select = format!(
        "SELECT id, owner, model, created_ms, updated_ms, last_item, number
         FROM sessions
         JOIN windows ON windows.session = key AND number = (SELECT max(number) FROM windows WHERE session = key)
         WHERE {condition} ORDER BY updated_ms DESC, key"
    );
    let time = |ms: i64| UNIX_EPOCH + Duration::from_millis(ms.unsigned_abs());
    let info = |(id, owner, model, created_ms, updated_ms, items, windows)| SessionInfo {
        id,
        owner,
        model,
        created: time(created_ms),
        updated: time(updated_ms),
        items,
        windows,
    };
    Ok(database.rows(&select, values)?.into_iter().map(info).collect())
}
