//! Tells whether a lease's holder is alive.
//!
//! Each holder keeps one file locked, however many leases it has, and the system frees that lock when the process
//! dies. Others test it with a shared lock, so looking disturbs neither the holder nor each other.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::store::cases::Leases;

const FILE_PREFIX: &str = "holder-";

pub(super) struct Holders {
    /// `None` in memory, where there are no other holders.
    folder: Option<PathBuf>,
    leases: Arc<Leases>,
    /// This client's lock file, which is created with its first lease.
    file: Option<File>,
}

impl Holders {
    pub(super) fn new(folder: Option<&Path>, leases: &Arc<Leases>) -> Self {
        Self { folder: folder.map(Path::to_owned), leases: leases.clone(), file: None }
    }

    pub(super) fn is_alive(&self, holder: &str) -> io::Result<bool> {
        self.folder.as_ref().map_or(Ok(false), |folder| is_locked(&file_of(holder, folder)))
    }

    pub(super) fn remove_file_if_idle(&mut self) {
        if let Some(folder) = &self.folder
            && self.file.take_if(|_| self.leases.is_idle()).is_some()
        {
            let _ = std::fs::remove_file(file_of(&self.leases.holder, folder));
        }
    }

    /// Also removes the files of dead holders. The store's write lock keeps others from removing this file before
    /// it is locked.
    pub(super) fn lock_own_file(&mut self) -> io::Result<()> {
        let Some(folder) = &self.folder else { return Ok(()) };
        let own = file_of(&self.leases.holder, folder);
        // A person may have taken it for litter.
        if self.file.is_some() && own.exists() {
            return Ok(());
        }
        for entry in folder.read_dir()?.flatten() {
            let is_a_holders = entry.file_name().to_string_lossy().starts_with(FILE_PREFIX);
            if is_a_holders && is_locked(&entry.path()).is_ok_and(|is_locked| !is_locked) {
                let _ = std::fs::remove_file(entry.path());
            }
        }
        let file = File::create(own)?;
        file.lock()?;
        self.file = Some(file);
        Ok(())
    }
}

impl Drop for Holders {
    fn drop(&mut self) {
        self.remove_file_if_idle();
    }
}

fn file_of(holder: &str, folder: &Path) -> PathBuf {
    folder.join(format!("{FILE_PREFIX}{holder}.lock"))
}

fn is_locked(path: &Path) -> io::Result<bool> {
    match File::open(path).map(|file| file.try_lock_shared()) {
        Ok(Ok(())) => Ok(false),
        Ok(Err(TryLockError::WouldBlock)) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        Ok(Err(TryLockError::Error(error))) | Err(error) => Err(error),
    }
}
