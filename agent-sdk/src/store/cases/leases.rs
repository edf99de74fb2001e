//! Tells a turn that is running in another process from one whose process has died.
//!
//! A lease is a row that names its holder, which is a client. It counts for as long as that is alive, and each
//! database has its own way to tell.

use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Database, Lock, Outcome, Pending, SessionKey, Store, values};
use crate::error::Result;
use crate::store::{deleted, leased_elsewhere};

/// The right to run a turn of one session. Dropping it gives it up.
#[derive(Debug)]
pub(crate) struct Lease {
    /// `None` once it is released.
    store: Option<Store>,
    key: SessionKey,
    /// Tells this lease from another for the same session in the same client.
    token: i64,
}

/// This client's leases.
#[derive(Debug)]
pub(in crate::store) struct Leases {
    /// This client's name in the lease rows.
    pub holder: String,
    held: Mutex<Held>,
}

#[derive(Debug, Default)]
struct Held {
    tokens: HashSet<i64>,
    /// Leases that were given up, and whose rows could not yet be deleted.
    unreleased: Vec<(SessionKey, i64)>,
}

impl Store {
    /// Takes the session's lease. It is a [conflict](crate::ErrorKind::Conflict) if a live client has it.
    pub(crate) async fn lease(&self, key: SessionKey) -> Result<Lease> {
        // The guard is made first, so that dropping this future queues the release.
        let lease = Lease { store: Some(self.clone()), key, token: fastrand::i64(..) };
        let (leases, token) = (self.leases.clone(), lease.token);
        self.write(Lock::Session(key), move |database| leases.take(database, key, token)).await?;
        Ok(lease)
    }
}

impl Lease {
    /// Releases the lease, and waits until other processes can see that it is free.
    pub(crate) async fn release(mut self) {
        if let Some(releasing) = self.queue_release() {
            // If this fails, it is tried again later.
            let _ = releasing.await;
        }
    }

    fn queue_release(&mut self) -> Option<Pending<()>> {
        let (store, key, token) = (self.store.take()?, self.key, self.token);
        let leases = store.leases.clone();
        Some(store.run(Some(key), move |database| {
            if leases.held().tokens.remove(&token) {
                leases.release(database, Some((key, token)))
            } else {
                Ok(())
            }
        }))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.queue_release();
    }
}

impl Leases {
    pub(in crate::store) fn new() -> Self {
        Self { holder: uuid::Uuid::new_v4().simple().to_string(), held: Mutex::default() }
    }

    pub(in crate::store) fn is_idle(&self) -> bool {
        self.held().tokens.is_empty()
    }

    /// Whether a live client, this one included, has the session's lease.
    pub(super) fn is_held(&self, database: &mut dyn Database, key: SessionKey) -> Outcome<bool> {
        match database
            .row::<(String, i64)>("SELECT holder, token FROM leases WHERE session = ?1", &values![key])?
        {
            Some((holder, token)) if holder == self.holder => Ok(self.held().tokens.contains(&token)),
            Some((holder, _)) => database.is_alive(&holder),
            None => Ok(false),
        }
    }

    /// Deletes this lease's row, and those that could not be deleted before.
    pub(in crate::store) fn release(
        &self,
        database: &mut dyn Database,
        lease: Option<(SessionKey, i64)>,
    ) -> Outcome<()> {
        let mut leases = std::mem::take(&mut self.held().unreleased);
        leases.extend(lease);
        if leases.is_empty() {
            return Ok(());
        }
        let deleted = database.transaction(Some(Lock::Nothing), |database| {
            let delete = "DELETE FROM leases WHERE session = ?1 AND token = ?2";
            leases
                .iter()
                .try_for_each(|(key, token)| database.execute(delete, &values![key, token]).map(drop))
        });
        deleted.inspect_err(|_| self.held().unreleased.append(&mut leases))
    }

    fn take(&self, database: &mut dyn Database, key: SessionKey, token: i64) -> Outcome<()> {
        if self.is_held(database, key)? {
            return Err(leased_elsewhere().into());
        }
        database.show_life()?;
        let upsert = "
            INSERT INTO leases (session, holder, token) SELECT key, ?2, ?3 FROM sessions WHERE key = ?1
            ON CONFLICT (session) DO UPDATE SET holder = ?2, token = ?3";
        if database.execute(upsert, &values![key, self.holder, token])? == 0 {
            return Err(deleted().into());
        }
        self.held().tokens.insert(token);
        Ok(())
    }

    fn held(&self) -> MutexGuard<'_, Held> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
