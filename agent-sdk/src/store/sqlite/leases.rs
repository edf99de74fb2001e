//! Tells a turn that is running in another process from one whose process has died.
//!
//! A lease is a row that names its holder. Each holder keeps one file locked, however many leases it has, and
//! the system frees that lock when the process dies. Others test it with a shared lock, so looking disturbs
//! neither the holder nor each other.

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OptionalExtension, params};

use super::{Failure, Pending, Store};
use crate::error::Result;
use crate::store::{SessionKey, deleted, leased_elsewhere};

const FILE_PREFIX: &str = "holder-";

/// The right to run a turn of one session. Dropping it gives it up.
#[derive(Debug)]
pub(crate) struct Lease {
    /// `None` once it is released.
    store: Option<Store>,
    key: SessionKey,
    /// Tells this lease from another for the same session in the same client.
    token: u64,
}

/// This client's leases.
pub(super) struct Leases {
    /// `None` in memory, where there are no other holders.
    folder: Option<PathBuf>,
    /// This client's name in the lease rows, and the name of its lock file.
    holder: String,
    /// The lock file, which is created with the first lease.
    file: Option<File>,
    tokens: HashMap<SessionKey, u64>,
    /// Leases that were given up, and whose rows could not yet be deleted.
    unreleased: Vec<SessionKey>,
}

impl Store {
    /// Takes the session's lease. It is a [conflict](crate::ErrorKind::Conflict) if a live client has it.
    pub(crate) async fn lease(&self, key: SessionKey) -> Result<Lease> {
        // The guard is made first, so that dropping this future queues the release.
        let lease = Lease { store: Some(self.clone()), key, token: fastrand::u64(..) };
        let token = lease.token;
        self.run(move |database| database.write(|connection, leases| leases.take(connection, key, token)))
            .await?;
        Ok(lease)
    }
}

impl Lease {
    /// Releases the lease, and waits until other processes can see that it is free.
    pub(crate) async fn release(mut self) {
        if let Some(releasing) = self.queue_release() {
            // If this fails, the next release tries again.
            let _ = releasing.await;
        }
    }

    fn queue_release(&mut self) -> Option<Pending<()>> {
        let (key, token) = (self.key, self.token);
        Some(self.store.take()?.run(move |database| {
            if database.leases.tokens.get(&key) != Some(&token) {
                return Ok(());
            }
            database.leases.tokens.remove(&key);
            database.leases.unreleased.push(key);
            database.write(|connection, leases| leases.delete_unreleased(connection))?;
            database.leases.unreleased.clear();
            Ok(())
        }))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.queue_release();
    }
}

impl Leases {
    pub(super) fn new(folder: Option<PathBuf>) -> Self {
        let holder = format!("{FILE_PREFIX}{}.lock", uuid::Uuid::new_v4().simple());
        Self { folder, holder, file: None, tokens: HashMap::new(), unreleased: Vec::new() }
    }

    /// Whether a live client, this one included, has the session's lease.
    pub(super) fn is_held(&self, connection: &Connection, key: SessionKey) -> Result<bool, Failure> {
        let mut select = connection.prepare_cached("SELECT holder FROM leases WHERE session = ?1")?;
        let holder: Option<String> = select.query_row([key.0], |row| row.get(0)).optional()?;
        Ok(match (holder, &self.folder) {
            (Some(holder), _) if holder == self.holder => self.tokens.contains_key(&key),
            (Some(holder), Some(folder)) => is_locked(&folder.join(holder))?,
            _ => false,
        })
    }

    pub(super) fn remove_file_if_idle(&mut self) {
        if let Some(folder) = &self.folder
            && self.file.take_if(|_| self.tokens.is_empty()).is_some()
        {
            let _ = std::fs::remove_file(folder.join(&self.holder));
        }
    }

    fn take(&mut self, connection: &Connection, key: SessionKey, token: u64) -> Result<(), Failure> {
        if self.is_held(connection, key)? {
            return Err(leased_elsewhere().into());
        }
        self.lock_own_file()?;
        let insert = "REPLACE INTO leases (session, holder) SELECT key, ?2 FROM sessions WHERE key = ?1";
        if connection.prepare_cached(insert)?.execute(params![key.0, self.holder])? == 0 {
            return Err(deleted().into());
        }
        self.tokens.insert(key, token);
        self.unreleased.retain(|&unreleased| unreleased != key);
        Ok(())
    }

    fn delete_unreleased(&self, connection: &Connection) -> Result<(), Failure> {
        let mut delete =
            connection.prepare_cached("DELETE FROM leases WHERE session = ?1 AND holder = ?2")?;
        for key in &self.unreleased {
            delete.execute(params![key.0, self.holder])?;
        }
        Ok(())
    }

    /// Creates and locks this client's file, and removes the files of dead holders. The store's write lock
    /// keeps others from removing this file before it is locked.
    fn lock_own_file(&mut self) -> io::Result<()> {
        let Some(folder) = &self.folder else { return Ok(()) };
        // A person may have taken it for litter.
        if self.file.is_some() && folder.join(&self.holder).exists() {
            return Ok(());
        }
        for entry in folder.read_dir()?.flatten() {
            let is_a_holders = entry.file_name().to_string_lossy().starts_with(FILE_PREFIX);
            if is_a_holders && is_locked(&entry.path()).is_ok_and(|is_locked| !is_locked) {
                let _ = std::fs::remove_file(entry.path());
            }
        }
        let file = File::create(folder.join(&self.holder))?;
        file.lock()?;
        self.file = Some(file);
        Ok(())
    }
}

impl Drop for Leases {
    fn drop(&mut self) {
        self.remove_file_if_idle();
    }
}

fn is_locked(path: &Path) -> io::Result<bool> {
    match File::open(path).map(|file| file.try_lock_shared()) {
        Ok(Ok(())) => Ok(false),
        Ok(Err(TryLockError::WouldBlock)) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        Ok(Err(TryLockError::Error(error))) | Err(error) => Err(error),
    }
}
