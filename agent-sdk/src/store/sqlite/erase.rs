//! Erases the text of deleted sessions.
//!
//! SQLite zeroes what it deletes, but not the copies that it left behind when it moved rows between pages. So
//! erasing rewrites the file. The old pages then stay for as long as another program is reading them, and a
//! deletion is remembered in `erasures` until they are gone.

use std::time::Duration;

use super::Sqlite;
use super::open::BUSY_TIMEOUT;
use crate::store::SessionKey;
use crate::store::database::{Database, Outcome};
use crate::store::values::values;

/// Each try at erasing blocks every writer, so it waits only briefly for readers.
const WAIT_FOR_READERS: Duration = Duration::from_millis(50);

impl Sqlite {
    pub(super) fn remember_deletion(&mut self, key: SessionKey, needs_vacuum: bool) -> Outcome<()> {
        let remember = "
            INSERT INTO erasures (id, needs_vacuum) SELECT id, ?2 FROM sessions WHERE key = ?1
            ON CONFLICT DO UPDATE SET needs_vacuum = needs_vacuum OR ?2";
        self.execute(remember, &values![key, needs_vacuum]).map(drop)
    }

    pub(super) fn erase_deleted(&mut self) -> Outcome<bool> {
        let select = "SELECT id, needs_vacuum FROM erasures";
        let (ids, needs_vacuum): (Vec<String>, Vec<bool>) =
            <dyn Database>::rows::<(String, bool)>(self, select, &[])?.into_iter().unzip();
        if ids.is_empty() {
            return Ok(true);
        }
        if needs_vacuum.contains(&true) {
            self.files.check()?;
            self.connection.execute_batch("VACUUM")?;
            self.execute("UPDATE erasures SET needs_vacuum = FALSE WHERE id IN (list ?1)", &values![ids])?;
        }
        if !self.empty_the_log()? {
            return Ok(false);
        }
        self.execute("DELETE FROM erasures WHERE id IN (list ?1)", &values![ids])?;
        Ok(true)
    }

    /// Moves the write-ahead log into the main file. False if another program is in the way.
    pub(super) fn empty_the_log(&mut self) -> Outcome<bool> {
        self.files.check()?;
        self.connection.busy_timeout(WAIT_FOR_READERS)?;
        let checkpoint = "PRAGMA wal_checkpoint(TRUNCATE)";
        let was_blocked = self.connection.query_row(checkpoint, [], |row| row.get::<_, bool>(0));
        self.connection.busy_timeout(BUSY_TIMEOUT)?;
        Ok(!was_blocked?)
    }
}
