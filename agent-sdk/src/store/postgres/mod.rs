//! The store in a PostgreSQL database, which replicas share.
//!
//! A pooler may give each transaction another connection. So every statement is unnamed and within a transaction,
//! and no setting or lock outlives that.

mod address;
mod cells;
mod connection;
mod heartbeat;
mod schema;
mod tls;

use std::sync::Arc;

use super::SessionKey;
use super::cases::Leases;
use super::database::{Database, Lock, Outcome, with_lists};
use super::failure::Place;
use super::lanes::Lanes;
use super::values::{Cell, Value};
use crate::error::Result;
use address::Address;
use connection::{Connection, Outages};
use heartbeat::Heartbeat;

/// The most connections that use cases take. Each is opened when it is first needed.
const LANES: usize = 8;
/// A statement with more parameters is slow to plan.
const PARAMETERS_IN_AN_INSERT: usize = 4_000;
/// A page is read further than on SQLite, since the server has sent those rows anyway.
const LEAST_PAGE_BYTES: usize = 8 << 20;

/// A frozen replica must not hold its locks for ever, compiling a query costs more than it saves here, and a step
/// that is acknowledged must be on disk.
const SETTINGS: &str = "
    SET LOCAL idle_in_transaction_session_timeout = '10s';
    SET LOCAL lock_timeout = '15s';
    SET LOCAL jit = off;
    SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'";

struct Postgres {
    connection: Connection,
    heartbeat: Arc<Heartbeat>,
}

pub(super) fn connect(url: &str, leases: &Arc<Leases>) -> Result<(Place, Lanes)> {
    let address = Arc::new(Address::parse(url)?);
    let place = Place::Server(address.name());
    let lanes = open(&address, leases).map_err(|failure| place.explain(failure))?;
    Ok((place, lanes))
}

fn open(address: &Arc<Address>, leases: &Arc<Leases>) -> Outcome<Lanes> {
    let (outages, heartbeat) = (Arc::<Outages>::default(), Arc::new(Heartbeat::new(leases)));
    let database =
        || Postgres { connection: Connection::new(address, &outages), heartbeat: heartbeat.clone() };
    let (mut first, mut lanes) = (database(), Lanes::default());
    schema::migrate(&mut first)?;
    lanes.add(first)?;
    (1..LANES).try_for_each(|_| lanes.add(database()))?;
    heartbeat::start(database())?;
    Ok(lanes)
}

impl Postgres {
    /// Takes a lock that is known by its name, within this schema.
    fn named_lock(&self, name: &str) -> String {
        let key = xxhash_rust::xxh3::xxh3_64(format!("{} {name}", self.connection.address.schema).as_bytes());
        format!("SELECT pg_advisory_xact_lock({})", key >> 1)
    }

    /// `last` is one more statement for the same round trip.
    fn begin_with(&mut self, begin: &str, last: &str) -> Outcome<()> {
        let schema = &self.connection.address.schema;
        self.connection.begin(&format!("{begin}; SET LOCAL search_path = \"{schema}\"; {SETTINGS}; {last}"))
    }
}

fn row_lock(SessionKey(key): SessionKey) -> String {
    format!("SELECT FROM sessions WHERE key = {key} FOR NO KEY UPDATE")
}

fn in_own_words(statement: &str, values: &[Value<'_>]) -> String {
    with_lists(statement, values, |number| format!("= ANY(?{number})")).replace('?', "$")
}

impl Database for Postgres {
    fn begin(&mut self, lock: Option<Lock>) -> Outcome<()> {
        let locking = match lock {
            None => return self.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", ""),
            Some(Lock::Nothing) => String::new(),
            Some(Lock::Session(key)) => row_lock(key),
            Some(Lock::Deletion) => self.named_lock("deletion"),
            Some(Lock::Spool) => self.named_lock("spool"),
        };
        self.begin_with("BEGIN ISOLATION LEVEL READ COMMITTED", &locking)
    }

    fn lock(&mut self, key: SessionKey) -> Outcome<()> {
        self.connection.run_script(&row_lock(key))
    }

    fn commit(&mut self) -> Outcome<()> {
        self.connection.run_script("COMMIT")
    }

    fn roll_back(&mut self) {
        self.connection.roll_back();
    }

    fn execute(&mut self, statement: &str, values: &[Value<'_>]) -> Outcome<u64> {
        self.connection.execute(&in_own_words(statement, values), values)
    }

    fn query(&mut self, select: &str, values: &[Value<'_>], enough_bytes: usize) -> Outcome<Vec<Vec<Cell>>> {
        self.connection.query(&in_own_words(select, values), values, enough_bytes.max(LEAST_PAGE_BYTES))
    }

    fn insert(&mut self, table: &str, rows: &[Vec<Value<'_>>], ending: &str) -> Outcome<()> {
        let columns = rows.first().map_or(1, Vec::len);
        for rows in rows.chunks(PARAMETERS_IN_AN_INSERT / columns) {
            let parameters = Vec::from_iter((1..=rows.len() * columns).map(|number| format!("${number}")));
            let tuples = Vec::from_iter(parameters.chunks(columns).map(|row| row.join(", "))).join("), (");
            self.connection
                .execute(&format!("INSERT INTO {table} VALUES ({tuples}) {ending}"), &rows.concat())?;
        }
        Ok(())
    }

    fn show_life(&mut self) -> Outcome<()> {
        self.heartbeat.clone().before_lease(self)
    }

    fn is_alive(&mut self, holder: &str) -> Outcome<bool> {
        heartbeat::is_alive(self, holder)
    }

    /// The server frees a deleted row in its own time, and nobody can read it meanwhile.
    fn will_erase(&mut self, _: SessionKey, _: bool) -> Outcome<()> {
        Ok(())
    }

    fn is_unerased(&mut self, _: &str) -> Outcome<bool> {
        Ok(false)
    }

    fn erase(&mut self) -> Outcome<bool> {
        Ok(true)
    }

    fn prepare_for_exit(&mut self) -> Outcome<()> {
        Ok(())
    }
}
