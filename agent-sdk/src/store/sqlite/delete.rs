//! Deletes sessions, and erases their text.
//!
//! SQLite zeroes what it deletes, but the old pages stay in the write-ahead log or the main file for as long
//! as another program is reading them. So a deletion is remembered in `erasures` until they are gone.

use std::time::Duration;

use rusqlite::{Connection, OptionalExtension};

use super::forks::hand_down;
use super::open::BUSY_TIMEOUT;
use super::{Database, Failure, Pending, Store};
use crate::error::{Error, ErrorKind, Result};
use crate::store::{SessionKey, leased_elsewhere, no_such_session};

/// Each try at erasing blocks every writer, so it waits only briefly for readers.
const WAIT_FOR_READERS: Duration = Duration::from_millis(50);
const TRIES: usize = 40;

impl Store {
    /// Deletes a session and erases its text. It also finishes an earlier deletion of that id which could not
    /// erase.
    pub(crate) async fn delete(&self, id: &str) -> Result<()> {
        let wanted = id.to_owned();
        let deleting = self.run(move |database| {
            database.write(|connection, leases| {
                let select = "SELECT key FROM sessions WHERE id = ?1";
                match connection.query_row(select, [&wanted], |row| row.get(0).map(SessionKey)).optional()? {
                    Some(key) if leases.is_held(connection, key)? => Err(leased_elsewhere().into()),
                    Some(key) => delete(connection, key),
                    None if connection
                        .prepare("SELECT 1 FROM erasures WHERE id = ?1")?
                        .exists([&wanted])? =>
                    {
                        Ok(())
                    }
                    None => Err(no_such_session(&wanted).into()),
                }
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
                let select = "SELECT key FROM sessions WHERE updated_ms < ?1 ORDER BY key DESC";
                let mut select = connection.prepare(select)?;
                let idle = select.query_map([cutoff_ms], |row| row.get(0).map(SessionKey))?;
                for key in idle.collect::<Result<Vec<_>, _>>()? {
                    if !leases.is_held(connection, key)? {
                        delete(connection, key)?;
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
        let select = "SELECT json_group_array(id) FROM erasures";
        let ids: String = self.connection.query_row(select, [], |row| row.get(0))?;
        if ids == "[]" {
            return Ok(true);
        }
        self.connection.busy_timeout(WAIT_FOR_READERS)?;
        let was_blocked = self.connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0));
        self.connection.busy_timeout(BUSY_TIMEOUT)?;
        if was_blocked? {
            return Ok(false);
        }
        let delete = "DELETE FROM erasures WHERE id IN (SELECT value FROM json_each(?1))";
        self.write(|connection, _| Ok(connection.execute(delete, [ids])?))?;
        Ok(true)
    }
}

fn delete(connection: &Connection, key: SessionKey) -> Result<(), Failure> {
    hand_down(connection, key)?;
    connection.execute("REPLACE INTO erasures (id) SELECT id FROM sessions WHERE key = ?1", [key.0])?;
    connection.execute("DELETE FROM sessions WHERE key = ?1", [key.0])?;
    Ok(())
}
