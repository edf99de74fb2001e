//! Tells whether a lease's holder is alive. A client that has leases renews its row in `holders`, by the server's
//! clock.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::Postgres;
use crate::store::cases::Leases;
use crate::store::database::{Database, Lock, Outcome};
use crate::store::values::values;

const EVERY: Duration = Duration::from_secs(2);
/// A holder that has been silent for this long is dead.
const LONGEST_SILENCE: Duration = Duration::from_secs(10);

pub(super) struct Heartbeat {
    leases: Arc<Leases>,
    /// Whether a lease has been taken since the last beat.
    is_wanted: AtomicBool,
    last_beat: Mutex<Option<Instant>>,
}

impl Heartbeat {
    pub(super) fn new(leases: &Arc<Leases>) -> Self {
        Self { leases: leases.clone(), is_wanted: AtomicBool::new(false), last_beat: Mutex::default() }
    }

    /// After a quiet spell, the lease's own transaction renews the row.
    pub(super) fn before_lease(&self, database: &mut dyn Database) -> Outcome<()> {
        self.is_wanted.store(true, Ordering::Relaxed);
        let last_beat = *self.last_beat.lock().unwrap_or_else(PoisonError::into_inner);
        if last_beat.is_some_and(|beat| beat.elapsed() < EVERY * 2) { Ok(()) } else { self.renew(database) }
    }

    fn renew(&self, database: &mut dyn Database) -> Outcome<()> {
        let upsert = "
            INSERT INTO holders (name, seen_at) VALUES (?1, clock_timestamp())
            ON CONFLICT (name) DO UPDATE SET seen_at = clock_timestamp()";
        database.execute(upsert, &values![self.leases.holder]).map(drop)
    }

    fn beat(&self, database: &mut dyn Database) -> Outcome<()> {
        if self.is_wanted.swap(false, Ordering::Relaxed) || !self.leases.is_idle() {
            let began = Instant::now();
            database.transaction(Some(Lock::Nothing), |database| {
                let forget = "
                    DELETE FROM holders WHERE name IN (
                        SELECT name FROM holders WHERE seen_at < now() - INTERVAL '1 day' FOR UPDATE SKIP LOCKED
                    )";
                self.renew(database)?;
                database.execute(forget, &[])
            })?;
            *self.last_beat.lock().unwrap_or_else(PoisonError::into_inner) = Some(began);
        }
        self.leases.release(database, None)
    }
}

/// Beats on a thread and a connection of its own, so that no slow use case can delay it. It ends with the lanes.
pub(super) fn start(mut database: Postgres) -> io::Result<()> {
    let beat = move || {
        let heartbeat = database.heartbeat.clone();
        // This thread has two of the references, and each lane has one.
        while Arc::strong_count(&heartbeat) > 2 {
            heartbeat
                .beat(&mut database)
                .unwrap_or_else(|failure| tracing::debug!("cannot renew the leases: {failure}"));
            std::thread::sleep(EVERY);
        }
    };
    std::thread::Builder::new().name("transom-leases".into()).spawn(beat).map(drop)
}

/// Nobody can renew while the server is away, so a silence counts only from its return.
pub(super) fn is_alive(database: &mut Postgres, holder: &str) -> Outcome<bool> {
    if database.connection.outages.last_was_within(LONGEST_SILENCE) {
        return Ok(true);
    }
    let select = "
        SELECT count(*) FROM holders
        WHERE name = ?1 AND greatest(seen_at, pg_postmaster_start_time()) > now() - ?2 * INTERVAL '1 second'";
    Ok(<dyn Database>::number(database, select, &values![holder, LONGEST_SILENCE.as_secs()])? > 0)
}
