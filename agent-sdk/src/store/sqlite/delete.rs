//! Deletes sessions, and erases their text.
//!
//! SQLite zeroes what it deletes, but not the copies that it left behind when it moved rows between pages. So
//! erasing rewrites the file. The old pages then stay for as long as another program is reading them, and a
//! deletion is remembered in `erasures` until they are gone.

use std::time::Duration;

use rusqlite::Connection;

use super::forks::hand_down;
use super::open::BUSY_TIMEOUT;
use super::{Database, Failure, Pending, Store};
use crate::error::{Error, ErrorKind, Result};
use crate::store::{SessionKey, leased_elsewhere, no_such_session};

/// Each try at erasing blocks every writer, so it waits only briefly for readers.
const WAIT_FOR_READERS: Duration = Duration::from_millis(50);
const TRIES: usize = 40;

impl Store {
    /// Deletes a session and erases its text, with all the branches of a proxy's conversation that it began.
    /// It also finishes an earlier deletion of that id which could not erase.
    pub(crate) async fn delete(&self, id: &str) -> Result<()> {
        let wanted = id.to_owned();
        let deleting = self.run(move |database| {
            database.write(|connection, leases| {
                let select = "
                    SELECT key FROM sessions
                    WHERE id = ?1 OR conversation = (SELECT origin FROM sessions WHERE id = ?1) ORDER BY key DESC";
                let mut select = connection.prepare(select)?;
                let keys = select.query_map([&wanted], |row| row.get(0).map(SessionKey))?;
                let keys = keys.collect::<Result<Vec<_>, _>>()?;
                if keys.is_empty() && !connection.prepare("SELECT 1 FROM erasures WHERE id = ?1")?.exists([&wanted])? {
                    return Err(no_such_session(&wanted).into());
                }
                for key in keys {
                    if leases.is_held(connection, key)? {
                        return Err(leased_elsewhere().into());
                    }
                    delete(connection, key, true)?;
                }
                Ok(())
            })
        });
        deleting.await?;
        for _ in 0..TRIES {
            if self.erase().await? {
                return Ok(());
            }
        }
        let message = format!(
            "`{id}` is deleted but not yet erased, because another program is reading {}; close that, and \
             delete it again",
            self.name
        );
        Err(Error::new(ErrorKind::Store, message))
    }

    /// Deletes idle sessions, except any that is in use. Their text has yet to be [erased](Self::erase).
    pub(crate) fn delete_idle_since(&self, cutoff_ms: i64) -> Pending<()> {
        self.run(move |database| {
            database.write(|connection, leases| {
                // Delete forks before their parents, which then have fewer rows to copy to surviving forks.
                let select = "
                    SELECT key FROM sessions idle WHERE updated_ms < ?1 AND NOT EXISTS (
                        SELECT 1 FROM sessions WHERE conversation = idle.origin AND updated_ms >= ?1
                    ) ORDER BY key DESC";
                let mut select = connection.prepare(select)?;
                let idle = select.query_map([cutoff_ms], |row| row.get(0).map(SessionKey))?;
                for key in idle.collect::<Result<Vec<_>, _>>()? {
                    if !leases.is_held(connection, key)? {
                        // Expiry promises no erasure, and is too frequent to rewrite the file for.
                        delete(connection, key, false)?;
                    }
                }
                Ok(())
            })
        })
    }

    /// Erases the text of all that was deleted. False if a reader prevents that.
    pub(crate) fn erase(&self) -> Pending<bool> {
        self.run(Database::erase)
    }
}

impl Database {
    fn erase(&mut self) -> Result<bool, Failure> {
        let select = "SELECT json_group_array(id), coalesce(max(needs_vacuum), FALSE) FROM erasures";
        let (ids, needs_vacuum): (String, bool) =
            self.connection.query_row(select, [], |row| row.try_into())?;
        if ids == "[]" {
            return Ok(true);
        }
        if needs_vacuum {
            self.files.check()?;
            self.connection.execute_batch("VACUUM")?;
            let update =
                "UPDATE erasures SET needs_vacuum = FALSE WHERE id IN (SELECT value FROM json_each(?1))";
            self.write(|connection, _| Ok(connection.execute(update, [&ids])?))?;
        }
        if !self.empty_the_log()? {
            return Ok(false);
        }
        let delete = "DELETE FROM erasures WHERE id IN (SELECT value FROM json_each(?1))";
        self.write(|connection, _| Ok(connection.execute(delete, [ids])?))?;
        Ok(true)
    }

    /// Moves the write-ahead log into the main file. False if another program is in the way.
    pub(super) fn empty_the_log(&mut self) -> Result<bool, Failure> {
        self.files.check()?;
        self.connection.busy_timeout(WAIT_FOR_READERS)?;
        let checkpoint = "PRAGMA wal_checkpoint(TRUNCATE)";
        let was_blocked = self.connection.query_row(checkpoint, [], |row| row.get::<_, bool>(0));
        self.connection.busy_timeout(BUSY_TIMEOUT)?;
        Ok(!was_blocked?)
    }
}

fn delete(connection: &Connection, key: SessionKey, needs_vacuum: bool) -> Result<(), Failure> {
    hand_down(connection, key)?;
    let remember = "
        INSERT INTO erasures (id, needs_vacuum) SELECT id, ?2 FROM sessions WHERE key = ?1
        ON CONFLICT DO UPDATE SET needs_vacuum = needs_vacuum OR ?2";
    connection.execute(remember, (key.0, needs_vacuum))?;
    connection.execute("DELETE FROM sessions WHERE key = ?1", [key.0])?;
    Ok(())
}
