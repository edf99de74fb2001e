//! Deletes sessions, and has their text erased.

use super::forks::hand_down;
use super::{Database, Leases, Lock, Outcome, Pending, SessionKey, Store, values};
use crate::error::{Error, ErrorKind, Result};
use crate::store::no_such_session;

const TRIES_AT_ERASING: usize = 40;
/// Expiry deletes this many sessions in a transaction, so that it keeps no writer waiting for long.
const EXPIRED_AT_ONCE: usize = 20;

impl Store {
    /// Deletes a session and erases its text, with all the branches of a proxy's conversation that it began.
    /// It also finishes an earlier deletion of that id which could not erase.
    pub(crate) async fn delete(&self, id: &str) -> Result<()> {
        self.settle().await?;
        let (wanted, leases) = (id.to_owned(), self.leases.clone());
        let deleting = self.write(Lock::Deletion, move |database| {
            let keys = super::sessions::with_branches(database, &wanted)?;
            if keys.is_empty() && !database.is_unerased(&wanted)? {
                return Err(no_such_session(&wanted).into());
            }
            delete_all(database, &leases, &keys)
        });
        deleting.await?;
        self.erase_patiently(&format!("`{id}` is")).await
    }

    /// Deletes and erases all of a user's sessions, or none, and says how many there were.
    pub(crate) async fn delete_owned_by(&self, user: &str) -> Result<usize> {
        self.settle().await?;
        let (user, leases) = (user.to_owned(), self.leases.clone());
        let deleting = self.write(Lock::Deletion, move |database| {
            let keys =
                database.rows("SELECT key FROM sessions WHERE owner = ?1 ORDER BY key", &values![user])?;
            delete_all(database, &leases, &keys).map(|()| keys.len())
        });
        let count = deleting.await?;
        self.erase_patiently("the user's sessions are").await.map(|()| count)
    }

    /// Deletes idle sessions, except any that is in use. Their text has yet to be [erased](Self::erase).
    pub(crate) async fn delete_idle_since(&self, cutoff_ms: i64) -> Result<()> {
        let select = "SELECT key FROM sessions WHERE updated_ms < ?1 ORDER BY key DESC";
        let idle: Vec<SessionKey> =
            self.read(None, move |database| database.rows(select, &values![cutoff_ms])).await?;
        for keys in idle.chunks(EXPIRED_AT_ONCE).map(<[_]>::to_vec) {
            let leases = self.leases.clone();
            let expiring = move |database: &mut dyn Database| {
                keys.into_iter().try_for_each(|key| expire(database, &leases, key, cutoff_ms))
            };
            self.write(Lock::Deletion, expiring).await?;
        }
        Ok(())
    }

    /// Erases the text of all that was deleted. False if a reader prevents that.
    pub(crate) fn erase(&self) -> Pending<bool> {
        self.run(None, |database| database.erase())
    }

    async fn erase_patiently(&self, subject: &str) -> Result<()> {
        for _ in 0..TRIES_AT_ERASING {
            if self.erase().await? {
                return Ok(());
            }
        }
        let message = format!(
            "{subject} deleted but not yet erased, because another program is reading {}; close that, and \
             delete it again",
            self.place.name()
        );
        Err(Error::new(ErrorKind::Store, message))
    }
}

/// `keys` are oldest first. Forks go before their parents, which then have fewer rows to hand down.
fn delete_all(database: &mut dyn Database, leases: &Leases, keys: &[SessionKey]) -> Outcome<()> {
    for &key in keys.iter().rev() {
        database.lock(key)?;
        if leases.is_held(database, key)? {
            let id: Option<String> = database.row("SELECT id FROM sessions WHERE key = ?1", &values![key])?;
            let message = format!(
                "nothing was deleted, since `{}` is in the middle of a turn; try again once that has ended",
                id.unwrap_or_default()
            );
            return Err(Error::new(ErrorKind::Conflict, message).into());
        }
        delete(database, key, true)?;
    }
    Ok(())
}

/// A conversation's first session stays for as long as any of its branches is in use.
fn expire(database: &mut dyn Database, leases: &Leases, key: SessionKey, cutoff_ms: i64) -> Outcome<()> {
    database.lock(key)?;
    let select = "
        SELECT count(*) FROM sessions idle WHERE key = ?1 AND updated_ms < ?2 AND NOT EXISTS (
            SELECT 1 FROM sessions WHERE conversation = idle.origin AND updated_ms >= ?2
        )";
    if database.number(select, &values![key, cutoff_ms])? == 0 || leases.is_held(database, key)? {
        return Ok(());
    }
    // Expiry promises no erasure, and is too frequent to rewrite a file for.
    delete(database, key, false)
}

fn delete(database: &mut dyn Database, key: SessionKey, thoroughly: bool) -> Outcome<()> {
    hand_down(database, key)?;
    database.will_erase(key, thoroughly)?;
    database.execute("DELETE FROM sessions WHERE key = ?1", &values![key]).map(drop)
}
