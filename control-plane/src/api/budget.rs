//! Bounds the memory that request bodies hold at once.
//!
//! Each permission has a pool of its own, so no flood of batches or evaluations can keep out a kill. A
//! request pays for bytes as they arrive, never for those it only announces, and until it is answered.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use crate::refusal::Refusal;
use crate::token::Permission;

pub(super) const MIB: usize = 1 << 20;
/// A body counts as slow after the client timeout divided by this. A slow body is dropped when its pool
/// fills.
const SLOW_DIVISOR: u32 = 15;
/// A route's body gets one client timeout for each this many bytes of its limit.
const BYTES_A_TIMEOUT: usize = 8 * MIB;

pub(super) struct Pool {
    limit_mib: usize,
    held: AtomicUsize,
    /// Notified whenever a request finds no room in the pool.
    crowded: Notify,
    client_timeout: Duration,
}

impl Pool {
    pub(super) fn new(permission: Permission, client_timeout: Duration) -> Arc<Self> {
        let limit_mib = match permission {
            Permission::Report => 128,
            // Viewers preview definitions.
            Permission::Edit | Permission::Read => 48,
            _ => 16,
        };
        Arc::new(Self { limit_mib, held: AtomicUsize::new(0), crowded: Notify::new(), client_timeout })
    }
}

/// One request's part of a pool. It is given back when the last clone is dropped.
#[derive(Clone)]
pub(super) struct Allowance(Arc<Account>);

struct Account {
    pool: Arc<Pool>,
    held: AtomicUsize,
}

impl Drop for Account {
    fn drop(&mut self) {
        self.pool.held.fetch_sub(*self.held.get_mut(), Relaxed);
    }
}

impl Allowance {
    pub(super) fn new(pool: Arc<Pool>) -> Self {
        Self(Arc::new(Account { pool, held: AtomicUsize::new(0) }))
    }

    pub(super) fn take(&self, bytes: usize) -> Result<(), Refusal> {
        let Account { pool, held } = &*self.0;
        if pool.held.fetch_add(bytes, Relaxed) + bytes > pool.limit_mib * MIB {
            pool.held.fetch_sub(bytes, Relaxed);
            pool.crowded.notify_waiters();
            return Err(Refusal::NoRoomForBody { limit_mib: pool.limit_mib });
        }
        held.fetch_add(bytes, Relaxed);
        Ok(())
    }

    /// Appends to `buffer`, paying for its growth. It doubles, but not past the `expected` length.
    pub(super) fn append(&self, buffer: &mut Vec<u8>, bytes: &[u8], expected: usize) -> Result<(), Refusal> {
        let needed = buffer.len() + bytes.len();
        if needed > buffer.capacity() {
            let capacity = (2 * buffer.capacity()).min(expected).max(needed);
            self.take(capacity - buffer.capacity())?;
            buffer.reserve_exact(capacity - buffer.len());
        }
        buffer.extend_from_slice(bytes);
        Ok(())
    }

    /// Completes when the time allowed for a body of at most `limit` bytes has run out.
    pub(super) async fn time_out(&self, limit: usize) -> Refusal {
        let pool = &self.0.pool;
        let slow = pool.client_timeout / SLOW_DIVISOR;
        let deadline = pool.client_timeout * limit.div_ceil(BYTES_A_TIMEOUT) as u32;
        sleep(slow).await;
        match timeout(deadline.saturating_sub(slow), pool.crowded.notified()).await {
            Ok(()) => Refusal::CrowdedOut(slow),
            Err(_) => Refusal::TooSlow { part: "body", limit: deadline },
        }
    }
}
